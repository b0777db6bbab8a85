// Spans, drawn behind the words: a tint, an underline, and a tag in the space between the lines.

import { numbersOf } from "../arithmetic/numbers.js";
import { directionOfCharacter } from "../direction.js";
import { pickable } from "../linking.js";
import { endOf, startOf } from "../markup.js";
import { viewOf } from "../view.js";
import { attributesInWords, percent, shortened } from "../wording.js";
import { h, patch } from "./dom.js";

const LANE_PIXELS = 3;
const TAG_FONT = '600 10px "Source Sans", system-ui';
const ruler = document.createElement("canvas").getContext("2d");
const tagWidths = new Map();

const placed = ({ x, y, width, height }) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${width}px`,
  height: `${height}px`,
});
export const boxesOf = (sheet, span) => span.fragments.flatMap((fragment) => sheet.boxes(...fragment));

export function tagOf(span, view, scheme) {
  return `${scheme.label.get(span.label).tag} ${view.numbers.get(span.id) ?? ""}`.trim();
}

function tagWidth(words) {
  if (!tagWidths.has(words)) {
    ruler.font = TAG_FONT;
    tagWidths.set(words, ruler.measureText(words).width + 6);
  }
  return tagWidths.get(words);
}
document.fonts.addEventListener("loadingdone", () => tagWidths.clear());

/** Overlapping spans each get an underline of their own. `spans` are in reading order. */
function lanesOf(spans) {
  const ends = [];
  return spans.map((span) => {
    const free = ends.findIndex((end) => end <= startOf(span));
    const lane = free < 0 ? ends.length : free;
    ends[lane] = endOf(span);
    return Math.min(lane, 3);
  });
}

/** The numbers of a span's link targets, for its tag. The margin's arcs can't tell spans on one line apart. */
function arrowsOf(view, scheme) {
  const arrows = new Map();
  for (const { type, source, target, suggested } of view.links) {
    if (suggested || view.statementOf.has(source) || !view.numbers.has(target)) continue;
    const sign = scheme.link.get(type).symmetric ? "↔" : "→";
    arrows.set(source, `${arrows.get(source) ?? ""} ${sign}${view.numbers.get(target)}`);
  }
  return arrows;
}

export function drawMarks(sheet, state) {
  const { scheme, selection } = state;
  const view = viewOf(state);
  const lanes = lanesOf(view.spans);
  const letters = pickable(state);
  const severity = new Map(view.problems.toReversed().map((problem) => [problem.spans[0], problem.severity]));
  const building = view.statementOf.get(state.building);
  const arrows = arrowsOf(view, scheme);
  const [under, tags, over] = [[], [], []];

  view.spans.forEach((span, at) => {
    if (!sheet.isNear(span)) return;
    const hue = scheme.label.get(span.label).colour;
    const boxes = boxesOf(sheet, span);
    const classes = {
      suggested: span.suggested,
      focus: span.id === state.focus,
      error: severity.get(span.id) === "error",
    };
    for (const box of boxes) {
      const style = placed({ ...box, height: box.height + 1 + lanes[at] * LANE_PIXELS });
      under.push([
        [span.id, span.label, classes, style],
        () => h("div.mark", { hue, classes, style, "data-label": span.label }),
      ]);
    }
    const sign =
      { error: " ✕", hint: " !" }[severity.get(span.id)] ??
      `${span.attributes ? ` · ${shortened(attributesInWords(span), 18)}` : ""}${span.note ? " ✎" : ""}`;
    const words =
      letters.get(span.id)?.toUpperCase() ??
      tagOf(span, view, scheme) +
        (arrows.get(span.id) ?? "") +
        (span.suggested ? ` · ${percent(span.confidence)}` : sign);
    const isBuilding = Boolean(building) && view.statementOf.get(span.id) === building;
    const tag = { id: span.id, hue, classes: { ...classes, letter: letters.has(span.id), building: isBuilding } };
    span.fragments.forEach((fragment, part) => {
      const [box] = sheet.boxes(...fragment);
      if (box) tags.push({ ...tag, words: part ? `…${words}` : words, x: box.x, y: box.y });
    });
    if (classes.focus && boxes.length) over.push(...handles(span, sheet));
  });

  // Shift the tags on a line so that they don't overlap.
  tags.sort((a, b) => a.y - b.y || a.x - b.x);
  tags.forEach((tag, at) => {
    const left = tags[at - 1];
    if (left?.y === tag.y) tag.x = Math.max(tag.x, left.x + tagWidth(left.words) + 1);
    const style = { left: `${tag.x}px`, top: `${tag.y}px` };
    over.push([
      tag,
      () => h("span.tag", { hue: tag.hue, classes: tag.classes, style, "data-span": tag.id }, tag.words),
    ]);
  });
  for (const box of selection ? sheet.boxes(selection.start, selection.end) : []) {
    under.push([["selection", box], () => h("div.selection", { style: placed(box) })]);
  }
  patch(sheet.under, under);
  patch(sheet.over, [...over, ...(scheme.expression ? numberNames(sheet, state.text) : [])]);

  sheet.element.querySelector(".sentence.asked")?.classList.remove("asked");
  sheet.rows[state.guide?.sentence]?.classList.add("asked");
}

function numberNames(sheet, text) {
  return numbersOf(text).map(({ place }, at) => {
    const [box] = sheet.isNear({ fragments: [place] }) ? sheet.boxes(...place) : [];
    const style = box && { left: `${box.x}px`, top: `${box.y + box.height}px` };
    return box && [[at, style], () => h("span.number-name", { style, "data-slot": at }, `NUM${at}`)];
  });
}

/** The drag handles at a span's two ends. Which side each is on depends on the direction of the word there. */
function handles(span, sheet) {
  const { text } = sheet;
  return Object.entries({ start: startOf(span), end: endOf(span) - 1 }).map(([edge, offset]) => {
    const grapheme = text.graphemeAt(offset);
    const box = sheet.boxes(...grapheme)[0] ?? boxesOf(sheet, span).at(edge === "start" ? 0 : -1);
    const onRight =
      (directionOfCharacter(text.slice(...grapheme)) ?? text.directionAt(offset)) ===
      (edge === "start" ? "rtl" : "ltr");
    const style = { left: `${box.x + (onRight ? box.width : 0)}px`, top: `${box.y + box.height}px` };
    return [
      [span.id, edge, style],
      () => h("span.handle", { style, "data-span": span.id, "data-edge": edge, title: `Drag to move the ${edge}` }),
    ];
  });
}
