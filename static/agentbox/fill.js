// A button with data-fill puts suggested values, given as JSON by field name, into its form.

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-fill]");
  if (!button) return;
  for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill))) {
    if (value) button.form.elements[name].value = value;
  }
});

document.querySelector('[aria-invalid="true"]')?.focus();
