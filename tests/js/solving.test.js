import assert from "node:assert/strict";
import test from "node:test";

import { constantNote } from "../../static/editor/arithmetic/relevance.js";
import { fixFor } from "../../static/editor/fixes.js";
import { answer, mark } from "../../static/editor/marking.js";
import { EMPTY } from "../../static/editor/markup.js";
import { readScheme } from "../../static/editor/scheme.js";
import { select } from "../../static/editor/selection.js";
import { markAsImplied, offeredExpressions, takeExpression } from "../../static/editor/solving.js";
import { initialState } from "../../static/editor/state.js";
import { accept, reject } from "../../static/editor/suggestions.js";
import { Text } from "../../static/editor/text.js";
import { viewOf } from "../../static/editor/view.js";

const labels = { question: "Q", unused_sentence: "S", used_number: "USED", unused_number: "SPARE" };
const scheme = readScheme({
  overlap: true,
  labels: Object.values(labels).map((name) => ({ name })),
  fields: [{ name: "solution", type: "expression", labels }],
});
const text = new Text({ text: "5 3 ?", sentences: [[0, 5]], tokens: [0, 2, 4].map((at) => [at, at + 1]) });
const suggestion = {
  spans: [{ id: "s", label: "SPARE", fragments: [[2, 3]], confidence: 0.5 }],
  links: [],
  answers: { solution: { value: "NUM0", confidence: 0.6, alternatives: [{ value: "NUM0 - NUM1", confidence: 0.3 }] } },
};
const opened = initialState({ text, scheme, suggestion, work: { markup: EMPTY, rejected: [], unsure: false } });
const solution = (state) => state.work.markup.answers.solution;

test("accepting all takes the first expression, and typing on corrects it", () => {
  const taken = accept(opened, viewOf(opened).offered);
  assert.deepEqual(solution(taken), { value: "NUM0", origin: "accepted", confidence: 0.6 });
  assert.equal(solution(answer(taken, "solution", "NUM0 + 1")).origin, "corrected");
});

test("accepting all spares an expression of one's own, and rejecting all hides every one", () => {
  const typed = answer(opened, "solution", "8");
  assert.equal(solution(accept(typed, viewOf(typed).offered)).value, "8");
  assert.deepEqual(offeredExpressions(reject(opened, viewOf(opened).offered)), []);
});

test("a number that is marked or used is no longer suggested as spare", () => {
  assert.equal(viewOf(opened).offered.spans.length, 1);
  assert.deepEqual(viewOf(mark(select(opened, [2, 3]), "USED")).offered.spans, []);
  const marked = markAsImplied(takeExpression(opened, 1));
  assert.deepEqual(
    viewOf(marked).spans.map((span) => span.label),
    ["USED", "Q", "USED"],
  );
});

/** A sentence a line, with spaces between the tokens. */
function solving(content, expression) {
  const places = (pattern) => [...content.matchAll(pattern)].map((one) => [one.index, one.index + one[0].length]);
  const text = new Text({ text: content, sentences: places(/.+/g), tokens: places(/\S+/g) });
  const work = { markup: EMPTY, rejected: [], unsure: false };
  return answer(initialState({ text, scheme, work }), "solution", expression);
}
function marking(state, label, words) {
  const at = state.text.content.indexOf(words);
  return mark(select(state, [at, at + words.length]), label);
}
const marks = (state) => viewOf(state).spans.map((span) => `${span.label} ${state.text.quote(span.fragments)}`);

test("a fraction typed as the text has it is marked as used", () => {
  const state = solving("It is 2/3 full\nIt holds 12\nWhy ?", "2/3 * 12");
  assert.deepEqual(marks(markAsImplied(state)), ["USED 2/3", "USED 12", "Q Why ?"]);
});

test("a typed number that is marked irrelevant is a constant, and the field says so", () => {
  const typed = solving("Tom has 2 dogs\nHe eats half of 18\nWhy ?", "18 / 2");
  const note = (state) => constantNote(state.work.markup, state.text, scheme.expression);
  const state = markAsImplied(marking(typed, "S", "Tom has 2 dogs"));
  assert.deepEqual(marks(state), ["S Tom has 2 dogs", "SPARE 2", "USED 18", "Q Why ?"]);
  assert.match(note(state), /“2” is marked irrelevant, so yours is a constant.*NUM0/);
  assert.equal(note(typed), "");

  const torn = marking(state, "USED", "2");
  const [problem] = viewOf(torn).problems;
  assert.equal(problem.code, "contradiction");
  assert.deepEqual(marks(fixFor(problem, torn).apply(torn)), ["USED 2", "USED 18", "Q Why ?"]);
});

test("a quantity in words keeps its sentence relevant", () => {
  const state = marking(solving("He buys three at 9\nEach is 5\nWhy ?", "3 * 5"), "USED", "three");
  assert.deepEqual(marks(markAsImplied(state)), ["USED three", "SPARE 9", "USED 5", "Q Why ?"]);
});
