// Draws the whole editor from its state.

import { cursor, focused } from "../selection.js";
import { drawFooter, drawToolbar } from "./bars.js";
import { drawCards } from "./cards.js";
import { h, patch } from "./dom.js";
import { drawInspector, drawProblems } from "./inspector.js";
import { drawLinks } from "./margin.js";
import { drawMarks } from "./marks.js";
import { drawGuide } from "./rubric.js";

const part = (id) => document.getElementById(id);

export function render(editor, before) {
  const { state, sheet, item } = editor;
  // These calls measure the words, so they go first. After a change to the DOM they would force another layout.
  sheet.lookAround();
  drawMarks(sheet, state);
  drawLinks(sheet, state);
  drawToolbar(part("toolbar"), editor);
  drawGuide(part("guide"), editor);
  drawCards(part("cards"), editor);
  drawInspector(part("inspector"), editor);
  drawProblems(part("problems"), editor);
  drawFooter(part("footer"), editor);
  const { place } = item.context;
  patch(part("place"), [place && [place, () => h("p.place", { dir: "auto" }, place)]]);
  for (const side of ["before", "after"]) {
    const words = editor.showsAround && item.context[side];
    patch(part(side), [words && [words, () => h("p.around", { dir: "auto" }, words)]]);
  }
  patch(part("notice"), [state.notice && [state.notice, () => h("p.notice", {}, state.notice)]]);
  speak(state);
  if (state !== before) follow(editor, before);
}

/** Tells a screen reader what is under the cursor. */
function speak(state) {
  const [at, span] = [cursor(state), focused(state)];
  const label = span ? `${span.suggested ? "Suggested " : ""}${span.label}: ` : "";
  const words = at ? label + state.text.slice(...at).slice(0, 200) : "";
  patch(part("spoken"), [words && [[words, at], () => h("span", {}, words)]]);
}

/** Keep in sight whatever the annotator has just moved to. */
function follow({ state, sheet }, before) {
  const at = cursor(state);
  if (at && (String(at) !== String(cursor(before)) || state.focus !== before.focus)) {
    const isAtEnd = state.selection && !state.selection.backwards;
    sheet.reveal(...(isAtEnd ? [at[1] - 1, at[1]] : at));
    part("cards").querySelector(".line.focus")?.scrollIntoView({ block: "nearest" });
  } else if (state.guide?.sentence !== undefined && state.guide.sentence !== before.guide?.sentence) {
    sheet.reveal(...state.text.sentences[state.guide.sentence]);
  }
}

/** A message in place of the editor; null brings the editor back. */
export function showFinished(message, pages) {
  document.querySelector(".editor").classList.toggle("finished", message !== null);
  part("finished").hidden = message === null;
  if (message === null) return;
  part("finished").replaceChildren(
    h("p.reading", { role: "status" }, message),
    h(
      "div.row",
      {},
      h("a.button.primary", { href: pages["my-work"] }, "See my work"),
      h("a.button", { href: pages.annotate }, "Look again"),
    ),
  );
}
