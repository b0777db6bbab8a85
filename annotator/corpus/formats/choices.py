"""The user's choices about how files are read, and the error that asks for a missing one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict, Unpack

from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed, quoted

CODE_POINTS, UTF_16 = "code-points", "utf-16"
ADD, DROP = "add", "drop"
STOP, MEND, MEND_OR_DROP = "stop", "mend", "mend-or-drop"
BAD_MARKS = (STOP, MEND, DROP, MEND_OR_DROP)
FILE, PARAGRAPH, LINE, ASK = "file", "paragraph", "line", "ask"
CONTEXT_UNITS = (FILE, PARAGRAPH, LINE)
NEW, KEEP, UPDATE, ACCEPT = "new", "keep", "update", "accept"
_NAMED_IN_A_MESSAGE = 20


@dataclass(frozen=True, kw_only=True)
class Choices:
    column: str = ""
    id_column: str = ""
    sheet: str = ""
    offsets: str = ""
    tag_names: str = ""
    by_annotator: bool = False
    # Of every text file. UTF-8 by default.
    encoding: str = ""
    # One of BAD_MARKS, for marks that don't fit their text. STOP by default.
    bad_marks: str = ""
    # Of plain text: one of CONTEXT_UNITS, or "" for the usual one. ASK is the same, but asks where there is doubt.
    context_per: str = ""
    # Identify rows and objects by their file and position, and keep their ids as metadata.
    ignore_ids: bool = False
    # For an id that the project has with another text. NEW imports the record under a new id, and KEEP keeps the
    # stored text. "" asks about a record without marks, and is like KEEP for one with marks.
    changed_texts: str = ""
    # For metadata that differs from the stored values. UPDATE replaces them, and KEEP and "" work as above.
    changed_metadata: str = ""
    # For marks whose origin is a model: ACCEPT or DROP. "" asks, unless the import says whose the marks are.
    model_marks: str = ""
    # These three name labels, link types, attributes or fields: as NAME, or for one kind alone as in link:NAME.
    mapping: Mapping[str, str] = field(default_factory=dict)
    add: Sequence[str] = ()
    drop: Sequence[str] = ()
    # What becomes of every other name that the scheme lacks: ADD, DROP, or "" to ask.
    unknown: str = ""


class UnknownName(TypedDict):
    kind: str
    name: str
    count: int


class QuestionDetails(TypedDict, total=False):
    # By answer: a sample of what it would give.
    previews: dict[str, str]
    summary: str
    cases: list[str]
    # Other options that settle the question when they are true, each with a description.
    instead: dict[str, str]
    # For the option "unknown": the names that the scheme lacks, and what else adding them would change.
    names: list[UnknownName]
    effect: str


class Question(QuestionDetails):
    """A failed import job stores this as JSON, and the API shows it."""

    # The field of `Choices` to set.
    option: str
    # The values that it can take, each with a description.
    answers: NotRequired[dict[str, str]]


class AnswerNeeded(InputError):
    """The files can be imported once someone has answered `question`."""

    def __init__(self, cause: str, file: str, line: int | None, question: Question) -> None:
        super().__init__(cause, file, line)
        self.question = question


def ask(
    option: str,
    answers: Mapping[str, str],
    cause: str,
    file: str,
    line: int | None = None,
    **details: Unpack[QuestionDetails],
) -> AnswerNeeded:
    return AnswerNeeded(cause, file, line, {"option": option, "answers": dict(answers), **details})


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From pairs written OLD=NEW."""
    mapping = {}
    for pair in pairs:
        old, _, new = map(str.strip, pair.rpartition("="))
        if not (old and new):
            raise InputError(f"A mapping is written OLD=NEW, and {quoted(pair)} isn't.")
        mapping[old] = new
    return mapping


def some(phrases: Sequence[str], last: str = "and", *, limit: int = _NAMED_IN_A_MESSAGE) -> str:
    """Lists the first `limit` phrases, and counts the rest."""
    more = len(phrases) - limit
    return listed([*phrases[:limit], f"{more:,} more"] if more > 0 else phrases, last)


def some_names(names: Iterable[str]) -> str:
    return some([quoted(name) for name in names])
