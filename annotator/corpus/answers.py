"""Validates, compares and shows answers, by asking each field's type."""

from collections.abc import Iterator

from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Field, Scheme
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation


def why_unusable(field: Field, answer: str, text: Text) -> str:
    try:
        if answer.strip():
            field.field_type.normalize(answer, text)
    except InputError as error:
        return str(error)
    return ""


def normalize_answer(field: Field, answer: str, text: Text | None) -> str:
    """The form that all equal answers share. A blank or invalid answer stays as it was written."""
    try:
        return field.field_type.normalize(answer, text) if text and answer.strip() else answer
    except InputError:
        return answer


def display_answer(field: Field, answer: str, text: Text) -> str:
    is_valid = answer.strip() and not why_unusable(field, answer, text)
    return field.field_type.display(answer, text) if is_valid else answer


def answer_keys(markup: Markup, scheme: Scheme, text: Text | None) -> set[tuple[str, str]]:
    """Each answered field, with its normalised answer."""
    return {
        (field.name, normalize_answer(field, answer.value, text))
        for field in scheme.fields
        if (answer := markup.answers.get(field.name)) and answer.value.strip()
    }


def why_not_carried_over(markup: Markup, theirs: Text, ours: Text, scheme: Scheme) -> str:
    """Blank if the answers mean the same on our copy of the text as on theirs."""
    types = (field.field_type for field in scheme.fields if field.name in markup.answers)
    return next(filter(None, (one.why_not_carried_over(theirs, ours) for one in types)), "")


def answer_hints(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Violation]:
    for field in scheme.fields:
        yield from field.field_type.hints(field, markup, text)
