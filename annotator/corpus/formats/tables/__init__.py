"""Texts in a column of a CSV, TSV, xlsx or JSONL file."""

# A row's line in the file, and its cells.
Row = tuple[int, list[str]]
