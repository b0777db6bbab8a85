"""What a person may decide about an import, and the errors that ask them to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed, quoted

CODE_POINTS, UTF_16 = "code-points", "utf-16"
ADD, DROP = "add", "drop"
_NAMED_IN_A_MESSAGE = 20


@dataclass(frozen=True, kw_only=True)
class Choices:
    column: str = ""
    id_column: str = ""
    sheet: str = ""
    offsets: str = ""
    tag_names: str = ""
    by_annotator: bool = False
    # These three name labels, link types, attributes or fields: as NAME, or for one kind alone as in link:NAME.
    mapping: Mapping[str, str] = field(default_factory=dict)
    add: Sequence[str] = ()
    drop: Sequence[str] = ()
    # What becomes of every other name that the scheme lacks: ADD, DROP, or "" to ask.
    unknown: str = ""


class Undecided(InputError):
    """The files can be imported once someone has answered `question`, whose "option" names one of the Choices."""

    def __init__(self, cause: str, file: str, line: int | None, question: dict[str, Any]) -> None:
        super().__init__(cause, file, line)
        self.question = question


def ask(option: str, answers: Mapping[str, str], cause: str, file: str, line: int | None = None) -> Undecided:
    """`answers` are the values that the option could take, each with a description."""
    return Undecided(cause, file, line, {"option": option, "answers": dict(answers)})


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From pairs written OLD=NEW."""
    mapping = {}
    for pair in pairs:
        old, _, new = map(str.strip, pair.rpartition("="))
        if not (old and new):
            raise InputError(f"A mapping is written OLD=NEW, and {quoted(pair)} isn't.")
        mapping[old] = new
    return mapping


def some(phrases: Sequence[str], last: str = "and") -> str:
    more = len(phrases) - _NAMED_IN_A_MESSAGE
    return listed([*phrases[:_NAMED_IN_A_MESSAGE], f"{more:,} more"] if more > 0 else phrases, last)


def some_names(names: Iterable[str]) -> str:
    return some([quoted(name) for name in names])
