"""`Body` collects the headings and paragraphs that a reader finds, and builds a paper from them."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import PurePosixPath

from annotator.corpus.errors import InputError
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import listed
from annotator.papers.paper import MAX_PAPER_CHARACTERS, Outline, Page, Paper, Section
from annotator.papers.readers.normalize import Dehyphenator, cleaned

_HEADING_CHARACTERS = 500
_HEADING_LEVELS = 3
_UNUSED_HEADINGS = "headings with no text under them"
_EXCERPT_CHARACTERS = 160


def check_length(characters: int) -> None:
    if characters > MAX_PAPER_CHARACTERS:
        raise InputError(f"a paper may have {MAX_PAPER_CHARACTERS:,} characters at most; split it")


@dataclass
class _Paragraph:
    heading: str | None
    lines: list[str] = field(default_factory=list)
    pages: list[int | None] = field(default_factory=list)


class Body:
    def __init__(self) -> None:
        self.title = ""
        self.warnings: list[str] = []
        self._dropped: dict[str, list[str]] = {}
        self._paragraphs: list[_Paragraph] = []
        # The headings since the last paragraph. An empty one ends a section without naming the next.
        self._headings: list[str] = []
        self._characters = 0

    @property
    def is_empty(self) -> bool:
        return not self._paragraphs

    @property
    def last_line(self) -> str:
        """The last line of the open paragraph. After a heading no paragraph is open."""
        return self._paragraphs[-1].lines[-1] if self._paragraphs and not self._headings else ""

    def start_section(self, heading: str) -> None:
        """A heading right after another is that of a subsection, and both are kept."""
        self._headings = [*filter(None, self._headings), cleaned(heading)[:_HEADING_CHARACTERS]]
        if len(self._headings) > _HEADING_LEVELS:
            self.drop(_UNUSED_HEADINGS, self._headings.pop(0))

    def add(self, line: str, page: int | None = None, *, goes_on: bool = False) -> None:
        line = cleaned(line)
        if not line.strip("\xad"):
            return
        self._characters += len(line) + 1
        check_length(self._characters)
        if not (goes_on and self.last_line):
            heading = " › ".join(filter(None, self._headings)) if self._headings else None
            self._paragraphs.append(_Paragraph(heading))
            self._headings = []
        self._paragraphs[-1].lines.append(line)
        self._paragraphs[-1].pages.append(page)

    def drop(self, kind: str, text: str) -> None:
        if excerpt := cleaned(text):
            is_long = len(excerpt) > _EXCERPT_CHARACTERS
            self._dropped.setdefault(kind, []).append(excerpt[:_EXCERPT_CHARACTERS] + ("…" if is_long else ""))

    def paper(self, name: str, format: str) -> Paper:
        for heading in self._headings:
            self.drop(_UNUSED_HEADINGS, heading)
        if self.is_empty:
            found = f", only {listed(self._dropped)}" if self._dropped else ""
            raise InputError(f"found no running text in it{found}")
        joiner = Dehyphenator(line for paragraph in self._paragraphs for line in paragraph.lines)
        contents: list[str] = []
        sentences: list[Range] = []
        tokens: list[Range] = []
        paragraphs: list[Range] = []
        sections: list[Section] = []
        pages: list[Page] = []
        offset = 0
        for paragraph in self._paragraphs:
            lines = joiner.endings(paragraph.lines)
            content, line_starts = "".join(lines), list(accumulate(map(len, lines), initial=0))
            text, first = segment(content), len(sentences)
            if paragraph.heading is not None:
                sections.append((first, paragraph.heading))
            for at, (start, _) in enumerate(text.sentences, first):
                page = paragraph.pages[bisect_right(line_starts, start) - 1]
                if page and (not pages or pages[-1][1] != page):
                    pages.append((at, page))
            sentences += [(offset + start, offset + end) for start, end in text.sentences]
            tokens += [(offset + start, offset + end) for start, end in text.tokens]
            paragraphs.append((first, len(sentences)))
            contents.append(content)
            offset += len(content) + 2
        title = cleaned(self.title)[:_HEADING_CHARACTERS] or PurePosixPath(name).stem
        whole = Text("\n\n".join(contents), tuple(sentences), tuple(tokens))
        outline = Outline(tuple(paragraphs), tuple(sections), tuple(pages))
        return Paper(name, format, title, whole, outline, self._dropped, tuple(self.warnings))
