// Holds the state of the open context, runs commands on it, and has it drawn and saved.

import { preferences } from "./backup.js";
import { Clock } from "./clock.js";
import { commandTable, isEnabled } from "./commands.js";
import { startGuide, stopGuide } from "./guide.js";
import { keyName } from "./keys.js";
import { typeLetter } from "./linking.js";
import { describe } from "./marking.js";
import { listenToPointer } from "./pointer.js";
import { render } from "./render/page.js";
import { askFor, chooseLabel, showKeys, showPatterns, showRubric } from "./render/dialogs.js";
import { expressionInput } from "./render/fields.js";
import { Sheet } from "./render/sheet.js";
import { Saver, workOf } from "./save.js";
import { cursor, focusOn, focused } from "./selection.js";
import { initialState, rebase, tell } from "./state.js";
import { accept } from "./suggestions.js";
import { Text } from "./text.js";
import { viewOf } from "./view.js";
import { counted } from "./wording.js";

const SLIP_MS = 800;

export class Editor {
  state = null;
  /** True while the context is being sent or changed for another. */
  busy = false;
  showsAround = false;
  /** When a submission last brought up the next context. */
  advancedAt = -Infinity;

  /** `flow` gets and sends contexts: submit(), and for annotations skip(), ask(), goEarlier() and goLater(). */
  constructor(setup, flow) {
    Object.assign(this, { setup, flow, sheet: new Sheet(document.getElementById("sheet"), () => this.draw()) });
    listenToPointer(this.sheet, this);
    document.addEventListener("keydown", (event) => this.#onKey(event));
    document.addEventListener("pointerdown", () => this.clock?.tick());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.clock?.tick() : this.clock?.resume()));
    addEventListener("online", () => this.saver?.flush());
    addEventListener("pagehide", () => this.saver?.sendParting());
    addEventListener("beforeunload", (event) => {
      if (this.saver?.hasUnsaved && !this.saver.isBackedUp) event.preventDefault();
    });
  }

  /** `item` is an annotation as the API gives it. `url` is where its draft is kept. */
  open(item, scheme, { url, subject }) {
    this.state = null;
    this.item = item;
    this.clock = new Clock(item.active_seconds ?? 0);
    this.commands = commandTable(scheme, !url);
    this.saver = new Saver({ url, subject, version: item.version, work: workOf(item), listener: this });
    const work = this.saver.recover();
    const state = initialState({
      text: new Text(item.context),
      scheme,
      work,
      suggestion: item.suggestion,
      exact: this.exact,
    });
    const isGuided = url && preferences.get("guide") !== "off" && item.state !== "submitted";
    this.state = isGuided ? startGuide(state) : state;
    if (this.saver.hasUnsaved) this.state = tell(this.state, "Changes that had not reached the server are back.");
    this.sheet.show(this.state.text, scheme);
    this.draw();
    this.sheet.element.focus({ preventScroll: true });
  }

  update(change) {
    if (this.busy || !this.state) return;
    this.#become(change(tell(this.state, "")));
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

  /** News from the server, such as suggestions that were not ready when the context opened. */
  learn(item) {
    this.item = { ...this.item, questions: item.questions, model_note: item.model_note, progress: item.progress };
    this.#become({ ...this.state, suggestion: item.suggestion ?? this.state.suggestion });
  }

  run(id, key) {
    const command = this.commands.find((each) => each.id === id);
    if (this.busy || !isEnabled(command, this.state)) return;
    if (command.run) this.update((state) => command.run(state, key));
    else (command.act in this ? this : this.flow)[command.act]();
  }

  #onKey(event) {
    if (!this.state || document.querySelector("dialog[open]") || event.isComposing) return;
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

  // What the saver asks and tells.

  activeSeconds() {
    return Math.round(this.clock.seconds * 10) / 10;
  }

  statusChanged() {
    if (this.state?.work === this.saver.work) this.draw();
  }

  changedElsewhere(change) {
    this.#become(
      tell(rebase(this.state, change), "This draft was also changed in another tab. Both sets of changes are here."),
    );
  }

  // The commands that reach beyond the state.

  /** A key pressed twice must not send the next context unread. */
  #isSlip() {
    const isSlip = !this.state.past.length && performance.now() - this.advancedAt < SLIP_MS;
    if (isSlip) this.say("This context has only just opened, so it was not submitted.");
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
    } else if (warning && this.state.notice !== warning) {
      this.say(warning);
    } else {
      this.flow.submit();
    }
  }

  acceptAndSubmit() {
    if (this.#isSlip()) return;
    this.update((state) => accept(state, viewOf(state).offered));
    this.submit();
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
  }

  writeExpression() {
    expressionInput().focus();
  }

  async findLabel() {
    if (!cursor(this.state)) return this.say("Select some words first.");
    const name = await chooseLabel(this.state.scheme);
    if (name !== null) this.run(`label ${name}`);
  }

  showKeys() {
    showKeys(this.commands);
  }

  showPatterns() {
    showPatterns(this.state.scheme);
  }

  showRubric() {
    // The page was sent with the graph of the latest scheme, which an older round's work doesn't follow.
    const isLatest = (this.item.scheme_version ?? this.setup.scheme.number) === this.setup.scheme.number;
    showRubric(this.state.scheme, focused(this.state)?.label, isLatest && document.getElementById("ideal"));
  }
}
