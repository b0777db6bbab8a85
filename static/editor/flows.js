// Where contexts come from and go to: an annotator's queue, or an adjudicator's gold.

import { Refusal, call } from "./api.js";
import { askFor } from "./render/dialogs.js";
import { showFinished } from "./render/page.js";
import { readScheme } from "./scheme.js";
import { cursor } from "./selection.js";
import { quoted } from "./wording.js";

const POLL_MS = 3000;
const SKIP_REASONS = ["The text is garbled", "It is outside my field", "The rubric doesn't cover it"];

class Flow {
  constructor(setup) {
    this.setup = setup;
    this.schemes = new Map([[setup.scheme.number, readScheme(setup.scheme.definition)]]);
  }

  /** Edits wait while the server is asked. If it refuses, the context stays open and says why. */
  async attempt(failure, action) {
    const { editor } = this;
    editor.busy = true;
    try {
      await action();
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      const why = refusal.isSignedOut ? "You are signed out. Sign in again in another tab." : refusal.message;
      if (!editor.state) showFinished(`${failure} ${why}`, this.setup.pages);
      else if (refusal.status === 409)
        editor.say("This draft was also changed in another tab. Check both sets of changes, and submit again.");
      else editor.say(`${failure} ${why}`);
    } finally {
      editor.busy = false;
    }
  }

  /** Names the work in the browser's storage. The text is in it, in case another installation had this address before. */
  subject(kind, id, context) {
    return `${this.setup.user} ${kind} ${id} ${JSON.stringify([context.id, context.text.length])}`;
  }
}

export class GoldFlow extends Flow {
  start(editor) {
    const { gold, scheme } = this.setup;
    this.editor = editor;
    editor.open({ ...gold, questions: [] }, this.schemes.get(scheme.number), {
      subject: this.subject("gold", gold.number, gold.context),
    });
    if (gold.note) editor.say(gold.note);
  }

  submit() {
    const { api, gold } = this.setup;
    const warning = `${gold.note} Save again to make this gold all the same, or go back to decide them.`;
    if (gold.note && this.editor.state.notice !== warning) return this.editor.say(warning);
    return this.attempt("Not saved.", async () => {
      await call("PUT", `${api}contexts/${gold.number}/gold/`, {
        markup: this.editor.state.work.markup,
        revisions: gold.revisions,
        fingerprint: gold.fingerprint,
      });
      this.editor.saver.finish();
      location.assign(gold.back);
    });
  }
}

export class AnnotationFlow extends Flow {
  #poll = null;

  start(editor) {
    this.editor = editor;
    addEventListener("popstate", (event) => this.#leaveFor(event.state?.id ?? null, "replaceState"));
    return this.attempt("The context could not be opened.", () => this.#load(this.setup.annotation, "replaceState"));
  }

  #url(id) {
    return `${this.setup.api}annotations/${id}/`;
  }

  get #projectUrl() {
    return `${this.setup.api}projects/${encodeURIComponent(this.setup.project)}/`;
  }

  async #load(id, history) {
    await this.#show(
      id ? { next: await call("GET", this.#url(id)) } : await call("POST", `${this.#projectUrl}next/`),
      history,
    );
  }

  async #show({ next: item, message }, how = "pushState") {
    const { editor, setup } = this;
    const number = item?.scheme_version;
    if (item && !this.schemes.has(number)) {
      this.schemes.set(number, readScheme((await call("GET", `${this.#projectUrl}schemes/${number}/`)).definition));
    }
    const earlierVersion = editor.item?.scheme_version;
    editor.saver?.finish();
    clearTimeout(this.#poll);
    history[how]({ id: item?.id }, "", setup.pages.annotate + (item ? `${item.id}/` : ""));
    showFinished(item ? null : message, setup.pages);
    if (!item) {
      editor.state = null;
      return;
    }
    editor.open(item, this.schemes.get(number), {
      url: this.#url(item.id),
      subject: this.subject("annotation", item.id, item.context),
    });
    if (number > earlierVersion) editor.say(`The rubric has changed. This context follows version ${number}.`);
    this.#watch(item.id);
  }

  /** Keep asking while suggestions or an answer may yet come. */
  #watch(id) {
    const { item, state } = this.editor;
    const awaitsModel = !item.blind && item.state !== "submitted" && !state.suggestion;
    clearTimeout(this.#poll);
    if (!awaitsModel && item.questions.every((question) => question.answer)) return;
    this.#poll = setTimeout(async () => {
      const news = document.hidden ? null : await call("GET", this.#url(id)).catch(() => null);
      if (!this.editor.state || this.editor.item.id !== id) return;
      if (news) this.editor.learn(news);
      this.#watch(id);
    }, POLL_MS);
  }

  async #saveAll() {
    const { saver, state } = this.editor;
    if (state && !(await saver.flush())) throw saver.failure;
  }

  #leaveFor(id, history = "pushState") {
    return this.attempt("You stay on this context.", async () => {
      await this.#saveAll();
      await this.#load(id, history);
    });
  }

  submit() {
    const { item, saver } = this.editor;
    return this.attempt("Not submitted, but your work is kept.", async () => {
      const answer = await saver.submit(item.training ? "" : "?next=true");
      if (item.training) location.assign(`${this.setup.pages.annotate}${item.id}/feedback/`);
      else await this.#show(answer);
      this.editor.advancedAt = performance.now();
    });
  }

  async skip() {
    const { item } = this.editor;
    const reason = await askFor({ title: "Why do you skip it?", action: "Skip", choices: SKIP_REASONS, limit: 500 });
    if (reason === null) return;
    await this.attempt("Not skipped.", async () => {
      await this.#saveAll();
      await this.#show(await call("POST", `${this.#url(item.id)}skip/?next=true`, { reason }));
    });
  }

  async ask() {
    const { editor } = this;
    const about = cursor(editor.state) ?? undefined;
    const subject = about ? quoted(editor.state.text.slice(...about)) : "this context";
    const text = await askFor({
      title: `Ask the lead about ${subject}`,
      action: "Ask",
      limit: 2000,
      value: this.unsentQuestion,
    });
    if (!text?.trim()) return;
    this.unsentQuestion = text;
    await this.attempt("The question was not sent.", async () => {
      const question = await call("POST", `${this.#url(editor.item.id)}questions/`, { text, about });
      this.unsentQuestion = "";
      editor.learn({ ...editor.item, questions: [...editor.item.questions, question] });
      this.#watch(editor.item.id);
    });
  }

  goEarlier() {
    if (this.editor.item.earlier) this.#leaveFor(this.editor.item.earlier);
  }

  goLater() {
    const { later, state } = this.editor.item;
    if (later || state !== "draft") this.#leaveFor(later);
  }
}
