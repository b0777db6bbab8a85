// Accepting and rejecting a model's suggestions. This is the only way in which they enter the markup.

import { settle } from "./grouping.js";
import { byId, keyOf, newId, touches, withLink, withMark } from "./markup.js";
import { focusOn, focused } from "./selection.js";
import { edit } from "./state.js";
import { linkKey, viewOf } from "./view.js";

/** The markup with these suggested spans and links in it, and the ids that the spans now have. */
export function taking(state, spans, links = []) {
  const { scheme } = state;
  const ids = new Map(spans.map((span) => [span.id, newId()]));
  const idOf = (id) => ids.get(id) ?? id;
  let { markup } = state.work;
  for (const { id, label, fragments, confidence } of spans) {
    markup = withMark(markup, "spans", { id: idOf(id), label, fragments, origin: "accepted", confidence });
  }
  for (const link of viewOf(state).offered.links) {
    const joinsTaken = scheme.link.get(link.type).role && (ids.has(link.source) || ids.has(link.target));
    const hasBothEnds = ![idOf(link.source), idOf(link.target)].some((id) => id.startsWith("?"));
    if (hasBothEnds && (joinsTaken || links.includes(link))) {
      markup = withLink(markup, link.type, idOf(link.source), idOf(link.target), {
        origin: "accepted",
        confidence: link.confidence,
      });
    }
  }
  for (const span of spans) if (scheme.anchors.has(span.label)) markup = settle(idOf(span.id), markup, state);
  return { markup, idOf };
}

/** Moves the focus to the next suggestion after a decision, so that each takes one key press. */
function onward(before, after) {
  const place = viewOf(before).spans.findIndex((span) => span.id === before.focus);
  const open = viewOf(after).span;
  const next =
    place < 0
      ? null
      : viewOf(before)
          .spans.slice(place)
          .find((span) => span.suggested && open.has(span.id));
  return next ? focusOn(after, next.id) : after;
}

export function accept(state, { spans, links, answers = [] }) {
  if (!spans.length && !links.length && !answers.length) return state;
  const { markup: marked, idOf } = taking(state, spans, links);
  const taken = answers.map(({ name, value, confidence }) => [name, { value, origin: "accepted", confidence }]);
  const markup = { ...marked, answers: { ...marked.answers, ...Object.fromEntries(taken) } };
  return onward(state, edit(state, { markup }, { focus: idOf(state.focus), building: idOf(state.building) }));
}

export function reject(state, { spans, links, answers = [] }) {
  const keys = [...spans.map(keyOf), ...[...links, ...answers].map((each) => each.key)];
  return keys.length ? onward(state, edit(state, { rejected: [...state.work.rejected, ...keys] })) : state;
}

/** The suggestion in focus, or the first if there is no focus. On the annotator's own span, its suggested links. */
export function suggestedSpan(state) {
  const { offered } = viewOf(state);
  const span = focused(state);
  if (span && !span.suggested)
    return { spans: [], links: relationsFrom(state, span.id).filter((link) => !link.target.startsWith("?")) };
  const spans = span ? [span] : offered.spans.slice(0, 1);
  return { spans, links: [], answers: spans.length ? [] : offered.answers };
}

function relationsFrom(state, id) {
  return viewOf(state).offered.links.filter((link) => link.source === id && !state.scheme.link.get(link.type).role);
}

/** The parts of a statement that are still only suggested. Accepting its links also accepts their targets. */
export function suggestedStatement(state, { withTargets }, id = state.focus ?? state.building) {
  const view = viewOf(state);
  const statement =
    view.statementOf.get(id) ?? (state.focus ? null : view.statements.find(({ anchor }) => anchor.suggested));
  if (!statement) return suggestedSpan(state);
  const relations = relationsFrom(state, statement.anchor.id);
  const targets = withTargets ? relations.map((link) => view.span.get(link.target)) : [];
  const members = new Set([statement.anchor, ...statement.parts.map((part) => part.span), ...targets]);
  return {
    spans: [...members].filter((span) => span.suggested),
    links: [...statement.parts.map((part) => part.link).filter((link) => link.suggested), ...relations],
  };
}

/** The suggestions to reject when these marks are removed, so that they aren't offered again. */
export function rejecting(state, { spans = [], links = [] }) {
  const { suggestion, work } = state;
  if (!suggestion) return work.rejected;
  const alike = (one, other) => one.label === other.label && touches(one.fragments, other.fragments);
  const [originals, own] = [byId(suggestion.spans), byId(work.markup.spans)];
  const sameEnd = (link, mine, end) => alike(originals.get(link[end]), own.get(mine[end]));
  const hiddenSpans = suggestion.spans.filter((span) => spans.some((mine) => alike(span, mine)));
  const hiddenLinks = suggestion.links.filter((link) =>
    links.some((mine) => mine.type === link.type && sameEnd(link, mine, "source") && sameEnd(link, mine, "target")),
  );
  return [
    ...new Set([...work.rejected, ...hiddenSpans.map(keyOf), ...hiddenLinks.map((link) => linkKey(link, originals))]),
  ];
}
