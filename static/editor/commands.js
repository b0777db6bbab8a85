// The editor's commands and their keyboard shortcuts. The buttons and the help also come from this table.
// A shortcut must not be one of LABEL_KEYS in annotator/corpus/scheme.py, which are kept for labels.
// `run` maps the state to the next state. `act` names a method of the editor, for commands with side effects.

import { applyFirstFix } from "./fixes.js";
import { afterMarking, stepBack, stepOn } from "./guide.js";
import { reverseLink, reversible, startLinking, startMoving, toggleNumbered } from "./linking.js";
import { addFragment, extensible, mark, remove, stepEdge } from "./marking.js";
import * as at from "./selection.js";
import { canImplyMarks, markAsImplied, offeredExpressions, takeExpression } from "./solving.js";
import { edit, redo, undo } from "./state.js";
import { accept, reject, suggestedSpan, suggestedStatement } from "./suggestions.js";
import { viewOf } from "./view.js";

const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };

/** The step for an arrow key: 1 is forward in the text, and -1 back. In a right-to-left sentence, forward is left. */
function stepOf(key, state) {
  const arrow = key.split("+").at(-1);
  const isMirrored = /Left|Right/.test(arrow) && state.text.directionAt(at.cursor(state)?.[0] ?? 0) === "rtl";
  return isMirrored ? -ARROWS[arrow] : ARROWS[arrow];
}

const sideways = (prefix) => [`${prefix}ArrowLeft`, `${prefix}ArrowRight`];

/** With a span in focus these keys move its edge; otherwise the selection's. */
const resize = (options) => (state, key) => {
  const how = { step: stepOf(key, state), ...options, exact: options.exact || state.exact };
  return at.focused(state) ? stepEdge(state, how) : at.extend(state, how);
};

const hasSuggestions = (state) => Object.values(viewOf(state).offered).some((marks) => marks.length);
const hasToggles = (scheme) => scheme.relations.some((type) => type.sources.some((name) => scheme.anchors.has(name)));
const hasOwnSpan = (state) => Boolean(at.focused(state)) && !at.focused(state).suggested;

function moving() {
  return [
    {
      id: "word",
      keys: sideways(""),
      title: "Previous or next word",
      run: (state, key) => at.moveByToken(state, stepOf(key, state)),
    },
    {
      id: "leap",
      keys: sideways("Mod+"),
      title: "Five words back or on",
      run: (state, key) => [1, 2, 3, 4, 5].reduce((now) => at.moveByToken(now, stepOf(key, state)), state),
    },
    {
      id: "sentence",
      keys: ["ArrowUp", "ArrowDown"],
      title: "Previous or next sentence",
      run: (state, key) => at.moveBySentence(state, stepOf(key, state)),
    },
    {
      id: "edge",
      keys: ["Home", "End"],
      title: "First or last word of the sentence",
      run: (state, key) => at.moveToSentenceEdge(state, key === "End"),
    },
    {
      id: "jump",
      keys: ["k", "j"],
      title: "Previous or next span",
      run: (state, key) => at.jumpToSpan(state, key === "j" ? 1 : -1),
    },
    {
      id: "extend",
      keys: sideways("Shift+"),
      title: "Extend or shrink the selection, or a span's end",
      run: resize({}),
    },
    {
      id: "extend-start",
      keys: sideways("Mod+Shift+"),
      title: "The same for its start",
      run: resize({ atStart: true }),
    },
    {
      id: "extend-exactly",
      keys: sideways("Alt+Shift+"),
      title: "Its end, by one character",
      run: resize({ exact: true }),
    },
    {
      id: "extend-to-edge",
      keys: ["Shift+Home", "Shift+End"],
      title: "Select to the sentence's start or end",
      run: (state, key) => at.extendToSentenceEdge(state, key.endsWith("End")),
    },
    {
      id: "exact",
      keys: ["Shift+c"],
      title: "Select by characters (or hold Alt while dragging)",
      run: (state) => ({ ...state, exact: !state.exact }),
    },
    {
      id: "escape",
      keys: ["Escape"],
      title: "Let go",
      run: (state) => (state.picking ? { ...state, picking: null } : at.select(state, null)),
    },
  ];
}

function marking(scheme) {
  const labels = scheme.labels
    .filter((label) => !label.retired)
    .map((label) => ({
      id: `label ${label.name}`,
      keys: label.key ? [label.key] : [],
      title: `Mark or relabel as ${label.name}`,
      run: (state) => afterMarking(state, mark(state, label.name)),
    }));
  const hasFreeLinks = scheme.links.length > new Set(scheme.elementRoles.values()).size;
  return [
    ...labels,
    { id: "find-label", keys: ["/"], title: "Find a label by name", act: "findLabel" },
    hasToggles(scheme) && {
      id: "toggle",
      keys: [..."123456789"],
      shown: "1–9",
      title: "Link the statement to that target, or unlink it",
      run: (state, key) => toggleNumbered(state, Number(key)),
    },
    hasFreeLinks && {
      id: "link",
      keys: ["l"],
      title: "Link or unlink by letter; again for another type",
      run: (state) => startLinking(state),
    },
    scheme.relations.some((type) => !type.symmetric && type.sources.some((name) => type.targets.includes(name))) && {
      id: "reverse",
      keys: ["Shift+l"],
      title: "Reverse the span's latest link",
      when: reversible,
      run: (state) => reverseLink(state, reversible(state)),
    },
    scheme.overlap && {
      id: "also",
      keys: ["="],
      title: "Select the span's words, to give them a further label",
      when: at.focused,
      run: (state) => at.select(state, at.cursor(state)),
    },
    scheme.elementRoles.size && {
      id: "move",
      keys: ["m"],
      title: "Move the element to another statement",
      run: startMoving,
    },
    scheme.gaps && {
      id: "fragment",
      keys: ["+"],
      title: "Add the selection to the last span",
      when: extensible,
      run: addFragment,
    },
    {
      id: "remove",
      keys: ["Delete", "Backspace"],
      title: "Remove the span",
      when: at.focused,
      run: (state) => remove(state, [state.focus]),
    },
    { id: "note", keys: ["Shift+n"], title: "Write a note on the span", when: hasOwnSpan, act: "writeNote" },
    { id: "fix", keys: ["f"], title: "Apply the first fix", run: applyFirstFix },
    { id: "undo", keys: ["Mod+z"], title: "Undo", when: (state) => state.past.length, run: undo },
    { id: "redo", keys: ["Mod+Shift+z", "Mod+y"], title: "Redo", when: (state) => state.future.length, run: redo },
  ];
}

