// Reads an expression as people type it. It mirrors annotator/corpus/arithmetic/parsing.py, on shared test cases.
// A tree is { operator, left, right }, { slot } for a number of the text, or { value }.

import { quoted } from "../wording.js";
import { fromDecimal, hundredth, negated } from "./fractions.js";
import { DECIMAL } from "./numbers.js";
import { PRECEDENCE, Unworkable } from "./trees.js";

const MAX_SYMBOLS = 200;
const SPELLINGS = new Map(
  Object.entries({ "**": "^", "×": "*", x: "*", X: "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")" }),
);
const SYMBOL = new RegExp(
  String.raw`num(?:ber)?(?<slot>\d{1,6})(?!\d)|\$?(?<digits>${DECIMAL})(?!\d)(?<percent> ?%)?` +
    String.raw`|(?<other>\*\*|[a-z]{2,}|\d+|[\ud800-\udbff].|[^ \t-\r\xa0])`,
  "gi",
);

function symbolsOf(source) {
  return [...source.replace(/^[ \t]*(?:[a-z][ \t]*)?=/i, "").matchAll(SYMBOL)].map(({ groups }, at) => {
    const { slot, digits, percent, other } = groups;
    if (at === MAX_SYMBOLS) throw new Unworkable(`An expression may have ${MAX_SYMBOLS} numbers and signs at most.`);
    if (slot) return { slot: Number(slot) };
    if (digits) return { value: percent ? hundredth(fromDecimal(digits)) : fromDecimal(digits) };
    const sign = SPELLINGS.get(other) ?? other;
    if (![..."+-*/^()"].includes(sign))
      throw new Unworkable(`${quoted(sign)} is no number, and none of + - * / ^ ( ).`);
    return sign;
  });
}

export function parse(source) {
  const ahead = symbolsOf(source).reverse();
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
