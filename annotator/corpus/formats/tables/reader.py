import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.formats import jsonl, spreadsheet, text_rows
from annotator.corpus.formats.choices import ask, some_names
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, objects
from annotator.corpus.formats.records import InputFile, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.spool import Spool
from annotator.corpus.formats.tables import Row, delimited, workbook
from annotator.corpus.formats.tables.header import filled, likely_header, named_header
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted, listed, quoted

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
DELIMITED_SUFFIXES = (".csv", ".tsv")
MAX_COLUMNS = 1000
_FORMULA_ERROR = re.compile(r"#N/A|#NAME\?|#(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|Err:\d{3}")
_Entry = tuple[int, dict[str, Any]]


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[Row]
    # Whether other options could bring in another sheet of the workbook.
    is_chosen: bool

    def placed(self, record: Record, position: int) -> Record:
        """If a sheet was chosen, its name becomes part of the ids that we make for rows."""
        short, full = f"{record.file}#{position}", f"{record.file}#{self.name}#{position}"
        if record.id != short:
            return record
        return replace(record, id=full, alias=short) if self.is_chosen else replace(record, alias=full)


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    wanted = ledger.choices.column
    rows: list[_Entry] | Spool[_Entry]
    sheet = None
    if file.path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheet = _sheet(file, ledger)
        columns, rows = _entries(sheet.rows, file, ledger)
    elif jsonl.recognises(file.head()):
        rows = Spool(objects(file))
        columns = text_rows.keys_of(values for _, values in rows)
    else:
        columns, rows = _entries(delimited.rows(file, wanted), file, ledger)
    if not rows:
        return
    if not (column := text_rows.text_column(columns, wanted)):
        raise text_rows.which_column(columns, wanted, file.name)
    id_column = text_rows.id_column(columns, ledger.choices.id_column, file.name)
    made = text_rows.RecordBuilder(file, ledger)
    for line, values in rows:
        if not made.has_text(values.get(column), line):
            continue
        if _FORMULA_ERROR.fullmatch(values[column]):
            ledger.leave_out("rows whose text is a formula's error, such as #N/A", file.name, line)
            # Count the row anyway, so that the rows below keep their ids once the formula is fixed.
            made.position += 1
            continue
        text = text_rows.segmented(values[column], file.name, line)
        others = text_rows.without(values, column, id_column)
        record = made.record(text, values.get(id_column or ""), others, line, placed=False)
        yield sheet.placed(record, made.position) if sheet else record


def read_rows(file: InputFile, ledger: ImportLog, needed: Sequence[str]) -> tuple[list[str], list[_Entry]]:
    """For a format with columns of its own, the first of which holds the text."""
    own = replace(ledger, choices=replace(ledger.choices, column=needed[0]))
    is_workbook = file.path.suffix.lower() in WORKBOOK_SUFFIXES
    rows = _sheet(file, own).rows if is_workbook else delimited.rows(file, needed[0])
    columns, found = _entries(rows, file, own) if named_header(rows, needed[0]) is not None else ([], [])
    if missing := [name for name in needed if not text_rows.column_named(name, columns)]:
        raise InputError(f"its header must name the columns {listed(needed)}, and lacks {listed(missing)}", file.name)
    return columns, found


def _sheet(file: InputFile, ledger: ImportLog) -> _Sheet:
    """The one that was asked for, or the only one with a column of texts."""
    sheets = {name: rows for name, rows in workbook.sheets(file).items() if any(filled(cells) for _, cells in rows)}
    if wanted := ledger.choices.sheet:
        fitting = [*filter(None, [text_rows.column_named(wanted, sheets)])]
    else:
        fitting = [name for name in sheets if named_header(sheets[name], ledger.choices.column) is not None]
        fitting = fitting or [*sheets]
    if not sheets:
        return _Sheet("", [], is_chosen=False)
    if len(fitting) != 1:
        cause = f"there is no sheet {quoted(wanted)}" if wanted else "it isn't clear which sheet holds the texts"
        raise ask("sheet", {name: name for name in sheets}, f"{cause}; the sheets are {some_names(sheets)}", file.name)
    for name in sheets.keys() - fitting:
        ledger.leave_out("other sheets", f"{file.name}, {quoted(name)}")
    return _Sheet(fitting[0], sheets[fitting[0]], len(sheets) > 1 and bool(wanted or ledger.choices.column))


