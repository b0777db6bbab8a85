"""Finds the tokens and tags in a file of columns, however these are separated, ordered and headed."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import mode

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import ask
from annotator.corpus.formats.entries import column_named
from annotator.corpus.formats.ledger import Ledger
from annotator.corpus.formats.records import InputFile
from annotator.corpus.formats.tagging import TAG, Token
from annotator.corpus.wording import listed, quoted

_COMMENT = re.compile(r"# ?[\w.-]+ ?=.*")
_WORD_HEADING = re.compile(r"(token|word|form|text)s?", re.IGNORECASE)
_TAG_HEADING = re.compile(r".*(tag|label|ner|entity|entitie|iob|bio)s?\b.*", re.IGNORECASE)
_SENTENCE_HEADING = re.compile(r"sent(ence)?[ _-]?(id|idx|no|#)?", re.IGNORECASE)
_BARE_TAG = re.compile(r"[^\W\d][\w.+/-]*")
# CoNLL-2003 has a column of these beside its entities.
_PHRASE_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_SAMPLE_LINES = 50
_TITLE_LINES = 10


@dataclass(frozen=True)
class _Layout:
    separator: str
    width: int
    tag_columns: list[int]


_Row = tuple[int, list[str]]


def _layout(lines: list[str]) -> _Layout | None:
    """The separator under which most of the first lines have the same columns, with tags in some."""
    first = (line for line in lines[: 8 * _SAMPLE_LINES] if line.strip(" \t\r,;") and not _COMMENT.fullmatch(line))
    sample = [line[:1000] for line in first][:_SAMPLE_LINES]
    if not sample:
        return None
    # Titles above the first tag would outvote the tokens of a short file.
    titles = next((at for at, line in enumerate(sample) if any(map(TAG.fullmatch, re.split(r"[\s,;\"]", line)))), 0)
    sample = sample[titles:] if titles <= _TITLE_LINES and len(sample) - titles > 3 else sample
    for separator in "\t;,":
        rows = [_cells(line, separator) for line in sample]
        width = mode(map(len, rows))
        tagged = Counter(at for row in rows if len(row) == width for at, cell in enumerate(row) if TAG.fullmatch(cell))
        columns = sorted(at for at, count in tagged.items() if 2 * count > len(rows))
        # A short line of prose may have an O in it, but not at its end.
        if columns and width > 1 and (len(rows) > 3 or columns[-1] == width - 1):
            return _Layout(separator, width, columns[1:] if len(columns) == width else columns)
    return None


def recognises(content: str) -> bool:
    return _layout(content[:100_000].splitlines()) is not None


def _cells(line: str, separator: str) -> list[str]:
    """A tab stands for spaces too. Quotes are tokens there, unless a spreadsheet put them round the cells."""
    if separator != "\t" or line.startswith('""""\t') or (line.startswith('"') and line.rstrip().endswith('"')):
        cells = next(csv.reader([line], delimiter=separator), [])
    else:
        cells = line.split("\t") if "\t" in line.strip() else line.split()
    return [cell.strip() for cell in cells if cell.strip()]


def _is_header(cells: list[str]) -> bool:
    return any(map(_WORD_HEADING.fullmatch, cells)) and any(map(_TAG_HEADING.fullmatch, cells))


def _tag_test(rows: list[list[str]], layout: _Layout) -> Callable[[list[str]], bool]:
    """Whether a row has its tags. In a column without any B- or I-, bare names such as PER are the tags of IO."""
    bare = {}
    for at in layout.tag_columns:
        seen = Counter(cells[at] for cells in rows if len(cells) == layout.width and not _is_header(cells))
        has_prefixes = any(TAG.fullmatch(tag) and len(tag) > 1 for tag in seen)
        bare[at] = set() if has_prefixes else {tag for tag in seen if _BARE_TAG.fullmatch(tag)}
    first = next((cells for cells in rows if cells), [])
    for at, tags in bare.items():
        # The last word of a title is no tag.
        if len(first) == layout.width and not first[at].isupper() and sum(first[at] in cells for cells in rows) == 1:
            tags.discard(first[at])
    return lambda cells: (
        len(cells) == layout.width and all(TAG.fullmatch(cells[at]) or cells[at] in bare[at] for at in bare)
    )


