// Holds the state of the open context, runs commands on it, and has it drawn and saved.

import { preferences } from "./backup.js";
import { Clock } from "./clock.js";
import { commandTable, isEnabled } from "./commands.js";
import { startGuide, stopGuide } from "./guide.js";
import { isComposing, keyName, shownKey } from "./keys.js";
import { typeLetter } from "./linking.js";
import { describe } from "./marking.js";
import { conflictInWords } from "./merge.js";
import { listenToPointer } from "./pointer.js";
import { render } from "./render/page.js";
import { askFor, chooseLabel, showKeys, showPatterns, showRubric } from "./render/dialogs.js";
import { expressionInput } from "./render/fields.js";
import { Sheet } from "./render/sheet.js";
import { Saver } from "./save.js";
import { cursor, focusOn, focused } from "./selection.js";
import { edit, initialState, rebase, tell } from "./state.js";
import { accept } from "./suggestions.js";
import { Text } from "./text.js";
import { viewOf } from "./view.js";
import { counted, rubricChanged } from "./wording.js";

// An Enter this soon after a server reply, a warning or a closed dialog is ignored as an accidental second press.
const SLIP_MS = 800;
const DOUBLE_PRESS_MS = 300;

const SOME_LOST = "Some changes did not fit together: they are listed beside the text.";

function withConflicts(state, conflicts) {
  return { ...state, conflicts: [...state.conflicts, ...conflicts.map((each) => conflictInWords(each, state.text))] };
}

export class Editor {
  state = null;
  /** What the editor is waiting for, such as "Submitting", or null. */
  waiting = null;
  /** How many other contexts have changes that are only in this browser. */
  unsent = 0;
  showsAround = false;
  #guard = null;
  #warnedAt = 0;

