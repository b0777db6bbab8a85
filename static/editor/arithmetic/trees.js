// An expression's exact value. It mirrors annotator/word_problems/arithmetic/trees.py, on shared test cases.

import { equal, fraction, negated, plus, size, spelt, times } from "./fractions.js";

export const PRECEDENCE = { "+": 1, "-": 1, "*": 2, "/": 2, "^": 3 };
const MAX_EXPONENT = 1000n;
const MAX_DIGITS = 300n;
const TOO_LARGE = 10n ** MAX_DIGITS;

export class Unworkable extends Error {}

export function valueOf(tree, numbers) {
  if (tree.value) return tree.value;
  if (!tree.operator) {
    const has = numbers.length ? `its last is NUM${numbers.length - 1}` : "it has no numbers";
    if (tree.slot >= numbers.length) throw new Unworkable(`The text has no NUM${tree.slot}: ${has}.`);
    return numbers[tree.slot].value;
  }
  const value = applied(tree.operator, valueOf(tree.left, numbers), valueOf(tree.right, numbers));
  if (value.some((part) => size(part) >= TOO_LARGE)) throw new Unworkable(`A result has over ${MAX_DIGITS} digits.`);
  return value;
}

function applied(operator, left, right) {
  const inverse = ([above, below]) => fraction(below, above);
  if ((operator === "/" && !right[0]) || (operator === "^" && !left[0] && right[0] < 0n)) {
    throw new Unworkable("It divides by zero.");
  }
  if (operator === "+" || operator === "-") return plus(left, operator === "+" ? right : negated(right));
  if (operator !== "^") return times(left, operator === "*" ? right : inverse(right));
  if (right[1] !== 1n) throw new Unworkable("A power must be a whole number, so that the value is exact.");
  if (size(right[0]) > MAX_EXPONENT) throw new Unworkable(`That power is too large: ${MAX_EXPONENT} is the most.`);
  return (right[0] < 0n ? inverse(left) : left).map((part) => part ** size(right[0]));
}

const leavesOf = (tree) => (tree.operator ? [...leavesOf(tree.left), ...leavesOf(tree.right)] : [tree]);

const standsFor = ({ value }, number) => Boolean(value) && (equal(value, number.value) || equal(value, number.written));

/**
 * The numbers of the text that the expression uses. A typed number counts as an equal number of the text, as in `bound`
 * in trees.py.
 */
export function usedIn(tree, numbers, isSpare, isNeeded = () => false) {
  const leaves = leavesOf(tree);
  const used = new Set(leaves.filter((leaf) => !leaf.value).map((leaf) => leaf.slot));
  const open = [...numbers.keys()].filter((at) => !isSpare(numbers[at]));
  const turn = (at) => 2 * used.has(at) + !isNeeded(numbers[at]);
  for (const leaf of leaves) {
    const equals = open.filter((at) => standsFor(leaf, numbers[at]));
    if (equals.length) used.add(equals.sort((a, b) => turn(a) - turn(b))[0]);
  }
  return used;
}

/** The numbers of the text that equal a typed number, where none of them counts as `used`. */
export function passedOver(tree, numbers, used) {
  const constants = leavesOf(tree).filter((leaf) => ![...used].some((at) => standsFor(leaf, numbers[at])));
  return [...numbers.keys()].filter((at) => constants.some((leaf) => standsFor(leaf, numbers[at])));
}

/** Writes the expression with the numbers as the text spells them, and with only the brackets that it needs. */
export function filledIn(tree, numbers, text) {
  if (!tree.operator) {
    const words = tree.value ? spelt(tree.value) : text.slice(...numbers[tree.slot].place);
    return /^[-−–]|[/⁄]/.test(words) ? `(${words})` : words;
  }
  const [rank, isPower] = [PRECEDENCE[tree.operator], tree.operator === "^"];
  const side = (part, least) =>
    PRECEDENCE[part.operator] < least ? `(${filledIn(part, numbers, text)})` : filledIn(part, numbers, text);
  const sign = { "*": "×", "/": "÷", "-": "−" }[tree.operator] ?? tree.operator;
  return `${side(tree.left, rank + isPower)} ${sign} ${side(tree.right, rank + !isPower)}`;
}
