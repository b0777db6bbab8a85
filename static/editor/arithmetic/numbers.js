// The numbers of a text. It mirrors annotator/corpus/arithmetic/numbers.py, on shared test cases.

import { fraction, fromDecimal, hundredth, negated, plus } from "./fractions.js";

export const DECIMAL = String.raw`(?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}`;
const NUMBER = new RegExp(
  [
    String.raw`(?<minus>(?<![^ \t\r\n(=])[-−–][$£€]?)?(?:(?<![A-Za-z\d])|(?<=\dx))(?!(?<=\.)\.)(?:`,
    String.raw`(?:(?<whole>\d{1,60})[- \xa0])?(?<!\d/)(?<above>\d{1,60})[/⁄](?<below>[1-9]\d{0,59})(?!\d|[/.,]\d)`,
    String.raw`|(?:(?<before>\d{1,60})[ \xa0]?)?(?<sign>[½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞])`,
    String.raw`|(?<!\d\.)(?<decimal>${DECIMAL})(?!(?:st|nd|rd|th)\b)`,
    String.raw`)(?!\d|\.\d)(?<percent>[ \xa0]?(?:%|per[ ]?cent\b))?`,
  ].join(""),
  "g",
);
const found = new WeakMap();

/** Each is { place, value, written }. The `written` value of “15%” is 15. */
export function numbersOf(text) {
  if (!found.has(text))
    found.set(
      text,
      [...text.content.matchAll(NUMBER)].map((match) => numberAt(match, text)),
    );
  return found.get(text);
}

function numberAt({ 0: words, index, groups }, text) {
  const { minus, whole, above, below, before, sign, decimal, percent } = groups;
  const parts = sign ? sign.normalize("NFKC").split("⁄") : [above, below];
  const amount = decimal
    ? fromDecimal(decimal)
    : plus([BigInt(whole ?? before ?? 0), 1n], fraction(...parts.map(BigInt)));
  const written = minus ? negated(amount) : amount;
  const start = text.fromUnits(index);
  return { place: [start, start + words.length], value: percent ? hundredth(written) : written, written };
}
