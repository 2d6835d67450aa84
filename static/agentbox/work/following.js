// Keeps the timeline at its end, unless the user has gone elsewhere in it.

import { guardClicks } from "../click_guard.js";

const pane = document.getElementById("timeline");
const button = document.getElementById("to-latest");
let following = true;
let top = 0;
let lastAnswer;

// The answer to a question, if only the outcome comes after it.
const answer = () => pane.querySelector(":is(.answer, [id^=question-]):has(+ #needs-you > #outcome)");

// A tall outcome is read from its top, where its concerns are, and must not push a new answer out of view.
function end() {
  const bottom = pane.scrollHeight - pane.clientHeight;
  const outcome = document.getElementById("outcome");
  if (!outcome) return bottom;
  const room = answer() ? pane.clientHeight - 120 : 12;
  return Math.min(bottom, pane.scrollTop + outcome.getBoundingClientRect().top - pane.getBoundingClientRect().top - room);
}
const isAtEnd = () => end() - pane.scrollTop < 24;

export const isFollowing = () => following;

function follow(wanted) {
  following = wanted;
  if (following) pane.scrollTop = answer()?.id === lastAnswer ? Math.max(pane.scrollTop, end()) : end();
  lastAnswer = answer()?.id;
  top = pane.scrollTop;
  button.hidden = following || isAtEnd();
}

// A scroll event can come after the content has grown, so only a move upwards counts as leaving the end.
const noteScroll = () => (following = isAtEnd() || (following && pane.scrollTop >= top));

// When something above the end goes away, the browser scrolls up. That is not the user's move.
export function keepingPlace(change) {
  noteScroll();
  guardClicks(() => {
    change();
    follow(following);
  });
}
document.addEventListener("live:updating", noteScroll);
document.addEventListener("live:updated", () => follow(following));

pane.addEventListener("scroll", () => {
  noteScroll();
  top = pane.scrollTop;
  button.hidden = following;
});
// Stop following when the user expands something, so that it stays in view.
pane.addEventListener("click", ({ target }) => target.closest("summary, .earlier") && (following = false));
button.addEventListener("click", () => follow(true));
document.addEventListener("form:done", ({ target }) => target.closest(".conversation") && follow(true));
// Following a link to where the page already is moves no focus by itself.
document.addEventListener("click", ({ target }) => {
  const hash = target.closest("a#next-step")?.hash;
  if (hash) document.querySelector(hash)?.focus();
});

const observer = new ResizeObserver(() => follow(noteScroll()));
observer.observe(document.getElementById("entries"));
observer.observe(pane);
