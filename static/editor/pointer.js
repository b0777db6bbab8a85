// The mouse and touch on the text: drag, click, Shift-click, tags and the handles of the span in focus.

import { numbersOf } from "./arithmetic/numbers.js";
import { pick, pickable } from "./linking.js";
import { moveEdge, moveNearestEdge } from "./marking.js";
import { touches } from "./markup.js";
import { expressionInput, typeIntoExpression } from "./render/fields.js";
import { clickOn, extendTo, focusOn, focused, select, spansAt } from "./selection.js";

const CLICK_PIXELS = 4;

function clicked(state, stretch, event) {
  if (state.picking) {
    const target = stretch && spansAt(state, stretch).find((span) => pickable(state).has(span.id));
    return target ? pick(state, target.id) : { ...state, picking: null };
  }
  if (!stretch) return event.shiftKey ? state : select(state, null);
  if (!event.shiftKey) return clickOn(state, stretch);
  return focused(state) ? moveNearestEdge(state, stretch) : extendTo(state, stretch);
}

export function listenToPointer(sheet, editor) {
  let press = null;
  const isExact = (event) => event.altKey || editor.state.exact;
  const stretchAt = (event) => sheet.stretchAt(event.clientX, event.clientY, isExact(event));

  function takeNativeSelection(exact) {
    const found = sheet.nativeSelection();
    if (found) editor.update((state) => select(state, state.text.snap(found.start, found.end, exact), found.backwards));
    return Boolean(found);
  }

  /**
   * Selects between a drag's two ends. Chromium selects nothing if a drag starts within a pixel of a letter's middle.
   */
  function takeDragged(from, event) {
    const to = stretchAt(event);
    if (!from || !to || from[0] === to[0] || event.shiftKey) return false;
    editor.update((state) => select(state, [Math.min(from[0], to[0]), Math.max(from[1], to[1])], to[0] < from[0]));
    return true;
  }

  /** A number goes into the expression when its name is clicked, or its digits while the expression is being written. */
  function clickedNumber(event) {
    if (event.target.dataset.slot) return Number(event.target.dataset.slot);
    const stretch = document.activeElement === expressionInput() && stretchAt(event);
    return stretch ? numbersOf(editor.state.text).findIndex(({ place }) => touches([place], [stretch])) : -1;
  }

  sheet.element.addEventListener("mousedown", (event) => {
    if (event.button !== 0 || !editor.state) return;
    if (clickedNumber(event) >= 0) {
      event.preventDefault();
      return typeIntoExpression(`NUM${clickedNumber(event)}`);
    }
    const { span, edge } = event.target.dataset;
    press = { x: event.clientX, y: event.clientY, stretch: stretchAt(event), span, edge, from: editor.state };
    if (span || event.shiftKey || event.detail > 1) event.preventDefault();
    sheet.element.focus({ preventScroll: true });
  });

  document.addEventListener("mousemove", (event) => {
    const stretch = press?.edge && stretchAt(event);
    if (!stretch) return;
    // Each move starts from the state at the press, so that the whole drag is one step to undo.
    const { from } = press;
    const isEnd = press.edge === "end";
    const moved = moveEdge(from, focused(from), isEnd, stretch[isEnd ? 1 : 0]);
    if (!moved.notice) editor.update(() => moved);
  });

  document.addEventListener("mouseup", (event) => {
    const was = press;
    press = null;
    if (!was || was.edge) return;
    const moved = Math.hypot(event.clientX - was.x, event.clientY - was.y) > CLICK_PIXELS;
    if (was.span) {
      editor.update((state) => (pickable(state).has(was.span) ? pick(state, was.span) : focusOn(state, was.span)));
    } else if (!moved || !(takeNativeSelection(isExact(event)) || takeDragged(was.stretch, event))) {
      editor.update((state) => clicked(state, stretchAt(event), event));
    }
    getSelection().removeAllRanges();
  });

  // Touch and assistive technology select without a mouse button.
  document.addEventListener("selectionchange", () => {
    if (!press && editor.state) takeNativeSelection(editor.state.exact);
  });

  document.addEventListener("copy", (event) => {
    const { state } = editor;
    if (!state || !getSelection().isCollapsed || document.activeElement !== sheet.element) return;
    const fragments = focused(state)?.fragments ?? (state.selection && [[state.selection.start, state.selection.end]]);
    if (!fragments) return;
    event.clipboardData.setData("text/plain", state.text.quote(fragments));
    event.preventDefault();
  });
}
