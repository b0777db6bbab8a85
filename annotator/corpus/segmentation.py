"""Sentences and tokens for text that arrives without them."""

from collections.abc import Iterator

import regex
import sentencex

from annotator.corpus.text import Range, Text

_UNICODE_WORD = regex.compile(r"(?V1ws)\S.*?(?:\b|(?=\s)|$)")
_LINE = regex.compile(r"[^\r\n]+")
_LINE_BREAKS = str.maketrans("\r\n", "  ")
# Common in papers, and unknown to the splitter.
_ABBREVIATION = regex.compile(r"(?i)(?:^|[\s(])(?:eqs?|eqn|vs|cf|approx|resp|refs?|tab|figs?)\.$")


def segment(content: str, *, lines_end_sentences: bool = False) -> Text:
    """Split by Unicode's word rules, which keep a letter with its accent and part Han characters."""
    blocks = [match.span() for match in _LINE.finditer(content)] if lines_end_sentences else [(0, len(content))]
    sentences = [sentence for start, end in blocks for sentence in _sentences(content, start, end)]
    tokens = [
        (start + match.start(), start + match.end())
        for start, end in sentences
        for match in _UNICODE_WORD.finditer(content[start:end])
    ]
    return Text(content, tuple(sentences), tuple(tokens))


def trimmed(content: str, start: int, end: int) -> Range:
    stretch = content[start:end]
    first = start + len(stretch) - len(stretch.lstrip())
    return first, first + len(stretch.strip())


def _sentences(content: str, start: int, end: int) -> Iterator[Range]:
    breaks = sentencex.get_sentence_boundaries("en", content[start:end].translate(_LINE_BREAKS))
    opened = start
    for close in [*(start + found["end_index"] for found in breaks[:-1]), end]:
        first, last = trimmed(content, opened, close)
        if first < last and (close == end or not _ABBREVIATION.search(content[max(first, last - 9) : last])):
            yield first, last
            opened = close