def _entries(rows: list[Row], file: InputFile, ledger: ImportLog) -> tuple[list[str], list[_Entry]]:
    """The names of the columns, and each row's cells by name."""
    wanted = ledger.choices.column
    rows = rows[next((at for at, (_, cells) in enumerate(rows) if filled(cells)), len(rows)) :]
    if not rows:
        return [], []
    at = None if wanted.isdecimal() else named_header(rows, wanted)
    if wanted.isdecimal():
        header = [str(number + 1) for number in range(len(rows[likely_header(rows)][1]))]
        at, columns = -1, _names(header, file, rows[0][0])
    else:
        at = named_header(rows, "") if at is None else at
        at = likely_header(rows) if at is None else at
        header = rows[at][1]
        columns = _names(header, file, rows[at][0])
    if not text_rows.text_column(columns, wanted):
        numbers = {str(number): f"Column {number}, in a file without a header" for number in range(1, len(columns) + 1)}
        raise text_rows.which_column(columns, wanted, file.name, rows[max(at, 0)][0], numbers)
    for line, cells in rows[: max(at, 0)]:
        ledger.leave_out("rows above the header", file.name, line, bool(filled(cells)))
    body = [(line, cells) for line, cells in rows[at + 1 :] if filled(cells) and (at < 0 or cells != header)]
    _check_widths(body, len(columns), len(header), file)
    return columns, [(line, dict(zip(columns, map(str.strip, cells), strict=False))) for line, cells in body]


def _names(header: list[str], file: InputFile, line: int) -> list[str]:
    last = max(at for at, cell in enumerate(header) if cell.strip())
    if last >= MAX_COLUMNS:
        raise InputError(f"a table may have {MAX_COLUMNS:,} columns at most", file.name, line)
    names = [" ".join(cell.split()) or f"column {at + 1}" for at, cell in enumerate(header[: last + 1])]
    for name, count in Counter(map(text_rows.folded, names)).items():
        if count > 1:
            raise InputError(f"{count} columns are called {quoted(name)}; give each its own name", file.name, line)
    return names


def _check_widths(body: list[Row], named: int, width: int, file: InputFile) -> None:
    """A separator in an unquoted text would shift the cells after it. Only the row's length gives that away."""
    is_even = file.path.suffix.lower() not in WORKBOOK_SUFFIXES and any(len(cells) == width for _, cells in body)
    for line, cells in body:
        if filled(cells[named:]) or (is_even and len(cells) > width):
            cause = f"this row has {counted(len(cells), 'cell')}, and the header names {named}"
            raise InputError(f"{cause}; name every column, and quote a text that holds the separator", file.name, line)


FORMAT = Format(
    suffixes=(*DELIMITED_SUFFIXES, ".xlsx", *JSON_SUFFIXES),
    recognises_path=lambda file: file.path.suffix.lower() in WORKBOOK_SUFFIXES,
    recognises_text=lambda sample: sample.suffix in DELIMITED_SUFFIXES and delimited.has_texts(sample.head),
    is_fallback_for=lambda sample: sample.suffix in DELIMITED_SUFFIXES,
    detection_order=1,
    read=read,
    survey=lambda file, sketch, ledger: None,
)
CSV = Format(
    title="Spreadsheet (CSV)",
    suffixes=(".csv",),
    read_as="table",
    write=spreadsheet.write,
    export_suffix=".csv",
    holds_annotators=True,
)
TSV = Format(suffixes=(".tsv",), read_as="table")
XLSX = Format(suffixes=(".xlsx",), read_as="table")
