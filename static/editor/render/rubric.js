// The rubric's words: examples, definitions, and the guide's step.

import { currentStep } from "../guide.js";
import { viewOf } from "../view.js";
import { quoted } from "../wording.js";
import { built, commandButton, h, keyCap, patch } from "./dom.js";

const GUIDE_EXAMPLES = 2;
const ANY_LABEL = { name: "Any label", definition: "", examples: [] };

/** An example writes a span as [words](LABEL), as annotator/corpus/examples.py reads it. */
export function example(source, scheme) {
  const pieces = source.split(/(\[[^[\]]+\]\([^()]+\))/).map((piece) => {
    const [, words, name] = piece.match(/^\[(.+)\]\((.+)\)$/) ?? [];
    const label = scheme.label.has(name) && scheme.label.get(name);
    return label ? h("span.marked", { hue: label.colour, "data-tag": label.tag }, words) : piece;
  });
  return h("p.marked-text", { dir: "auto" }, pieces);
}

export function nameOf(entry) {
  return entry.colour ? [h("span.marked", { hue: entry.colour }, entry.name), " ", keyCap(entry.key)] : entry.name;
}

export function drawGuide(container, editor) {
  const { state } = editor;
  const { guide, scheme } = state;
  const step = currentStep(state);
  const subject = viewOf(state).span.get(guide?.subject);
  const about = subject && quoted(state.text.quote(subject.fragments), 22);
  const where = [guide?.sentence !== undefined && `sentence ${guide.sentence + 1}`, about, guide?.again && "any more?"]
    .filter(Boolean)
    .join(" · ");
  const buttons = () => [
    built(commandButton(editor, "step-back", "Back", { selector: ".small", showsKey: false })),
    step && built(commandButton(editor, "step-on", "Next", { selector: ".small" })),
  ];

  function stepCard() {
    if (!step)
      return h(
        "section.guide",
        { "aria-label": "Guide" },
        h("div.row", {}, h("strong.grow", {}, "That was the last step. Submit when you are ready."), buttons()),
      );
    const entry = step.label ? scheme.label.get(step.label) : step.link ? scheme.link.get(step.link) : ANY_LABEL;
    return h(
      "section.guide",
      { "aria-label": "Guide" },
      h("div.row", {}, h("span.grow.clipped", {}, nameOf(entry), " ", h("span.quiet", {}, where)), buttons()),
      h("p", { role: "status" }, h("strong", {}, step.question), " ", entry.definition),
      entry.examples.slice(0, GUIDE_EXAMPLES).map((source) => example(source, scheme)),
    );
  }

  patch(container, [guide && [[editor.item.scheme_version, guide.step, where, Boolean(guide.earlier)], stepCard]]);
}
