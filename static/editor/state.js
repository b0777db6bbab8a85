// The editor's state is a value. A command maps it to the next, and undo is a stack of earlier values.

const UNDO_DEPTH = 500;

/** `work` is what gets saved: { markup, rejected, unsure }. */
export function initialState({ text, scheme, work, suggestion = null, exact = false }) {
  return {
    ...{ text, scheme, work, suggestion, exact },
    // A stretch of text: { start, end, backwards }. While a span is in focus there is none.
    selection: null,
    focus: null,
    // The span that was last in focus, to which a further fragment would go.
    lastFocus: null,
    // The anchor of the statement being built.
    building: null,
    // Set while the annotator is picking a span by its letter: { type, source } or { moving }, with `typed`.
    picking: null,
    guide: null,
    notice: "",
    // Messages on what a merge with another tab could not keep. They stay until they are dismissed.
    conflicts: [],
    past: [],
    future: [],
  };
}

const snapshot = ({ work, focus, building, guide }) => ({ work, focus, building, guide });

/** A step that can be undone. Steps with the same `run` name, such as typing in one field, are undone together. */
export function edit(state, work, rest = {}, run = null) {
  const continues = run && state.run === run;
  const past = continues ? state.past : [...state.past.slice(-UNDO_DEPTH), snapshot(state)];
  return { ...state, work: { ...state.work, ...work }, picking: null, ...rest, run, past, future: [] };
}

function travel(state, from, to) {
  const then = state[from].at(-1);
  if (!then) return state;
  const guide = state.guide && (then.guide ?? state.guide);
  const stacks = { [from]: state[from].slice(0, -1), [to]: [...state[to], snapshot(state)] };
  return { ...state, ...then, ...stacks, guide, selection: null, picking: null, run: null };
}

export const undo = (state) => travel(state, "past", "future");
export const redo = (state) => travel(state, "future", "past");
export const tell = (state, notice) => ({ ...state, notice });

/** Applies a change from another tab to the undo history too, so that Undo doesn't revert it. */
export function rebase(state, change) {
  const moved = (step) => ({ ...step, work: change(step.work) });
  return { ...moved(state), past: state.past.map(moved), future: state.future.map(moved), picking: null };
}
