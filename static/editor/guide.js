// The guided mode: the scheme's steps in order. It points the way, and never stops another action.
// A position is { step, sentence, subject, earlier }; past the last step, the guide is done.

import { startOf } from "./markup.js";
import { joins } from "./scheme.js";
import { viewOf } from "./view.js";

function linkSources(state, step) {
  const { spans } = viewOf(state);
  const type = state.scheme.link.get(step.link);
  const labels = [...new Set(spans.map((span) => span.label))];
  return spans.filter((source) => labels.some((label) => joins(type, source.label, label)));
}

/** The first position of a step, or of the next one that has anything to ask. */
function enter(state, at) {
  const { text, scheme } = state;
  const step = scheme.steps[at];
  if (!step) return { step: at };
  if (step.each_sentence) return { step: at, sentence: 0 };
  if (!step.link) {
    return {
      step: at,
      sentence: scheme.label.get(step.label)?.place === "last-sentence" ? text.sentences.length - 1 : undefined,
    };
  }
  return about(state, at, linkSources(state, step)[0]);
}

function about(state, at, source) {
  return source
    ? { step: at, subject: source.id, sentence: state.text.sentenceAt(startOf(source)) }
    : enter(state, at + 1);
}

function following(state, { step: at, sentence, subject }) {
  const { steps, elementRoles } = state.scheme;
  const step = steps[at];
  if (step.link) {
    const sources = linkSources(state, step);
    return about(state, at, sources[sources.findIndex((source) => source.id === subject) + 1]);
  }
  if (!step.each_sentence) return enter(state, at + 1);
  let [first, stop] = [at, at];
  while (steps[first - 1]?.each_sentence) first -= 1;
  while (steps[stop]?.each_sentence) stop += 1;
  // If the sentence has no statement, skip the steps that ask for its parts.
  const next = steps.findIndex(
    (each, index) => index > at && index < stop && (subject || !elementRoles.has(each.label)),
  );
  if (next >= 0) return { step: next, sentence, subject };
  if (subject) return { step: first, sentence, again: true };
  return sentence + 1 < state.text.sentences.length ? { step: first, sentence: sentence + 1 } : enter(state, stop);
}

function goTo(state, guide) {
  const next = { ...state, guide, building: guide.subject ?? state.building };
  if (state.scheme.steps[guide.step]?.link) return { ...next, focus: guide.subject, selection: null };
  return guide.sentence === state.guide?.sentence ? next : { ...next, focus: null, selection: null };
}

export const startGuide = (state) => (state.scheme.steps.length ? { ...state, guide: enter(state, 0) } : state);
export const stopGuide = (state) => ({ ...state, guide: null });
export const currentStep = (state) => state.guide && state.scheme.steps[state.guide.step];
export const stepBack = (state) => (state.guide?.earlier ? goTo(state, state.guide.earlier) : state);

export function stepOn(state) {
  return currentStep(state) ? goTo(state, { ...following(state, state.guide), earlier: state.guide }) : state;
}

/** Advances the guide when the step's label is marked, and moves it to any sentence in which a statement is begun. */
export function afterMarking(before, after) {
  const step = currentStep(after);
  const span = after.work.markup.spans.length > before.work.markup.spans.length && viewOf(after).span.get(after.focus);
  if (!step?.each_sentence || !span || span.label !== step.label) return after;
  const subject = after.scheme.anchors.has(span.label) ? span.id : after.guide.subject;
  return stepOn({ ...after, guide: { ...after.guide, subject, sentence: after.text.sentenceAt(startOf(span)) } });
}
