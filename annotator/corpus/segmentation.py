"""Sentences and tokens for text that arrives without them."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from annotator.corpus.text import Range, Text
from annotator.corpus.wrapping import lines_of

_UNICODE_WORD = regex.compile(r"(?V1ws)\S.*?(?:\b|(?=\s)|$)")
_LINE_BREAKS = str.maketrans("\r\n", "  ")
_OPENERS = {")": "(", "]": "[", "”": "“", "“": "„"}
_BRACKET = regex.compile(r"[()\[\]“”„]")
# Common in papers, and unknown to the splitter.
_ABBREVIATION = regex.compile(r"(?i)(?:^|[\s(])(?:eqs?|eqn|vs|cf|approx|resp|refs?|tab|figs?|e\.g|i\.e)\.$")
# The splitter takes "et al. [12]" for a full stop with a note after it.
_CITED_AUTHORS = regex.compile(r"(?<=\bal\.\s{0,3}(?:\[[^\[\]]{1,40}\]\s{0,3})*)\s*[\p{Ll}\d(\[,;:.]")
# The full stop of a unit such as "lb." may also end the sentence, so the next word decides.
_UNIT = r"(?:(?:lb|oz|yd|hr|min|sec|gal|qt|pt|tsp|tbsp|pkg|pc|wk|mo|yr)s?|ft|mi|doz|[mck]m|[mk]g|m[lL])"
_OPENING_WORD = r"(?:how|what|if|the|then|it|s?he|they|there)\b"
_AFTER_UNIT = regex.compile(
    rf"(?<=[\d\s]{_UNIT}\.\s{{0,3}})\s*(?:(?!{_OPENING_WORD})\p{{Ll}}|[\d/]+\s?(?:{_UNIT}|in)\b)"
)
# A superscript citation after the full stop belongs to the sentence that it ends.
_RAISED_CITATION = regex.compile(r"(?<=\p{L}{2}|[)\]])(?<!\bal)[.!?][⁰¹²³⁴-⁹][⁰¹²³⁴-⁹⁻,]*(?=\s+\p{Lu})")


def segment(content: str, *, lines_end_sentences: bool = False) -> Text:
    """Splits by Unicode's word rules, which keep a letter with its accent and make each Han character a token.

    Even with `lines_end_sentences`, a break that only wraps a paragraph ends no sentence.
    """
    blocks = lines_of(content) if lines_end_sentences else [(0, len(content))]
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


def _without_stray_brackets(text: str) -> str:
    """Blanks the brackets and quotes that are never closed, since the splitter would miss the stops after them."""
    opened: dict[str, list[int]] = {opener: [] for opener in _OPENERS.values()}
    for bracket in _BRACKET.finditer(text):
        if waiting := opened.get(_OPENERS.get(bracket[0], "")):
            waiting.pop()
        elif bracket[0] in opened:
            opened[bracket[0]].append(bracket.start())
    strays = sorted(at for waiting in opened.values() for at in waiting)
    return " ".join(text[after + 1 : before] for after, before in pairwise([-1, *strays, len(text)]))


def _sentences(content: str, start: int, end: int) -> Iterator[Range]:
    breaks = sentencex.get_sentence_boundaries(
        "en", _without_stray_brackets(content[start:end]).translate(_LINE_BREAKS)
    )
    closes = {start + found["end_index"] for found in breaks[:-1]}
    for citation in _RAISED_CITATION.finditer(content, start, end):
        closes.difference_update(range(*citation.span()))
        closes.add(citation.end())
    opened = start
    closes = {at for at in closes if not (_CITED_AUTHORS.match(content, at) or _AFTER_UNIT.match(content, at))}
    for close in [*sorted(closes), end]:
        first, last = trimmed(content, opened, close)
        if first < last and (close == end or not _ABBREVIATION.search(content[max(first, last - 9) : last])):
            yield first, last
            opened = close
