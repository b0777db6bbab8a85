// Selecting and fixing in text that is not plain English.

import assert from "node:assert/strict";
import { test } from "node:test";

import { directionOf } from "../../static/editor/direction.js";
import { readScheme } from "../../static/editor/scheme.js";
import { act, editing, selected, spansOf } from "./helpers.js";

const scheme = readScheme({
  labels: [
    { name: "SIGNAL", key: "s", extent: "within-sentence" },
    { name: "SOLUTION", key: "v", place: "last-sentence" },
    { name: "CLAIM", key: "q", extent: "whole-sentence" },
  ],
});

test("a span across two sentences is fitted to the one that holds most of it", () => {
  const state = editing(scheme, "Idioms are rare .", "The tagger is slow .");
  assert.deepEqual(spansOf(act(state, [". The tagger"], "s", "f")), ["SIGNAL The tagger"]);
  assert.deepEqual(spansOf(act(state, ["are rare . The"], "s", "f")), ["SIGNAL are rare ."]);
  assert.deepEqual(spansOf(act(state, [". The tagger"], "v", "f")), ["SOLUTION The tagger"]);
  assert.deepEqual(spansOf(act(state, ["rare"], "v", "f")), []);
  assert.deepEqual(spansOf(act(state, [". The"], "q")), ["CLAIM The tagger is slow ."]);
  assert.deepEqual(spansOf(act(editing(scheme, "Why ? !", "I see"), ["? ! I"], "s", "f")), ["SIGNAL I"]);
});

test("an edge moves by whole graphemes, across a space too", () => {
  const flags = editing(scheme, "We love 🇯🇵🇫🇷 so");
  const [on, back] = ["Alt+Shift+ArrowRight", "Alt+Shift+ArrowLeft"];
  assert.equal(selected(act(flags, ["love"], on)), "love 🇯🇵");
  assert.deepEqual(spansOf(act(flags, ["love"], "s", on, on, on, back)), ["SIGNAL love 🇯🇵🇫🇷"]);
  assert.equal(selected(act(flags, ["so"], "Shift+c", "Mod+Shift+ArrowLeft")), "🇫🇷 so");
  assert.equal(selected(act(editing(scheme, "هو كَتَبَ"), ["هو"], back)), "هو كَ");
});

test("tokens that part a grapheme don't part a selection", () => {
  const state = editing(scheme, "We love 🇯|🇵|🇫|🇷");
  assert.equal(selected(act(state, ["love"], "ArrowRight")), "🇯🇵");
  assert.equal(selected(act(state, ["love"], "ArrowRight", "ArrowRight")), "🇫🇷");
  assert.deepEqual(spansOf(act(state, ["love"], "s", "Shift+ArrowRight")), ["SIGNAL love 🇯🇵"]);
});

test("a sentence runs as most of its words do, or as its text does", () => {
  assert.equal(directionOf("BERT نموذج بطيء جدا"), "rtl");
  assert.equal(directionOf("שלום is the Hebrew word for peace"), "ltr");
  assert.equal(directionOf("Microsoft Windows Server بطيء", "rtl"), "rtl");
  assert.equal(directionOf("All of this is English.", "rtl"), "ltr");
  assert.equal(directionOf("12 !", "rtl"), "rtl");
});

test("the arrows move the way that they point", () => {
  const state = editing(scheme, "BERT نموذج بطيء جدا", "It is slow");
  assert.equal(selected(act(state, ["نموذج"], "ArrowLeft")), "بطيء");
  assert.equal(selected(act(state, ["نموذج"], "ArrowRight")), "BERT");
  assert.deepEqual(spansOf(act(state, ["نموذج"], "s", "Shift+ArrowLeft")), ["SIGNAL نموذج بطيء"]);
  assert.equal(selected(act(state, ["نموذج"], "ArrowDown", "ArrowRight")), "is");
});
