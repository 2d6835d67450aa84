// Asks before the file editor is left with changes that are not saved.

const form = document.getElementById("file");
let unsaved = form?.hasAttribute("data-unsaved");

form?.addEventListener("input", () => (unsaved = true));
form?.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
