// The text on screen, and where its words are. Each sentence is one plain text node that is never touched again,
// so marking moves no word, and the browser shapes and orders every script as usual.

import { endOf, startOf } from "../markup.js";
import { countWhile } from "../text.js";
import { h } from "./dom.js";

const DRAWN_WHOLE_UP_TO = 5000;

export class Sheet {
  #boxes = new Map();
  #near = [0, Infinity];

  /** `moved` is called when the words change position, or when scrolling brings others near the screen. */
  constructor(element, moved) {
    this.element = element;
    const remeasure = () => {
      this.#boxes.clear();
      moved();
    };
    new ResizeObserver(([{ contentRect }]) => {
      const changed = this.width !== undefined && this.width !== contentRect.width;
      this.width = contentRect.width;
      if (changed) remeasure();
    }).observe(element);
    document.fonts.addEventListener("loadingdone", remeasure);
    element.parentElement.addEventListener("scroll", () => {
      const drawn = String(this.#near);
      if (this.rows && String(this.lookAround()) !== drawn) moved();
    });
  }

  show(text, scheme) {
    this.text = text;
    // A line break inside a sentence shows as a space, which has the same length.
    this.nodes = text.sentences.map((sentence) =>
      document.createTextNode(text.slice(...sentence).replace(/[\r\n\t]/g, " ")),
    );
    this.rows = this.nodes.map((node, at) =>
      h("div.sentence", { "data-number": at + 1 }, h("p", { dir: text.directionAt(text.sentences[at][0]) }, node)),
    );
    this.under = h("div.layer");
    this.over = h("div.layer.over", { "aria-hidden": "true" });
    this.margin = h("svg.margin", { "aria-hidden": "true" });
    this.makeRoomFor(scheme);
    this.element.replaceChildren(this.under, ...this.rows, this.over, this.margin);
    this.element.parentElement.scrollTop = 0;
  }

  makeRoomFor(scheme) {
    this.#boxes.clear();
    this.element.classList.toggle("roomy", Boolean(scheme.overlap));
    this.element.classList.toggle("numbered", Boolean(scheme.expression));
  }

  /** The rectangles of a range of text, one for each line or directional run, relative to the sheet. */
  boxes(start, end) {
    const key = `${start}-${end}`;
    if (!this.#boxes.has(key)) this.#boxes.set(key, this.#measure(start, end));
    return this.#boxes.get(key);
  }

  #measure(start, end) {
    const { text } = this;
    const origin = this.element.getBoundingClientRect();
    const range = document.createRange();
    const boxes = [];
    for (let at = text.sentenceAt(start); at <= text.sentenceAt(end - 1); at += 1) {
      const [first, last] = text.sentences[at];
      if (Math.max(start, first) >= Math.min(end, last)) continue;
      range.setStart(this.nodes[at], text.toNodeOffset(at, Math.max(start, first)));
      range.setEnd(this.nodes[at], text.toNodeOffset(at, Math.min(end, last)));
      for (const { left, top, width, height } of range.getClientRects()) {
        const box = { x: left - origin.left, y: top - origin.top, width, height };
        const previous = boxes.at(-1);
        if (previous?.y === box.y && Math.abs(previous.x + previous.width - box.x) < 1) previous.width += width;
        else if (width > 0) boxes.push(box);
      }
    }
    return boxes;
  }

  /** Finds the range of text that is on or near the screen. In a long text, marks are drawn only there. */
  lookAround() {
    if (this.text.length <= DRAWN_WHOLE_UP_TO) return (this.#near = [0, Infinity]);
    const { scrollTop, clientHeight } = this.element.parentElement;
    const screen = Math.floor(scrollTop / clientHeight);
    const rowAt = (screens) => Math.max(countWhile(this.rows, (row) => row.offsetTop <= screens * clientHeight) - 1, 0);
    return (this.#near = [this.text.sentences[rowAt(screen - 0.5)][0], this.text.sentences[rowAt(screen + 2.5)][1]]);
  }

  isNear(span) {
    return startOf(span) < this.#near[1] && endOf(span) > this.#near[0];
  }

  /** Whether the span's tag, just above its first word, is in sight. */
  isOnScreen(span) {
    const [box] = this.isNear(span) ? this.boxes(...span.fragments[0]) : [];
    const { scrollTop, clientHeight } = this.element.parentElement;
    const top = box && this.element.offsetTop + box.y - scrollTop;
    return Boolean(box) && top >= box.height / 2 && top <= clientHeight;
  }

  /** Converts a DOM position to a text offset. A position between sentences gives the start of the next. */
  #offsetOf(node, nodeOffset) {
    const at = this.nodes.indexOf(node);
    if (at >= 0) return this.text.fromNodeOffset(at, nodeOffset);
    const range = document.createRange();
    range.setStart(node, nodeOffset);
    const next = this.nodes.findIndex((each) => range.comparePoint(each, 0) >= 0);
    return next < 0 ? this.text.length : this.text.sentences[next][0];
  }

  /** What the browser has selected, if that starts in the text. */
  nativeSelection() {
    const selection = getSelection();
    if (!this.nodes || selection.isCollapsed || !this.element.contains(selection.anchorNode)) return null;
    const anchor = this.#offsetOf(selection.anchorNode, selection.anchorOffset);
    const head = this.#offsetOf(selection.focusNode, selection.focusOffset);
    return { start: Math.min(anchor, head), end: Math.max(anchor, head), backwards: head < anchor };
  }

  /** The token, or the character, under a point of the window. Null where there is none. */
  stretchAt(clientX, clientY, exact) {
    const { text } = this;
    const origin = this.element.getBoundingClientRect();
    const [x, y] = [clientX - origin.left, clientY - origin.top];
    const sentence = this.rows.findLastIndex((row) => row.offsetTop <= y);
    if (sentence < 0) return null;
    const gap = (stretch) =>
      Math.min(
        ...this.boxes(...stretch).map((box) =>
          Math.abs(y - box.y - box.height / 2) > box.height * 0.75
            ? Infinity
            : Math.max(box.x - x, x - box.x - box.width, 0),
        ),
      );
    const nearest = (stretches) => stretches.reduce((best, each) => (gap(each) < gap(best) ? each : best));
    const token = nearest(text.tokens.slice(...text.tokensIn(...text.sentences[sentence])));
    if (gap(token) > 8) return null;
    return exact
      ? nearest(Array.from({ length: token[1] - token[0] }, (_, at) => text.graphemeAt(token[0] + at)))
      : text.wholeGraphemes(...token);
  }

  reveal(start, end) {
    const [box] = this.boxes(start, end);
    const desk = this.element.parentElement;
    if (!box) return;
    const top = this.element.offsetTop + box.y;
    desk.scrollTop = Math.min(Math.max(desk.scrollTop, top + 3 * box.height - desk.clientHeight), top - 2 * box.height);
  }
}
