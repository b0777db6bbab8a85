// Which numbers and sentences an expression has no use for. It mirrors annotator/corpus/arithmetic/relevance.py.

import { touches } from "../markup.js";
import { quoted } from "../wording.js";
import { numbersOf } from "./numbers.js";
import { parse } from "./parsing.js";
import { Unworkable, usedIn, valueOf } from "./trees.js";

/** { tree, value }, or { cause } where it has no value. */
export function workOut(source, text) {
  try {
    const tree = parse(source);
    return { tree, value: valueOf(tree, numbersOf(text)) };
  } catch (error) {
    if (error instanceof Unworkable) return { cause: error.message };
    throw error;
  }
}

const covering = (number, markup, ...labels) =>
  markup.spans.filter((span) => labels.includes(span.label) && touches(span.fragments, [number.place]));
const spareMarks = (number, markup, labels) => covering(number, markup, labels.unused_number, labels.unused_sentence);

/** The places of the numbers that the field's expression uses, or null while it has no value. */
export function usedNumbers(markup, text, { name, labels }) {
  const { tree } = workOut(markup.answers[name]?.value ?? "", text);
  return tree && labels
    ? usedIn(tree, numbersOf(text), (number) => spareMarks(number, markup, labels).length > 0)
    : null;
}

export function numberHints(markup, text, field) {
  const { labels } = field;
  const used = usedNumbers(markup, text, field);
  const hint = (code, message, spans) => ({
    code,
    severity: "hint",
    message,
    spans: spans.map((span) => span.id),
    links: [],
    rule: "",
  });
  return (used ? numbersOf(text) : []).flatMap((number, at) => {
    const [name, marks] = [`${quoted(text.quote([number.place]))} (NUM${at})`, spareMarks(number, markup, labels)];
    if (used.has(at) === (marks.length === 0)) return [];
    return used.has(at)
      ? hint("marked-but-used", `${name} is marked ${marks[0].label}, but the ${field.name} uses it.`, marks)
      : hint(
          "unused-but-unmarked",
          `${name} is not used in the ${field.name}, and not marked ${labels.unused_number}.`,
          covering(number, markup, labels.used_number),
        );
  });
}

/** The spans that the expression implies, without ids. `question` is a sentence's number, if one is marked. */
export function impliedMarks(text, used, labels, question) {
  const asked = text.sentences.findLastIndex((sentence) => /[?？]/.test(text.slice(...sentence)));
  question ??= asked < 0 ? text.sentences.length - 1 : asked;
  const homes = numbersOf(text).map((number) => text.sentenceAt(number.place[0]));
  const needed = new Set([question, ...[...used].map((at) => homes[at])]);
  const span = (label, place) => ({ label, fragments: [place] });
  return [
    span(labels.question, text.sentences[question]),
    ...[...new Set(homes)]
      .filter((at) => !needed.has(at))
      .map((at) => span(labels.unused_sentence, text.sentences[at])),
    ...numbersOf(text).map(({ place }, at) => span(used.has(at) ? labels.used_number : labels.unused_number, place)),
  ];
}

/** Whether the two labels say opposite things of a number. */
export function areOpposed(one, other, field) {
  const pair = [field?.labels?.used_number, field?.labels?.unused_number];
  return one !== other && pair.includes(one) && pair.includes(other);
}
