// Reads an expression as people type it. It mirrors annotator/word_problems/arithmetic/parsing.py, on shared test cases.
// A tree is { operator, left, right }, { slot } for a number of the text, or { value }.

import { quoted } from "../wording.js";
import { fromDecimal, hundredth, negated } from "./fractions.js";
import { DECIMAL, FRACTION_SIGNS, readFraction } from "./numbers.js";
import { PRECEDENCE, Unworkable } from "./trees.js";

const MAX_SYMBOLS = 200;
const SPELLINGS = new Map(
  Object.entries({ "**": "^", "×": "*", x: "*", X: "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")" }),
);
const PERCENT = String.raw`(?<percent>[ \xa0]?(?:%|per ?cent\b))?`;
const SYMBOL = new RegExp(
  String.raw`num(?:ber)?(?<slot>\d{1,6})(?!\d)|[$£€]?(?<digits>${DECIMAL})(?!\d)${PERCENT}` +
    String.raw`|(?<other>\*\*|[a-z]{2,}|\d+|[\ud800-\udbff].|[^ \t-\r\xa0])`,
  "gi",
);
const FRACTION = new RegExp(
  String.raw`[$£€]?(?:(?:(?<whole>\d{1,60})[- \xa0])?(?<above>\d{1,60})[/⁄](?<below>[1-9]\d{0,59})(?!\d|[.,]\d)` +
    String.raw`|(?:(?<before>\d{1,60})[ \xa0]?)?(?<sign>[${FRACTION_SIGNS}]))${PERCENT}`,
  "yi",
);

function matchFrom(pattern, source, start) {
  pattern.lastIndex = start;
  return pattern.exec(source);
}

function symbolsOf(typed, numbers) {
  const source = typed.replace(/^[ \t]*(?:[a-z][ \t]*)?=/i, "");
  const symbols = [];
  for (let found, reached = 0; (found = matchFrom(SYMBOL, source, reached));) {
    if (symbols.length === MAX_SYMBOLS)
      throw new Unworkable(`An expression may have ${MAX_SYMBOLS} numbers and signs at most.`);
    const [symbol, words] = fractionAt(source, found.index, numbers) ?? [symbolOf(found.groups), found[0]];
    symbols.push(symbol);
    reached = found.index + words.length;
  }
  return symbols;
}

/**
 * Reads a fraction at this position. 2/3 and 2-1/2 could also be arithmetic, so they are one number only if the text
 * has that number.
 */
function fractionAt(source, start, numbers) {
  const found = matchFrom(FRACTION, source, start);
  if (!found) return null;
  const { amount, typed } = readFraction(found);
  if (found[0].includes("/") && !typed.includes(" ") && !numbers.some((number) => number.typed === typed)) return null;
  return [{ value: found.groups.percent ? hundredth(amount) : amount }, found[0]];
}

function symbolOf({ slot, digits, percent, other }) {
  if (slot) return { slot: Number(slot) };
  if (digits) return { value: percent ? hundredth(fromDecimal(digits)) : fromDecimal(digits) };
  const sign = SPELLINGS.get(other) ?? other;
  if (![..."+-*/^()"].includes(sign)) throw new Unworkable(`${quoted(sign)} is no number, and none of + - * / ^ ( ).`);
  return sign;
}

export function parse(source, numbers = []) {
  const ahead = symbolsOf(source, numbers).reverse();
  const tree = expression(ahead, 1);
  if (ahead.length) throw new Unworkable("A bracket is closed that was never opened.");
  return tree;
}

function expression(ahead, least) {
  let tree = operand(ahead);
  while (ahead.length && ahead.at(-1) !== ")") {
    const operator = ahead.at(-1);
    if (typeof operator !== "string" || operator === "(")
      throw new Unworkable("An operator is missing between two numbers.");
    if (PRECEDENCE[operator] < least) break;
    ahead.pop();
    tree = { operator, left: tree, right: expression(ahead, PRECEDENCE[operator] + (operator !== "^")) };
  }
  return tree;
}

function operand(ahead) {
  if (!ahead.length) throw new Unworkable("A number is missing at the end.");
  const symbol = ahead.pop();
  if (typeof symbol !== "string") return symbol;
  if (symbol === "-") {
    const right = expression(ahead, PRECEDENCE["^"]);
    return right.value ? { value: negated(right.value) } : { operator: "-", left: { value: [0n, 1n] }, right };
  }
  if (symbol !== "(") throw new Unworkable(`A number is missing before ${quoted(symbol)}.`);
  const tree = expression(ahead, 1);
  if (!ahead.pop()) throw new Unworkable("A bracket is never closed.");
  return tree;
}
