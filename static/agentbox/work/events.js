// Shows each open Attempt's events. They come as blocks of HTML, and a block replaces the element with the same id.

import { showError } from "../forms.js";
import { morph } from "../morph.js";
import { follow } from "../socket.js";
import { isFollowing, keepingPlace } from "./following.js";
import { FAILED, fill, get, nodesOf } from "./lazy_load.js";

// Beyond this, the oldest blocks of a stream leave the page. "Show earlier" brings them back.
const MAX_BLOCKS = 600;
const SILENT_AFTER_S = 5;
const followed = new WeakSet();

function label(group) {
  const calls = [...group.querySelectorAll(".tool")];
  if (!calls.length) return group.remove();
  const failed = calls.filter((call) => call.matches(".failed")).length;
  group.firstChild.textContent = `${calls.length} tool calls${failed ? `, ${failed} failed` : ""}`;
  group.classList.toggle("few", calls.length < 3);
}

// Consecutive tool calls share a group, which collapses once something else follows.
function append(parent, node) {
  const last = parent.lastElementChild;
  if (!node.matches(".tool")) {
    if (last?.matches(".calls:not(.few)") && !last.querySelector("[open]") && isFollowing()) last.open = false;
    return parent.append(node);
  }
  const group = last?.matches(".calls") ? last : parent.appendChild(document.createElement("details"));
  if (group !== last) Object.assign(group, { className: "calls", open: true }).append(document.createElement("summary"));
  group.append(node);
  label(group);
}

function update(shown, fresh) {
  if (!shown.matches(".tool")) return morph(shown, fresh);
  shown.className = fresh.className;
  shown.firstElementChild.replaceChildren(...fresh.firstElementChild.childNodes);
  shown.lastElementChild.dataset.body = fresh.lastElementChild.dataset.body;
  label(shown.parentElement);
  fill(shown);
}

class Events {
  constructor(container) {
    this.container = container;
    this.earlier = container.querySelector(".earlier");
    // The blocks on the page, oldest first.
    this.blocks = [];
    this.earlier.firstChild.addEventListener("click", () => this.showEarlier());
    follow(() => `/ws/attempts/${container.dataset.attempt}/blocks/?after=${this.after ?? ""}`, {
      onFrame: (frame) => keepingPlace(() => this.add(frame)),
    });
  }

  beginAt(start) {
    this.start = start;
    this.earlier.hidden = !start;
  }

  add({ start, after, at, blocks }) {
    this.beginAt(this.start ?? start);
    this.after = after;
    this.container.dataset.heardAt = at;
    for (const { seq, html } of blocks) {
      const [node] = nodesOf(html);
      const shown = document.getElementById(node.id);
      if (shown) update(shown, node);
      else {
        append(this.container, node);
        this.blocks.push({ seq, node });
      }
    }
    if (this.blocks.length > MAX_BLOCKS && isFollowing()) this.trim();
  }

  trim() {
    for (const { node } of this.blocks.splice(0, this.blocks.length - MAX_BLOCKS)) {
      const group = node.closest(".calls");
      node.remove();
      if (group) label(group);
    }
    this.beginAt(this.blocks[0].seq - 1);
  }

  async showEarlier() {
    const asked = this.start;
    const page = await (await get(`/attempts/${this.container.dataset.attempt}/upto/${asked}/`))?.json();
    if (!page) return showError(FAILED);
    if (asked !== this.start) return;
    const fresh = page.blocks.map(({ seq, html }) => ({ seq, node: nodesOf(html)[0] }));
    const missing = fresh.filter(({ node }) => !document.getElementById(node.id));
    const holder = document.createElement("div");
    missing.forEach(({ node }) => append(holder, node));
    holder.querySelectorAll(".calls:not(.few)").forEach((group) => (group.open = false));
    this.earlier.after(...holder.children);
    this.blocks.unshift(...missing);
    this.beginAt(page.start);
  }
}

function followOpenAttempts() {
  for (const container of document.querySelectorAll("details[open] > [data-attempt]")) {
    if (!followed.has(container)) new Events(container);
    followed.add(container);
  }
}

function showSilence() {
  for (const note of document.querySelectorAll("[data-silence]")) {
    const times = [note.dataset.since, document.getElementById(note.dataset.silence).dataset.heardAt];
    const seconds = Math.round((Date.now() - Math.max(...times.filter(Boolean).map(Date.parse))) / 1000);
    const span = seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
    note.textContent = seconds < SILENT_AFTER_S ? "Working" : `Silent for ${span}`;
  }
}

for (const task of [followOpenAttempts, showSilence]) {
  task();
  document.addEventListener("live:updated", task);
}
document.addEventListener("toggle", followOpenAttempts, { capture: true });
setInterval(showSilence, 1000);
