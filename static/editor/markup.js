// Markup values, in the shape that the server stores. They are never changed in place.

export const EMPTY = { version: 1, spans: [], links: [], answers: {} };

export const startOf = (span) => span.fragments[0][0];
export const endOf = (span) => span.fragments.at(-1)[1];
export const keyOf = (span) => `${span.label} ${span.fragments.map((fragment) => fragment.join("-")).join(";")}`;
export const inReadingOrder = (spans) => spans.toSorted((a, b) => startOf(a) - startOf(b) || endOf(a) - endOf(b));
export const byId = (marks) => new Map(marks.map((mark) => [mark.id, mark]));

/** The part of a draft that is saved. */
export const workOf = ({ markup, rejected = [], unsure = false }) => ({ markup, rejected, unsure });

/** Ids are random, so that marks made in two tabs never share one. */
export function newId() {
  return [...crypto.getRandomValues(new Uint8Array(5))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function touches(fragments, others) {
  return fragments.some(([a, b]) => others.some(([c, d]) => Math.max(a, c) < Math.min(b, d)));
}

export function sameLink(link, type, source, target) {
  if (link.type !== type.name) return false;
  const backwards = type.symmetric && link.source === target && link.target === source;
  return Boolean(backwards) || (link.source === source && link.target === target);
}

/** A changed copy. Empty details are left out, as the server leaves them out. */
export function changed(mark, changes) {
  const copy = { ...mark, ...changes };
  if (!copy.note) delete copy.note;
  if (!Object.keys(copy.attributes ?? {}).length) delete copy.attributes;
  return copy;
}

export function withMark(markup, kind, mark) {
  const marks = markup[kind];
  const replaced = marks.some((each) => each.id === mark.id);
  return { ...markup, [kind]: replaced ? marks.map((each) => (each.id === mark.id ? mark : each)) : [...marks, mark] };
}

export function withLink(markup, type, source, target, details = {}) {
  return withMark(markup, "links", { id: newId(), type, source, target, origin: "drawn", ...details });
}

export function withoutLinks(markup, test) {
  return { ...markup, links: markup.links.filter((link) => !test(link)) };
}

export function withoutSpans(markup, ids) {
  const spans = markup.spans.filter((span) => !ids.includes(span.id));
  return withoutLinks({ ...markup, spans }, (link) => ids.includes(link.source) || ids.includes(link.target));
}
