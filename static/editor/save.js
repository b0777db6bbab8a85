// Keeps one draft on the server. Every save carries the whole draft and a number, so a repeated or late one is harmless.

import { Refusal, call } from "./api.js";
import { Backup } from "./backup.js";
import { newId } from "./markup.js";
import { mergeWork, same } from "./merge.js";

const QUIET_MS = 250;
const RETRY_MS = [500, 1000, 2000, 4000];

export const workOf = ({ markup, rejected = [], unsure = false }) => ({ markup, rejected, unsure });

export class Saver {
  /** "saved", "saving", "failed", or "local" where there is no draft on the server. */
  status = "saved";
  failure = null;
  #writer = newId();
  #sequence = 0;
  #failures = 0;
  #timer = null;
  #sending = null;
  #closed = false;

  /** `listener` has statusChanged(), changedElsewhere(change) and activeSeconds(). Without a `url`, work is only backed up. */
  constructor({ url, subject, version, work, listener }) {
    Object.assign(this, { url, version, listener, base: work, work, backup: new Backup(subject, this.#writer) });
  }

  /** The work, with whatever an earlier page could not save. */
  recover() {
    const found = this.backup.leftBehind();
    const work = found.reduce((now, left) => mergeWork(left.base, left.work, now), this.work);
    if (!same(work, this.work)) this.change(work);
    for (const { key } of found) this.backup.clear(key);
    return this.work;
  }

  change(work) {
    this.work = work;
    this.isBackedUp = this.backup.keep(this.base, work);
    if (this.status !== "failed") this.#report(this.url ? "saving" : "local");
    if (this.url) this.#schedule(QUIET_MS);
  }

  get hasUnsaved() {
    return this.status !== "saved";
  }

  /** Save now. Resolves to whether the server has everything. */
  async flush() {
    while (this.url && this.hasUnsaved && !this.#closed) {
      this.#sending ??= this.#saveDraft().finally(() => (this.#sending = null));
      if (!(await this.#sending)) return false;
    }
    return true;
  }

  /** Send the work in place of any waiting save. If that throws, the draft goes on saving itself. */
  async submit(query) {
    clearTimeout(this.#timer);
    try {
      const answer = await call("POST", `${this.url}submit/${query}`, this.#save());
      this.finish();
      return answer;
    } catch (refusal) {
      if (refusal.status === 409) this.#takeIn(refusal.body.draft);
      if (this.hasUnsaved) this.#schedule(0);
      throw refusal;
    }
  }

  /** A last try as the page goes. The backup stays, in case it doesn't arrive. */
  sendParting() {
    if (this.url && this.hasUnsaved && !this.#closed)
      call("PUT", `${this.url}draft/`, this.#save(), { keepalive: true }).catch(() => {});
  }

  finish() {
    this.#closed = true;
    this.status = "saved";
    clearTimeout(this.#timer);
    this.backup.clear();
  }

  #save() {
    this.#sequence += 1;
    const stamp = { base_version: this.version, writer: this.#writer, sequence: this.#sequence };
    return { ...this.work, ...stamp, active_seconds: this.listener.activeSeconds() };
  }

  async #saveDraft() {
    clearTimeout(this.#timer);
    const sent = this.work;
    try {
      const { version } = await call("PUT", `${this.url}draft/`, this.#save());
      if (this.#closed) return true;
      Object.assign(this, { version, base: sent });
      this.#failures = 0;
      if (sent === this.work) this.backup.clear();
      else this.backup.keep(sent, this.work);
      this.#report(sent === this.work ? "saved" : "saving");
      return true;
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      if (this.#closed) return true;
      if (refusal.status === 409) this.#takeIn(refusal.body.draft);
      else this.#retryLater(refusal);
      return refusal.status === 409;
    }
  }

  #retryLater(refusal) {
    this.isBackedUp = this.backup.keep(this.base, this.work);
    this.#report("failed", refusal);
    this.#schedule(RETRY_MS[Math.min(this.#failures, RETRY_MS.length - 1)]);
    this.#failures += 1;
  }

  #takeIn(draft) {
    const [base, theirs] = [this.base, workOf(draft)];
    Object.assign(this, { version: draft.version, base: theirs });
    this.listener.changedElsewhere((mine) => mergeWork(base, mine, theirs));
  }

  #schedule(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delay);
  }

  #report(status, failure = null) {
    Object.assign(this, { status, failure });
    this.listener.statusChanged();
  }
}
