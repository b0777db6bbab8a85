// Where contexts come from and go to: an annotator's queue, or an adjudicator's gold.

import { Refusal, call } from "./api.js";
import { subjectOf } from "./backup.js";
import { sendBackups } from "./outbox.js";
import { askFor } from "./render/dialogs.js";
import { showFinished } from "./render/page.js";
import { readScheme } from "./scheme.js";
import { cursor } from "./selection.js";
import { whyNotSkipped } from "./status.js";
import { quoted, rubricChanged } from "./wording.js";

const POLL_MS = 3000;
const SKIP_REASONS = ["The text is garbled", "It is outside my field", "The rubric doesn't cover it"];

const CHANGED_ELSEWHERE = "This draft was also changed in another tab. Check it, and submit again.";

class Flow {
  constructor(setup) {
    this.setup = setup;
    this.schemes = new Map([[setup.scheme.number, readScheme(setup.scheme.definition)]]);
    addEventListener("online", () => this.sendUnsent());
  }

  /** Runs a request, blocking edits meanwhile. If it fails, the context stays open and shows why. */
  async attempt({ doing, failed, uncertain = failed }, action) {
    const { editor } = this;
    const wasOnline = navigator.onLine;
    editor.waitFor(doing);
    try {
      await action();
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      const what = refusal.isUncertain && wasOnline ? uncertain : failed;
      const why = refusal.isSignedOut ? "You are signed out. Sign in again in another tab." : refusal.message;
      if (!editor.state) showFinished(`${what} ${why}`, this.setup.pages);
      else editor.say(`${what} ${refusal.body.draft ? CHANGED_ELSEWHERE : why}`);
    } finally {
      editor.waitFor(null);
    }
  }

  /** Send what other pages left in the browser, and count what still can't be sent. */
  async sendUnsent() {
    const { editor, setup } = this;
    const results = await sendBackups(
      setup.user,
      setup.api,
      (subject) => editor.state && subject === editor.saver.subject,
    );
    editor.unsent = new Set(results.filter((each) => each.problem).map((each) => each.subject)).size;
    editor.draw();
  }

  /** Goes to another page, and blocks edits while it loads. */
  leaveTo(url) {
    this.editor.close();
    location.assign(url);
  }
}

export class GoldFlow extends Flow {
  start(editor) {
    const { gold, scheme } = this.setup;
    this.editor = editor;
    editor.open({ ...gold, submitted: gold.markup, questions: [] }, this.schemes.get(scheme.number), {
      subject: subjectOf(this.setup.user, "gold", gold.number, gold.context),
    });
    if (gold.note) editor.say(`${editor.state.notice} ${gold.note}`.trim());
    this.sendUnsent();
  }

  submit() {
    const { api, gold } = this.setup;
    const warning = `${gold.note} Save again to make this gold all the same, or go back to decide them.`;
    if (gold.note && !this.editor.isConfirmed(warning)) return;
    const words = { doing: "Saving as gold", failed: "Not saved.", uncertain: "It may not be saved as gold." };
    return this.attempt(words, async () => {
      await call("PUT", `${api}contexts/${gold.number}/gold/`, {
        markup: this.editor.state.work.markup,
        revisions: gold.revisions,
        fingerprint: gold.fingerprint,
      });
      this.leaveTo(gold.back);
    });
  }
}

export class AnnotationFlow extends Flow {
  #poll = null;
  /** The text of each question that could not be sent, by annotation. */
  #unsentQuestions = new Map();

  start(editor) {
    this.editor = editor;
    addEventListener("popstate", (event) => this.#followHistory(event.state?.id ?? null));
    return this.attempt({ doing: "Opening", failed: "The context could not be opened." }, () =>
      this.#load(this.setup.annotation, "replaceState"),
    );
  }

  #url(id) {
    return `${this.setup.api}annotations/${id}/`;
  }

