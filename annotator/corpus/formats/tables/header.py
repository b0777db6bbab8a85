"""Finds the row that names a table's columns, below any title."""

from collections.abc import Sequence

from annotator.corpus.formats.tables import Row
from annotator.corpus.formats.text_rows import TEXT_COLUMNS, folded

SAMPLE_ROWS = 30


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def named_header(rows: Sequence[Row], wanted: str) -> int | None:
    """The place of the first row that has the wanted column, or one with a usual name for text."""
    names = {folded(wanted)} if wanted else set(TEXT_COLUMNS)
    found, widest_above = [], 0
    for at, (_, cells) in enumerate(rows[:SAMPLE_ROWS]):
        # If an earlier row is as wide, this row is data that happens to hold a column's name.
        if not names.isdisjoint(map(folded, cells)) and (wanted or filled(cells) > widest_above or widest_above == 1):
            found.append(at)
        widest_above = max(widest_above, filled(cells)) if filled(cells) else 0
    # A title above the table may also be a word such as "Text".
    return next((at for at in found if filled(rows[at][1]) > 1), found[0] if found else None)


def likely_header(rows: Sequence[Row]) -> int:
    """For a table in which `named_header` finds none: the first of the rows with the most cells."""
    return max(range(min(len(rows), SAMPLE_ROWS)), key=lambda at: filled(rows[at][1]))
