// Keeps the element #live equal to what a reload would show.
//
// data-url      where to fetch it from, if not the page's own address
// data-subject  the ids of the records whose changes matter, if not all
// data-every    seconds between refreshes when nothing changes
// hx-preserve   on an element with an id: it is never updated

import { morph, parse } from "./morph.js";
import { guardClicks } from "./click_guard.js";
import { follow } from "./socket.js";

const region = () => document.getElementById("live");
const emit = (name) => document.dispatchEvent(new Event(name));
const SIGNED_OUT = 4401;
let timer;

// Wraps a task so that it runs once at a time, and once more if it was called meanwhile.
export function coalesced(task) {
  let running, outdated;
  return () => {
    outdated = true;
    running ??= (async () => {
      while (outdated) {
        outdated = false;
        // A failed fetch means that the socket is lost too, and reconnecting triggers another refresh.
        await task().catch((error) => error instanceof TypeError || console.error(error));
      }
      running = null;
    })();
    return running;
  };
}

function refreshLater() {
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || refresh(), (region()?.dataset.every ?? 30) * 1000);
}

export const refresh = coalesced(async () => {
  if (!region()) return;
  refreshLater();
  const address = () => region().dataset.url ?? location.href;
  const asked = address();
  const response = await fetch(asked, { cache: "no-store", headers: { "HX-Request": "true" } });
  const page = parse(await response.text());
  const fresh = page.getElementById("live");
  if (!fresh || asked !== address()) return;
  guardClicks(() => {
    emit("live:updating");
    morph(region(), fresh);
    emit("live:updated");
  });
  refreshLater();
});

const banner = document.getElementById("offline");
const signedOut = document.getElementById("signed-out");
follow(() => "/ws/changes/", {
  onLost: (code) => {
    if (code === SIGNED_OUT) signedOut.hidden = false;
    banner.hidden = !signedOut.hidden;
  },
  onFrame: ({ live, changed }) => {
    banner.hidden = signedOut.hidden = true;
    emit("live:changed");
    const subjects = region()?.dataset.subject?.split(" ");
    if (live || !subjects || subjects.some((id) => changed.includes(id))) refresh();
  },
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
