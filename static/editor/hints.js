// The scheme's advice on spans and answers. It mirrors annotator/corpus/hints.py, on shared test cases.

import { numberHints } from "./arithmetic/relevance.js";
import { endOf, startOf } from "./markup.js";

export function hints(markup, text, scheme) {
  const taken = new Uint8Array(text.tokens.length);
  for (const span of markup.spans) for (const fragment of span.fragments) taken.fill(1, ...text.tokensIn(...fragment));
  const onSpans = markup.spans.flatMap((span) =>
    scheme.hints
      .filter((hint) => hint.labels.includes(span.label) && span.fragments.length === 1)
      .flatMap((hint) => check(hint, span, text, taken) ?? []),
  );
  return [...onSpans, ...(scheme.expression ? numberHints(markup, text, scheme.expression) : [])];
}

const wordsOf = (phrase) => phrase.toLowerCase().trim().split(/\s+/);
const wordsIn = (text, first, stop) =>
  text.tokens.slice(first, stop).map((token) => text.slice(...token).toLowerCase());
const find = (words, wanted) => words.findIndex((_, at) => wanted.every((word, step) => words[at + step] === word));

function check(hint, span, text, taken) {
  const [first, stop] = text.tokensIn(startOf(span), endOf(span));
  const inside = wordsIn(text, first, stop);
  if (!inside.length || hint.unless?.some((exception) => find(inside, wordsOf(exception)) >= 0)) return null;

  function fixFor(wanted) {
    const size = wanted.length;
    if (hint.when === "follows") {
      const [opening] = text.tokensIn(...text.sentences[text.sentenceAt(startOf(span))]);
      const from = first - size;
      const isThere = from >= opening && find(wordsIn(text, from, first), wanted) === 0;
      return isThere && !taken.subarray(from, first).includes(1) && [text.tokens[from][0], endOf(span)];
    }
    if (size >= inside.length) return null;
    if (hint.when === "ends-with") {
      return find(inside.slice(-size), wanted) === 0 && [startOf(span), text.tokens[stop - size - 1][1]];
    }
    const at = find(inside.slice(0, hint.when === "starts-with" ? size : -1), wanted);
    return at >= 0 && [text.tokens[first + at + size][0], endOf(span)];
  }

  for (const phrase of hint.phrases) {
    const fix = fixFor(wordsOf(phrase));
    if (fix) {
      const message = hint.message.split("{phrase}").join(phrase).split("{label}").join(span.label);
      return { code: hint.name, severity: "hint", message, spans: [span.id], links: [], rule: hint.rule ?? "", fix };
    }
  }
  return null;
}
