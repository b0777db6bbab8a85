// Joins two sets of changes to the same draft, so that neither is lost.

import { byId, keyOf } from "./markup.js";

function canonical(value) {
  const sorted = (_, each) => (each?.constructor === Object ? Object.fromEntries(Object.entries(each).sort()) : each);
  return JSON.stringify(value, sorted);
}

export const same = (one, other) => canonical(one) === canonical(other);

/** Where both changed a thing, mine stands. A change beats a removal. */
function choose(base, mine, theirs) {
  if (same(mine, base)) return theirs;
  return mine === undefined && !same(theirs, base) ? theirs : mine;
}

function mergeMaps(base, mine, theirs) {
  const keys = [...new Set([...theirs.keys(), ...mine.keys()])];
  return keys
    .map((key) => [key, choose(base.get(key), mine.get(key), theirs.get(key))])
    .filter(([, value]) => value !== undefined);
}

export function mergeWork(base, mine, theirs) {
  const markups = [base, mine, theirs].map((work) => work.markup);
  const marks = (kind) => mergeMaps(...markups.map((markup) => byId(markup[kind]))).map(([, mark]) => mark);

  // The same words marked alike in both places are one span.
  const theirIds = new Map(theirs.markup.spans.map((span) => [keyOf(span), span.id]));
  const known = byId([...base.markup.spans, ...theirs.markup.spans]);
  const twins = mine.markup.spans.filter((span) => !known.has(span.id) && theirIds.has(keyOf(span)));
  const merged = byId(marks("spans"));
  const renamed = new Map(twins.map((span) => [span.id, theirIds.get(keyOf(span))]).filter(([, id]) => merged.has(id)));
  for (const id of renamed.keys()) merged.delete(id);

  const links = new Map();
  for (const link of marks("links")) {
    const [source, target] = [link.source, link.target].map((id) => renamed.get(id) ?? id);
    const key = JSON.stringify([link.type, source, target]);
    if (merged.has(source) && merged.has(target) && !links.has(key)) links.set(key, { ...link, source, target });
  }
  const answers = Object.fromEntries(mergeMaps(...markups.map((markup) => new Map(Object.entries(markup.answers)))));
  return {
    markup: { ...theirs.markup, spans: [...merged.values()], links: [...links.values()], answers },
    rejected: mergeMaps(...[base, mine, theirs].map((work) => new Map(work.rejected.map((key) => [key, true])))).map(
      ([key]) => key,
    ),
    unsure: choose(base.unsure, mine.unsure, theirs.unsure),
  };
}
