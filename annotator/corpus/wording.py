"""Small phrases that messages share."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], last: str = "and") -> str:
    *others, final = [*words] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def quoted(text: str, limit: int = 40) -> str:
    return f"“{text if len(text) <= limit else text[: limit - 1] + '…'}”"


def quoted_apart(one: str, other: str, limit: int = 60) -> tuple[str, str]:
    """Two texts, each quoted from shortly before the place where they first differ."""
    one, other = " ".join(one.split()), " ".join(other.split())
    shorter, longer = sorted((len(one), len(other)))
    difference = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    start = 0 if longer <= limit else max(difference - limit // 2, 0)
    opening = "…" if start else ""
    return quoted(opening + one[start:], limit), quoted(opening + other[start:], limit)


def figure(value: float | None, places: int = 2) -> str:
    return "undefined" if value is None else f"{round(value, places) + 0.0:.{places}f}".replace("-", "−")


def interval(bounds: Sequence[float] | None, places: int = 2) -> str:
    return f"{figure(bounds[0], places)} to {figure(bounds[1], places)}" if bounds else ""


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else figure(value, 3)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if at else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in (headings, *rows)
    )
    return "\n".join(line.rstrip() for line in lines)