  /** `flow` gets and sends contexts: submit(), and for annotations skip(), ask(), goEarlier() and goLater(). */
  constructor(setup, flow) {
    Object.assign(this, { setup, flow, sheet: new Sheet(document.getElementById("sheet"), () => this.draw()) });
    listenToPointer(this.sheet, this);
    document.addEventListener("keydown", (event) => this.#onKey(event));
    document.addEventListener("pointerdown", () => this.clock?.tick());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.clock?.tick() : this.clock?.resume()));
    this.sheet.element.parentElement.addEventListener("scroll", () => this.state?.picking && this.draw());
    // The Back button may restore a cached page whose editor was already closed. Reload it.
    addEventListener("pageshow", (event) => event.persisted && !this.state && location.reload());
    addEventListener("online", () => this.saver?.flush());
    addEventListener("pagehide", () => this.saver?.sendParting());
    addEventListener("beforeunload", (event) => {
      if (this.saver?.hasUnsaved && !this.saver.isBackedUp) event.preventDefault();
    });
  }

  /** `item` is an annotation as the API gives it. `place` tells the saver where its draft is kept. */
  open(item, scheme, place) {
    this.close();
    this.item = item;
    this.clock = new Clock(item.active_seconds ?? 0);
    this.commands = commandTable(scheme, !place.url);
    this.saver = new Saver({ ...place, draft: item, listener: this });
    const { work, conflicts, seconds } = this.saver.recover();
    this.clock.seconds = Math.max(this.clock.seconds, seconds);
    const state = initialState({
      text: new Text(item.context),
      scheme,
      work,
      suggestion: item.suggestion,
      exact: this.exact,
    });
    const isGuided = place.url && preferences.get("guide") !== "off" && item.state !== "submitted";
    this.state = withConflicts(isGuided ? startGuide(state) : state, conflicts);
    if (conflicts.length) this.state = tell(this.state, `This draft was also changed elsewhere. ${SOME_LOST}`);
    else if (this.saver.hasUnsaved) this.state = tell(this.state, "Changes that had not reached the server are back.");
    this.sheet.show(this.state.text, scheme);
    this.draw();
    this.sheet.element.focus({ preventScroll: true });
  }

  /** Closes the context. Call this only once the server has all the work. */
  close() {
    this.saver?.finish();
    this.state = null;
  }

  /** Blocks edits until this is called again with null. */
  waitFor(what) {
    if (this.state?.notice === this.#waitNotice) this.state = tell(this.state, "");
    this.waiting = what;
    document.querySelector(".editor").ariaBusy = String(Boolean(what));
    this.draw();
  }

  get #waitNotice() {
    return `${this.waiting}… Nothing can be changed until the server answers.`;
  }

  #isReady() {
    if (this.waiting) this.say(this.#waitNotice);
    return Boolean(this.state) && !this.waiting;
  }

  update(change) {
    if (this.#isReady()) this.#become(change(tell(this.state, "")));
  }

  #become(next) {
    const before = this.state;
    this.state = next;
    this.exact = next.exact;
    if (next.work !== before.work) this.saver.change(next.work);
    this.draw(before);
  }

  draw(before = this.state) {
    if (this.state) render(this, before);
  }

  say(notice) {
    if (this.state) this.#become(tell(this.state, notice));
  }

  /** Takes in updates from the server, such as late suggestions or a changed scheme. */
  learn({ questions, model_note, progress, scheme_version, suggestion }, scheme = this.state.scheme) {
    this.item = { ...this.item, questions, model_note, progress, scheme_version };
    if (scheme === this.state.scheme)
      return this.#become({ ...this.state, suggestion: suggestion ?? this.state.suggestion });
    this.commands = commandTable(scheme);
    this.sheet.makeRoomFor(scheme);
    const state = { ...this.state, scheme, suggestion, picking: null, guide: null };
    this.#become(tell(this.state.guide ? startGuide(state) : state, rubricChanged(scheme_version)));
  }

  run(id, key) {
    const command = this.commands.find((each) => each.id === id);
    if (!this.#isReady() || !isEnabled(command, this.state)) return;
    if (command.run) this.update((state) => command.run(state, key));
    else (command.act in this ? this : this.flow)[command.act]();
  }

  #onKey(event) {
    if (!this.state || document.querySelector("dialog[open]") || isComposing(event)) return;
    this.clock.tick();
    const key = keyName(event);
    if (event.target.matches("input, select, textarea")) {
      if (key === "Escape" || (key === "Enter" && event.target.dataset.field)) this.sheet.element.focus();
      if (key !== "Mod+Enter") return;
    }
    if (["Enter", "Space"].includes(key) && event.target.matches("a, button, summary")) return;
    const command = this.commands.find((each) => each.keys.includes(key));
    const isLetterPicked = this.state.picking && /^[a-km-z]$/.test(key);
    if (!command && !isLetterPicked) return;
    event.preventDefault();
    // Holding Enter down must not submit one context after another.
    if (event.repeat && command?.act) return;
    getSelection().removeAllRanges();
    if (isLetterPicked) this.update((state) => typeLetter(state, key));
    else this.run(command.id, key);
  }

  // Callbacks for the saver.

  activeSeconds() {
    return Math.round(this.clock.seconds * 10) / 10;
  }

  statusChanged() {
    if (this.state?.work === this.saver.work) this.draw();
  }

  /** The draft changed in another tab. `change` merges those changes into any version of this tab's work. */
  changedElsewhere(change, conflicts) {
    const outcome = conflicts.length ? SOME_LOST : "Both sets of changes are here.";
    const state = withConflicts(rebase(this.state, change), conflicts);
    this.#become(tell(state, `This draft was also changed in another tab. ${outcome}`));
  }

  mayBeOutdated() {
    this.flow.refresh();
  }

  doubtSettled(outcome, hasArrived) {
    const onward = shownKey(outcome === "submitted" ? "Enter" : "Shift+j");
    this.say(hasArrived ? `It was ${outcome} after all. ${onward} goes on.` : `It was not ${outcome}. Try again.`);
  }

  // Commands with side effects.

  /** Ignores Enter for a moment, so that a double press can't submit an unread context. Any edit ends the pause. */
  guardAgainstSlip(why, milliseconds = SLIP_MS) {
    this.#guard = { why, work: this.state?.work, until: performance.now() + milliseconds };
  }

  guardAgainstDoublePress() {
    this.guardAgainstSlip("That looked like a double press", DOUBLE_PRESS_MS);
  }

  #isSlip() {
    const guard = this.#guard;
    const isSlip = guard?.work === this.state.work && performance.now() < guard.until;
    if (isSlip) this.say(`${guard.why}, so it was not submitted.`);
    return isSlip;
  }

  submit() {
    if (this.#isSlip()) return;
    const { problems, offered } = viewOf(this.state);
    const errors = problems.filter((problem) => problem.severity === "error");
    const { spans, answers } = this.state.work.markup;
    const warning =
      offered.spans.length && !spans.length
        ? `Nothing is accepted yet. Submit again to send this context ${Object.keys(answers).length ? "without spans" : "as empty"}, or accept the suggestions first.`
        : offered.answers.length &&
          `There is no ${offered.answers[0].name} yet. Submit again to send this without one.`;
    if (errors.length) {
      const pointing = errors[0].spans.length ? focusOn(this.state, errors[0].spans[0]) : this.state;
      this.#become(tell(pointing, `Mend ${counted(errors.length, "error")} before you submit. ${errors[0].message}`));
    } else if (!warning || this.isConfirmed(warning)) {
      this.flow.submit();
    }
  }

  /** Shows the warning on the first call. Returns true once it has been shown long enough to be read. */
  isConfirmed(warning) {
    if (this.state.notice === warning) return performance.now() - this.#warnedAt > SLIP_MS;
    this.#warnedAt = performance.now();
    this.say(warning);
    return false;
  }

  acceptAndSubmit() {
    if (this.#isSlip()) return;
    this.update((state) => accept(state, viewOf(state).offered));
    this.submit();
  }

  discardChanges() {
    const { submitted } = this.saver.stored;
    this.update((state) =>
      tell(edit(state, { markup: submitted }), "Your changes are discarded. Undo brings them back."),
    );
  }

  toggleGuide() {
    preferences.set("guide", this.state.guide ? "off" : "on");
    this.update(this.state.guide ? stopGuide : startGuide);
  }

  toggleAround() {
    this.showsAround = !this.showsAround;
    const { before, after } = this.item.context;
    this.say(before || after ? "" : "The source has no text around this context.");
  }

  async writeNote(kind = "spans", mark = focused(this.state)) {
    const note = await askFor({ title: "A note", value: mark.note ?? "", action: "Keep the note", limit: 10000 });
    if (note !== null) this.update((state) => describe(state, kind, mark.id, { note: note.trim() }));
    this.guardAgainstDoublePress();
  }

  writeExpression() {
    expressionInput().focus();
  }

  async findLabel() {
    if (!cursor(this.state)) return this.say("Select some words first.");
    const name = await chooseLabel(this.state.scheme);
    if (name !== null) this.run(`label ${name}`);
    this.guardAgainstDoublePress();
  }

  showKeys() {
    showKeys(this.commands);
  }

  showPatterns() {
    showPatterns(this.state.scheme);
  }

  showRubric() {
    // The page holds the graph of the latest scheme, which doesn't apply to a round on an older version.
    const isLatest = (this.item.scheme_version ?? this.setup.scheme.number) === this.setup.scheme.number;
    showRubric(this.state.scheme, focused(this.state)?.label, isLatest && document.getElementById("ideal"));
  }
}
