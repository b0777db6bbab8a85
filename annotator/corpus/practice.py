"""Comparing someone's practice with gold that may be older than the rubric."""

from msgspec.structs import replace

from annotator.corpus.markup import Markup
from annotator.corpus.matching import shared_characters
from annotator.corpus.outdated_marks import without_breaks
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text


def comparable(gold: Markup, attempt: Markup, text: Text, scheme: Scheme) -> tuple[Markup, Markup]:
    """Removes from both the places where the gold breaks the attempt's scheme, since it can't judge those."""
    allowed = without_breaks(gold, text, scheme)
    kept = allowed.spans_by_id()
    outdated = [span for span in gold.spans if span.id not in kept]
    confirmed = {span.key for span in allowed.spans}
    unjudged = {
        span.id
        for span in attempt.spans
        if span.key not in confirmed and any(shared_characters(span.fragments, old.fragments) for old in outdated)
    }
    unanswered = {field.name for field in scheme.fields if field.required and field.name not in gold.answers}
    answers = {name: answer for name, answer in attempt.answers.items() if name not in unanswered}
    return allowed, replace(attempt.without(unjudged), answers=answers)
