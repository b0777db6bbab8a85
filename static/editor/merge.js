// A three-way merge of two sets of changes to one draft, which reports what it could not keep.

import { byId, keyOf } from "./markup.js";
import { quoted } from "./wording.js";

export function same(one, other) {
  if (one === other) return true;
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return false;
  if (one.length !== other.length) return false;
  const agree = (key) => same(one[key], other[key]);
  return Object.keys(one).every(agree) && Object.keys(other).every((key) => key in one || agree(key));
}

/** Splits work into the parts that are merged independently, by kind and then by name. */
function partsOf({ markup, rejected, unsure }) {
  return {
    spans: byId(markup.spans),
    links: byId(markup.links),
    answers: new Map(Object.entries(markup.answers)),
    rejected: new Map(rejected.map((key) => [key, true])),
    flags: new Map([["unsure", unsure]]),
  };
}

const keysOf = (...maps) => [...new Set(maps.flatMap((map) => [...map.keys()]))];

/** A 32-bit hash, so that remembering each state of a long answer takes little room. */
function fingerprint(...values) {
  const sorted = (_, each) => (each?.constructor === Object ? Object.fromEntries(Object.entries(each).sort()) : each);
  let hash = 0x811c9dc5;
  for (const character of JSON.stringify(values, sorted)) hash = Math.imul(hash ^ character.codePointAt(0), 0x1000193);
  return hash;
}

/** Fingerprints of the values that a change replaced. A save whose reply was lost may have stored one of them. */
export function supersededBy(before, after) {
  const now = partsOf(after);
  return Object.entries(partsOf(before)).flatMap(([kind, was]) =>
    keysOf(was, now[kind])
      .filter((key) => !same(was.get(key), now[kind].get(key)))
      .map((key) => fingerprint(kind, key, was.get(key))),
  );
}

/**
 * Returns { work, conflicts }. If both sides changed a part, `mine` wins, but a change always beats a removal.
 * A value in `theirs` that is in `superseded` is not their change. It is our own earlier save, whose reply was lost.
 */
export function merge(base, mine, theirs, superseded = []) {
  const parts = [base, mine, theirs].map(partsOf);
  const earlier = new Set(superseded);
  const conflicts = [];

  function mergeKind(kind) {
    const merged = new Map();
    for (const key of keysOf(parts[2][kind], parts[1][kind])) {
      const [was, own, other] = parts.map((each) => each[kind].get(key));
      let value = own;
      if (!same(other, own) && !same(other, was) && !earlier.has(fingerprint(kind, key, other))) {
        if (same(own, was)) value = other;
        else {
          value = own ?? other;
          conflicts.push({ kind, key, kept: value, lost: value === own ? other : undefined });
        }
      }
      if (value !== undefined) merged.set(key, value);
    }
    return merged;
  }

  // If both sides gave the same words the same label, they become one span.
  const spans = mergeKind("spans");
  const known = byId([...base.markup.spans, ...theirs.markup.spans]);
  const theirIds = new Map(theirs.markup.spans.map((span) => [keyOf(span), span.id]));
  const renamed = new Map();
  for (const span of mine.markup.spans) {
    const twin = !known.has(span.id) && spans.get(theirIds.get(keyOf(span)));
    if (!twin) continue;
    const { id, origin, confidence } = twin;
    const kept = { ...twin, ...span, id, origin, confidence };
    if (!same(kept, { ...kept, ...twin })) conflicts.push({ kind: "spans", key: id, kept, lost: twin });
    renamed.set(span.id, id);
    spans.set(id, kept).delete(span.id);
  }

  const everySpan = new Map([...known, ...parts[1].spans]);
  const links = new Map();
  for (const link of mergeKind("links").values()) {
    const [source, target] = [link.source, link.target].map((id) => renamed.get(id) ?? id);
    const key = JSON.stringify([link.type, source, target]);
    const removed = [source, target].find((id) => !spans.has(id));
    if (removed) conflicts.push({ kind: "links", key: link.id, lost: link, removed: everySpan.get(removed) });
    else links.set(key, { ...link, source, target, ...links.get(key) });
  }
  const answers = Object.fromEntries(mergeKind("answers"));
  return {
    work: {
      markup: { ...theirs.markup, spans: [...spans.values()], links: [...links.values()], answers },
      rejected: [...mergeKind("rejected").keys()],
      unsure: mergeKind("flags").get("unsure"),
    },
    conflicts: conflicts.map((conflict) => ({ ...conflict, spans: everySpan })),
  };
}

export const mergeWork = (...versions) => merge(...versions).work;

export function conflictInWords({ kind, key, kept, lost, removed, spans }, text) {
  const words = (span) => quoted(text.quote(span.fragments));
  const named = {
    spans: (span) => `${span.label} ${words(span)}`,
    links: ({ type, source, target }) =>
      `the ${type} link from ${words(spans.get(source))} to ${words(spans.get(target))}`,
    answers: (answer) => `the ${key} ${quoted(answer.value, 200)}`,
  }[kind];
  if (removed) return `Lost: ${named(lost)}, since ${removed.label} ${words(removed)} was removed.`;
  if (!lost) return `Kept: ${named(kept)}, which was removed in one place and changed in the other.`;
  return named(lost) === named(kept)
    ? `Lost: the other note or attributes of ${named(kept)}.`
    : `Lost: ${named(lost)}, in favour of ${named(kept)}.`;
}
