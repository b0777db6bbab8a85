// Keeps one draft on the server, and knows what the server has of it.
// Every save carries the whole draft and a sequence number, so a repeated or late one is harmless.

import { Refusal, call } from "./api.js";
import { Backup } from "./backup.js";
import { newId, workOf } from "./markup.js";
import { merge, mergeWork, same, supersededBy } from "./merge.js";

const QUIET_MS = 250;
const RETRY_MS = [500, 1000, 2000, 4000];

export class Saver {
  /** The server's latest reply: { version, state, submitted, skip_reason }. */
  stored;
  hasUnsaved = false;
  /** Why the last try failed, until one succeeds. */
  failure = null;
  /** A submission or skip that got no answer, as { outcome, hasArrived(draft) }, until we learn whether it arrived. */
  doubt = null;
  /** The work as the server last confirmed it, and the fingerprints of the values replaced since. */
  #base;
  #superseded = [];
  #writer = newId();
  #sequence = 0;
  #failures = 0;
  #timer = null;
  #sending = null;
  #closed = false;

  /**
   * Without a `url`, work is only backed up. `page` is where a person opens it, and `project` its project's name.
   * `listener` has activeSeconds(), statusChanged(), changedElsewhere(change, conflicts), mayBeOutdated() and
   * doubtSettled(outcome, hasArrived).
   */
  constructor({ url, page, project, subject, draft, listener }) {
    Object.assign(this, { url, page, project, subject, listener, stored: draft, work: workOf(draft) });
    this.backup = new Backup(subject, this.#writer);
    this.#base = this.work;
  }

  /** Merges in the backups that earlier pages could not save. Returns { work, conflicts, seconds }. */
  recover() {
    const backups = Backup.of(this.subject);
    const found = { work: this.work, conflicts: [], seconds: 0 };
    for (const { base, work, superseded = [], seconds = 0 } of backups.flatMap((backup) => backup.read() ?? [])) {
      const merged = merge(base, work, found.work, superseded);
      Object.assign(found, { work: merged.work, seconds: Math.max(found.seconds, seconds) });
      found.conflicts.push(...merged.conflicts);
      this.#superseded = this.#superseded.concat(superseded);
    }
    for (const backup of backups) backup.clear();
    if (!same(found.work, this.work)) this.change(found.work);
    return { ...found, work: this.work };
  }

  change(work) {
    this.#superseded = this.#superseded.concat(supersededBy(this.work, work));
    this.work = work;
    this.hasUnsaved = Boolean(this.url) || !same(work, this.#base);
    this.#report();
    if (this.url) this.#schedule(QUIET_MS);
  }

  /** Whether the marks differ from those that were submitted. */
  get canDiscard() {
    return Boolean(this.stored.submitted) && !same(this.work.markup, this.stored.submitted);
  }

  /** Save now. Resolves to whether the server has everything. */
  async flush() {
    while (this.url && (this.hasUnsaved || this.doubt) && !this.#closed) {
      this.#sending ??= this.#exchange().finally(() => (this.#sending = null));
      if (!(await this.#sending)) return false;
    }
    return true;
  }

  /** Submits the work, in place of any pending save. If that throws, autosaving goes on. */
  submit(query) {
    const { markup } = this.work;
    const hasArrived = (draft) => same(draft.submitted, markup);
    return this.#conclude(`submit/${query}`, this.#save(), { outcome: "submitted", hasArrived });
  }

  skip(reason) {
    const hasArrived = (draft) => draft.state === "skipped";
    return this.#conclude("skip/?next=true", { reason }, { outcome: "skipped", hasArrived });
  }

  /** A last attempt to save as the page closes. The backup stays, in case the request doesn't arrive. */
  sendParting() {
    if (this.url && this.hasUnsaved && !this.#closed)
      call("PUT", `${this.url}draft/`, this.#save(), { keepalive: true }).catch(() => {});
  }

  finish() {
    this.#closed = true;
    this.hasUnsaved = false;
    clearTimeout(this.#timer);
    this.backup.clear();
  }

  async #conclude(path, body, doubt) {
    const wasOnline = navigator.onLine;
    clearTimeout(this.#timer);
    try {
      const answer = await call("POST", this.url + path, body);
      this.finish();
      return answer;
    } catch (refusal) {
      if (refusal.isUncertain && wasOnline) this.doubt = doubt;
      this.#learnFrom(refusal);
      this.#schedule(0);
      throw refusal;
    }
  }

  #save() {
    this.#sequence += 1;
    const stamp = { base_version: this.stored.version, writer: this.#writer, sequence: this.#sequence };
    return { ...this.work, ...stamp, active_seconds: this.listener.activeSeconds() };
  }

  /** Makes one request. Resolves to whether another should follow at once. */
  async #exchange() {
    clearTimeout(this.#timer);
    try {
      await (this.doubt ? this.#settleDoubt() : this.#saveDraft());
      [this.failure, this.#failures] = [null, 0];
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      if (this.#closed) return true;
      this.#learnFrom(refusal);
      this.failure = refusal.body.draft ? null : refusal;
      // Markup that was refused would be refused again, so it waits for the next change.
      if (this.failure && !refusal.body.problems) this.#schedule(RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
    }
    if (!this.#closed) this.#report();
    return !this.failure;
  }

  async #saveDraft() {
    const [sent, replaced] = [this.work, this.#superseded.length];
    const { version } = await call("PUT", `${this.url}draft/`, this.#save());
    this.stored = { ...this.stored, version };
    this.#base = sent;
    this.#superseded = this.#superseded.slice(replaced);
    this.hasUnsaved = sent !== this.work;
  }

  async #settleDoubt() {
    const { doubt } = this;
    const draft = await call("GET", `${this.url}draft/`);
    if (this.#closed || doubt !== this.doubt) return;
    this.doubt = null;
    this.#takeIn(draft);
    this.listener.doubtSettled(doubt.outcome, doubt.hasArrived(draft));
  }

  #learnFrom({ body }) {
    if (body.draft) this.#takeIn(body.draft);
    if (body.draft || body.problems) this.listener.mayBeOutdated();
  }

  #takeIn(draft) {
    const [base, theirs, superseded] = [this.#base, workOf(draft), this.#superseded];
    const { work, conflicts } = merge(base, this.work, theirs, superseded);
    [this.stored, this.#base] = [draft, theirs];
    if (conflicts.length || supersededBy(this.work, work).length)
      this.listener.changedElsewhere((mine) => mergeWork(base, mine, theirs, superseded), conflicts);
    this.#superseded = [];
    this.#report();
  }

  #schedule(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delay);
  }

  /** Reports the status, and keeps a backup for exactly as long as something is unsaved. */
  #report() {
    const { work, page, project, stored, listener } = this;
    const since = { base: this.#base, version: stored.version, superseded: this.#superseded };
    if (!this.hasUnsaved) this.backup.clear();
    else this.isBackedUp = this.backup.keep({ ...since, work, page, project, seconds: listener.activeSeconds() });
    listener.statusChanged();
  }
}
