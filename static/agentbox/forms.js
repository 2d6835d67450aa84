// Forms that are sent in place, with `posts_to`. A refusal is shown, and what was typed stays.
//
// data-confirm  on a form: a question to ask first
// data-then     on a form: where to go once it is done
// data-draft    on a text area: the name under which its text outlives a reload

import { refresh } from "./live.js";

const refusal = document.getElementById("refusal");
const draftKey = (field) => `draft:${field.dataset.draft}`;

export function refuse(text) {
  refusal.hidden = false;
  refusal.firstElementChild.textContent = text;
}

function explain({ status, responseText }) {
  if (status === 409) return responseText;
  if (status === 0) return "Agent-Box did not answer. Try again when it is back.";
  if (status === 200 || status === 403) return "You are signed out. Sign in again in another tab, then try again.";
  return `Agent-Box answered with the error ${status}. Try again.`;
}

export function forgetDrafts(form) {
  for (const field of form.querySelectorAll("[data-draft]")) sessionStorage.removeItem(draftKey(field));
}

function finish(form, sent) {
  // What was typed while the form was on its way is not part of it.
  const typedOn = [...form.querySelectorAll("textarea[name]")].some((field) => field.value !== sent.get(field.name));
  if (!typedOn) {
    form.reset();
    forgetDrafts(form);
  }
  form.elements.idempotency_key.value = crypto.getRandomValues(new Uint32Array(4)).join("");
  form.closest("details.menu")?.removeAttribute("open");
  form.dispatchEvent(new Event("form:done", { bubbles: true }));
  if (form.dataset.then) location.assign(form.dataset.then);
}

document.addEventListener("htmx:beforeSend", ({ target: form, detail: { xhr } }) => {
  if (!form.matches("form[data-in-place]")) return;
  const sent = new Map([...form.querySelectorAll("textarea[name]")].map((field) => [field.name, field.value]));
  refusal.hidden = true;
  form.ariaBusy = "true";
  // Not htmx's own event, which is lost when a live update has removed the form meanwhile.
  xhr.addEventListener("loadend", () => {
    form.ariaBusy = null;
    if (xhr.status === 204) finish(form, sent);
    else refuse(explain(xhr));
    refresh();
  });
});

document.addEventListener(
  "submit",
  (event) => {
    const question = event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

document.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(draftKey(target), target.value);
});
for (const field of document.querySelectorAll("[data-draft]")) {
  field.value = sessionStorage.getItem(draftKey(field)) ?? field.value;
}

refusal.querySelector("button").addEventListener("click", () => (refusal.hidden = true));
