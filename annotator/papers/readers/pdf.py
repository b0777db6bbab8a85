"""Finding a PDF's title, headings and paragraphs by their font, position and wording."""

from collections import defaultdict
from itertools import zip_longest

import regex

from annotator.corpus.formats.records import InputFile
from annotator.papers.readers import conventions, pdf_layout
from annotator.papers.readers.body import Body
from annotator.papers.readers.conventions import ends_sentence, is_numbered, is_usual_heading
from annotator.papers.readers.normalize import Dehyphenator
from annotator.papers.readers.pdf_layout import Block, Line, Typography

_WORD = regex.compile(r"\p{L}{3,}|\b(?:a|an|as|at|be|by|in|is|it|of|on|or|to|we)\b|[\p{Han}\p{Hiragana}]")
_FOOTNOTE_MARK = regex.compile(r"[⁰¹²³⁴-⁹]+|\d{1,2}(?= ?\p{L})|[*∗†‡§¶]")
_POINTS_AHEAD = regex.compile(r"(?r)\b(?:in|see|and|of|from)$")
_FIGURES = "tables and figure text"


def read(file: InputFile) -> Body:
    # Imported here, so that a process which reads no PDF doesn't load PDFium.
    from annotator.papers.readers.pdf_lines import read_lines

    body = Body()
    pages = read_lines(file.path, body)
    if lines := [line for page in pages for line in page]:
        typography = Typography.of(lines)
        reader = _Reader(body, typography, Dehyphenator(line.text for line in lines))
        for page in pdf_layout.without_headers_and_footers(pages, typography, body):
            reader.read(list(pdf_layout.blocks(page, typography)))
    return body


def _wordiness(text: str) -> float:
    return sum(map(len, _WORD.findall(text))) / len(text.replace(" ", ""))


def _is_prose(block: Block, fewest_characters: int) -> bool:
    """Whether the block reads as sentences, unlike a list of names or addresses."""
    words = _WORD.findall(block.text)
    is_lower = sum(not word[0].isupper() for word in words) > 0.55 * len(words)
    has_stop = ends_sentence(block.text) or ". " in block.text or len(block.lines) > 2
    return len(block.text) >= fewest_characters and is_lower and has_stop and _wordiness(block.text) > 0.6


