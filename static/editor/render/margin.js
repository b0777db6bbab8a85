// Links, as arcs in the margin from the line of the source to the line of the target.

import { viewOf } from "../view.js";
import { h, patch } from "./dom.js";
import { boxesOf } from "./marks.js";

const WIDTH = 52;
const STAGGER = 10;
const NUMBER_WIDTH = 11;

export function drawLinks(sheet, state) {
  const { scheme } = state;
  const view = viewOf(state);
  const bright = [state.focus, view.statementOf.get(state.focus ?? state.building)?.anchor.id];
  const used = new Map();
  const heights = new Map();

  /** The y position of a span's arc. Spans on the same line get different positions. */
  function heightOf(id) {
    const [box] = boxesOf(sheet, view.span.get(id));
    if (box && !heights.has(id)) {
      const turn = used.get(box.y) ?? 0;
      used.set(box.y, turn + 1);
      heights.set(id, Math.round(box.y + box.height / 6 + (turn % 4) * STAGGER));
    }
    return heights.get(id) ?? 0;
  }

  const links = view.links
    .filter((link) => !scheme.link.get(link.type).role)
    .filter((link) => [link.source, link.target].some((id) => sheet.isNear(view.span.get(id))));
  const ends = new Set(links.flatMap((link) => [link.source, link.target]));
  for (const { id } of view.spans) if (ends.has(id)) heightOf(id);

  // Number the ends of the arcs, unless the scheme has statements, whose cards show their links.
  const numbered = scheme.anchors.size ? [] : [...ends].filter((id) => view.numbers.has(id));
  const numbers = numbered
    .map((id) => [view.numbers.get(id), heightOf(id) + 3])
    .map(([number, y]) => [[number, y], () => h("text", { x: NUMBER_WIDTH - 1, y }, number)]);
  const x = 3 + (numbered.length ? NUMBER_WIDTH : 0);

  const arcs = links.map((link) => {
    const [from, to] = [heightOf(link.source), heightOf(link.target)];
    const reach = Math.min(WIDTH, x + 13 + 2.2 * Math.sqrt(Math.abs(to - from)));
    const head = scheme.link.get(link.type).symmetric ? "" : `M ${x + 5} ${to - 4} L ${x} ${to} L ${x + 5} ${to + 4}`;
    const d = `M ${x} ${from} C ${1.3 * reach} ${from}, ${1.3 * reach} ${to}, ${x} ${to} ${head}`;
    const classes = {
      bright: bright.includes(link.source) || bright.includes(link.target),
      suggested: link.suggested,
    };
    const hue = scheme.label.get(view.span.get(link.target).label).colour;
    return [
      [d, classes, hue],
      () => h("g.arc", { hue, classes }, h("path", { d }), h("circle", { cx: x, cy: from, r: 2 })),
    ];
  });
  patch(sheet.margin, [...arcs, ...numbers]);
}
