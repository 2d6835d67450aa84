// Shows how many things need the user in the tab's title and beside "Board", and sends desktop notifications.

import { showError } from "./forms.js";
import { coalesced } from "./live.js";

const title = document.title;
const badge = document.getElementById("needs-count");
const toggle = document.getElementById("notify");
const isOn = () => localStorage.getItem("notify") === "on" && window.Notification?.permission === "granted";
let known;

function notify({ key, title, reason, url }) {
  // With the same tag, several tabs show one notification.
  new Notification(reason, { body: title, tag: key }).onclick = () => {
    window.focus();
    location.assign(url);
  };
}

const update = coalesced(async () => {
  const response = await fetch(badge.dataset.url, { cache: "no-store" });
  if (!response.ok || response.redirected) return;
  const { count, news } = await response.json();
  document.title = count ? `(${count}) ${title}` : title;
  badge.textContent = count;
  badge.hidden = !count;
  if (known && isOn() && !document.hasFocus()) news.filter(({ key }) => !known.has(key)).forEach(notify);
  known = new Set(news.map(({ key }) => key));
});
document.addEventListener("live:changed", update);

toggle.hidden = !window.Notification;
toggle.ariaPressed = isOn();
toggle.addEventListener("click", async () => {
  const wanted = !isOn();
  const allowed = wanted && (await Notification.requestPermission()) === "granted";
  localStorage.setItem("notify", allowed ? "on" : "off");
  toggle.ariaPressed = allowed;
  if (wanted && !allowed) showError("The browser blocks notifications. Allow them in its settings for this site.");
});
