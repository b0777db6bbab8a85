// Which numbers and sentences an expression has no use for. It mirrors annotator/word_problems/arithmetic/relevance.py.

import { endOf, inReadingOrder, startOf, touches } from "../markup.js";
import { quoted } from "../wording.js";
import { numbersOf } from "./numbers.js";
import { parse } from "./parsing.js";
import { Unworkable, passedOver, usedIn, valueOf } from "./trees.js";

/** Evaluates an expression. Returns { tree, value }, or { cause } if it has no value. */
export function workOut(source, text) {
  try {
    const tree = parse(source, numbersOf(text));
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
  if (!tree || !labels) return null;
  const isNeeded = (number) => covering(number, markup, labels.used_number).length > 0;
  const isSpare = (number) => spareMarks(number, markup, labels).length > 0 && !isNeeded(number);
  return usedIn(tree, numbersOf(text), isSpare, isNeeded);
}

/**
 * The note shown when a typed number counts as a constant because the text's equal number is marked irrelevant. That
 * mark may be left from an earlier expression.
 */
export function constantNote(markup, text, field) {
  const used = usedNumbers(markup, text, field);
  const [at] = used ? passedOver(workOut(markup.answers[field.name].value, text).tree, numbersOf(text), used) : [];
  if (at === undefined) return "";
  const words = quoted(text.quote([numbersOf(text)[at].place]));
  return `The text's ${words} is marked irrelevant, so yours is a constant. To use the text's, write NUM${at}.`;
}

/** Each number that is marked as used, and also as irrelevant, whether by itself or with its sentence. */
export function contradictions(markup, text, labels) {
  const spans = inReadingOrder(markup.spans);
  const spare = spans.filter((span) => [labels.unused_number, labels.unused_sentence].includes(span.label));
  return spans.flatMap((span) => {
    const rival =
      span.label === labels.used_number &&
      spare.find((other) => startOf(other) < endOf(span) && startOf(span) < endOf(other));
    if (!rival) return [];
    const message = `${quoted(text.quote(span.fragments))} can't be both ${span.label} and ${rival.label}.`;
    return { code: "contradiction", severity: "error", message, spans: [span.id, rival.id], links: [] };
  });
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

/** The spans that the expression implies, without ids. `question` and `relevant` are sentences' numbers. */
export function impliedMarks(text, used, labels, question, relevant = []) {
  const asked = text.sentences.findLastIndex((sentence) => /[?？]/.test(text.slice(...sentence)));
  question ??= asked < 0 ? text.sentences.length - 1 : asked;
  const homes = numbersOf(text).map((number) => text.sentenceAt(number.place[0]));
  const needed = new Set([question, ...relevant, ...[...used].map((at) => homes[at])]);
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
  const { used_number: used, unused_number: number, unused_sentence: sentence } = field?.labels ?? {};
  return [one, other].includes(used) && [one, other].some((label) => label === number || label === sentence);
}
