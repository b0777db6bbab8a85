// Text direction. A browser's dir="auto" looks only at the first letter, so one Latin name would flip a sentence.

// The blocks that Unicode sets aside for right-to-left scripts.
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const WORD = /\p{L}[\p{L}\p{M}]*/gu;
// The threshold is under a half, since right-to-left text borrows Latin words far more than the reverse.
const RIGHT_TO_LEFT_SHARE = 0.4;

/** Returns "ltr" or "rtl". Text with both directions, or neither, is right to left if the text `around` it is. */
export function directionOf(text, around = "ltr") {
  if (around === "ltr" && !RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.match(WORD) ?? [];
  if (!words.length) return around;
  const share = words.filter((word) => RIGHT_TO_LEFT.test(word)).length / words.length;
  return share > (around === "rtl" ? 0 : RIGHT_TO_LEFT_SHARE) ? "rtl" : "ltr";
}

/** Returns null for punctuation and spaces, which follow their sentence. Digits run left to right in every script. */
export function directionOfCharacter(character) {
  if (/\p{N}/u.test(character)) return "ltr";
  return /\p{L}/u.test(character) ? directionOf(character) : null;
}
