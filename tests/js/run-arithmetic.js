// Reads texts with an expression each, and prints what the editor makes of them. Used by tests/corpus/test_arithmetic.py.

import { readFileSync } from "node:fs";

import { spelt } from "../../static/editor/arithmetic/fractions.js";
import { numbersOf } from "../../static/editor/arithmetic/numbers.js";
import { workOut } from "../../static/editor/arithmetic/relevance.js";
import { Text } from "../../static/editor/text.js";

const found = JSON.parse(readFileSync(0, "utf8")).map(({ expression, ...context }) => {
  const text = new Text(context);
  const { value, cause } = workOut(expression, text);
  return [numbersOf(text).map((number) => [...number.place, spelt(number.value)]), cause ?? spelt(value)];
});
console.log(JSON.stringify(found));
