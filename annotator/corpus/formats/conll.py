"""Finds the tokens and tags in a file of columns, however these are separated, ordered and headed."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice
from statistics import mode

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import ask
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import InputFile
from annotator.corpus.formats.spool import Spool
from annotator.corpus.formats.tagging import TAG, Token
from annotator.corpus.formats.text_rows import column_named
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
    # Skip the lines above the first tag: in a short file, titles could outnumber the tokens.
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


def _tag_test(rows: Iterable[list[str]], layout: _Layout) -> Callable[[list[str]], bool]:
    """Whether a row has its tags. In a column without any B- or I-, bare names such as PER are the tags of IO."""
    rows = filter(None, rows)
    first = next(rows, [])
    words_of_first, seen = Counter[str](), {at: Counter[str]() for at in layout.tag_columns}
    for cells in chain([first], rows):
        if len(cells) == layout.width and not _is_header(cells):
            for at, tags in seen.items():
                tags[cells[at]] += 1
            if all(_is_prefixed(cells[at]) for at in seen):
                break
        words_of_first.update(set(first).intersection(cells))
    bare = {}
    for at, tags in seen.items():
        bare[at] = set() if any(map(_is_prefixed, tags)) else set(filter(_BARE_TAG.fullmatch, tags))
        # The last word of a title is no tag.
        if len(first) == layout.width and not first[at].isupper() and words_of_first[first[at]] == 1:
            bare[at].discard(first[at])

    @lru_cache(4096)
    def is_tag(at: int, cell: str) -> bool:
        return bool(TAG.fullmatch(cell)) or cell in bare[at]

    return lambda cells: len(cells) == layout.width and all(is_tag(at, cells[at]) for at in bare)


def _is_prefixed(tag: str) -> bool:
    return len(tag) > 1 and bool(TAG.fullmatch(tag))


@dataclass
class _Table:
    """The rows of a file, and what must be known of them all before the first can be read."""

    header: list[str] = field(default_factory=list)
    # Each sentence, with whether it starts a context.
    sentences: Spool[tuple[bool, list[_Row]]] = field(default_factory=Spool)
    has_contexts: bool = False
    tags: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The columns that hold more than numbers.
    worded: set[int] = field(default_factory=set)

    def add(self, starts_context: bool, rows: list[_Row], layout: _Layout) -> None:
        self.sentences.append((starts_context, rows))
        for at in layout.tag_columns:
            self.tags[at].update(cells[at] for _, cells in rows)
        unsure = set(range(layout.width)) - self.worded
        self.worded.update(at for at in unsure if not all(cells[at].isdecimal() for _, cells in rows))


def _table(file: InputFile, head: list[str], layout: _Layout, ledger: ImportLog) -> _Table:
    has_tags = _tag_test((_cells(line, layout.separator) for line in file.each_line()), layout)
    table, starts_context = _Table(), True
    sentence: list[_Row] = []
    # A spreadsheet has a column of sentence numbers in place of blank lines.
    numbered: list[int] = []
    blanks = 2
    for number, line in enumerate(file.each_line(), 1):
        cells = _cells(line, layout.separator)
        fits = has_tags(cells)
        if not cells:
            blanks += 1
        elif cells[0].upper() == "-DOCSTART-":
            blanks, table.has_contexts = 2, True
        elif blanks and (_COMMENT.fullmatch(line) or (line.startswith("# ") and not fits)):
            ledger.leave_out("comment lines", file.name, number)
        elif fits:
            if sentence and (blanks or (numbered and cells[numbered[0]] != sentence[-1][1][numbered[0]])):
                table.add(starts_context, sentence, layout)
                sentence, starts_context = [], blanks > 1
                table.has_contexts |= starts_context
            sentence.append((number, cells))
            blanks = 0
        elif cells == table.header or (not sentence and _is_header(cells)):
            table.header = cells
            numbered = [at for at, cell in enumerate(cells[: layout.width]) if _SENTENCE_HEADING.fullmatch(cell)]
        elif (
            not sentence
            and number <= _TITLE_LINES
            and _is_title(cells, [_cells(one, layout.separator) for one in head[number : number + 1]], layout)
        ):
            ledger.leave_out("lines above the first token", file.name, number)
        else:
            expected = f"a token and a tag such as O or B-LABEL, in {layout.width} columns"
            raise InputError(f"expected {expected}, but found {quoted(line.strip())}", file.name, number)
    if sentence:
        table.add(starts_context, sentence, layout)
    # The end of the last line counts as one blank.
    table.has_contexts |= blanks > 3
    return table


def _is_title(cells: list[str], following: list[list[str]], layout: _Layout) -> bool:
    """Tells a title line from a first token whose tag is missing or mistyped."""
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


def _tag_column(table: _Table, layout: _Layout, file: InputFile) -> int:
    header = table.header
    names = {at: {Token.tagged("", tag, 0).name for tag in table.tags[at]} - {""} for at in layout.tag_columns}
    used = [at for at in names if names[at]]
    used = [at for at in used if not names[at] <= _PHRASE_CHUNKS] or used or layout.tag_columns[-1:]
    if len(used) > 1:
        headings = header if len(header) == layout.width else [f"Column {at + 1}" for at in range(layout.width)]
        answers = {str(at + 1): f"{headings[at]}: {', '.join(sorted(names[at])[:5])}" for at in used}
        cause = f"columns {listed(answers)} each hold tags ({'; '.join(answers.values())}); choose the one to import"
        raise ask("column", answers, cause, file.name)
    return used[0]


def _word_column(worded: set[int], others: list[int], header: list[str]) -> int:
    """The column whose header says so, or else the first that isn't just the tokens' numbers."""
    headed = (at for at in others if header and _WORD_HEADING.fullmatch(header[at]))
    return next(headed, next((at for at in others if at in worded), others[0]))


def contexts(file: InputFile, ledger: ImportLog) -> list[list[list[Token]]]:
    return list(each_context(file, ledger))


def each_context(file: InputFile, ledger: ImportLog) -> Iterator[list[list[Token]]]:
    """If the file marks no contexts, each sentence is a context."""
    head = list(islice(file.each_line(), 8 * _SAMPLE_LINES))
    try:
        found = layout = _layout(head) or _Layout("\t", 2, [1])
        if wanted := ledger.choices.column:
            layout = replace(found, tag_columns=[_chosen_column(wanted, head, found, file)])
        table = _table(file, head, layout, ledger)
    except csv.Error as error:
        raise InputError(f"this can't be read as columns: {error}", file.name) from error
    tag = _tag_column(table, layout, file)
    if not (others := [at for at in range(layout.width) if at != tag and at not in found.tag_columns]):
        raise InputError(f"column {tag + 1} holds the tokens, not their tags", file.name)
    word = _word_column(table.worded, others, table.header if len(table.header) == layout.width else [])
    ledger.leave_out("columns besides the tokens and their tags", file.name, count=layout.width - 2)
    context: list[list[Token]] = []
    for starts_context, rows in table.sentences:
        if context and (starts_context or not table.has_contexts):
            yield context
            context = []
        context.append([Token.tagged(cells[word], cells[tag], line) for line, cells in rows])
    if context:
        yield context
