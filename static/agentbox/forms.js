// Forms that are sent in place, with `posts_to`. A refusal is shown, and what was typed stays.
//
// data-confirm    on a form: a question to ask first
// data-then       on a form: where to go once it is done
// data-concludes  on a field: the id of a Work, whose unsent comments the form would leave behind

import { forget, hasUnsent, rebase } from "./drafts.js";
import { refresh } from "./live.js";

const refusal = document.getElementById("refusal");
const UNSENT = "You have typed a comment or a message for this Work, and not sent it. Go on without it?";

export function showError(text) {
  refusal.hidden = false;
  refusal.firstElementChild.textContent = text;
}

function explain({ status, responseText }) {
  if (status === 409) return responseText;
  if (status === 0) return "Agent-Box did not answer. Try again when it is back.";
  if (status === 200 || status === 403) return "You are signed out. Sign in again in another tab, then try again.";
  return `Agent-Box answered with the error ${status}. Try again.`;
}

function finish(form, sent) {
  // Keep what was typed while the request was in flight, since it was not sent.
  const typedOn = [...form.querySelectorAll("textarea[name]")].some((field) => field.value !== sent.get(field.name));
  if (!typedOn) {
    form.reset();
    forget(form);
  }
  form.elements.idempotency_key.value = crypto.getRandomValues(new Uint32Array(4)).join("");
  form.closest("details:is(.menu, .rewind)")?.removeAttribute("open");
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
    else showError(explain(xhr));
    if (xhr.status === 409) rebase(form);
    refresh();
  });
});

document.addEventListener(
  "submit",
  (event) => {
    const work = event.target.querySelector("[data-concludes]")?.dataset.concludes;
    const questions = [work && hasUnsent(work, event.target) && UNSENT, event.target.dataset.confirm];
    if (!questions.filter(Boolean).every((question) => confirm(question))) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

refusal.querySelector("button").addEventListener("click", () => (refusal.hidden = true));
