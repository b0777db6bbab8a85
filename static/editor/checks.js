// The scheme's errors. It mirrors annotator/corpus/validation.py, and both are tested on tests/cases/checks.json.

import { contradictions, workOut } from "./arithmetic/relevance.js";
import { byId, endOf, inReadingOrder, keyOf, startOf, touches } from "./markup.js";
import { joins } from "./scheme.js";
import { listed, quoted } from "./wording.js";

export function errors(markup, text, scheme) {
  const found = [...spanErrors(markup, text, scheme), ...anchorErrors(markup, text, scheme)];
  found.push(...linkErrors(markup, text, scheme), ...answerErrors(markup, text, scheme));
  return found.map((problem) => ({ ...problem, rule: scheme.rules[problem.code] ?? "" }));
}

/** Names that the scheme no longer has. The server takes no draft until they are mended. */
export function* unknownNames(markup, text, scheme) {
  const gone = "which the rubric no longer has";
  const spans = byId(markup.spans);
  function* unknownAttributes(mark, subject, ...places) {
    for (const [name, value] of Object.entries(mark.attributes ?? {})) {
      if (scheme.attributes.some((each) => each.name === name && (each.values ?? [true]).includes(value))) continue;
      const message = `${subject} has the attribute ${value === true ? name : `${name} = ${value}`}, ${gone}.`;
      yield { ...error("unknown-attribute", message, ...places), name };
    }
  }
  for (const span of markup.spans) {
    if (!scheme.label.has(span.label))
      yield error("unknown-label", `${named(span, text)} has a label ${gone}. Give it another, or remove it.`, [span]);
    if (span.attributes) yield* unknownAttributes(span, named(span, text), [span]);
  }
  for (const link of markup.links) {
    const source = spans.get(link.source);
    const subject = () => `The ${link.type} link of ${named(source, text)}`;
    if (!scheme.link.has(link.type))
      yield error("unknown-link-type", `${subject()} has a type ${gone}.`, [source], link);
    if (link.attributes) yield* unknownAttributes(link, subject(), [source], link);
  }
  for (const [name, { value }] of Object.entries(markup.answers)) {
    const field = scheme.fields.find((each) => each.name === name);
    if (field && (field.choices?.includes(value) ?? true)) continue;
    const message = `The answer ${quoted(value, 200)} is ${field ? `a choice for ${name}` : `for the field ${name},`} ${gone}.`;
    yield { ...error("unknown-answer", message), name };
  }
}

function error(code, message, spans = [], link = null) {
  return { code, severity: "error", message, spans: spans.map((span) => span.id), links: link ? [link.id] : [] };
}

const named = (span, text) => `${span.label} ${quoted(text.quote(span.fragments))}`;

function* spanErrors(markup, text, scheme) {
  const seen = new Set();
  let furthest = null;
  for (const span of inReadingOrder(markup.spans)) {
    const label = scheme.label.get(span.label);
    const say = (code, words, ...others) => error(code, `${named(span, text)} ${words}.`, [span, ...others]);
    if (!span.fragments.every(([start, end]) => text.slice(start, end).trim())) {
      yield error("blank", `A ${span.label} covers no words.`, [span]);
      continue;
    }
    const first = text.sentenceAt(startOf(span));
    if (seen.has(keyOf(span)) && !(scheme.overlap && scheme.anchors.has(span.label))) {
      yield say("repeated", "is marked twice");
    } else if (!scheme.overlap && furthest && touches(span.fragments, furthest.fragments)) {
      yield say("overlap", `overlaps ${named(furthest, text)}`, furthest);
    }
    if (label.retired) yield say("retired", "has a label that is no longer used");
    if (span.fragments.length > 1 && !scheme.gaps) yield say("gaps", "has a gap");
    if (label.place === "last-sentence" && first < text.sentences.length - 1) {
      yield say("place", "lies outside the last sentence");
    } else if (label.extent === "within-sentence" && first !== text.sentenceAt(endOf(span) - 1)) {
      yield say("extent", "runs into the next sentence");
    } else if (label.extent === "whole-sentence" && String(span.fragments) !== String(text.sentences[first])) {
      yield say("extent", "must cover one whole sentence");
    }
    seen.add(keyOf(span));
    if (!furthest || endOf(span) > endOf(furthest)) furthest = span;
  }
}

function* anchorErrors(markup, text, scheme) {
  const anchors = new Map(markup.spans.map((span) => [span.id, new Set()]));
  for (const link of markup.links) if (scheme.link.get(link.type).role) anchors.get(link.target).add(link.source);
  for (const span of markup.spans) {
    const role = scheme.elementRoles.get(span.label);
    const count = anchors.get(span.id).size;
    if (role && count === 0) {
      yield error("no-anchor", `${named(span, text)} belongs to no ${listed(role.sources, "or")}.`, [span]);
    } else if (role && count > 1) {
      yield error("two-anchors", `${named(span, text)} belongs to more than one statement.`, [span]);
    }
  }
}

function* linkErrors(markup, text, scheme) {
  const spans = byId(markup.spans);
  const seen = new Set();
  const used = new Map();
  for (const link of markup.links) {
    const [type, source, target] = [scheme.link.get(link.type), spans.get(link.source), spans.get(link.target)];
    const ends = [source.id, target.id];
    const key = JSON.stringify([link.type, type.symmetric ? ends.sort() : ends]);
    if (!joins(type, source.label, target.label) || source === target) {
      const message = `No ${link.type} link can go from ${source.label} to ${source === target ? "itself" : target.label}.`;
      yield error("link-ends", message, [target, source], link);
      continue;
    }
    if (seen.has(key)) {
      const message = `The ${link.type} link of ${quoted(text.quote(source.fragments))} is there twice.`;
      yield error("repeated", message, [target], link);
      continue;
    }
    seen.add(key);
    const slot = JSON.stringify([link.type, source.id]);
    used.set(slot, (used.get(slot) ?? 0) + 1);
    if (type.limit && used.get(slot) > type.limit) {
      yield error(
        "link-limit",
        `${named(source, text)} may have ${type.limit} ${link.type} at most.`,
        [target, source],
        link,
      );
    }
    if (type.reach === "sentence" && text.sentenceAt(startOf(source)) !== text.sentenceAt(startOf(target))) {
      const message = `${named(source, text)} and its ${link.type} are in different sentences.`;
      yield error("link-reach", message, [target, source], link);
    }
  }
}

function* answerErrors(markup, text, scheme) {
  for (const field of scheme.fields) {
    const answer = markup.answers[field.name]?.value ?? "";
    const cause = field.type === "expression" && answer.trim() && workOut(answer, text).cause;
    if (field.required && !answer.trim()) yield error("unanswered", `${field.name} needs an answer.`);
    else if (cause) yield error("unusable", `The ${field.name} has no value. ${cause}`);
    if (field.labels) yield* contradictions(markup, text, field.labels);
  }
}
