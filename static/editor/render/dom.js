// Building DOM. Text always goes in as text nodes, never as HTML.

import { isEnabled } from "../commands.js";
import { directionOf } from "../direction.js";
import { shownKey } from "../keys.js";

const SVG_TAGS = new Set(["svg", "path", "circle", "g", "text"]);

/** h("p.quiet", { title }, children…). `hue` sets a label's colour; `style` takes an object; `on…` adds a listener. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (name === "hue") {
      element.dataset.colour = value;
      element.style.setProperty("--hue", value);
    } else if (name === "style") Object.assign(element.style, value);
    else if (name === "classes") element.classList.add(...Object.keys(value).filter((each) => value[each]));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  if (properties.dir === "auto" && !element.matches("input, textarea")) element.dir = directionOf(element.textContent);
  return element;
}

const drawn = new WeakMap();

/**
 * Updates the container to hold these [description, build] entries, rebuilding only those whose description changed.
 */
export function patch(container, entries) {
  const before = drawn.get(container) ?? new Map();
  const now = new Map();
  for (const [description, build] of entries.filter(Boolean)) {
    let key = JSON.stringify(description);
    while (now.has(key)) key += "'";
    now.set(key, before.get(key) ?? build());
  }
  const control = container.contains(document.activeElement) && (document.activeElement.dataset.control ?? "");
  for (const [key, element] of before) if (!now.has(key)) element.remove();
  let expected = container.firstChild;
  for (const element of now.values()) {
    if (element === expected) expected = element.nextSibling;
    else container.insertBefore(element, expected);
  }
  drawn.set(container, now);
  // Restore keyboard focus if the focused control was rebuilt.
  if (control !== false && !container.contains(document.activeElement)) {
    const successor = control && container.querySelector(`[data-control="${CSS.escape(control)}"]`);
    (successor || document.getElementById("sheet")).focus({ preventScroll: true });
  }
}

/** A button that doesn't keep focus when clicked, so that keys still act on the text. */
export function button(selector, properties, ...children) {
  return h(
    `button${selector}`,
    { type: "button", onmousedown: (event) => event.preventDefault(), ...properties },
    ...children,
  );
}

export const keyCap = (name) => name && h("kbd", { "aria-hidden": "true" }, shownKey(name));

/** An entry for `patch`: a button that runs a command and shows its key. */
export function commandButton(
  editor,
  id,
  words,
  { selector = "", disabled = false, showsKey = true, ...properties } = {},
) {
  const command = editor.commands.find((each) => each.id === id);
  if (!command) return null;
  const isOff = disabled || !isEnabled(command, editor.state);
  const [key] = command.keys;
  const shared = {
    title: key ? `${command.title} (${shownKey(key)})` : command.title,
    "data-control": id,
    onclick: () => editor.run(id, key),
  };
  return [
    [id, key, words, isOff, selector, properties],
    () => button(selector, { ...shared, disabled: isOff, ...properties }, words, showsKey && keyCap(key)),
  ];
}

export const built = (entry) => entry?.[1]();
