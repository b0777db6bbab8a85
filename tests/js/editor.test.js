// The editor's commands are functions from state to state, so they are tested here without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { errors } from "../../static/editor/checks.js";
import { commandTable, isEnabled } from "../../static/editor/commands.js";
import { keyName } from "../../static/editor/keys.js";
import { typeLetter } from "../../static/editor/linking.js";
import { EMPTY } from "../../static/editor/markup.js";
import { mergeWork } from "../../static/editor/merge.js";
import { readScheme } from "../../static/editor/scheme.js";
import { select } from "../../static/editor/selection.js";
import { initialState, redo, undo } from "../../static/editor/state.js";
import { Text } from "../../static/editor/text.js";
import { viewOf } from "../../static/editor/view.js";

const scheme = readScheme({
  labels: [
    { name: "HEAD", key: "h" },
    { name: "PART", key: "p", needs_anchor: true },
    { name: "SIDE", key: "s", needs_anchor: true },
    { name: "GOAL", key: "o" },
  ],
  links: [
    { name: "part", role: true, sources: ["HEAD"], targets: ["PART"], limit: 1, reach: "sentence" },
    { name: "side", role: true, sources: ["HEAD"], targets: ["SIDE"], limit: 1, reach: "sentence" },
    { name: "aims", sources: ["HEAD"], targets: ["GOAL"] },
  ],
});
const commands = commandTable(scheme);
const tokens = Array.from({ length: 10 }, (_, at) => [2 * at, 2 * at + 1]);
const text = new Text({
  text: "a b c d 𝛼 f g h i j",
  tokens,
  sentences: [
    [0, 11],
    [12, 19],
  ],
});
const work = (spans = [], links = []) => ({ markup: { ...EMPTY, spans, links }, rejected: [], unsure: false });
const span = (id, label, token) => ({ id, label, fragments: [tokens[token]], confidence: 0.5 });
const link = (type, source, target) => ({ id: source + target, type, source, target, confidence: 0.5 });
const suggestion = work(
  [span("a", "PART", 0), span("b", "HEAD", 1), span("c", "SIDE", 2), span("d", "HEAD", 4), span("e", "GOAL", 8)],
  [link("part", "b", "a"), link("side", "d", "c"), link("aims", "b", "e"), link("aims", "d", "e")],
).markup;

/** A number selects that token, and anything else is a key. */
function act(state, ...actions) {
  return actions.reduce((now, action) => {
    if (typeof action === "number") return select(now, tokens[action]);
    if (now.picking && /^[a-km-z]$/.test(action)) return typeLetter(now, action);
    const command = commands.find((each) => each.keys.includes(action));
    return command?.run && isEnabled(command, now) ? command.run(now, action) : now;
  }, state);
}

const start = (offered = null) => initialState({ text, scheme, work: work(), suggestion: offered });
const linksOf = (state) => {
  const words = (id) => text.quote(viewOf(state).span.get(id).fragments);
  return state.work.markup.links.map((each) => `${words(each.source)} ${each.type} ${words(each.target)}`).sort();
};

test("no two commands share a key", () => {
  const keys = commands.flatMap((command) => command.keys);
  assert.equal(new Set(keys).size, keys.length);
});

test("statements come out right when marked in reading order", () => {
  assert.deepEqual(linksOf(act(start(), 0, "p", 1, "h", 3, "p", 4, "h")), ["b part a", "𝛼 part d"]);
});

test("an element never joins a statement of another sentence", () => {
  assert.deepEqual(linksOf(act(start(), 1, "h", 7, "p")), []);
});

test("moving into a full slot swaps the two elements", () => {
  assert.deepEqual(linksOf(act(start(), 1, "h", 0, "p", 4, "h", 3, "p", "m")), ["b part d", "𝛼 part a"]);
});

test("a selection grows either way from its first token", () => {
  const { selection } = act(start(), 3, "Shift+ArrowRight", ...Array(3).fill("Shift+ArrowLeft"));
  assert.equal(text.slice(selection.start, selection.end), "b c d");
});

test("a removed mark doesn't come back as a suggestion", () => {
  const state = act(start(suggestion), "y", "j", "Delete");
  assert.deepEqual(viewOf(state).offered, { spans: [], links: [], answers: [] });
});

test("any run of keys leaves sound markup, and can be undone and redone", () => {
  let seed = 1;
  const pick = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
  const keys = [
    ...commands.flatMap((command) => command.keys).filter((key) => !/Mod\+.*[yz]$/.test(key)),
    ..."hhppsso",
  ];
  for (let run = 0; run < 400; run += 1) {
    let state = start(run % 2 ? suggestion : null);
    for (let step = 0; step < 80; step += 1) {
      state = act(state, pick([...keys, ...tokens.keys()]));
      const { spans, links } = state.work.markup;
      const ids = new Set(spans.map((each) => each.id));
      assert.ok(links.every((each) => ids.has(each.source) && ids.has(each.target)));
      assert.ok([...spans, ...links].every((mark) => !mark.suggested && !mark.id.startsWith("?")));
      const codes = errors(state.work.markup, text, scheme).map((problem) => problem.code);
      assert.ok(!codes.some((code) => ["overlap", "blank", "repeated", "two-anchors"].includes(code)), String(codes));
    }
    const steps = state.past.length;
    const undone = state.past.reduce(undo, state);
    assert.deepEqual(undone.work, work());
    assert.deepEqual(Array.from({ length: steps }).reduce(redo, undone).work, state.work);
  }
});

test("merging keeps both sides' additions and removals, and makes one of a span marked twice", () => {
  const [kept, dropped] = [span("kept", "HEAD", 0), span("dropped", "HEAD", 2)];
  const mine = work([kept, span("mine", "GOAL", 8)], [link("aims", "kept", "mine")]);
  const theirs = work([kept, dropped, span("theirs", "GOAL", 8), span("more", "HEAD", 4)]);
  const { markup } = mergeWork(work([kept, dropped]), mine, theirs);
  assert.deepEqual(
    markup.spans.map((each) => each.id),
    ["kept", "theirs", "more"],
  );
  assert.deepEqual(
    markup.links.map((each) => each.target),
    ["theirs"],
  );
});

test("keys have one name on any layout", () => {
  assert.equal(keyName({ key: "S", code: "KeyS" }), "s");
  assert.equal(keyName({ key: "ד", code: "KeyS" }), "s");
  assert.equal(keyName({ key: "1", code: "Digit1", shiftKey: true }), "1");
  assert.equal(keyName({ key: "Z", code: "KeyZ", shiftKey: true, metaKey: true }), "Mod+Shift+z");
});