def _rows(
    file: InputFile, lines: list[str], layout: _Layout, ledger: Ledger
) -> tuple[list[str], list[list[list[_Row]]]]:
    """The header, if there is one, and the rows by context and sentence."""
    rows = [_cells(line, layout.separator) for line in lines]
    has_tags = _tag_test(rows, layout)
    contexts: list[list[list[_Row]]] = []
    header: list[str] = []
    # A spreadsheet has a column of sentence numbers in place of blank lines.
    numbered: list[int] = []
    blanks, parted = 2, False
    for number, (line, cells) in enumerate(zip(lines, rows, strict=True), 1):
        fits = has_tags(cells)
        if not cells:
            blanks += 1
        elif cells[0].upper() == "-DOCSTART-":
            blanks, parted = 2, True
        elif blanks and (_COMMENT.fullmatch(line) or (line.startswith("# ") and not fits)):
            ledger.leave_out("comment lines", file.name, number)
        elif fits:
            if blanks > 1:
                parted |= bool(contexts)
                contexts.append([])
            if blanks or (numbered and cells[numbered[0]] != contexts[-1][-1][-1][1][numbered[0]]):
                contexts[-1].append([])
            contexts[-1][-1].append((number, cells))
            blanks = 0
        elif cells == header or (not contexts and _is_header(cells)):
            header = cells
            numbered = [at for at, cell in enumerate(cells[: layout.width]) if _SENTENCE_HEADING.fullmatch(cell)]
        elif not contexts and number <= _TITLE_LINES and _is_title(cells, rows[number : number + 1], layout):
            ledger.leave_out("lines above the first token", file.name, number)
        else:
            expected = f"a token and a tag such as O or B-LABEL, in {layout.width} columns"
            raise InputError(f"expected {expected}, but found {quoted(line.strip())}", file.name, number)
    # The end of the last line counts as one blank. With no sign of contexts at all, each sentence is one.
    return header, contexts if parted or blanks > 3 else [[sentence] for context in contexts for sentence in context]


def _is_title(cells: list[str], following: list[list[str]], layout: _Layout) -> bool:
    """As against a first token whose tag is missing or mistyped."""
    words = " ".join(cells).split()
    stands_apart = not any(following) or _is_header(following[0])
    is_prose = len(words) > layout.width and len(cells) != layout.width
    return not any(map(TAG.fullmatch, words)) and (stands_apart or is_prose)


def _chosen_column(wanted: str, lines: list[str], layout: _Layout, file: InputFile) -> int:
    first = (_cells(line, layout.separator) for line in lines[: _TITLE_LINES + 1])
    header = next((cells for cells in first if len(cells) == layout.width and column_named(wanted, cells)), [])
    numbers = [str(at + 1) for at in range(layout.width)]
    if name := column_named(wanted, header) if wanted not in numbers else None:
        return header.index(name)
    if wanted not in numbers:
        answers = {str(at + 1): f"Column {at + 1}" for at in layout.tag_columns}
        raise ask("column", answers, f"there is no column {quoted(wanted)}; tags are in {listed(answers)}", file.name)
    return numbers.index(wanted)


def _tag_column(rows: list[_Row], layout: _Layout, header: list[str], file: InputFile) -> int:
    names = {
        at: {Token.tagged("", tag, 0).name for tag in {cells[at] for _, cells in rows}} - {""}
        for at in layout.tag_columns
    }
    used = [at for at in names if names[at]]
    used = [at for at in used if not names[at] <= _PHRASE_CHUNKS] or used or layout.tag_columns[-1:]
    if len(used) > 1:
        headings = header if len(header) == layout.width else [f"Column {at + 1}" for at in range(layout.width)]
        answers = {str(at + 1): f"{headings[at]}: {', '.join(sorted(names[at])[:5])}" for at in used}
        cause = f"columns {listed(answers)} each hold tags ({'; '.join(answers.values())}); choose the one to import"
        raise ask("column", answers, cause, file.name)
    return used[0]


def _word_column(rows: list[_Row], others: list[int], header: list[str]) -> int:
    """The one so headed, or else the first that doesn't just count the tokens."""
    headed = (at for at in others if header and _WORD_HEADING.fullmatch(header[at]))
    worded = (at for at in others if not all(cells[at].isdecimal() for _, cells in rows))
    return next(headed, next(worded, others[0]))


def contexts(file: InputFile, ledger: Ledger) -> list[list[list[Token]]]:
    lines = file.lines()
    try:
        found = layout = _layout(lines) or _Layout("\t", 2, [1])
        if wanted := ledger.choices.column:
            layout = replace(found, tag_columns=[_chosen_column(wanted, lines, found, file)])
        header, grouped = _rows(file, lines, layout, ledger)
    except csv.Error as error:
        raise InputError(f"this can't be read as columns: {error}", file.name) from error
    rows = [row for context in grouped for sentence in context for row in sentence]
    tag = _tag_column(rows, layout, header, file)
    if not (others := [at for at in range(layout.width) if at != tag and at not in found.tag_columns]):
        raise InputError(f"column {tag + 1} holds the tokens, not their tags", file.name)
    word = _word_column(rows, others, header if len(header) == layout.width else [])
    ledger.leave_out("columns besides the tokens and their tags", file.name, count=layout.width - 2)
    return [
        [[Token.tagged(cells[word], cells[tag], line) for line, cells in sentence] for sentence in context]
        for context in grouped
    ]
