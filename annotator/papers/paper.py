"""A paper's body as one text, with the place of its paragraphs, sections and pages."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from annotator.corpus.text import Range, Text

MAX_PAPER_BYTES = 100 * 2**20
MAX_PAPER_CHARACTERS = 2_000_000
MAX_PAGES = 1000
MAX_NESTING = 100

# The index of the first sentence of a section or page, with the heading or page number.
Section = tuple[int, str]
Page = tuple[int, int]


@dataclass(frozen=True)
class Outline:
    """A paper's structure, by sentence index. Headings are stored here, and not in the text."""

    paragraphs: tuple[Range, ...]
    sections: tuple[Section, ...] = ()
    pages: tuple[Page, ...] = ()

    def section_at(self, sentence: int) -> str:
        at = bisect_right(self.sections, sentence, key=itemgetter(0))
        return self.sections[at - 1][1] if at else ""

    def page_at(self, sentence: int) -> int | None:
        """The page of the PDF on which the sentence starts, counted from 1."""
        at = bisect_right(self.pages, sentence, key=itemgetter(0))
        return self.pages[at - 1][1] if at else None


@dataclass(frozen=True)
class Paper:
    name: str
    format: str
    title: str
    text: Text
    outline: Outline
    # The opening words of each passage that was left out, by kind, such as "footnotes".
    dropped: dict[str, list[str]] = field(default_factory=dict)
    warnings: Sequence[str] = ()
