// A context's text. Offsets everywhere are code points; only this module knows that JavaScript counts in UTF-16.

import { directionOf } from "./direction.js";

const graphemes = new Intl.Segmenter(undefined, { granularity: "grapheme" });

/** Counts the leading `items` that pass the test, by binary search. */
export function countWhile(items, test) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Text {
  #units = [0];
  #graphemes = null;
  #direction = null;

  constructor({ text, sentences, tokens }) {
    Object.assign(this, { content: text, sentences, tokens });
    for (const character of text) this.#units.push(this.#units.at(-1) + character.length);
    this.length = this.#units.length - 1;
  }

  slice(start, end) {
    return this.content.slice(this.#units[start], this.#units[end]);
  }

  quote(fragments) {
    return fragments.map(([start, end]) => this.slice(start, end)).join(" … ");
  }

  /** The tokens that a stretch touches, as [first, one past the last]. */
  tokensIn(start, end) {
    return [countWhile(this.tokens, (token) => token[1] <= start), countWhile(this.tokens, (token) => token[0] < end)];
  }

  sentenceAt(offset) {
    return Math.max(countWhile(this.sentences, ([start]) => start <= offset) - 1, 0);
  }

  /** The parts of these fragments that lie in a sentence. */
  clip(fragments, sentence) {
    const [first, last] = this.sentences[sentence];
    return fragments.map(([start, end]) => [Math.max(start, first), Math.min(end, last)]).filter(([a, b]) => a < b);
  }

  /** The sentence that holds most of these fragments: by letters and digits, and failing those by any character. */
  mainSentence(fragments) {
    const [first, last] = [fragments[0][0], fragments.at(-1)[1] - 1].map((offset) => this.sentenceAt(offset));
    const shares = [];
    for (let sentence = first; sentence <= Math.max(first, last); sentence += 1) {
      const words = this.clip(fragments, sentence)
        .map((fragment) => this.slice(...fragment))
        .join("");
      shares.push({ sentence, letters: words.match(/[\p{L}\p{N}]/gu)?.length ?? 0, length: words.length });
    }
    return shares.sort((a, b) => b.letters - a.letters || b.length - a.length)[0].sentence;
  }

  /** "ltr" or "rtl": the way that the sentence with this offset runs. */
  directionAt(offset) {
    this.#direction ??= directionOf(this.content);
    return directionOf(this.slice(...this.sentences[this.sentenceAt(offset)]), this.#direction);
  }

  /** Where an offset lies in the DOM text node that shows a sentence. */
  toNodeOffset(sentence, offset) {
    return this.#units[offset] - this.#units[this.sentences[sentence][0]];
  }

  fromNodeOffset(sentence, nodeOffset) {
    return this.fromUnits(this.#units[this.sentences[sentence][0]] + nodeOffset);
  }

  /** Converts a UTF-16 index into `content` to a code point offset. */
  fromUnits(unit) {
    return countWhile(this.#units, (each) => each <= unit) - 1;
  }

  /** The grapheme at this offset: a character with its accents, as a reader sees it. */
  graphemeAt(offset) {
    this.#graphemes ??= graphemes.segment(this.content);
    const { index, segment } = this.#graphemes.containing(this.#units[offset]);
    return [this.fromUnits(index), this.fromUnits(index + segment.length)];
  }

  /** Widens a range to whole graphemes, since imported tokens may split a flag emoji, or a letter from its accent. */
  wholeGraphemes(start, end) {
    return start < end ? [this.graphemeAt(start)[0], this.graphemeAt(end - 1)[1]] : [start, end];
  }

  /**
   * Trims spaces from a range, and widens it to whole tokens, or to whole graphemes if `exact`. Null if it is blank.
   */
  snap(start, end, exact = false) {
    const isSpace = (offset) => /\s/.test(this.slice(offset, offset + 1));
    while (start < end && isSpace(start)) start += 1;
    while (start < end && isSpace(end - 1)) end -= 1;
    if (start >= end) return null;
    const [first, stop] = this.tokensIn(start, end);
    if (first >= stop) return null;
    if (!exact) [start, end] = [this.tokens[first][0], this.tokens[stop - 1][1]];
    return this.wholeGraphemes(start, end);
  }
}