function solving(scheme, isGold) {
  return [
    {
      id: "expression",
      keys: ["Shift+e"],
      title: "Write it; Enter or Esc goes back to the text",
      act: "writeExpression",
    },
    !isGold &&
      !hasToggles(scheme) && {
        id: "take-expression",
        keys: [..."1234"],
        shown: "1–4",
        title: "Take that suggested expression",
        when: (state) => offeredExpressions(state).length,
        run: (state, key) => takeExpression(state, key - 1),
      },
    scheme.expression.labels && {
      id: "imply",
      keys: ["Shift+m"],
      title: "Mark the numbers and sentences as it uses them",
      when: canImplyMarks,
      run: markAsImplied,
    },
  ];
}

function suggestions() {
  return [
    { id: "accept", keys: ["a"], title: "Accept the span", run: (state) => accept(state, suggestedSpan(state)) },
    { id: "reject", keys: ["x"], title: "Reject the span", run: (state) => reject(state, suggestedSpan(state)) },
    {
      id: "accept-statement",
      keys: ["Shift+a"],
      title: "Accept the statement and its links",
      run: (state) => accept(state, suggestedStatement(state, { withTargets: true })),
    },
    {
      id: "reject-statement",
      keys: ["Shift+x"],
      title: "Reject the statement",
      run: (state) => reject(state, suggestedStatement(state, {})),
    },
    { id: "accept-all", keys: ["y"], title: "Accept all", run: (state) => accept(state, viewOf(state).offered) },
    { id: "reject-all", keys: ["n"], title: "Reject all", run: (state) => reject(state, viewOf(state).offered) },
  ].map((command) => ({ ...command, when: hasSuggestions }));
}

function rubric(scheme) {
  return [
    scheme.steps.length && { id: "guide", keys: ["g"], title: "Guide on or off", act: "toggleGuide" },
    scheme.steps.length && {
      id: "step-on",
      keys: ["Space"],
      title: "The guide's next step",
      when: (state) => state.guide,
      run: stepOn,
    },
    scheme.steps.length && {
      id: "step-back",
      keys: ["Shift+Space"],
      title: "Its previous step",
      when: (state) => state.guide?.earlier,
      run: stepBack,
    },
    scheme.patterns.length && { id: "types", keys: ["t"], title: "Types of statement", act: "showPatterns" },
    { id: "rubric", keys: ["Shift+r"], title: "Definitions and examples", act: "showRubric" },
    { id: "help", keys: ["?"], title: "These keys", act: "showKeys" },
  ];
}

function flow(isGold) {
  const submit = {
    id: "submit",
    keys: ["Enter", "Mod+Enter"],
    title: isGold ? "Save as gold" : "Submit",
    act: "submit",
  };
  const around = { id: "around", keys: ["Shift+t"], title: "Show the text around the context", act: "toggleAround" };
  const discard = {
    id: "discard",
    keys: [],
    title: isGold ? "Go back to the marks that this page started from" : "Go back to what you submitted",
    act: "discardChanges",
  };
  if (isGold) return [submit, discard, around];
  return [
    submit,
    discard,
    { id: "accept-and-submit", keys: ["Shift+Enter"], title: "Accept all and submit", act: "acceptAndSubmit" },
    { id: "skip", keys: ["Shift+s"], title: "Skip, with a reason", act: "skip" },
    {
      id: "unsure",
      keys: ["Shift+u"],
      title: "Flag as unsure",
      run: (state) => edit(state, { unsure: !state.work.unsure }),
    },
    { id: "ask", keys: ["Shift+q"], title: "Ask the lead about the span", act: "ask" },
    { id: "earlier", keys: ["Shift+k"], title: "My previous context", act: "goEarlier" },
    { id: "later", keys: ["Shift+j"], title: "My next context", act: "goLater" },
    around,
  ];
}

export function commandTable(scheme, isGold = false) {
  const groups = {
    Marking: marking(scheme),
    "The expression": scheme.expression ? solving(scheme, isGold) : [],
    "Moving and selecting": moving(),
    Suggestions: isGold ? [] : suggestions(),
    "The rubric": rubric(scheme),
    "This context": flow(isGold),
  };
  return Object.entries(groups).flatMap(([group, commands]) =>
    commands.filter(Boolean).map((command) => ({ ...command, group })),
  );
}

export const isEnabled = (command, state) => !command.when || Boolean(command.when(state));
