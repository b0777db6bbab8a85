"""A disagreement between versions of a context, and an adjudicator's decision on it."""

from dataclasses import dataclass, field

from msgspec import Struct

from annotator.corpus.agreement.disagreements import DisagreementKind
from annotator.corpus.markup import Link, Span, SpanKey
from annotator.corpus.text import Range

REJECT, EDIT = "reject", "edit"


class Decision(Struct, frozen=True, omit_defaults=True):
    """`choice` is an option's key, "reject", or "edit" with the `span` that takes the options' place."""

    choice: str
    span: SpanKey | None = None
    reason: str = ""


@dataclass
class Option:
    """What some people marked. For a link or a grouping, `spans` are its source and target."""

    key: str
    people: list[str] = field(default_factory=list)
    spans: tuple[Span, ...] = ()
    link: Link | None = None
    answer: str = ""


@dataclass
class Dispute:
    id: str
    kind: DisagreementKind
    subject: str
    place: Range
    options: list[Option]
    # Those who could have marked it and did not.
    against: list[str]
    decision: Decision | None
    # The key of the option that the present gold has, or "reject". None without gold, or if gold lacks a link's ends.
    in_gold: str | None = None
    # Gold's choice as a default decision. None if someone has come to differ from the gold since it was settled.
    upheld: Decision | None = None
    # Whether it is about a link that the scheme doesn't allow. That needs a decision even if everyone drew it.
    forbidden: bool = False

    @property
    def chosen(self) -> Option | None:
        return self.option(self.decision.choice) if self.decision else None

    @property
    def is_about_spans(self) -> bool:
        return self.kind not in ("grouping", "link", "answer")

    def option(self, key: str | None) -> Option | None:
        return next((option for option in self.options if option.key == key), None)

    def allows(self, decision: Decision) -> bool:
        if decision.choice == EDIT or decision.span:
            return self.is_about_spans and decision.choice == EDIT and decision.span is not None
        return decision.choice == REJECT or self.option(decision.choice) is not None

    @property
    def outcome(self) -> str | None:
        """The choice that the merge follows. Until it is decided, gold stays as it is."""
        return self.decision.choice if self.decision else self.in_gold

    @property
    def dissent(self) -> set[tuple[str, ...]]:
        """A (person, mark) pair for each mark in dispute that only one of that person and gold has."""

        def marks(option: Option | None) -> set[str]:
            if option is None:
                return set()
            return {span.id for span in option.spans} if self.is_about_spans else {f"{self.subject} {option.key}"}

        in_gold = marks(self.option(self.in_gold))
        stances = [
            *((name, option) for option in self.options for name in option.people),
            *((name, None) for name in self.against),
        ]
        return {(name, mark) for name, option in stances for mark in marks(option) ^ in_gold}
