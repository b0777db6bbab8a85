// The one-key remedy for a problem, where it has one.

import { homeFor } from "./grouping.js";
import { moveTo, removeLink } from "./linking.js";
import { answer, change, describe, remove } from "./marking.js";
import { byId, endOf, startOf, withoutLinks } from "./markup.js";
import { canImplyMarks, markAsImplied } from "./solving.js";
import { tell } from "./state.js";
import { viewOf } from "./view.js";
import { quoted } from "./wording.js";

/** The fix for a problem, as { title, apply(state) }, or null. */
export function fixFor(problem, state) {
  const { text, scheme, work } = state;
  const view = viewOf(state);
  const span = view.span.get(problem.spans[0]);
  const link = byId(work.markup.links).get(problem.links[0]);
  const cover = (fragment) => (now) => change(now, span, { fragments: [text.wholeGraphemes(...fragment)] });
  const removal = span && {
    title: `Remove ${quoted(text.quote(span.fragments), 20)}`,
    apply: (now) => remove(now, [span.id]),
  };

  const isOfNumber = ["marked-but-used", "unused-but-unmarked", "contradiction"].includes(problem.code);
  if (isOfNumber && scheme.expression && canImplyMarks(state)) {
    return { title: "Mark the text to match", apply: markAsImplied };
  }
  if (problem.fix) {
    const grows = problem.fix[0] < startOf(span) || problem.fix[1] > endOf(span);
    return { title: grows ? "Include it" : "Leave it out", apply: cover(problem.fix) };
  }
  if (problem.code === "unknown-answer")
    return { title: "Remove the answer", apply: (now) => answer(now, problem.name, "") };
  if (problem.code === "unknown-attribute") {
    const [kind, mark] = link ? ["links", link] : ["spans", span];
    const attributes = Object.fromEntries(Object.entries(mark.attributes).filter(([name]) => name !== problem.name));
    return { title: "Remove the attribute", apply: (now) => describe(now, kind, mark.id, { attributes }) };
  }
  if (["extent", "place"].includes(problem.code)) {
    const sentence = text.mainSentence(span.fragments);
    const fragments = text.clip(span.fragments, sentence);
    if (problem.code === "extent" || sentence === text.sentences.length - 1)
      return { title: `Fit it to sentence ${sentence + 1}`, apply: (now) => change(now, span, { fragments }) };
  }
  if (problem.code === "gaps") return { title: "Close the gap", apply: cover([startOf(span), endOf(span)]) };
  if (
    ["no-anchor", "two-anchors", "link-limit", "link-reach"].includes(problem.code) &&
    scheme.elementRoles.has(span.label)
  ) {
    const home = homeFor(
      span,
      withoutLinks(work.markup, (each) => each.target === span.id),
      state,
    );
    return home
      ? { title: `Put it in statement ${view.numbers.get(home.id)}`, apply: (now) => moveTo(now, span, home) }
      : removal;
  }
  return link ? { title: "Remove the link", apply: (now) => removeLink(now, link) } : (removal ?? null);
}

/** The problems of the span in focus come first; otherwise errors before hints. */
export function problemsInTurn(state) {
  const { problems } = viewOf(state);
  const isOwn = (problem) => problem.spans[0] === state.focus;
  return [...problems.filter(isOwn), ...problems.filter((problem) => !isOwn(problem))];
}

export function applyFirstFix(state) {
  const [problem] = problemsInTurn(state);
  return (problem && fixFor(problem, state)?.apply(state)) ?? tell(state, "There is nothing to fix with a key.");
}
