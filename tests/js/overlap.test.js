// Overlapping spans and free links, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { commandTable } from "../../static/editor/commands.js";
import { currentStep, startGuide, stepOn } from "../../static/editor/guide.js";
import { reverseLink } from "../../static/editor/linking.js";
import { EMPTY } from "../../static/editor/markup.js";
import { readScheme } from "../../static/editor/scheme.js";
import { select } from "../../static/editor/selection.js";
import { initialState } from "../../static/editor/state.js";
import { accept } from "../../static/editor/suggestions.js";
import { Text } from "../../static/editor/text.js";
import { viewOf } from "../../static/editor/view.js";

const names = ["SUN", "HEAT"];
const scheme = readScheme({
  overlap: true,
  labels: names.map((name) => ({ name, key: name[0].toLowerCase() })),
  links: [{ name: "causes", sources: names, targets: names }],
  steps: [{ question: "Which?" }, { question: "Why?", link: "causes" }],
});
const tokens = [0, 2].map((at) => [at, at + 1]);
const text = new Text({ text: "a b", tokens, sentences: [[0, 3]] });
const suggestion = {
  spans: names.map((label, at) => ({ id: label, label, fragments: [tokens[at]] })),
  links: [{ id: "link", type: "causes", source: "SUN", target: "HEAT" }],
};
const start = (offered) =>
  initialState({ text, scheme, work: { markup: EMPTY, rejected: [], unsure: false }, suggestion: offered });
const press = (state, key) =>
  commandTable(scheme)
    .find((command) => command.keys.includes(key))
    .run(state, key);

test("a span's words take a further label", () => {
  const { spans } = ["s", "=", "h"].reduce(press, select(start(), tokens[0])).work.markup;
  assert.deepEqual(
    spans.map((span) => `${span.label} ${span.fragments}`),
    ["SUN 0,1", "HEAT 0,1"],
  );
});

test("a reversed suggestion is corrected, and is not offered again", () => {
  const open = start(suggestion);
  for (const state of [open, accept(open, viewOf(open).offered)]) {
    const { links, span } = viewOf(reverseLink(state, viewOf(state).links[0]));
    assert.deepEqual(
      links.map((link) => [span.get(link.source).label, link.origin]),
      [["HEAT", "corrected"]],
    );
  }
});

test("a step may be about every label", () => {
  const state = startGuide(start(suggestion));
  assert.deepEqual(
    [state, stepOn(state)].map((each) => currentStep(each).question),
    ["Which?", "Why?"],
  );
});

test("a label's key with nothing selected says so, also at a step that takes any label", () => {
  const eager = { ...scheme, steps: [{ question: "Which?", each_sentence: true }] };
  assert.equal(press(startGuide({ ...start(), scheme: eager }), "s").notice, "Select some words first.");
});