class _Reader:
    def __init__(self, body: Body, typography: Typography, joiner: Dehyphenator) -> None:
        self._body, self._type, self._joiner = body, typography, joiner
        self._has_read_a_page = False
        self._heading = ""
        # The kind of section that is being left out, and its heading.
        self._leaving: tuple[str, Line] | None = None
        self._last: Line | None = None
        self._follows_figure = False

    def read(self, blocks: list[Block]) -> None:
        if blocks and not self._has_read_a_page:
            blocks = self._after_front_matter(blocks)
            self._has_read_a_page = True
        footnotes = self._footnotes(blocks)
        for block, following in zip_longest(blocks, blocks[1:]):
            if self._is_heading(block) or self._is_small_heading(block, following):
                self._start_section(block)
            elif kind := self._kind_left_out(block, footnotes):
                self._body.drop(kind, block.text)
                self._follows_figure = kind in ("captions", _FIGURES)
            else:
                self._add(block)

    def _joined(self, block: Block) -> str:
        return "".join(self._joiner.endings([line.text for line in block.lines]))

    def _after_front_matter(self, blocks: list[Block]) -> list[Block]:
        """Take the title, and drop what stands between it and the first sentences: authors and their addresses."""
        top, bottom = (extreme(block.lines[-1].depth for block in blocks) for extreme in (min, max))
        upper = [block for block in blocks if block.first.depth <= (top + bottom) / 2]
        named = [block for block in upper if len(block.text) > 3 and not is_usual_heading(block.text)]
        title = max(named, key=lambda block: (len(block.text) > 15, block.first.font.size), default=None)
        if not (title and self._type.stands_out(title.first) and len(title.lines) < 6 and not is_numbered(title.text)):
            return blocks
        self._body.title = self._joined(title).rstrip("*∗†")

        def opens_text(block: Block) -> bool:
            is_opening = conventions.ABSTRACT_OPENING.match(block.text) or is_usual_heading(block.text)
            is_prose = _is_prose(block, 300 if self._type.is_small(block.first) else 20)
            is_section = is_numbered(block.text) and self._type.stands_out(block.first) and "," not in block.text
            is_section &= not self._type.is_small(block.first)
            return block.first.depth > title.first.depth and bool(is_opening or is_prose or is_section)

        rest = [block for block in blocks if block is not title]
        # Go by position on the page, since a footnote or a licence may come first in the file.
        opening = min(filter(opens_text, rest), key=lambda block: block.first.depth, default=None)
        if opening is None:
            return rest
        kept = []
        for block in rest:
            is_beside = block.left > opening.right and _is_prose(block, 20) and not self._type.is_small(block.first)
            if block.lines[-1].depth < opening.first.depth - opening.first.font.size and not is_beside:
                self._body.drop("front matter", block.text)
            else:
                kept.append(block)
        return kept

    def _footnotes(self, blocks: list[Block]) -> set[Block]:
        """Find the footnotes: small print with body text above it in its column, and none below."""
        lowest: defaultdict[int, float] = defaultdict(float)

        def strips(block: Block) -> range:
            return range(max(int(block.left), 0) // 20, min(int(block.right), 5000) // 20 + 1)

        for block in blocks:
            if not self._type.is_small(block.first) and _wordiness(block.text) > 0.5:
                for strip in strips(block):
                    lowest[strip] = max(lowest[strip], block.lines[-1].depth)
        return {
            block
            for block in blocks
            if self._type.is_small(block.first)
            and 0 < max((lowest[strip] for strip in strips(block)), default=0) < block.first.depth
        }

    def _is_heading(self, block: Block) -> bool:
        line, text = block.first, block.text
        if len(block.lines) > 4 or line.cells > 2 or conventions.is_caption(text) or conventions.KEYWORDS.match(text):
            return False
        if self._type.is_small(line):
            is_capitals = text.isupper() and is_numbered(text)
            is_named = conventions.kind_left_out(text) or text.lower() == "abstract"
            return is_capitals or bool(
                is_named and line.cells == 1 and (block.is_set_off or self._type.stands_out(line))
            )
        stands_out = all(map(self._type.stands_out, block.lines))
        if is_usual_heading(text):
            return stands_out or (block.is_set_off and not ends_sentence(text))
        if not conventions.could_be_heading(text) or _wordiness(text) < 0.5 or text.endswith("."):
            return False
        if self._leaving and self._leaving[0] == "references":
            return stands_out and line.font.size > 0.97 * self._leaving[1].font.size and self._is_like_heading(line)
        if is_numbered(text):
            return stands_out or (block.is_set_off and len(block.lines) == 1 and not self._is_mid_sentence())
        return stands_out and line.cells == 1 and (self._type.is_large(line) or not self._is_mid_sentence())

    def _is_small_heading(self, block: Block, following: Block | None) -> bool:
        """Whether this is a heading in its own typeface, a little smaller than the text right under it."""
        line, size = block.first, self._type.font.size
        if self._leaving or self._is_mid_sentence() or len(block.lines) > 2 or not following:
            return False
        step = (following.first.depth - block.lines[-1].depth) / size
        is_above = 0 < step < 2.5 and abs(following.left - block.left) < 2 * size
        is_apart = 0.85 * size < line.font.size < size and self._type.stands_out(line) and line.cells == 1
        is_worded = conventions.could_be_heading(block.text) and not conventions.is_caption(block.text)
        return is_above and is_apart and is_worded and following.first.font.size >= line.font.size

    def _is_like_heading(self, line: Line) -> bool:
        """A stricter test for headings among references, where a line in italics is usually a journal's name."""
        return self._type.is_large(line) or bool(self._leaving and line.font.face == self._leaving[1].font.face)

    def _is_mid_sentence(self) -> bool:
        last = self._body.last_line
        return bool(last) and not ends_sentence(last) and not self._leaving

    def _start_section(self, block: Block) -> None:
        kind = conventions.kind_left_out(block.text)
        self._leaving = (kind, block.first) if kind else None
        self._heading, self._follows_figure = block.text, False
        if not kind:
            self._body.start_section(self._joined(block))

    def _kind_left_out(self, block: Block, footnotes: set[Block]) -> str:
        line, text = block.first, block.text
        if self._leaving:
            return self._leaving[0]
        # "…as shown in" may go on with "Figure 2. The…" at the top of the next column.
        is_cited = _POINTS_AHEAD.search(self._body.last_line[-9:]) and line.faces == {self._type.font.face}
        if conventions.is_caption(text) and not (is_cited and ":" not in text[:12] and not self._type.is_small(line)):
            return "captions"
        if conventions.KEYWORDS.match(text):
            return "front matter"
        return (
            self._kind_of_small_print(block, footnotes) if self._type.is_small(line) else self._kind_of_display(block)
        )

    def _kind_of_small_print(self, block: Block, footnotes: set[Block]) -> str:
        if self._is_abstract(block):
            return ""
        if block in footnotes and _wordiness(block.text) > 0.4:
            return "footnotes"
        # Small print may be a quotation or a section, but not if it interrupts a sentence in larger type.
        interrupts = self._is_mid_sentence() and self._last and not self._type.is_small(self._last)
        is_introduced = self._body.last_line.endswith(":")
        is_text = _is_prose(block, 150) and not self._follows_figure and (is_introduced or not interrupts)
        return "" if is_text else _FIGURES

    def _is_table(self, block: Block) -> bool:
        """Tell a table from body text, which fills its column unless it ends a sentence or introduces something."""
        lines, text = block.lines, block.text
        is_lower = sum(word.islower() for word in text.split()) > 0.7 * len(text.split())
        if sum(line.cells > 2 for line in lines) > len(lines) / 2:
            # Justifying a narrow column leaves wide gaps too.
            return not (is_lower and abs(block.right - block.left - self._type.width) < 2)
        if ends_sentence(text) or text[-1] in ":," or conventions.BULLET.match(text) or text[0].islower():
            return False
        is_ragged = all(map(self._type.is_short, lines)) and not _is_prose(block, 150)
        return is_ragged and (len(lines) > 1 or (block.is_set_off and self._is_mid_sentence()))

    def _kind_of_display(self, block: Block) -> str:
        """Classify a table, formula or figure label that is set as large as the body text."""
        line, text = block.first, block.text
        if self._is_table(block):
            return "formulas" if "=" in text else _FIGURES
        closes = self._is_mid_sentence() and ends_sentence(text) and line.font.face == self._type.font.face
        if _wordiness(text) < 0.45 and len(text) / len(block.lines) < 60 and not (closes and "=" not in text):
            return "formulas" if regex.search(r"[\p{Sm}()]", text) else _FIGURES
        is_narrow = block.right - block.left < 0.6 * self._type.width
        is_label = is_narrow and not regex.search(r"[.!?:,](?!\d)|。", text) and not conventions.BULLET.match(text)
        return _FIGURES if is_label and (line.font.face != self._type.font.face or not text[0].islower()) else ""

    def _is_abstract(self, block: Block) -> bool:
        if self._body.is_empty:
            return bool(self._heading or conventions.ABSTRACT_OPENING.match(block.text)) or _is_prose(block, 300)
        is_alike = self._last is not None and self._last.font.size == block.first.font.size
        return self._heading.lower() == "abstract" and is_alike and not _FOOTNOTE_MARK.match(block.text)

    def _add(self, block: Block) -> None:
        for at, line in enumerate(block.lines):
            text = line.text
            if self._body.is_empty and not self._heading and (opening := conventions.ABSTRACT_OPENING.match(text)):
                self._heading, text = "Abstract", text[opening.end() :]
                self._body.start_section(self._heading)
            self._body.add(text, line.page, goes_on=self._goes_on(block, at))
        self._last, self._follows_figure = block.lines[-1], False

    def _goes_on(self, block: Block, at: int) -> bool:
        line = block.lines[at]
        if conventions.BULLET.match(line.text) and not line.text.startswith(("–", "-")):
            return False
        if self._is_mid_sentence() or line.text[0].islower():
            return True
        above = block.lines[at - 1] if at else self._last
        if above is None:
            return False
        em = line.font.size
        if at:
            is_indented = line.left > above.left + 0.6 * em
            room = len(line.text.partition(" ")[0]) * 0.6 * em + 2 * em
            return not is_indented and block.right - above.right < room
        starts_column = line.page != above.page or line.depth < above.depth
        was_full = above.right - above.left > 0.97 * self._type.width
        return (starts_column or not block.is_set_off) and was_full and line.left < block.left + 0.6 * em
