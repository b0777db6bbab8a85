"""The rows of an xlsx workbook. With defusedxml installed, openpyxl expands no entity and fetches nothing."""

import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile
from annotator.corpus.formats.tables import Row

MAX_UNPACKED_BYTES = 200 * 2**20
MAX_CELLS = 10_000_000
# How a workbook spells the control characters that XML can't hold. openpyxl leaves these in a cell's text.
ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# A vertical tab is the line break of text that was pasted from Word.
_SPACES = {"0009": "\t", "000A": "\n", "000B": "\n", "000C": "\n", "000D": "\r"}


def sheets(file: InputFile) -> dict[str, list[Row]]:
    """A formula gives the value that was saved with it."""
    # Imported here because it loads numpy, which a web process doesn't otherwise need.
    import openpyxl

    try:
        _check_size(file)
        with file.path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                return _rows(book.worksheets, file)
    except InputError:
        raise
    # A damaged workbook can raise nearly anything, from zipfile, an XML parser or openpyxl.
    except Exception as error:
        cause = "this can't be read as an xlsx workbook; save it again as one, without a password"
        raise InputError(cause, file.name) from error


def _check_size(file: InputFile) -> None:
    with zipfile.ZipFile(file.path) as zipped:
        members = zipped.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"a workbook may unpack to {MAX_UNPACKED_BYTES // 2**20} MB at most; save it as CSV", file.name
        )
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise zipfile.BadZipFile("only deflate can be held to the size that it states")


def _rows(worksheets: list[Any], file: InputFile) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    cells = 0
    for sheet in worksheets:
        # The size that a sheet states is often wrong.
        sheet.reset_dimensions()
        rows = found[sheet.title] = []
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if (cells := cells + max(len(values), 1)) > MAX_CELLS:
                raise InputError(f"a workbook may have {MAX_CELLS:,} cells at most; save it as CSV", file.name)
            if values or (rows and rows[-1][1]):
                rows.append((number, [_shown(value) for value in values]))
    return found


def _shown(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = "" if value is None else ESCAPE.sub(lambda escape: _SPACES.get(escape[1].upper(), ""), str(value))
    return text.replace("\r\n", "\n").replace("\r", "\n")
