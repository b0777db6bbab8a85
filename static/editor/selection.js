// The token cursor, the selection, and which span is in focus.

import { endOf, startOf, touches } from "./markup.js";
import { viewOf } from "./view.js";

export const focused = (state) => viewOf(state).span.get(state.focus);

export function select(state, stretch, backwards = false) {
  const [start, end] = stretch ? state.text.wholeGraphemes(...stretch) : [];
  const selection = stretch ? { start, end, backwards } : null;
  return { ...state, selection, focus: null, picking: null };
}

export function focusOn(state, id) {
  const building = viewOf(state).statementOf.get(id)?.anchor.id ?? state.building;
  return { ...state, focus: id, lastFocus: id, building, selection: null, picking: null };
}

/** The range that the cursor is on, or null if it hasn't been placed yet. */
export function cursor(state) {
  const span = focused(state);
  if (span) return [startOf(span), endOf(span)];
  return state.selection && [state.selection.start, state.selection.end];
}

function restingToken({ text, guide }) {
  return text.tokens[text.tokensIn(...text.sentences[guide?.sentence ?? 0])[0]];
}

export function moveByToken(state, step) {
  const { text } = state;
  if (!cursor(state)) return select(state, restingToken(state));
  const [first, stop] = text.tokensIn(...cursor(state));
  return select(state, text.tokens[step > 0 ? Math.min(stop, text.tokens.length - 1) : Math.max(first - 1, 0)]);
}

export function moveBySentence(state, step) {
  const { text } = state;
  const last = text.sentences.length - 1;
  if (!cursor(state) && step > 0) return select(state, restingToken(state));
  const sentence = cursor(state) ? text.sentenceAt(cursor(state)[0]) + step : last;
  return select(state, text.tokens[text.tokensIn(...text.sentences[Math.max(0, Math.min(sentence, last))])[0]]);
}

function sentenceEdge(state, toEnd) {
  const { text } = state;
  const [first, stop] = text.tokensIn(...text.sentences[text.sentenceAt((cursor(state) ?? restingToken(state))[0])]);
  return text.tokens[toEnd ? stop - 1 : first];
}

export const moveToSentenceEdge = (state, toEnd) => select(state, sentenceEdge(state, toEnd));

/**
 * Extends the selection to the sentence's first or last word. A final full stop is left out, as spans seldom include
 * it.
 */
export function extendToSentenceEdge(state, toEnd) {
  const { text } = state;
  let edge = sentenceEdge(state, toEnd);
  if (toEnd && text.slice(...edge) === ".") edge = text.tokens[text.tokensIn(...edge)[0] - 1] ?? edge;
  return extendTo(state, edge);
}

export function extendTo(state, [start, end]) {
  const { selection, text } = state;
  if (!selection) return select(state, [start, end]);
  const pivot = selection.backwards ? selection.end - 1 : selection.start;
  const [from, to] = text.snap(pivot, pivot + 1, state.exact);
  return start < from ? select(state, [start, to], true) : select(state, [from, Math.max(end, to)]);
}

/** The next offset, one token or character away, at which a span could start or end. */
export function stepped(text, offset, { step, isEnd, exact }) {
  const isBetweenGraphemes = (at) => at === text.length || text.graphemeAt(at)[0] === at;
  if (exact) {
    const besideSpace = (at) => /\s/.test(isEnd ? text.slice(at - 1, at) : text.slice(at, at + 1));
    for (let at = offset + step; at >= 0 && at <= text.length; at += step)
      if (!besideSpace(at) && isBetweenGraphemes(at)) return at;
    return offset;
  }
  const edges = text.tokens.map((token) => token[isEnd ? 1 : 0]);
  const isNext = (edge) => Math.sign(edge - offset) === step && isBetweenGraphemes(edge);
  return (step > 0 ? edges.find(isNext) : edges.findLast(isNext)) ?? offset;
}

/** Move one edge of the selection: by default the one that moved last. From one token it grows either way. */
export function extend(state, { step, exact, atStart }) {
  const { selection, text } = state;
  if (!selection) return moveByToken(state, step);
  const moved = (isEnd) => {
    const offset = stepped(text, isEnd ? selection.end : selection.start, { step, isEnd, exact });
    return isEnd ? [selection.start, offset] : [offset, selection.end];
  };
  const isEnd = !(atStart || selection.backwards);
  const [start, end] = moved(isEnd);
  if (start < end) return select(state, [start, end], atStart ? selection.backwards : !isEnd);
  return atStart ? state : select(state, moved(!isEnd), isEnd);
}

export function jumpToSpan(state, step) {
  const { spans } = viewOf(state);
  if (!spans.length) return state;
  const at = spans.findIndex((span) => span.id === state.focus);
  if (at >= 0) return focusOn(state, spans.at((at + step) % spans.length).id);
  const from = cursor(state)?.[0] ?? (step > 0 ? 0 : Infinity);
  const next = step > 0 ? spans.find((span) => endOf(span) > from) : spans.findLast((span) => startOf(span) < from);
  return focusOn(state, (next ?? spans.at(step > 0 ? 0 : -1)).id);
}

export function spansAt(state, stretch) {
  const size = (span) => endOf(span) - startOf(span);
  return viewOf(state)
    .spans.filter((span) => touches(span.fragments, [stretch]))
    .sort((a, b) => size(a) - size(b));
}

/** Clicking again goes through the spans on a word, from the shortest, and then to the bare word. */
export function clickOn(state, stretch) {
  const here = spansAt(state, stretch);
  const next = here[here.findIndex((span) => span.id === state.focus) + 1];
  return next ? focusOn(state, next.id) : select(state, stretch);
}
