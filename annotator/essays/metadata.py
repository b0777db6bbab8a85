"""An essay's student and class, read from the other columns of the table that it was imported from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

# In order of preference.
_NAME_COLUMNS = ("student name", "student", "pupil", "name", "author", "student id")
_MAX_VALUE_LENGTH, _MAX_GROUPS_IN_A_COLUMN = 100, 100
GROUP_SEPARATOR = ": "


def short_values(metadata: Mapping[str, Any]) -> dict[str, str]:
    """Return the values that are short enough to name a person or a group."""
    plain = {key: str(value) for key, value in metadata.items() if type(value) in (str, int)}
    return {key: value for key, value in plain.items() if len(value) <= _MAX_VALUE_LENGTH}


def _folded(column: str) -> str:
    return " ".join(column.replace("_", " ").casefold().split())


def student_name(metadata: Mapping[str, Any]) -> str:
    values = {_folded(key): value for key, value in short_values(metadata).items()}
    in_parts = " ".join(values[part] for part in ("first name", "last name") if part in values)
    return next((values[column] for column in _NAME_COLUMNS if column in values), in_parts)


def metadata_groups(essays: Iterable[Mapping[str, Any]]) -> list[str]:
    """List groups such as "class: 7A", from columns with a few values that repeat. Name columns are skipped."""
    columns: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for metadata in essays:
        for key, value in short_values(metadata).items():
            if len(columns[key]) <= _MAX_GROUPS_IN_A_COLUMN:
                columns[key][value] += 1
    return sorted(
        f"{key}{GROUP_SEPARATOR}{value}"
        for key, sizes in columns.items()
        if not student_name({key: "-"}) and len(sizes) <= _MAX_GROUPS_IN_A_COLUMN
        if max(sizes.values()) > 1 or _folded(key) == "class"
        for value in sizes
    )
