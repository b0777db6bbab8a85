// Which statement an element belongs to.

import { byId, startOf, withLink, withoutLinks } from "./markup.js";

export function roleLinkOf(markup, id, scheme) {
  return markup.links.find((link) => link.target === id && scheme.link.get(link.type).role);
}

function filled(markup, anchor, role) {
  return markup.links.filter((link) => link.source === anchor.id && link.type === role.name);
}

/** The anchors that could take this element, nearest first, whether or not they have room. */
export function anchorsFor(element, markup, { text, scheme }) {
  const role = scheme.elementRoles.get(element.label);
  const sentence = text.sentenceAt(startOf(element));
  const inReach = (span) => role.reach === "context" || text.sentenceAt(startOf(span)) === sentence;
  const distance = (span) => Math.abs(startOf(span) - startOf(element));
  const anchors = role ? markup.spans.filter((span) => role.sources.includes(span.label) && inReach(span)) : [];
  return anchors.sort((a, b) => distance(a) - distance(b));
}

/** The anchor for a new element: that of the statement being built if it has room, or else the nearest with room. */
export function homeFor(element, markup, state) {
  const role = state.scheme.elementRoles.get(element.label);
  const free = anchorsFor(element, markup, state).filter(
    (anchor) => !role.limit || filled(markup, anchor, role).length < role.limit,
  );
  return free.find((anchor) => anchor.id === state.building) ?? free[0];
}

/** Puts an element in a statement. If another element has that role there, the two swap statements. */
export function place(element, anchor, markup, scheme) {
  const role = scheme.elementRoles.get(element.label);
  const former = roleLinkOf(markup, element.id, scheme);
  const freed = withoutLinks(markup, (link) => link.target === element.id && scheme.link.get(link.type).role);
  const held = filled(freed, anchor, role);
  const displaced = role.limit && held.length >= role.limit ? held.at(-1) : null;
  let next = withoutLinks(freed, (link) => link === displaced);
  if (displaced && former && former.source !== anchor.id)
    next = withLink(next, role.name, former.source, displaced.target);
  return withLink(next, role.name, anchor.id, element.id);
}

/** Groups a new span: an element joins a statement, and an anchor takes in the loose elements near it. */
export function settle(id, markup, state) {
  const { scheme } = state;
  const span = byId(markup.spans).get(id);
  const isLoose = (each) => scheme.elementRoles.has(each.label) && !roleLinkOf(markup, each.id, scheme);
  if (isLoose(span)) {
    const home = homeFor(span, markup, state);
    return home ? place(span, home, markup, scheme) : markup;
  }
  if (!scheme.anchors.has(span.label)) return markup;
  const distance = (each) => Math.abs(startOf(each) - startOf(span));
  return markup.spans
    .filter(isLoose)
    .sort((a, b) => distance(a) - distance(b))
    .reduce((next, loose) => {
      const isHome = homeFor(loose, next, { ...state, building: id })?.id === id;
      return isHome ? place(loose, span, next, scheme) : next;
    }, markup);
}
