// Loads an element's data-body once the <details> around it is open, and again when that address changes.

import { parse } from "../morph.js";

const loaded = new WeakMap();

// Fetches an address, or returns null on failure. A redirect is a failure, since it leads to the sign-in page.
export async function get(address) {
  const response = await fetch(address).catch(() => null);
  return response?.ok && !response.redirected ? response : null;
}

export const nodesOf = (html) => [...parse(html).body.childNodes];
export const FAILED = "This could not be loaded. Agent-Box may be stopped, or you may be signed out.";

export async function fill(details) {
  const body = details.open && details.querySelector(":scope > [data-body]");
  const address = body?.dataset?.body;
  if (!address || loaded.get(body) === address) return;
  loaded.set(body, address);
  const html = await (await get(address))?.text();
  if (loaded.get(body) !== address) return;
  if (html === undefined) loaded.delete(body);
  body.replaceChildren(...(html === undefined ? [FAILED] : nodesOf(html)));
}

document.addEventListener("toggle", ({ target }) => fill(target), { capture: true });
document.addEventListener("live:updated", () => document.querySelectorAll("details[open]").forEach(fill));
