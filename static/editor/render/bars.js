// The toolbar above the text, and the footer below it.

import { hasManyLabels } from "../scheme.js";
import { cursor } from "../selection.js";
import { statusOf, whyNotSkipped } from "../status.js";
import { counted, shortened } from "../wording.js";
import { commandButton, h, patch } from "./dom.js";

const MOST_COUNTED = 1000;
const MOST_SHOWN = 22;
const LONGEST_NAME = 26;
const spacer = ["spacer", () => h("span.grow")];
const pressed = (isOn) => ({ selector: ".plain", "aria-pressed": String(Boolean(isOn)) });

export function drawToolbar(container, editor) {
  const { state } = editor;
  const { text, scheme } = state;
  const at = cursor(state);
  const isEarly = Boolean(at) && text.sentenceAt(at[0]) < text.sentences.length - 1;
  const isCrowded = hasManyLabels(scheme);
  const inUse = scheme.labels.filter((label) => !label.retired);
  // With many labels, show only some, so that the other tools stay in sight. The rest are found by name.
  const shown = inUse.filter((label, place) => label.key || inUse.length <= MOST_SHOWN || place < MOST_SHOWN / 2);
  const more = inUse.length - shown.length;
  container.classList.toggle("crowded", isCrowded);
  patch(container, [
    ...shown.map((label) =>
      commandButton(editor, `label ${label.name}`, isCrowded ? shortened(label.name, LONGEST_NAME) : label.name, {
        selector: ".label",
        hue: label.colour,
        title: isCrowded ? `${label.name}. ${label.definition}` : label.definition,
        disabled: isEarly && label.place === "last-sentence",
      }),
    ),
    isCrowded && commandButton(editor, "find-label", more ? `${more} more` : "Find", { selector: ".plain" }),
    spacer,
    commandButton(editor, "undo", "Undo", { selector: ".plain", showsKey: false }),
    commandButton(editor, "redo", "Redo", { selector: ".plain", showsKey: false }),
    commandButton(editor, "exact", "By character", { ...pressed(state.exact), showsKey: false }),
    commandButton(editor, "guide", "Guide", pressed(state.guide)),
    commandButton(editor, "types", "Types", { selector: ".plain" }),
    commandButton(editor, "rubric", "Rubric", { selector: ".plain", showsKey: false }),
    commandButton(editor, "help", "Keys", { selector: ".plain" }),
  ]);
}

function saveStatus({ saver, waiting, setup }) {
  const { name, words, isFailure } = statusOf(saver, waiting);
  const signIn = () => [" ", h("a", { href: setup.pages["sign-in"], target: "_blank" }, "Sign in"), " and come back."];
  return [
    ["status", name, words],
    () =>
      h(
        isFailure ? "span.status.failure" : "span.status.quiet",
        { role: isFailure ? "alert" : Boolean(waiting) && "status", "data-status": name },
        words,
        name === "signed-out" && signIn(),
      ),
  ];
}

function unsentElsewhere({ unsent, setup }) {
  const words = `Unsent changes in ${counted(unsent, "other context")}`;
  return [words, () => h("a.failure", { href: setup.pages["my-work"] }, words)];
}

function progress({ item, setup }) {
  const { done, left, answers } = item.progress;
  const words = `${done.toLocaleString("en")} done, ${left.toLocaleString("en")}${left >= MOST_COUNTED ? "+" : ""} left`;
  return [
    ["progress", item.progress],
    () =>
      h("a.progress", { href: setup.pages["my-work"] }, words, answers > 0 && ` · ${counted(answers, "new answer")}`),
  ];
}

export function drawFooter(container, editor) {
  const { item, state, setup, saver } = editor;
  const { before, after, id } = item.context;
  const plain = { selector: ".plain", showsKey: false };
  const name = `${item.training ? "Training · " : ""}${id}`;
  patch(container, [
    commandButton(editor, "earlier", "←", { ...plain, "aria-label": "My previous context", disabled: !item.earlier }),
    commandButton(editor, "later", "→", {
      ...plain,
      "aria-label": "My next context",
      disabled: !item.later && saver.stored.state === "draft",
    }),
    [["id", name], () => h("span.context-id.clipped", { title: id }, name)],
    item.progress && progress(editor),
    (before || after) && commandButton(editor, "around", "Text around", { ...plain, ...pressed(editor.showsAround) }),
    editor.unsent > 0 && unsentElsewhere(editor),
    saveStatus(editor),
    saver.canDiscard && commandButton(editor, "discard", "Discard changes", { selector: ".small" }),
    commandButton(editor, "unsure", "Unsure", { ...plain, ...pressed(state.work.unsure) }),
    commandButton(editor, "ask", "Ask", plain),
    commandButton(editor, "skip", "Skip", { ...plain, disabled: Boolean(whyNotSkipped(editor)) }),
    setup.gold && ["back", () => h("a", { href: setup.gold.back }, "Back")],
    commandButton(editor, "submit", setup.gold ? "Save as gold" : "Submit", { selector: ".primary" }),
  ]);
}
