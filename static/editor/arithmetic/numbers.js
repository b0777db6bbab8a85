// The numbers of a text. It mirrors annotator/word_problems/arithmetic/numbers.py, on shared test cases.

import { fraction, fromDecimal, hundredth, negated, plus } from "./fractions.js";

export const DECIMAL = String.raw`(?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}`;
export const FRACTION_SIGNS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞";
const NUMBER = new RegExp(
  [
    String.raw`(?<minus>(?<![^ \t\r\n(=])[-−–][$£€]?)?(?:(?<![A-Za-z\d])|(?<=\dx))(?!(?<=\.)\.)(?:`,
    String.raw`(?:(?<whole>\d{1,60})[- \xa0])?(?<!\d/)(?<above>\d{1,60})[/⁄](?<below>[1-9]\d{0,59})(?!\d|[/.,]\d)`,
    String.raw`|(?:(?<before>\d{1,60})[ \xa0]?)?(?<sign>[${FRACTION_SIGNS}])`,
    String.raw`|(?<!\d\.)(?<decimal>${DECIMAL})(?!(?:st|nd|rd|th)\b)`,
    String.raw`)(?!\d|\.\d)(?<percent>[ \xa0]?(?:%|per[ ]?cent\b))?`,
  ].join(""),
  "g",
);
const found = new WeakMap();

/**
 * Lists the text's numbers as { place, value, written, typed }. For “15%”, `written` is 15. For “1½”, `typed` is 1 1/2.
 */
export function numbersOf(text) {
  if (!found.has(text))
    found.set(
      text,
      [...text.content.matchAll(NUMBER)].map((match) => numberAt(match, text)),
    );
  return found.get(text);
}

function numberAt(match, text) {
  const { minus, decimal, percent } = match.groups;
  const { amount, typed } = decimal ? { amount: fromDecimal(decimal) } : readFraction(match);
  const written = minus ? negated(amount) : amount;
  const start = text.fromUnits(match.index);
  return { place: [start, start + match[0].length], value: percent ? hundredth(written) : written, written, typed };
}

export function readFraction({ 0: words, groups }) {
  const whole = groups.whole ?? groups.before;
  const parts = groups.sign ? groups.sign.normalize("NFKC").split("⁄") : [groups.above, groups.below];
  const joint = words.includes(`${whole}-`) ? "-" : " ";
  return {
    amount: plus([BigInt(whole ?? 0), 1n], fraction(...parts.map(BigInt))),
    typed: (whole ? whole + joint : "") + parts.join("/"),
  };
}
