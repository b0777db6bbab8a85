"""Moves markup from one copy of a context to another whose spelling or spacing differs a little."""

from difflib import SequenceMatcher

from msgspec.structs import replace

from annotator.corpus.answers import why_not_carried_over
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import quoted

# Copies that differ by curled quotes or a typo score above this, and different sentences of one pattern below it.
_MIN_SIMILARITY = 0.88


class AlignmentError(Exception):
    """The two texts differ too much for the markup to be moved."""


class Alignment:
    def __init__(self, theirs: Text, ours: Text) -> None:
        self.theirs, self.ours = theirs, ours
        self._characters: dict[int, int] | None = None
        self._tokens: dict[int, int] = {}
        if "".join(theirs.content.split()) == "".join(ours.content.split()):
            self._characters = dict(zip(_non_space_offsets(theirs), _non_space_offsets(ours), strict=True))
            return
        left, right = ([word.casefold() for word in text.words] for text in (theirs, ours))
        # Skipping the commonest words keeps the search from going quadratic on a long document.
        matcher = SequenceMatcher(None, left, right, autojunk=len(left) > 2000)
        if _similarity(matcher, left, right) < _MIN_SIMILARITY:
            raise AlignmentError("its text is a different one")
        for _, first, stop, our_first, our_stop in matcher.get_opcodes():
            if stop - first == our_stop - our_first:
                self._tokens.update(zip(range(first, stop), range(our_first, our_stop), strict=True))

    def move(self, markup: Markup) -> Markup:
        spans = (replace(span, fragments=tuple(map(self._move, span.fragments))) for span in markup.spans)
        return replace(markup, spans=tuple(spans))

    def _move(self, fragment: Range) -> Range:
        start, end = fragment
        non_space = [at for at in range(start, end) if not self.theirs.content[at].isspace()]
        if not non_space:  # It stays blank, and is flagged as such.
            return min(start, len(self.ours.content)), min(start, len(self.ours.content))
        if self._characters is not None:
            return self._characters[non_space[0]], self._characters[non_space[-1]] + 1
        held = self.theirs.tokens_in(start, end)
        if not held or held[0] not in self._tokens or held[-1] not in self._tokens:
            raise AlignmentError(f"its text differs at the span {quoted(self.theirs.content[start:end])}")
        (their_start, _), (_, their_end) = self.theirs.tokens[held[0]], self.theirs.tokens[held[-1]]
        first, last = self.ours.tokens[self._tokens[held[0]]], self.ours.tokens[self._tokens[held[-1]]]
        moved = min(first[0] + max(start - their_start, 0), first[1] - 1)
        return moved, max(last[1] - max(their_end - end, 0), last[0] + 1, moved + 1)


def align(markup: Markup, theirs: Text, ours: Text, scheme: Scheme) -> Markup:
    """Moves markup from their copy of a text to ours, or raises AlignmentError."""
    moved = Alignment(theirs, ours).move(markup)
    if cause := why_not_carried_over(moved, theirs, ours, scheme):
        raise AlignmentError(cause)
    return moved


def _similarity(matcher: "SequenceMatcher[str]", left: list[str], right: list[str]) -> float:
    """Roughly, the share of characters that the two texts have in common."""
    shared = total = 0.0
    for change, first, stop, our_first, our_stop in matcher.get_opcodes():
        theirs, ours = " ".join(left[first:stop]), " ".join(right[our_first:our_stop])
        size = len(theirs) + len(ours) + 2
        is_short = size < 200
        shared += size * (1 if change == "equal" else SequenceMatcher(None, theirs, ours).ratio() if is_short else 0)
        total += size
    return shared / total


def _non_space_offsets(text: Text) -> list[int]:
    return [at for at, character in enumerate(text.content) if not character.isspace()]
