// Keeps a page's live region equal to what a reload would show.

import { followAttempts } from "./events.js";
import { follow } from "./socket.js";

const region = () => document.getElementById("live");
let refreshing = false;
let outdated = false;

async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    try {
      await htmx.ajax("GET", region().dataset.url, { source: "#live", target: "#live", select: "#live", swap: "outerHTML" });
    } catch {
      // The socket is lost too, and its return refreshes again.
    }
    followAttempts();
    updateClocks();
  }
  refreshing = false;
}

function updateClocks() {
  for (const element of document.querySelectorAll("[data-countdown]")) {
    element.textContent = `${Math.max(0, Math.round((Date.parse(element.dataset.countdown) - Date.now()) / 1000))} s`;
  }
  for (const element of document.querySelectorAll("[data-silence]")) {
    // The Work's last change counts too: it may be the answer that the agent was waiting for.
    const { since, silence } = element.dataset;
    const heard = Math.max(Date.parse(since), Date.parse(document.getElementById(silence).dataset.heardAt ?? since));
    const seconds = Math.round((Date.now() - heard) / 1000);
    element.hidden = seconds < 5;
    element.textContent = element.hidden ? "" : `Silent for ${seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`}`;
  }
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

if (region()) {
  const banner = document.getElementById("offline");
  const subject = region().dataset.subject;
  followAttempts();
  updateClocks();
  setInterval(updateClocks, 1000);
  follow(() => "/ws/changes/", {
    onLost: () => (banner.hidden = false),
    onFrame: ({ live, changed }) => {
      banner.hidden = true;
      if (live || !subject || changed.includes(subject)) refresh();
    },
  });
}
