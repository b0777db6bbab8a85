"""Tells the line breaks that only wrap a paragraph from those that its writer meant, as after a title."""

from itertools import pairwise

import regex

from annotator.corpus.text import Range

_LINE = regex.compile(r"\S(?:[^\r\n]*\S)?")
_ONE_BREAK = regex.compile(r"[^\r\n]*(?:\r\n?|\n)[^\r\n]*")
_FIRST_WORD = regex.compile(r"\S+")
_LIST_ITEM = regex.compile(r"(?:[-•*]|\d{1,2}[.)])\s")
_MID_SENTENCE = regex.compile(r"(?<=,)|(?<![.!?:]['\"’”)]?)\s+\p{Ll}")
_WIDTHS = range(25, 141)
# A line is full at this share of the longest, since letters differ in width in a proportional font.
_FULL = 0.8


def wraps(content: str) -> list[Range]:
    """The breaks that only wrap. There are none unless most lines are full and some end in mid-sentence."""
    lines = [line.span() for line in _LINE.finditer(content)]
    pairs = [(one, other) for one, other in pairwise(lines) if _ONE_BREAK.fullmatch(content, one[1], other[0])]
    width = max((end - start for (start, end), _ in pairs if end - start in _WIDTHS), default=0)

    def is_full(line: Range, onward: int) -> bool:
        found = _FIRST_WORD.match(content, onward)
        length, word = line[1] - line[0], found[0] if found else ""
        return length <= width and length + 1 + len(word) > _FULL * width and not _LIST_ITEM.match(content, onward)

    full = [(line, onward) for line, (onward, _) in pairs if is_full(line, onward)]
    is_most = 2 * sum(end - start for (start, end), _ in full) > sum(end - start for (start, end), _ in pairs)
    if not (is_most and any(_MID_SENTENCE.match(content, end) for (_, end), _ in full)):
        return []
    return [(end, onward) for (_, end), onward in full]


def lines_of(content: str) -> list[Range]:
    """The lines, with those that were only wrapped joined again."""
    continued = {end for _, end in wraps(content)}
    lines: list[Range] = []
    for start, end in (line.span() for line in _LINE.finditer(content)):
        lines.append((lines.pop()[0] if start in continued else start, end))
    return lines


def unwrapped(content: str) -> str:
    pieces, reached = [], 0
    for start, end in wraps(content):
        is_hyphenated = content[start - 1] == "-" and content[start - 2].isalnum()
        pieces += [content[reached:start], "" if is_hyphenated else " "]
        reached = end
    return "".join([*pieces, content[reached:]])
