// What the annotator sees: their marks and the open suggestions together, numbered and grouped into statements.

import { areOpposed } from "./arithmetic/relevance.js";
import { errors, unknownNames } from "./checks.js";
import { hints } from "./hints.js";
import { byId, inReadingOrder, keyOf, sameLink, touches } from "./markup.js";
import { joins } from "./scheme.js";

const MAX_TOGGLES = 9;
const views = new WeakMap();

export const linkKey = (link, spans) =>
  `${link.type}: ${keyOf(spans.get(link.source))} > ${keyOf(spans.get(link.target))}`;

export const answerKey = (name) => `answer: ${name}`;

export function viewOf({ work, suggestion, text, scheme }) {
  const known = views.get(work);
  if (known?.scheme !== scheme || known.suggestion !== suggestion)
    views.set(work, build(work, suggestion, text, scheme));
  return views.get(work);
}

function build(work, suggestion, text, scheme) {
  const offered = openSuggestions(work, suggestion, scheme);
  const spans = inReadingOrder([...work.markup.spans, ...offered.spans]);
  const links = [...work.markup.links, ...offered.links];
  const span = byId(spans);

  const statements = spans.filter((each) => scheme.anchors.has(each.label)).map((anchor) => ({ anchor, parts: [] }));
  const statementOf = new Map(statements.map((statement) => [statement.anchor.id, statement]));
  for (const link of links) {
    const statement = scheme.link.get(link.type).role && span.has(link.source) && statementOf.get(link.source);
    if (statement?.anchor?.id !== link.source) continue;
    statement.parts.push({ link, span: span.get(link.target) });
    if (!statementOf.has(link.target)) statementOf.set(link.target, statement);
  }
  statements.forEach((statement, at) => (statement.number = at + 1));

  const linkable = new Set(scheme.relations.flatMap((type) => type.targets));
  const targets = spans.filter((each) => linkable.has(each.label) && !statementOf.has(each.id));
  const numbers = new Map(targets.map((target, at) => [target.id, at + 1]));
  for (const [id, statement] of statementOf) numbers.set(id, statement.number);

  // A mark with an unknown name gets only that error, since its other errors mostly follow from it.
  const unknown = [...unknownNames(work.markup, text, scheme)];
  const stale = new Set(unknown.flatMap((problem) => problem.spans));
  const others = errors(work.markup, text, scheme).filter((problem) => !problem.spans.some((id) => stale.has(id)));

  return {
    ...{ scheme, suggestion, offered, spans, links, span, statements, statementOf, targets, numbers, unknown },
    problems: [...unknown, ...others, ...hints(work.markup, text, scheme)],
  };
}

/** The links that a statement's card offers, each on a number key. */
export function togglesOf(statement, view, scheme) {
  const { anchor } = statement;
  if (view.targets.length > MAX_TOGGLES) return [];
  return view.targets.flatMap((target) => {
    const types = scheme.relations.filter((type) => joins(type, anchor.label, target.label));
    if (types.length !== 1) return [];
    const link = view.links.find((each) => sameLink(each, types[0], anchor.id, target.id));
    return [{ type: types[0], target, link, number: view.numbers.get(target.id) }];
  });
}

/** Suggested marks that are neither rejected nor already dealt with. Their ids start with "?". */
function openSuggestions({ markup, rejected }, suggestion, scheme) {
  if (!suggestion) return { spans: [], links: [], answers: [] };
  const refused = new Set(rejected);
  const ids = new Map();
  const spans = [];
  for (const span of suggestion.spans) {
    const rivals = markup.spans.filter((mark) => touches(mark.fragments, span.fragments));
    const counterpart = rivals.find((mark) => mark.label === span.label);
    const hasRival = rivals.some((mark) => !scheme.overlap || areOpposed(mark.label, span.label, scheme.expression));
    if (counterpart) ids.set(span.id, counterpart.id);
    else if (!refused.has(keyOf(span)) && !hasRival) {
      ids.set(span.id, `?${span.id}`);
      spans.push({ ...span, id: `?${span.id}`, suggested: true });
    }
  }

  const originals = byId(suggestion.spans);
  const links = suggestion.links.flatMap((link) => {
    const [type, source, target] = [scheme.link.get(link.type), ids.get(link.source), ids.get(link.target)];
    const key = linkKey(link, originals);
    if (!source || !target || refused.has(key)) return [];
    const own = markup.links.filter((each) => each.type === link.type);
    const isFull = type.limit && own.filter((each) => each.source === source).length >= type.limit;
    const isPlaced = type.role && own.some((each) => each.target === target);
    if (isFull || isPlaced || own.some((each) => sameLink(each, type, source, target))) return [];
    return [{ ...link, id: `?${link.id}`, source, target, key, suggested: true }];
  });
  // An element is offered only together with the role link that puts it in a statement.
  const placed = new Set(links.filter((link) => scheme.link.get(link.type).role).map((link) => link.target));
  const kept = spans.filter((span) => !scheme.elementRoles.has(span.label) || placed.has(span.id));
  const gone = new Set(spans.filter((span) => !kept.includes(span)).map((span) => span.id));
  const answers = Object.entries(suggestion.answers ?? {})
    .map(([name, answer]) => ({ ...answer, name, key: answerKey(name) }))
    .filter(({ name, key }) => !markup.answers[name] && !refused.has(key));
  return { spans: kept, links: links.filter((link) => !gone.has(link.source) && !gone.has(link.target)), answers };
}
