// The footer's save status. It is all read from the saver, so it can't differ from what is being done.

import { quoted } from "./wording.js";

/** { name, words, isFailure }. `waiting` is what the editor is waiting for, if anything. */
export function statusOf(saver, waiting = null) {
  const { failure, doubt, hasUnsaved, stored } = saver;
  const kept = !hasUnsaved ? "" : saver.isBackedUp ? " Your work is kept in this browser." : " Keep this page open.";
  const failed = (name, words) => ({ name, words: words + kept, isFailure: true });
  if (waiting) return { name: "waiting", words: `${waiting}…` };
  if (!saver.url) return { name: "local", words: "Edits count once you save them as gold" };
  if (failure?.isSignedOut) return failed("signed-out", `${hasUnsaved ? "Not saved: you" : "You"} are signed out.`);
  if (doubt) return failed("unknown", `The server has not said whether it was ${doubt.outcome}. Still asking.`);
  if (failure?.body.problems) return failed("failed", "Not saved until the errors beside the text are mended.");
  if (failure) return failed("failed", `Not saved. ${failure.message}`);
  if (hasUnsaved) return { name: "saving", words: "Saving…" };
  const reason = stored.skip_reason ? `: ${quoted(stored.skip_reason)}` : "";
  const words = {
    draft: "Saved",
    skipped: `You skipped this${reason}. You can still submit it.`,
    submitted: saver.canDiscard ? "Changes are saved, and count once you submit again." : "Submitted",
  }[stored.state];
  return { name: "saved", words };
}

/** Why the context can't be skipped, or "". */
export function whyNotSkipped({ item, saver }) {
  if (saver.stored.state === "submitted") return "This context is submitted already. Revise it, or flag it as unsure.";
  return item.training ? "A training context can't be skipped." : "";
}
