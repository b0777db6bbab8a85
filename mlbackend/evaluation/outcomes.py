"""How a model did on one context, as counts that can be added up, resampled and stored."""

from collections.abc import Iterable

from msgspec import Struct

from annotator.corpus.edits import count_edits, edits_from_scratch
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import Scorer, Tally
from mlbackend.learners.contract import Example

# Matched, found and expected.
Counts = tuple[int, int, int]


class ContextOutcome(Struct, frozen=True):
    spans: dict[str, Counts]
    statements: Counts
    links: Counts
    # Given the gold spans, each pair is classed as linked or not. These are the counts for the two classes.
    linked: Counts
    unlinked: Counts
    edits: int
    edits_from_scratch: int
    answers: Counts = (0, 0, 0)


def outcome_of(example: Example, found: Markup, given_spans: Markup, scheme: Scheme) -> ContextOutcome:
    scorer = Scorer(scheme)
    scorer.add(example.text, example.markup, found, given_spans)
    spans = {label: _counts(tally) for label, tally in scorer.spans.items() if tally.f1 is not None}
    linked, unlinked = map(_counts, scorer.by_decision())
    edits = count_edits(found, example.markup, scheme, example.text), edits_from_scratch(example.markup, scheme)
    return ContextOutcome(
        spans, _counts(scorer.statements), _counts(scorer.links), linked, unlinked, *edits, _counts(scorer.answers)
    )


def _counts(tally: Tally) -> Counts:
    return tally.matched, tally.found, tally.expected


def span_f1(outcomes: Iterable[ContextOutcome]) -> float | None:
    return sum((Tally(*counts) for outcome in outcomes for counts in outcome.spans.values()), Tally()).f1


def edit_share(outcomes: Iterable[ContextOutcome]) -> float | None:
    """The edits that correct the suggestions, as a share of those that mark the same contexts from scratch."""
    edits = [(outcome.edits, outcome.edits_from_scratch) for outcome in outcomes]
    scratch = sum(count for _, count in edits)
    return sum(count for count, _ in edits) / scratch if scratch else None
