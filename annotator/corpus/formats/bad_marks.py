"""Marks that don't fit their text, or point at nothing. Readers hand them here to be listed, mended or dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import DROP, MEND, MEND_OR_DROP, AnswerNeeded, ask
from annotator.corpus.text import Range
from annotator.corpus.wording import counted, quoted, quoted_apart

# How far mending may move either edge of a span, in characters.
REACH = 10
_MAX_LISTED = 1000
Fragments = tuple[Range, ...]


def without_spaces(words: str) -> str:
    """For comparing quotes, since tools differ in how they quote whitespace."""
    return "".join(words.split())


def fits(content: str, fragments: Sequence[Range], quote: str | None) -> bool:
    if not all(0 <= start <= end <= len(content) for start, end in fragments):
        return False
    return quote is None or without_spaces(quote) == without_spaces(
        "".join(content[start:end] for start, end in fragments)
    )


def mended(content: str, fragments: Sequence[Range], quote: str) -> Fragments | None:
    """The nearest place within REACH that has the quoted words, best on whole words. None if two are equally good."""
    ranks = {
        place: (_cuts_a_word(content, place), abs(place[0][0] - fragments[0][0]) + abs(place[-1][1] - fragments[-1][1]))
        for place in _nearby(content, fragments, without_spaces(quote))
        if fits(content, place, quote)
    }
    best = [place for place, rank in ranks.items() if rank == min(ranks.values())]
    return best[0] if len(best) == 1 else None


def _nearby(content: str, fragments: Sequence[Range], wanted: str) -> Iterator[Fragments]:
    """Yields candidate places. For a span with gaps, it tries the inner edges both shifted and as they are."""
    start, *inner, end = (edge for fragment in fragments for edge in fragment)
    shifts = range(-REACH, REACH + 1) if wanted else ()
    ends = [end + shift for shift in shifts if content[end + shift - 1 : end + shift] == wanted[-1]]
    for shift in (shift for shift in shifts if content[start + shift : start + shift + 1] == wanted[0]):
        for middle in ([edge + shift for edge in inner], inner):
            for edges in ([start + shift, *middle, new_end] for new_end in ends):
                yield tuple(zip(edges[::2], edges[1::2], strict=True))


def _cuts_a_word(content: str, place: Fragments) -> bool:
    return any(0 < at < len(content) and content[at - 1 : at + 1].isalnum() for edges in place for at in edges)


@dataclass
class _Listing:
    count: int = 0
    first: list[InputError] = field(default_factory=list)

    def add(self, error: InputError) -> None:
        self.count += 1
        if self.count <= _MAX_LISTED:
            self.first.append(error)

    def lines(self) -> list[str]:
        more = self.count - len(self.first)
        return [*map(str, self.first), *([f"And {more:,} more."] if more else [])]


class BadMarks:
    def __init__(self, policy: str, *, collects: bool) -> None:
        """If the policy neither mends nor drops a mark, that is an error: at once, or in `close` with `collects`."""
        self._mends, self._drops = policy in (MEND, MEND_OR_DROP), policy in (DROP, MEND_OR_DROP)
        self._collects = collects
        self.mended, self.dropped, self._unsettled = _Listing(), _Listing(), _Listing()
        self._mendable = 0

    def misplaced(
        self, content: str, fragments: Sequence[Range], quote: str | None, offsets: str, file: str, line: int
    ) -> Fragments | None:
        """Where a span that doesn't fit goes, or None to leave it out. `offsets` are as the file has them."""
        place = mended(content, fragments, quote) if quote else None
        if quote and place and self._mends:
            moves = f"its start by {place[0][0] - fragments[0][0]} and its end by {place[-1][1] - fragments[-1][1]}"
            self.mended.add(InputError(f"{quoted(quote)} at {offsets}, moving {moves}", file, line))
            return place
        if quote is None or not fits(content, fragments, None):
            cause = f"the offsets {offsets} don't fit a text of {counted(len(content), 'character')}"
        else:
            found, wanted = quoted_apart(" ".join(content[start:end] for start, end in fragments), quote)
            cause = f"the text at {offsets} is {found}, not {wanted}"
        self._mendable += bool(place)
        self.reject(cause, file, line)
        return None

    def reject(self, cause: str, file: str, line: int | None) -> None:
        """For a mark that can't be kept. The reader goes on without it, so that one question covers them all."""
        if not (self._drops or self._collects):
            raise InputError(cause, file, line)
        (self.dropped if self._drops else self._unsettled).add(InputError(cause, file, line))

    def close(self) -> None:
        if self._unsettled.count:
            raise self._question()

    def _question(self) -> AnswerNeeded:
        total, mendable = self._unsettled.count + self.mended.count, self._mendable + self.mended.count
        answers = {DROP: f"Leave out {counted(total, 'mark')}"}
        if mendable:
            mend = f"Move {counted(mendable, 'mark')} to the quoted words nearby"
            rest = f"{mend}, and leave out the other {total - mendable:,}"
            answers = ({MEND: mend} if mendable == total else {MEND_OR_DROP: rest}) | answers
        marks, first = self._unsettled.lines(), self._unsettled.first[0]
        verdict = "mended" if self._mends else f"read as written; {mendable or 'none'} can be mended"
        summary = f"{counted(self._unsettled.count, 'mark')} can't be {verdict}"
        cause = "\n".join([first.cause, *marks[1:], summary])
        return ask("bad_marks", answers, cause, first.file, first.line, summary=summary, cases=marks)

    def lines(self) -> list[str]:
        return [
            line
            for heading, listing in (("Mended {}:", self.mended), ("Left out {} that didn't fit:", self.dropped))
            if listing.count
            for line in (heading.format(counted(listing.count, "mark")), *listing.lines())
        ]
