// Makes an element equal to a fresh rendering of it, and leaves alone what the user has done there.

function isTouched(field) {
  if (field === document.activeElement) return true;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((o) => o.defaultSelected));
  return field.value !== field.defaultValue || field.checked !== field.defaultChecked;
}

const callbacks = {
  beforeNodeMorphed(shown, fresh) {
    if (!(shown instanceof Element)) return true;
    if (shown.hasAttribute("hx-preserve")) return false;
    // A form that is sent again after a lost answer must carry the same key.
    if (shown.name === "idempotency_key" && fresh.name === shown.name) return false;
    const isField = shown.matches("textarea, select, input:not([type=hidden])");
    return !(isField && shown.name === fresh.name && isTouched(shown));
  },
  beforeAttributeUpdated: (name, shown) => !(name === "open" && shown.isConnected && shown.id),
};

export function morph(shown, fresh) {
  const [morphed] = Idiomorph.morph(shown, fresh, { callbacks });
  htmx.process(morphed);
}

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
