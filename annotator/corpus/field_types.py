"""The types that a scheme's answer fields can have. docs/schemes.md shows how to add one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from annotator.corpus.markup import Answer, Markup
from annotator.corpus.registry import Registry
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation

if TYPE_CHECKING:
    from annotator.corpus.scheme import Field, Scheme


class FieldType:
    """How answers are validated, compared, shown and learnt. As it stands, this is free text.

    Most types override only `normalize`. The methods that take a markup are for answers that bear on the spans.
    """

    # "module:name" of the `AnswerLearnerSpec` of the learner that suggests answers, if there is one.
    learner: str = ""
    # What annotators read on the rubric page, and what readers of a released dataset do.
    help: str = ""
    release_note: str = ""
    # What makes two answers equal, such as "its value". The agreement report quotes it.
    compared_by: str = ""
    # Whether its fields may have `labels`, which tie an answer to the spans.
    takes_labels: bool = False

    def normalize(self, answer: str, text: Text) -> str:
        """The form that all equal answers share. Raises InputError to refuse the answer, which is never blank."""
        return answer

    def display(self, answer: str, text: Text) -> str:
        """A valid answer, as adjudicators read it."""
        return self.normalize(answer, text)

    def why_not_carried_over(self, theirs: Text, ours: Text) -> str:
        """Why an answer on their copy of a text would mean something else on ours. Blank if it wouldn't."""
        return ""

    def scheme_faults(self, field: Field, scheme: Scheme) -> Iterable[str]:
        """What is wrong with the way that the scheme declares this field."""
        return ()

    def errors(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        """What stops a submission, other than an invalid answer."""
        return ()

    def gold_errors(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        """What an annotator may submit, but gold may not have."""
        return ()

    def hints(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        return ()

    def method(self, field: Field, markup: Markup, text: Text) -> Hashable:
        """How the answer was reached. An adjudicator must choose between equal answers whose methods differ."""
        return ()

    def labels_conflict(self, field: Field, labels: set[str]) -> bool:
        """Whether these labels can't all be right for the same words."""
        return False

    def implied_markup(self, field: Field, answer: str, text: Text) -> Markup:
        """The answer, with any spans that follow from it."""
        return Markup(answers={field.name: Answer(answer, "imported")})


TEXT = FieldType()

# A choice is text, which validation holds to the field's `choices`.
FIELD_TYPES: Registry[FieldType] = Registry(
    "rubricator.field_types",
    {"text": TEXT, "choice": TEXT, "expression": "annotator.word_problems.field_type:EXPRESSION"},
)
