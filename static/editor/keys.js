// Names key presses, for matching and for display. The shortcuts themselves are in commands.js.

const IS_APPLE = /Mac|iPhone|iPad/.test(globalThis.navigator?.platform ?? "");
const IME_KEY_CODE = 229;
const SHOWN = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Delete: "Del",
  Mod: IS_APPLE ? "⌘" : "Ctrl",
};

/** Whether the key belongs to an input method. Safari ends the composition before its Enter, so check the code too. */
export const isComposing = (event) => event.isComposing || event.keyCode === IME_KEY_CODE;

export function keyName(event) {
  let key = event.key === " " ? "Space" : event.key;
  // On a non-Latin layout such as Hebrew or Russian, use the Latin letter of the same physical key.
  if (/^[^ -~]$/u.test(key) && /^Key[A-Z]$/.test(event.code)) key = event.code.slice(3);
  const isLetter = /^[a-z]$/i.test(key);
  // Whether a digit or a sign needs Shift depends on the layout.
  const shift = event.shiftKey && (isLetter || key.length > 1);
  const modifiers = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", shift && "Shift"];
  return [...modifiers.filter(Boolean), isLetter ? key.toLowerCase() : key].join("+");
}

export function shownKey(name) {
  const parts = name === "+" ? [name] : name.split("+");
  return parts.map((part) => SHOWN[part] ?? (part.length === 1 ? part.toUpperCase() : part)).join(" ");
}
