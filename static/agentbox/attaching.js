// File fields with data-most-bytes: files that are too large are refused before they are sent, and a pasted image is attached.

const fieldOf = (form) => form?.querySelector("input[data-most-bytes]");

function validateSize(field) {
  const files = [...field.files];
  const most = Number(field.dataset.mostBytes);
  const tooLarge = files.reduce((total, file) => total + file.size, 0) > most;
  field.setCustomValidity(tooLarge ? `Attachments can have at most ${most / 1e6} MB together.` : "");
  const names = field.form.querySelector("[data-attached]");
  if (names) names.textContent = files.map((file) => file.name).join(", ");
  return field.reportValidity();
}

document.addEventListener("change", ({ target }) => target === fieldOf(target.form) && validateSize(target));
document.addEventListener("reset", ({ target }) => fieldOf(target) && setTimeout(() => validateSize(fieldOf(target))));

document.addEventListener("paste", (event) => {
  const field = fieldOf(event.target.form);
  if (!field || !event.clipboardData.files.length || event.clipboardData.types.includes("text/plain")) return;
  const all = new DataTransfer();
  for (const file of [...field.files, ...event.clipboardData.files]) all.items.add(file);
  field.files = all.files;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  validateSize(field);
});

// Forms are `novalidate`, so check the size here: the server would reject the request before reading the form.
document.addEventListener("submit", (event) => {
  if (fieldOf(event.target) && !validateSize(fieldOf(event.target))) event.preventDefault();
});
