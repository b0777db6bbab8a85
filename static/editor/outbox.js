// Sends, from any page, the drafts that an editor left in the browser.

import { Refusal, call } from "./api.js";
import { Backup, subjectOf } from "./backup.js";
import { workOf } from "./markup.js";
import { same } from "./merge.js";

const CHANGED_ELSEWHERE = "It was also changed elsewhere. Open it to join the two.";

/**
 * Resolves to a { backup, subject, context, page, project, problem } for each backup to report. One without a problem
 * was sent. `isOpen(subject)` excludes the work that this page's own editor is saving.
 */
export async function sendBackups(user, api, isOpen = () => false) {
  const results = [];
  for (const backup of Backup.of(`${user} annotation`)) {
    const { subject } = backup;
    const [, id, names] = subject.match(/^\d+ annotation (\d+) (.*)$/s);
    const { page, project } = backup.read() ?? {};
    if (isOpen(subject)) continue;
    const isTheirs = (draft) => subjectOf(user, "annotation", id, draft.context) === subject;
    const outcome = await send(backup, `${api}annotations/${id}/draft/`, isTheirs).catch(explain);
    // The tab that made the backup may have saved it meanwhile.
    if (outcome && !isOpen(subject) && (!outcome.problem || backup.read()))
      results.push({ backup, subject, page, project, context: JSON.parse(names)[0], ...outcome });
  }
  return results;
}

/** Sends a backup only if the server's draft is the one that it was built on. Otherwise the editor must merge them. */
async function send(backup, url, isTheirs) {
  const draft = await call("GET", url);
  // Read the backup after the server answers, so that it is no older than the draft.
  const entry = backup.read();
  if (!entry || !isTheirs(draft)) return null;
  const isThere = same(workOf(draft), entry.work);
  if (!isThere) {
    if (draft.version !== entry.version && draft.writer !== backup.writer) return { problem: CHANGED_ELSEWHERE };
    await call("PUT", url, { ...entry.work, base_version: draft.version, active_seconds: entry.seconds });
  }
  if (same(backup.read()?.work, entry.work)) backup.clear();
  return isThere ? null : {};
}

function explain(refusal) {
  if (!(refusal instanceof Refusal)) throw refusal;
  if (refusal.body.draft) return { problem: CHANGED_ELSEWHERE };
  if (refusal.body.problems) return { problem: "The rubric has changed. Open it to mend its marks." };
  return refusal.status === 404
    ? { problem: refusal.message, page: null }
    : { problem: refusal.message, isPassing: true };
}