  #page(id) {
    return this.setup.pages.annotate + (id ? `${id}/` : "");
  }

  get #projectUrl() {
    return `${this.setup.api}projects/${encodeURIComponent(this.setup.project)}/`;
  }

  async #scheme(number) {
    if (!this.schemes.has(number)) {
      const { definition } = await call("GET", `${this.#projectUrl}schemes/${number}/`);
      this.schemes.set(number, readScheme(definition));
    }
    return this.schemes.get(number);
  }

  async #load(id, history) {
    await this.#show(
      id ? { next: await call("GET", this.#url(id)) } : await call("POST", `${this.#projectUrl}next/`),
      history,
    );
  }

  async #show({ next: item, message }, how = "pushState") {
    const { editor, setup } = this;
    const scheme = item && (await this.#scheme(item.scheme_version));
    const earlierVersion = editor.item?.scheme_version;
    editor.close();
    history[how]({ id: item?.id }, "", this.#page(item?.id));
    showFinished(item ? null : message, setup.pages);
    if (item) {
      const subject = subjectOf(setup.user, "annotation", item.id, item.context);
      editor.open(item, scheme, {
        url: this.#url(item.id),
        page: this.#page(item.id),
        project: this.setup.projectName,
        subject,
      });
      if (item.scheme_version > earlierVersion) editor.say(rubricChanged(item.scheme_version));
    }
    this.#watch();
    this.sendUnsent();
  }

  /** Opens the next context. This one is already submitted or skipped, even if opening the next fails. */
  async #advance(answer, done) {
    this.editor.close();
    await this.attempt({ doing: "Opening", failed: `${done} The next context could not be opened.` }, () =>
      this.#show(answer),
    );
    this.editor.guardAgainstSlip("This context has only just opened");
  }

  /** Ask what is new: suggestions, answers, or the scheme. */
  async refresh() {
    const { editor } = this;
    const { id } = editor.item;
    try {
      const news = await call("GET", this.#url(id));
      const scheme = await this.#scheme(news.scheme_version);
      if (editor.state && editor.item.id === id) editor.learn(news, scheme);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
    }
  }

  /** Polls the server while suggestions or an answer may still come. */
  #watch() {
    const { item, state, saver } = this.editor;
    clearTimeout(this.#poll);
    if (!state) return;
    const awaitsModel = !item.blind && saver.stored.state !== "submitted" && !state.suggestion;
    if (!awaitsModel && item.questions.every((question) => question.answer)) return;
    this.#poll = setTimeout(async () => {
      if (!document.hidden) await this.refresh();
      this.#watch();
    }, POLL_MS);
  }

  async #saveAll() {
    const { saver, state } = this.editor;
    if (state && !(await saver.flush())) throw saver.failure;
  }

  #leaveFor(id, history = "pushState") {
    return this.attempt({ doing: "Opening", failed: "You stay on this context." }, async () => {
      await this.#saveAll();
      await this.#load(id, history);
    });
  }

  /** Opens the context that Back or Forward has put in the address. If that fails, it restores the address. */
  async #followHistory(id) {
    const { editor } = this;
    if (!editor.waiting) await this.#leaveFor(id, "replaceState");
    const open = editor.state && editor.item.id;
    if (open && open !== history.state?.id) history.pushState({ id: open }, "", this.#page(open));
  }

  submit() {
    const { item, saver } = this.editor;
    const words = {
      doing: "Submitting",
      failed: "Not submitted, but your work is kept.",
      uncertain: "It may not be submitted, but your work is kept.",
    };
    return this.attempt(words, async () => {
      const answer = await saver.submit(item.training ? "" : "?next=true");
      if (item.training) this.leaveTo(`${this.#page(item.id)}feedback/`);
      else await this.#advance(answer, "Submitted.");
    });
  }

  async skip() {
    const { editor } = this;
    if (whyNotSkipped(editor)) return editor.say(whyNotSkipped(editor));
    const reason = await askFor({ title: "Why do you skip it?", action: "Skip", choices: SKIP_REASONS, limit: 500 });
    if (reason === null) return;
    await this.attempt({ doing: "Skipping", failed: "Not skipped.", uncertain: "It may not be skipped." }, async () => {
      await this.#saveAll();
      await this.#advance(await editor.saver.skip(reason), "Skipped.");
    });
  }

  async ask() {
    const { editor } = this;
    const { id } = editor.item;
    const about = cursor(editor.state) ?? undefined;
    const subject = about ? quoted(editor.state.text.slice(...about)) : "this context";
    const value = this.#unsentQuestions.get(id);
    const text = await askFor({ title: `Ask the lead about ${subject}`, action: "Ask", limit: 2000, value });
    if (text === null) return;
    if (!text.trim()) return editor.guardAgainstDoublePress();
    this.#unsentQuestions.set(id, text);
    const words = {
      doing: "Asking",
      failed: "The question was not sent. Ask has its words.",
      uncertain: "The question may not have arrived. Ask has its words.",
    };
    await this.attempt(words, async () => {
      const question = await call("POST", `${this.#url(id)}questions/`, { text, about });
      this.#unsentQuestions.delete(id);
      const others = editor.item.questions.filter((each) => each.id !== question.id);
      editor.learn({ ...editor.item, suggestion: null, questions: [...others, question] });
      this.#watch();
    });
    editor.guardAgainstSlip("You have only just asked about this context");
  }

  goEarlier() {
    if (this.editor.item.earlier) this.#leaveFor(this.editor.item.earlier);
  }

  goLater() {
    const { item, saver } = this.editor;
    if (item.later || saver.stored.state !== "draft") this.#leaveFor(item.later);
  }
}
