// Filters the board as the user types. The address is updated too, so that a reload or a bookmark shows the same.

import { refresh } from "./live.js";

function filter(event) {
  const form = event.target.closest("#board-filter");
  if (!form) return;
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
}

document.addEventListener("input", filter);
document.addEventListener("submit", filter);
