// A context's text. Offsets everywhere are code points; only this module knows that JavaScript counts in UTF-16.

const graphemes = new Intl.Segmenter(undefined, { granularity: "grapheme" });
// No letter with its accents, and no emoji, is longer than this.
const GRAPHEME_REACH = 32;

/** How many of `items`, which are in order, pass the test. */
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

  /** Where an offset lies in the DOM text node that shows a sentence. */
  toNodeOffset(sentence, offset) {
    return this.#units[offset] - this.#units[this.sentences[sentence][0]];
  }

  fromNodeOffset(sentence, nodeOffset) {
    return this.fromUnits(this.#units[this.sentences[sentence][0]] + nodeOffset);
  }

  /** From an index into `content`. */
  fromUnits(unit) {
    return countWhile(this.#units, (each) => each <= unit) - 1;
  }

  /** The character as a reader sees it, accents and all, that has this offset. */
  graphemeAt(offset) {
    const [token] = this.tokensIn(offset, offset + 1);
    const from = Math.min(this.tokens[token - 1]?.[1] ?? 0, offset);
    const window = this.slice(from, Math.min(offset + GRAPHEME_REACH, this.length));
    const { index, segment } = graphemes.segment(window).containing(this.#units[offset] - this.#units[from]);
    const start = from + [...window.slice(0, index)].length;
    return [start, start + [...segment].length];
  }

  /** The stretch without spaces at its edges, grown to whole tokens or, if exact, whole characters. Null if blank. */
  snap(start, end, exact = false) {
    const isSpace = (offset) => /\s/.test(this.slice(offset, offset + 1));
    while (start < end && isSpace(start)) start += 1;
    while (start < end && isSpace(end - 1)) end -= 1;
    if (start >= end) return null;
    const [first, stop] = this.tokensIn(start, end);
    if (first >= stop) return null;
    if (!exact) [start, end] = [this.tokens[first][0], this.tokens[stop - 1][1]];
    return [this.graphemeAt(start)[0], this.graphemeAt(end - 1)[1]];
  }
}
