// Drafts that were changed in two places, or that have outlived their scheme.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, describe } from "../../static/editor/marking.js";
import { conflictInWords, merge, same, supersededBy } from "../../static/editor/merge.js";
import { readScheme } from "../../static/editor/scheme.js";
import { viewOf } from "../../static/editor/view.js";
import { act, editing, spansOf } from "./helpers.js";

const definition = {
  labels: [
    { name: "SIGNAL", key: "s" },
    { name: "ROOT", key: "r", needs_anchor: true },
    { name: "SOLUTION", key: "v" },
  ],
  links: [{ name: "Root", role: true, sources: ["SIGNAL"], targets: ["ROOT"], limit: 1 }],
  attributes: [{ name: "Negated", on: ["SIGNAL"] }],
  fields: [{ name: "tone", type: "choice", choices: ["calm", "grim"] }],
};
const empty = editing(readScheme(definition), "The parser fails on long tweets");
const base = act(empty, ["fails"], "s");

function joined(from, mine, theirs, superseded) {
  const { work, conflicts } = merge(from.work, mine.work, theirs.work, superseded);
  return { spans: spansOf({ ...from, work }), said: conflicts.map((each) => conflictInWords(each, from.text)), work };
}

test("a link whose end was removed in the other place is named as lost", () => {
  const [removed, linked] = [act(base, "Delete"), act(base, ["The parser"], "r")];
  for (const { spans, said } of [joined(base, removed, linked), joined(base, linked, removed)]) {
    assert.deepEqual(spans, ["ROOT The parser"]);
    assert.deepEqual(said, ["Lost: the Root link from “fails” to “The parser”, since SIGNAL “fails” was removed."]);
  }
});

test("of two changes to one thing, the one that gave way is named", () => {
  const longer = act(base, "Shift+ArrowRight");
  assert.deepEqual(joined(base, act(base, "v"), longer).said, [
    "Lost: SIGNAL “fails on”, in favour of SOLUTION “fails”.",
  ]);
  assert.match(joined(base, act(base, "Delete"), longer).said[0], /^Kept: SIGNAL “fails on”, which was removed/);
  assert.deepEqual(joined(base, answer(base, "tone", "calm"), answer(base, "tone", "grim")).said, [
    "Lost: the tone “grim”, in favour of the tone “calm”.",
  ]);
  assert.deepEqual(joined(base, longer, act(base, "Shift+ArrowRight")).said, []);
});

test("a span marked in both places keeps its note, or says that it could not", () => {
  const noted = (note) => {
    const state = act(empty, ["fails"], "s");
    return describe(state, "spans", state.focus, { note });
  };
  const { work, said } = joined(empty, noted("mine"), base);
  assert.deepEqual([work.markup.spans.map((span) => span.note), said], [["mine"], []]);
  assert.deepEqual(joined(empty, noted("mine"), noted("theirs")).said, [
    "Lost: the other note or attributes of SIGNAL “fails”.",
  ]);
});

test("whichever of my saves the server turns out to have, my last state stands", () => {
  const steps = [
    ["tweets"],
    "v",
    "Mod+Shift+ArrowLeft",
    "Shift+u",
    ["The parser"],
    "r",
    "j",
    "Delete",
    "Mod+z",
    "j",
    "Delete",
    "Shift+u",
  ];
  const states = steps.map((_, at) => at).reduce((all, at) => [...all, act(all.at(-1), steps[at])], [base]);
  const superseded = states.slice(1).flatMap((state, at) => supersededBy(states[at].work, state.work));
  const elsewhere = act(base, ["on"], "v").work.markup.spans.at(-1);
  for (const saved of states) {
    const markup = { ...saved.work.markup, spans: [...saved.work.markup.spans, elsewhere] };
    const { spans, said, work } = joined(base, states.at(-1), { work: { ...saved.work, markup } }, superseded);
    assert.deepEqual(spans.sort(), ["ROOT The parser", "SIGNAL fails", "SOLUTION on"]);
    assert.deepEqual([said, work.unsure, work.markup.links.length], [[], false, 1]);
  }
});

test("values are the same whatever the order of their keys, and only then", () => {
  assert.ok(same({ a: [1, { b: 2 }], c: undefined, d: null }, { d: null, a: [1, { b: 2 }] }));
  for (const other of [{ a: [1] }, { a: [1, 2], b: 0 }, { a: [2, 1] }, {}, null])
    assert.ok(!same({ a: [1, 2] }, other));
});

test("names that the scheme has lost are flagged, and can be mended", () => {
  const marked = answer(
    act(describe(base, "spans", base.focus, { attributes: { Negated: true } }), ["The parser"], "r", ["tweets"], "v"),
    "tone",
    "grim",
  );
  const labels = [{ name: "SIGNAL" }, { name: "ROOT" }, { name: "REMEDY", key: "v" }];
  const state = { ...marked, scheme: readScheme({ labels, fields: [{ name: "tone", choices: ["calm"] }] }) };
  assert.deepEqual(viewOf(marked).problems, []);
  assert.deepEqual(
    viewOf(state).problems.map((problem) => problem.code),
    ["unknown-attribute", "unknown-label", "unknown-link-type", "unknown-answer"],
  );
  const mended = act(state, "v", "f", "f", "f");
  assert.deepEqual(
    [viewOf(mended).problems, spansOf(mended)],
    [[], ["SIGNAL fails", "ROOT The parser", "REMEDY tweets"]],
  );
});
