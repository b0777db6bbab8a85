"""The rows of a CSV or TSV file."""

import csv
import io
import re
from itertools import islice
from statistics import mode

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_FILE_BYTES, InputFile
from annotator.corpus.formats.tables import Row
from annotator.corpus.formats.tables.header import SAMPLE_ROWS, filled, named_header

_SEPARATORS = ",\t;|"
# For a single column, whose texts may hold any of the separators.
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?$', re.MULTILINE)
# As a table is pasted from a chat or a Markdown page.
_FENCED = re.compile(r"\A```\w*\n(.*)```\n*\Z", re.DOTALL)
_SAMPLE_CHARACTERS = 1_000_000

# The limit on a context gives the better message.
csv.field_size_limit(MAX_FILE_BYTES)


def _sample(content: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(content[:_SAMPLE_CHARACTERS]), delimiter=separator, skipinitialspace=True)
    return list(enumerate(islice(reader, SAMPLE_ROWS), 1))


def _separator(content: str, wanted: str) -> str:
    """The one that gives the header most columns; failing a header, the one that gives most rows equally many."""
    samples = {separator: _sample(content, separator) for separator in _SEPARATORS}
    for name in dict.fromkeys([wanted, ""]):
        headers = {separator: named_header(rows, name) for separator, rows in samples.items()}
        if widths := {separator: len(samples[separator][at][1]) for separator, at in headers.items() if at is not None}:
            return max(widths, key=widths.__getitem__) if max(widths.values()) > 1 else _NO_SEPARATOR

    def even_rows(separator: str) -> int:
        widths = [len(cells) for _, cells in samples[separator] if filled(cells)]
        return widths.count(mode(widths)) if widths and mode(widths) > 1 else 0

    return max(_SEPARATORS, key=even_rows)


def has_texts(content: str) -> bool:
    """Whether most rows have a cell of several words, which tokens and their tags don't."""
    rows = _sample(content, _separator(content, ""))
    header = named_header(rows, "")
    body = [cells for _, cells in rows[0 if header is None else header + 1 :] if filled(cells)]
    # Without a header, a single cell may be a token and its tag with a space between them.
    wordy = [
        cells
        for cells in body
        if (header is not None or filled(cells) > 1) and any(" " in one.strip() for one in cells)
    ]
    return 2 * len(wordy) > len(body)


def rows(file: InputFile, wanted: str) -> list[Row]:
    content = _FENCED.sub(r"\n\1", file.unix_text())
    hint = _EXCEL_HINT.match(content)
    content = content[hint.end() :] if hint else content
    separator = hint[1] if hint and hint[1] in _SEPARATORS else _separator(content, wanted)
    lines = [line.rstrip(" ") + "\n" if line.rstrip(" ").endswith('"') else line + "\n" for line in content.split("\n")]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    found: list[Row] = []
    start = 1
    try:
        for cells in reader:
            found.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        # Scripts write tabs without any quoting, so there a text may well open with a quotation.
        if separator == "\t" and reader.line_num == start and "expected after" in str(error):
            return [(number, line.split("\t")) for number, line in enumerate(content.split("\n"), 1)]
        cause = 'a cell that opens with a quote must end with one, and a quote inside it must be doubled ("")'
        raise InputError(cause, file.name, start) from error
    return found
