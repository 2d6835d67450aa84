// A button that has just appeared, moved or changed what it submits ignores clicks for a moment,
// since the click was aimed at what was there before.

const SETTLE_MS = 700;
const MOVED_PX = 4;
// When each button takes clicks again. The key is its meaning: its form, its label and what it submits.
const settledAt = new Map();

function buttons() {
  return [...document.querySelectorAll("#live form[method=post] button")].map((button) => {
    const sent = [...button.form.querySelectorAll("input[type=hidden]:not([name=csrfmiddlewaretoken], [name=idempotency_key])")];
    const meaning = JSON.stringify([button.form.id, button.form.getAttribute("action"), button.textContent, sent.map(({ value }) => value)]);
    return { button, meaning, place: button.getBoundingClientRect() };
  });
}

function mark(shown = buttons()) {
  for (const [meaning, time] of settledAt) if (time <= performance.now()) settledAt.delete(meaning);
  for (const { button, meaning } of shown) button.toggleAttribute("data-settling", settledAt.has(meaning));
}

export function guardClicks(change, before = buttons()) {
  const places = new Map(before.map(({ meaning, place }) => [meaning, place]));
  const focused = before.find(({ button }) => button === document.activeElement);
  change();
  const after = buttons();
  for (const { button, meaning, place } of after) {
    const was = places.get(meaning);
    // A key press goes to the focus, wherever that has moved, so only a new meaning matters for it.
    if (button === focused?.button && meaning !== focused.meaning) button.blur();
    if (was && Math.hypot(place.x - was.x, place.y - was.y) < MOVED_PX) continue;
    settledAt.set(meaning, performance.now() + SETTLE_MS);
  }
  mark(after);
  if (settledAt.size) setTimeout(mark, SETTLE_MS + 10);
}

// The second click of a double click on a link arrives on the new page.
guardClicks(() => {}, []);
document.documentElement.classList.add("guarded");
