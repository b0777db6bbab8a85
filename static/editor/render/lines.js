// The side panel's lines: one for a span, and a row for a link.

import { canReverse, removeLink, reverseLink, toggleLink } from "../linking.js";
import { focusOn } from "../selection.js";
import { reject } from "../suggestions.js";
import { viewOf } from "../view.js";
import { attributesInWords, percent } from "../wording.js";
import { button, h } from "./dom.js";
import { tagOf } from "./marks.js";

/** The data for drawing a span's line. `patch` compares it, and leaves an unchanged line alone. */
export function lineOf(span, state, name = state.scheme.label.get(span.label).tag) {
  const { label, id, suggested, confidence } = span;
  const words = state.text.quote(span.fragments).slice(0, 120);
  return {
    id,
    label,
    name,
    words,
    details: attributesInWords(span),
    hue: state.scheme.label.get(label).colour,
    focus: id === state.focus,
    suggested,
    confidence,
  };
}

export function line(editor, { id, label, name, words, details, hue, focus, suggested, confidence, control = id }) {
  const properties = {
    hue,
    classes: { focus, suggested },
    "data-control": control,
    title: label,
  };
  return button(
    ".line",
    { ...properties, onclick: () => editor.update((state) => focusOn(state, id)) },
    suggested && h("span.unseen", {}, "Suggested"),
    h("span.name", {}, name),
    h("span.words", { dir: "auto" }, words),
    details && h("span.confidence.clipped", {}, details),
    suggested && control === id && h("span.confidence", {}, percent(confidence)),
  );
}

/** A link's row. Directly under its source's line, it shows only the target. */
export function linkRow(editor, link, view, isUnderSource = false) {
  const { state } = editor;
  const [source, target] = [link.source, link.target].map((id) => view.span.get(id));
  const type = state.scheme.link.get(link.type);
  const row = {
    link,
    isUnderSource,
    ends: [source, target].map((span) => lineOf(span, state, tagOf(span, view, state.scheme))),
  };
  const tool = (name, sign, change) =>
    button(
      ".tool",
      {
        title: name,
        "aria-label": `${name} the ${link.type} link`,
        "data-control": `${link.id} ${name}`,
        onclick: () => editor.update(change),
      },
      sign,
    );
  const offeredNow = (now) => ({ spans: [], links: viewOf(now).offered.links.filter((each) => each.id === link.id) });
  const tools = () => [
    canReverse(state, link) && tool("Reverse", "⇅", (now) => reverseLink(now, link)),
    link.suggested
      ? [
          tool("Accept", "✓", (now) => toggleLink(now, type, source, target)),
          tool("Reject", "✕", (now) => reject(now, offeredNow(now))),
        ]
      : tool("Remove", "✕", (now) => removeLink(now, link)),
  ];
  const words = `${link.type}${link.suggested ? ` ${percent(link.confidence)}` : ""}`;
  const properties = { classes: { suggested: link.suggested }, "aria-label": `${link.type} link` };
  const short = () =>
    h(
      "section.row.onward",
      properties,
      h("span.quiet.clipped", {}, `${type.symmetric ? "↔" : "↳"} ${words}`),
      line(editor, { ...row.ends[1], focus: false, control: link.id }),
      tools(),
    );
  const full = () =>
    h(
      "section.statement.link",
      properties,
      line(editor, row.ends[0]),
      h("div.row", {}, h("span.grow.quiet", {}, `${type.symmetric ? "↕" : "↓"} ${words}`), tools()),
      line(editor, row.ends[1]),
    );
  return [row, isUnderSource ? short : full];
}
