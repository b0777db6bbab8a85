// Making, changing and removing spans.

import { roleLinkOf, settle } from "./grouping.js";
import {
  byId,
  changed,
  endOf,
  keyOf,
  newId,
  startOf,
  touches,
  withMark,
  withoutLinks,
  withoutSpans,
} from "./markup.js";
import { attributesOf } from "./scheme.js";
import { focusOn, focused, select, stepped } from "./selection.js";
import { edit, tell } from "./state.js";
import { reject, rejecting, taking } from "./suggestions.js";
import { viewOf } from "./view.js";
import { quoted } from "./wording.js";

function fitted({ text, scheme }, label, fragments) {
  const isWhole = scheme.label.get(label).extent === "whole-sentence";
  return isWhole ? [text.sentences[text.mainSentence(fragments)]] : fragments;
}

/** Why the span can't be added, or "". Rules that a later edit could satisfy are left to the checks. */
function obstacle(span, markup, { text, scheme }) {
  const others = markup.spans.filter((other) => other.id !== span.id);
  if (others.some((other) => keyOf(other) === keyOf(span))) return `That is marked as ${span.label} already.`;
  const rival = !scheme.overlap && others.find((other) => touches(other.fragments, span.fragments));
  return rival
    ? `That overlaps ${rival.label} ${quoted(text.quote(rival.fragments))}. ${scheme.rules.overlap ?? ""}`
    : "";
}

/** Mark the selection, or relabel the span in focus. */
export function mark(state, label) {
  const { selection, work, scheme } = state;
  if (!selection)
    return focused(state) ? change(state, focused(state), { label }) : tell(state, "Select some words first.");
  const fragments = fitted(state, label, [[selection.start, selection.end]]);
  const rivals = scheme.overlap ? [] : work.markup.spans.filter((span) => touches(span.fragments, fragments));
  if (rivals.length === 1 && (rivals[0].label === label || String(rivals[0].fragments) === String(fragments))) {
    return change(state, rivals[0], { label, fragments });
  }
  const span = { id: newId(), label, fragments, origin: "drawn" };
  const why = obstacle(span, work.markup, state);
  if (why) return tell(state, why);
  return focusOn(edit(state, { markup: settle(span.id, withMark(work.markup, "spans", span), state) }), span.id);
}

/** Give a span another label or other words. Its links stay. Changing a suggestion accepts it, as corrected. */
export function change(state, original, { label = original.label, fragments = original.fragments }) {
  const { scheme } = state;
  const taken = original.suggested ? taking(state, [original]) : { markup: state.work.markup, idOf: (id) => id };
  const before = byId(taken.markup.spans).get(taken.idOf(original.id));
  const allowed = attributesOf(scheme, label).map((attribute) => attribute.name);
  const attributes = Object.fromEntries(
    Object.entries(before.attributes ?? {}).filter(([name]) => allowed.includes(name)),
  );
  let span = changed(before, { label, attributes, fragments: fitted(state, label, fragments) });
  if (keyOf(span) === keyOf(before) && !original.suggested) return focusOn(state, span.id);
  if (keyOf(span) !== keyOf(before) && span.origin === "accepted") span = { ...span, origin: "corrected" };
  const why = obstacle(span, taken.markup, state);
  if (why) return tell(state, why);

  let markup = withMark(taken.markup, "spans", span);
  const membership = roleLinkOf(markup, span.id, scheme);
  if (label !== before.label && membership && scheme.elementRoles.has(before.label)) {
    const role = scheme.elementRoles.get(label);
    markup = role
      ? withMark(markup, "links", { ...membership, type: role.name })
      : withoutLinks(markup, (link) => link === membership);
  }
  if (label !== before.label) markup = settle(span.id, markup, state);
  const rejected = label === before.label ? state.work.rejected : rejecting(state, { spans: [before] });
  return focusOn(edit(state, { markup, rejected }), span.id);
}

export function moveEdge(state, span, isEnd, offset) {
  const fragments = span.fragments.map((fragment) => [...fragment]);
  const outer = fragments.at(isEnd ? -1 : 0);
  outer[isEnd ? 1 : 0] = offset;
  if (outer[0] < outer[1]) return change(state, span, { fragments });
  // Shrinking past the end of a fragment drops it.
  return fragments.length > 1 ? change(state, span, { fragments: fragments.filter((each) => each !== outer) }) : state;
}

export function stepEdge(state, { step, exact, atStart }) {
  const span = focused(state);
  const isEnd = !atStart;
  return moveEdge(state, span, isEnd, stepped(state.text, isEnd ? endOf(span) : startOf(span), { step, isEnd, exact }));
}

export function moveNearestEdge(state, [start, end]) {
  const span = focused(state);
  const isEnd = end > endOf(span) || (start >= startOf(span) && endOf(span) - end <= start - startOf(span));
  return moveEdge(state, span, isEnd, isEnd ? end : start);
}

/** The span to which the selection could be added as a further fragment. */
export function extensible(state) {
  const span = state.scheme.gaps && state.selection && viewOf(state).span.get(state.lastFocus);
  return span && !touches(span.fragments, [[state.selection.start, state.selection.end]]) ? span : null;
}

export function addFragment(state) {
  const span = extensible(state);
  const fragments = [...span.fragments, [state.selection.start, state.selection.end]].sort((a, b) => a[0] - b[0]);
  return change(state, span, { fragments });
}

/** Removes marks. The cursor stays on the words, ready for another label. */
export function remove(state, ids) {
  const spans = ids.map((id) => viewOf(state).span.get(id));
  if (spans[0].suggested) return reject(state, { spans: spans.filter((span) => span.suggested), links: [] });
  const work = { markup: withoutSpans(state.work.markup, ids), rejected: rejecting(state, { spans }) };
  return select(edit(state, work), spans[0].fragments[0]);
}

/** Set a note or attributes. `kind` is "spans" or "links". */
export function describe(state, kind, id, details) {
  const { markup } = state.work;
  const described = byId(markup[kind]).get(id);
  return described ? edit(state, { markup: withMark(markup, kind, changed(described, details)) }) : state;
}

export function answer(state, name, value) {
  const origin = ["accepted", "corrected"].includes(state.work.markup.answers[name]?.origin) ? "corrected" : "drawn";
  const answers = { ...state.work.markup.answers, [name]: { value, origin } };
  if (!value) delete answers[name];
  return edit(state, { markup: { ...state.work.markup, answers } }, {}, `answer ${name}`);
}
