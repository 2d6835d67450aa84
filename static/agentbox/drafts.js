// Keeps what was typed into a form, and its attachments, in this tab until it is sent or thrown away.
//
// data-draft      on a form: the name that its draft is kept under
// data-refused    on a form that came back with errors, and so has its text already
// data-base       on a hidden field: the version that the text was begun on, which is kept with the text
// data-discards   on a link or a reset button: it throws the draft away
// data-unsent     is set on a form that has a draft, and data-restored if that comes from an earlier visit

import { storeFiles, storedFiles } from "./draft_files.js";

const PREFIX = "form:";
const forms = () => [...document.querySelectorAll("form[data-draft]")];
const read = (name) => JSON.parse(sessionStorage.getItem(PREFIX + name));
const names = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
const fieldsOf = (form) => [...form.querySelectorAll("textarea[name], select[name], input[name]:not([type=hidden], [type=file])")];
const keyOf = (field) => (field.type === "checkbox" ? `${field.name}=${field.value}` : field.name);
const property = (field) => (field.type === "checkbox" ? "checked" : "value");
const seen = new WeakSet();
const restored = new WeakSet();

function isChanged(field) {
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function drop(name) {
  const files = read(name)?.files;
  if (files) storeFiles([], files);
  sessionStorage.removeItem(PREFIX + name);
}

function change(form, edit) {
  const draft = read(form.dataset.draft) ?? { values: {} };
  edit(draft);
  try {
    if (draft.files || Object.keys(draft.values).length) sessionStorage.setItem(PREFIX + form.dataset.draft, JSON.stringify(draft));
    else drop(form.dataset.draft);
  } catch {
    // The text is more than the browser stores. An older draft must not come back in its place.
    drop(form.dataset.draft);
  }
  show(form);
}

function show(form) {
  const draft = read(form.dataset.draft);
  if (!draft) restored.delete(form);
  form.toggleAttribute("data-unsent", Boolean(draft));
  form.toggleAttribute("data-restored", restored.has(form));
  const base = form.querySelector("[data-base]");
  if (!base) return;
  // The attribute holds the page's own version. A live update empties it, and brings a new value.
  base.dataset.base ||= base.value;
  base.value = draft?.base ?? base.dataset.base;
  // A settings form has a version for each field. Only the fields with a draft keep their older one.
  if (draft?.base && base.name === "shown") {
    const [begun, shown] = [draft.base, base.dataset.base].map((versions) => new URLSearchParams(versions));
    for (const [name] of Object.keys(draft.values).map((key) => key.split("="))) shown.set(name, begun.get(name));
    base.value = shown;
  }
}

function reveal(field) {
  field.closest("details")?.setAttribute("open", "");
}

async function restore(form) {
  const draft = read(form.dataset.draft);
  if (!draft) return;
  if (form.hasAttribute("data-refused")) rebase(form);
  else {
    restored.add(form);
    for (const field of fieldsOf(form)) {
      const chosen = draft.choices?.[field.name];
      if ([...(field.options ?? [])].some((option) => option.value === chosen)) field.value = chosen;
    }
    for (const field of fieldsOf(form).filter((field) => keyOf(field) in draft.values)) {
      field[property(field)] = draft.values[keyOf(field)];
      reveal(field);
    }
  }
  const field = form.querySelector("input[type=file]");
  if (!field || !draft.files) return;
  field.files = await storedFiles(draft.files);
  field.dispatchEvent(new Event("change", { bubbles: true }));
  reveal(field);
}

function restoreAll() {
  for (const form of forms()) {
    if (!seen.has(form)) restore(form);
    seen.add(form);
    show(form);
    const base = form.querySelector("[data-base]");
    if (base && form.hasAttribute("data-unsent")) change(form, (draft) => (draft.base ??= base.value));
  }
}

export function forget(form) {
  if (!form.dataset.draft) return;
  drop(form.dataset.draft);
  show(form);
}

// After a refusal the user knows of the newer version, so the text now counts as based on what the page shows.
export function rebase(form) {
  if (form.dataset.draft) change(form, (draft) => delete draft.base);
}

// Whether something was typed for this Work, other than into `form`, and not sent.
export function hasUnsent(work, form) {
  const comments = JSON.parse(localStorage.getItem(`comments:${work}`) ?? "[]");
  return comments.length > 0 || names().some((name) => name.startsWith(`${work}:`) && name !== form.dataset.draft);
}

document.addEventListener("input", ({ target: field }) => {
  const { form } = field;
  if (!form?.dataset.draft) return;
  change(form, (draft) => {
    const base = form.querySelector("[data-base]");
    // Without a record behind it, a form's defaults may differ at the next visit, so the draft keeps all its choices.
    if (base) draft.base = base.value;
    else draft.choices = Object.fromEntries([...form.querySelectorAll("select[name]")].map(({ name, value }) => [name, value]));
    if (field.type === "file") draft.files = storeFiles([...field.files], draft.files);
    else if (isChanged(field) || form.hasAttribute("data-refused")) draft.values[keyOf(field)] = field[property(field)];
    else delete draft.values[keyOf(field)];
  });
});

document.addEventListener("click", ({ target }) => {
  const form = target.closest("[data-discards]")?.closest("form");
  if (form) forget(form);
});

// After a form that loads a new page, the server names its key in a cookie. Only then is its draft dropped.
document.addEventListener("submit", ({ target: form }) => {
  if (form.id === "sign-out") names().forEach(drop);
  if (form.dataset.draft) change(form, (draft) => (draft.key = form.elements.idempotency_key.value));
});
const arrived = document.cookie.match(/(?:^|; )agentbox_sent=(\w+)/)?.[1];
for (const name of names()) if (arrived && read(name).key === arrived) drop(name);

restoreAll();
document.addEventListener("live:updated", restoreAll);
