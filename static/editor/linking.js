// Drawing links and moving elements: by a card's toggles, or by picking a span by its letter.

import { anchorsFor, place, roleLinkOf } from "./grouping.js";
import { byId, sameLink, startOf, withLink, withMark, withoutLinks } from "./markup.js";
import { joins } from "./scheme.js";
import { focusOn, focused } from "./selection.js";
import { edit, tell } from "./state.js";
import { rejecting, taking } from "./suggestions.js";
import { togglesOf, viewOf } from "./view.js";

// Home row first. L is left out, since it goes on to the next link type.
const LETTERS = "asdfghjkqwertyuiopzxcvbnm";

export function removeLink(state, link) {
  const markup = withoutLinks(state.work.markup, (each) => each.id === link.id);
  return edit(state, { markup, rejected: rejecting(state, { links: [link] }) });
}

/** Draw the link, or remove it if it is there. An end that was only suggested is accepted. */
export function toggleLink(state, type, source, target) {
  const existing = viewOf(state).links.find((link) => sameLink(link, type, source.id, target.id));
  if (existing && !existing.suggested) return removeLink(state, existing);
  const { markup, idOf } = taking(
    state,
    [source, target].filter((span) => span.suggested),
    existing ? [existing] : [],
  );
  const linked = existing ? markup : withLink(markup, type.name, idOf(source.id), idOf(target.id));
  return edit(state, { markup: linked }, { focus: idOf(state.focus), building: idOf(state.building) });
}

export const canReverse = (state, link) => {
  const { span } = viewOf(state);
  const type = state.scheme.link.get(link.type);
  return !type.role && !type.symmetric && joins(type, span.get(link.target).label, span.get(link.source).label);
};

/** Turn a link round, with its note and attributes. Turning a suggestion accepts it, as corrected. */
export function reverseLink(state, link) {
  const view = viewOf(state);
  const type = state.scheme.link.get(link.type);
  if (state.work.markup.links.some((each) => sameLink(each, type, link.target, link.source)))
    return tell(state, "These two are linked the other way already.");
  const suggestedEnds = [link.source, link.target].map((id) => view.span.get(id)).filter((span) => span.suggested);
  const { markup, idOf } = taking(state, suggestedEnds);
  const [source, target] = [idOf(link.target), idOf(link.source)];
  const origin = link.origin === "accepted" ? "corrected" : link.origin;
  const turned = link.suggested
    ? withLink(markup, link.type, source, target, { origin: "corrected" })
    : withMark(markup, "links", { ...link, source, target, origin });
  const rejected = link.suggested ? [...state.work.rejected, link.key] : rejecting(state, { links: [link] });
  return edit(state, { markup: turned, rejected }, { focus: idOf(state.focus) });
}

/** The annotator's latest link at the span in focus that can be reversed. */
export const reversible = (state) =>
  state.work.markup.links.findLast(
    (link) => [link.source, link.target].includes(state.focus) && canReverse(state, link),
  );

export function toggleNumbered(state, number, anchorId = state.building) {
  const view = viewOf(state);
  const statement = view.statementOf.get(anchorId);
  const toggle = statement && togglesOf(statement, view, state.scheme).find((each) => each.number === number);
  if (!toggle)
    return tell(state, statement ? `There is no target ${number} to link to.` : "Mark or pick a statement first.");
  return toggleLink({ ...state, building: statement.anchor.id }, toggle.type, statement.anchor, toggle.target);
}

/** The span that links start from. For an element, that is its statement's anchor. */
export function linkSource(state) {
  const view = viewOf(state);
  const span = focused(state);
  return span && (state.scheme.elementRoles.has(span.label) ? view.statementOf.get(span.id)?.anchor : span);
}

function linkTargets(state, type, source) {
  const { text } = state;
  const inReach = (span) =>
    type.reach === "context" || text.sentenceAt(startOf(span)) === text.sentenceAt(startOf(source));
  return viewOf(state).spans.filter(
    (span) => span !== source && joins(type, source.label, span.label) && inReach(span),
  );
}

/** The link types that could start at the span in focus, without the roles that elements get automatically. */
export function linkTypes(state) {
  const source = linkSource(state);
  const automatic = new Set(state.scheme.elementRoles.values());
  return source
    ? state.scheme.links.filter((type) => !automatic.has(type) && linkTargets(state, type, source).length)
    : [];
}

export function startLinking(state, chosen = null) {
  const types = linkTypes(state);
  if (chosen && !types.includes(chosen)) return tell(state, `Mark the span for its ${chosen.name} first.`);
  if (!types.length)
    return tell(state, focused(state) ? "There is nothing that this span can link to." : "Pick a span first.");
  const type = chosen ?? types[(types.indexOf(state.picking?.type) + 1) % types.length];
  return { ...state, picking: { type, source: linkSource(state).id, typed: "" } };
}

export function otherHomes(state) {
  const { markup } = state.work;
  const element = focused(state);
  if (!element || element.suggested) return [];
  const present = roleLinkOf(markup, element.id, state.scheme)?.source;
  return anchorsFor(element, markup, state).filter((anchor) => anchor.id !== present);
}

export function moveTo(state, element, anchor) {
  const former = roleLinkOf(state.work.markup, element.id, state.scheme);
  const markup = place(element, anchor, state.work.markup, state.scheme);
  return focusOn(edit(state, { markup, rejected: rejecting(state, { links: former ? [former] : [] }) }), element.id);
}

/** Starts moving an element. If there is only one other statement, it moves there at once. */
export function startMoving(state) {
  const homes = otherHomes(state);
  if (!homes.length) return tell(state, "There is no other statement that this can go to.");
  return homes.length === 1
    ? moveTo(state, focused(state), homes[0])
    : { ...state, picking: { moving: state.focus, typed: "" } };
}

/** The letters of the spans that can be picked now, by id. The nearest get the first letters. */
export function pickable(state) {
  const { picking } = state;
  if (!picking) return new Map();
  const from = viewOf(state).span.get(picking.source ?? picking.moving);
  const spans = picking.moving ? otherHomes(state) : linkTargets(state, picking.type, from);
  spans.sort((a, b) => Math.abs(startOf(a) - startOf(from)) - Math.abs(startOf(b) - startOf(from)));
  const size = LETTERS.length;
  const letters = (at) => (spans.length <= size ? LETTERS[at] : LETTERS[Math.floor(at / size)] + LETTERS[at % size]);
  return new Map(spans.slice(0, size * size).map((span, at) => [span.id, letters(at)]));
}

export function pick(state, id) {
  const { picking } = state;
  const spans = byId(viewOf(state).spans);
  if (picking.moving) return moveTo(state, spans.get(picking.moving), spans.get(id));
  return toggleLink(state, picking.type, spans.get(picking.source), spans.get(id));
}

export function typeLetter(state, letter) {
  const typed = state.picking.typed + letter;
  const matches = [...pickable(state)].filter(([, letters]) => letters.startsWith(typed));
  if (matches[0]?.[1] === typed) return pick(state, matches[0][0]);
  return { ...state, picking: { ...state.picking, typed: matches.length ? typed : "" } };
}
