// The Changes tab: loads each file's diff as it comes near, and remembers which files were viewed.

import { FAILED, get, nodesOf } from "./lazy_load.js";

const files = [...document.querySelectorAll("section.file")];
const storeKey = `viewed:${document.getElementById("changes").dataset.work}`;
// By path, the content that was viewed. A file that changes again is no longer viewed.
const viewed = () => new Map(JSON.parse(localStorage.getItem(storeKey) ?? "[]"));

async function load(placeholder) {
  if (placeholder.ariaBusy) return;
  placeholder.ariaBusy = "true";
  const html = await (await get(placeholder.dataset.diff))?.text();
  placeholder.ariaBusy = null;
  if (html === undefined) {
    const retry = Object.assign(document.createElement("button"), { className: "small", textContent: "Try again" });
    placeholder.className = "note";
    return placeholder.replaceChildren(`${FAILED} `, retry);
  }
  const file = placeholder.closest(".file");
  placeholder.replaceWith(...nodesOf(html));
  placeFindings(file);
  file.dispatchEvent(new Event("diff:loaded", { bubbles: true }));
}

// A finding whose line the diff doesn't show stays above the file.
function placeFindings(file) {
  for (const finding of [...file.querySelectorAll(".contents > [data-line]")].reverse()) {
    file.querySelector(`.line:not(.removed)[data-new="${finding.dataset.line}"]`)?.after(finding);
  }
}

const nearby = new IntersectionObserver(
  (entries) => entries.filter(({ isIntersecting }) => isIntersecting).forEach(({ target }) => load(target)),
  { root: document.getElementById("files"), rootMargin: "600px" },
);
document.querySelectorAll(".unloaded").forEach((placeholder) => nearby.observe(placeholder));
document.addEventListener("click", ({ target }) => target.matches("[data-diff] button") && load(target.parentElement));

function showViewed() {
  const marks = viewed();
  for (const file of files) {
    const isViewed = marks.get(file.dataset.path) === file.dataset.blob;
    file.querySelector(".viewed").checked = isViewed;
    file.querySelector(".contents").hidden = isViewed;
    document.querySelector(`.tree a[href="#${file.id}"]`).classList.toggle("is-viewed", isViewed);
  }
  const count = document.querySelectorAll(".viewed:checked").length;
  if (files.length) document.getElementById("viewed-count").textContent = `${count} of ${files.length} viewed`;
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches(".viewed")) return;
  const file = target.closest(".file");
  const marks = viewed();
  if (target.checked) marks.set(file.dataset.path, file.dataset.blob);
  else marks.delete(file.dataset.path);
  localStorage.setItem(storeKey, JSON.stringify([...marks]));
  showViewed();
  file.scrollIntoView({ block: "nearest" });
});
showViewed();
