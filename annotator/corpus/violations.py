"""What validation finds wrong with markup."""

from collections.abc import Iterable
from typing import Literal

from annotator.corpus.markup import Value
from annotator.corpus.text import Range


class Violation(Value, frozen=True):
    """One finding of validation.

    A "fault" makes markup meaningless and is never stored. An "error" breaks the scheme and stops a submission.
    A "hint" stops nothing; `fix` is the stretch that its span should cover instead.
    """

    code: str
    severity: Literal["fault", "error", "hint"]
    message: str
    spans: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    rule: str = ""
    fix: Range | None = None


def one_of_each_rule(problems: Iterable[Violation]) -> list[Violation]:
    firsts: dict[str, Violation] = {}
    for violation in problems:
        firsts.setdefault(violation.code, violation)
    return list(firsts.values())
