// What the pages need beyond htmx: label colours, copy buttons and keys.

import { directionOf } from "./editor/direction.js";
import { isComposing } from "./editor/keys.js";
import "./graph.js";
// For hx-swap="morph", which refreshes a part in place, so that the selection, focus and scroll positions stay.
import "./vendor/idiomorph/idiomorph-ext.min.js";
import "./unsent.js";

const REPEAT_MS = 500;

let requestsUnderWay = 0;
// Until this time, a press on a [data-confirms] button is ignored, as part of a double press on the previous page.
let repeatUntil = 0;
const waitingKeys = [];

/** Draws a line under the words for each person: in their label's colour, or faint where they marked nothing. */
function drawLanes(element) {
  const colours = element.dataset.lanes.split(",");
  const step = Math.max(Math.min(4, Math.floor(12 / colours.length)), 2);
  const lines = colours.map((colour, at) => {
    const paint = colour || "var(--line)";
    return `linear-gradient(${paint}, ${paint}) left bottom ${(colours.length - 1 - at) * step}px / 100% ${step - 1}px no-repeat`;
  });
  Object.assign(element.style, { background: lines.join(","), paddingBottom: `${colours.length * step}px` });
}

/** Shifts the tags on a line so that they don't overlap. */
function spaceTags(texts) {
  const moves = texts.flatMap((text) => {
    let before = null;
    return [...text.querySelectorAll('.marked[data-tag]:not([data-tag=""])')].map((mark) => {
      const [box = {}] = mark.getClientRects();
      const nudge = before?.top === box.top && text.matches(":dir(ltr)") ? Math.max(before?.right - box.left, 0) : 0;
      before = { top: box.top, right: box.left + nudge + parseFloat(getComputedStyle(mark, "::before").width) + 6 };
      return [mark, nudge];
    });
  });
  for (const [mark, nudge] of moves) if (nudge) mark.style.setProperty("--nudge", `${nudge}px`);
}

/** Keeps a long text in session storage, so that it survives leaving the page or signing in again. */
function keepTyping(field) {
  const name = `rubricator typed ${field.dataset.keep}`;
  const typed = sessionStorage.getItem(name);
  field.oninput = () => sessionStorage.setItem(name, field.value);
  if (typed === null || typed === field.value) return;
  field.value = typed;
  setTimeout(() => field.dispatchEvent(new Event("input", { bubbles: true })));
}

function prepare(root) {
  // Colours are set by script, since the content security policy allows no style attributes.
  for (const element of [root, ...root.querySelectorAll("[data-colour]")]) {
    if (element.dataset?.colour) element.style.setProperty("--hue", element.dataset.colour);
  }
  for (const element of root.querySelectorAll('[dir="auto"]:not(input, textarea)'))
    element.dir = directionOf(element.textContent);
  for (const element of root.querySelectorAll("[data-lanes]")) drawLanes(element);
  document.fonts.ready.then(() => spaceTags([...root.querySelectorAll(".marked-text")]));
  for (const field of root.querySelectorAll("[data-keep]")) keepTyping(field);
  for (const element of root.querySelectorAll("[data-reveal]")) element.scrollIntoView({ block: "nearest" });
}

async function copy(button) {
  const field = document.getElementById(button.dataset.copy);
  // The clipboard API needs HTTPS or localhost. Elsewhere the text is selected, ready to be copied.
  if (!navigator.clipboard) {
    field.hidden = false;
    field.select();
    return;
  }
  await navigator.clipboard.writeText(field.value);
  const title = button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = title), 1500);
}

const controlFor = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

function press(key) {
  const control = controlFor(key);
  if (!control) return false;
  if (control.matches("input")) control.focus();
  else control.click();
  if (control.matches("summary")) control.parentElement.querySelector("select, input:not([type=hidden])")?.focus();
  return true;
}

function onKey(event) {
  if (isComposing(event)) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !document.querySelector("[data-key]")) return;
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("[data-key]"))) event.target.blur();
    return;
  }
  if (event.key === "Enter" && (event.repeat || event.target.matches("a, button, summary"))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // Queue keys pressed during a request: a fast typist means them for the page that is loading.
  if (requestsUnderWay) waitingKeys.push(key);
  else if (press(key)) event.preventDefault();
}

function requestEnded() {
  requestsUnderWay = Math.max(requestsUnderWay - 1, 0);
  if (repeatUntil === Infinity) repeatUntil = performance.now() + REPEAT_MS;
  while (!requestsUnderWay && waitingKeys.length) {
    const key = waitingKeys.shift();
    // A queued key must not confirm a page that the person had not yet seen.
    if (!controlFor(key)?.matches("[data-confirms]")) press(key);
  }
}

function showUnreachable(event) {
  waitingKeys.length = 0;
  const notice = document.getElementById("unreachable");
  notice.hidden = false;
  if (event.detail.requestConfig?.verb !== "get") notice.scrollIntoView({ block: "nearest" });
}

prepare(document.body);
document.addEventListener("htmx:load", (event) => prepare(event.target));
document.addEventListener("htmx:beforeSend", (event) => {
  requestsUnderWay += 1;
  if (event.target.matches("form:has([data-confirms])")) repeatUntil = Infinity;
  event.detail.xhr.addEventListener("loadend", requestEnded);
  document.getElementById("unreachable").hidden = true;
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  // Signing in again in another tab changes the token that this page's forms were given.
  const token = document.cookie.match(/(?:^|; )rubricator_csrf=([^;]*)/)?.[1];
  if (token && detail.verb !== "get") detail.parameters.csrfmiddlewaretoken = token;
});
document.addEventListener("htmx:sendError", showUnreachable);
document.addEventListener("htmx:responseError", showUnreachable);
document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  if (event.target.closest("[data-confirms]") && performance.now() < repeatUntil) event.preventDefault();
  const button = event.target.closest("[data-copy]");
  if (button) copy(button);
});
