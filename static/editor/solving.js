// Edits that go through the scheme's expression field.

import { numbersOf } from "./arithmetic/numbers.js";
import { impliedMarks, usedNumbers } from "./arithmetic/relevance.js";
import { keyOf, newId, startOf, touches, withoutSpans } from "./markup.js";
import { edit, tell } from "./state.js";
import { answerKey } from "./view.js";

/**
 * The model's expressions, the best first. They stay on offer after one is taken, so that the choice can be changed.
 */
export function offeredExpressions({ suggestion, scheme, work }) {
  const best = scheme.expression && suggestion?.answers?.[scheme.expression.name];
  return best && !work.rejected.includes(answerKey(scheme.expression.name)) ? [best, ...(best.alternatives ?? [])] : [];
}

export function takeExpression(state, place) {
  const offered = offeredExpressions(state)[place];
  if (!offered) return state;
  const { markup } = state.work;
  const taken = { value: offered.value, origin: "accepted", confidence: offered.confidence };
  return edit(state, { markup: { ...markup, answers: { ...markup.answers, [state.scheme.expression.name]: taken } } });
}

export const canImplyMarks = ({ work, text, scheme }) => usedNumbers(work.markup, text, scheme.expression);

/**
 * Marks the text as the expression implies. Marks on words without a number stay, since the annotator chose them, and a
 * quantity written in words makes its sentence relevant.
 */
export function markAsImplied(state) {
  const { work, text, scheme, suggestion } = state;
  const { labels } = scheme.expression;
  const asked = work.markup.spans.find((span) => span.label === labels.question);
  const places = numbersOf(text).map((number) => number.place);
  const inWords = work.markup.spans.filter(
    (span) => span.label === labels.used_number && !touches(span.fragments, places),
  );
  const homeOf = (span) => text.sentenceAt(startOf(span));
  const implied = impliedMarks(text, canImplyMarks(state), labels, asked && homeOf(asked), inWords.map(homeOf));
  const [wanted, own] = [implied, work.markup.spans].map((spans) => new Set(spans.map(keyOf)));
  const settled = [...places, ...inWords.flatMap((span) => span.fragments)];
  const isRuledOut = (span) =>
    [labels.unused_sentence, labels.used_number, labels.unused_number].includes(span.label) &&
    touches(span.fragments, settled) &&
    !wanted.has(keyOf(span)) &&
    !inWords.includes(span);

  const kept = withoutSpans(
    work.markup,
    work.markup.spans.filter(isRuledOut).map((span) => span.id),
  );
  const added = implied
    .filter((span) => !own.has(keyOf(span)) && !scheme.label.get(span.label).retired)
    .map((span) => ({ ...span, id: newId(), origin: "drawn" }));
  if (!added.length && kept.spans.length === work.markup.spans.length) return tell(state, "The marks fit it already.");
  const rejected = [...new Set([...work.rejected, ...(suggestion?.spans ?? []).filter(isRuledOut).map(keyOf)])];
  return edit(state, { markup: { ...kept, spans: [...kept.spans, ...added] }, rejected }, { focus: null });
}
