"""Comparing someone's practice with gold that may be older than the rubric."""

from collections.abc import Collection

from msgspec.structs import replace

from annotator.corpus.markup import Markup
from annotator.corpus.matching import shared_characters
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.validation import validate


def comparable(gold: Markup, attempt: Markup, text: Text, scheme: Scheme) -> tuple[Markup, Markup]:
    """Both without the places where the gold breaks the scheme of the attempt, and so can't say what is right."""
    allowed = _allowed(gold, text, scheme)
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
    return allowed, replace(_without(attempt, unjudged), answers=answers)


def _allowed(markup: Markup, text: Text, scheme: Scheme) -> Markup:
    """Checked again after each removal, since a statement's parts can't stay without its anchor."""
    while problems := [one for one in validate(markup, text, scheme) if one.spans or one.links]:
        spans = {id for problem in problems if not problem.links for id in problem.spans}
        markup = _without(markup, spans, {id for problem in problems for id in problem.links})
    return replace(markup, answers={name: one for name, one in markup.answers.items() if name in scheme.field})


def _without(markup: Markup, spans: set[str], links: Collection[str] = ()) -> Markup:
    return replace(
        markup,
        spans=tuple(span for span in markup.spans if span.id not in spans),
        links=tuple(one for one in markup.links if one.id not in links and spans.isdisjoint((one.source, one.target))),
    )
