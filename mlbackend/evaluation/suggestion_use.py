"""What annotators do with suggestions, and what suggestions do to their work."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from annotator.corpus.edits import count_edits, edits_from_scratch
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import Tally
from annotator.corpus.suggestion_outcomes import fates_of, successors
from annotator.corpus.text import Text
from mlbackend.evaluation.figures import AcceptanceFigures, AcceptanceRow, EffectFigures, EffectRow
from mlbackend.evaluation.measures import RESAMPLES

FEWEST_TO_COMPARE = 5


class Submitted(NamedTuple):
    """A submission, with the suggestion that its annotator saw or that was withheld from them."""

    markup: Markup
    suggestion: Markup
    seconds: float
    # Needed only to tell whether two answers are the same.
    text: Text | None = None


def acceptance(work: Sequence[Submitted], scheme: Scheme) -> AcceptanceFigures:
    fates: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for markup, suggestion, _, text in work:
        found = fates_of(suggestion, markup, scheme, text)
        for span in suggestion.spans:
            fates[span.label][found.spans[span.id]] += 1
        for label, _ in {span.key for span in markup.spans} - {*successors(suggestion, markup).values()}:
            fates[label]["added"] += 1
        for kind in scheme.relations:
            offered = Counter(found.links[link.id] for link in suggestion.links if link.type == kind)
            added = sum(link.type == kind for link in markup.links) - offered["accepted"]
            if counts := offered + Counter(added=added):
                fates[kind].update(counts)
        if scheme.learnt_field:
            name = scheme.learnt_field.name
            if fate := found.answers.get(name):
                fates[name][fate] += 1
            if name in markup.answers and fate in (None, "rejected"):
                fates[name]["added"] += 1

    def row(title: str, counts: Counter[str]) -> AcceptanceRow:
        offered = counts.total() - counts["added"]
        shares = {fate: counts[fate] / offered if offered else None for fate in ("accepted", "corrected", "rejected")}
        return cast(AcceptanceRow, {"title": title, "suggested": offered, "added": counts["added"], **shares})

    scratch = sum(edits_from_scratch(one.markup, scheme) for one in work)
    return {
        "annotations": len(work),
        "all": row("All", sum(fates.values(), Counter())),
        "rows": [row(name, fates[name]) for name in (*scheme.label, *scheme.relations, *scheme.field) if name in fates],
        "edit_share": sum(count_edits(one.suggestion, one.markup, scheme, one.text) for one in work) / scratch
        if scratch
        else None,
    }


def effects(assisted: Sequence[Submitted], blind: Sequence[Submitted], scheme: Scheme) -> EffectFigures:
    """Compares assisted with blind work. The groups are random, so suggestions cause any clear difference."""
    summary: EffectFigures = {"assisted": len(assisted), "blind": len(blind), "needed": FEWEST_TO_COMPARE, "rows": []}
    if min(len(assisted), len(blind)) < FEWEST_TO_COMPARE:
        return summary

    def closeness(one: Submitted) -> tuple[float, float]:
        tally = Tally.of((span.key for span in one.markup.spans), (span.key for span in one.suggestion.spans))
        return 2 * tally.matched, tally.found + tally.expected

    def share_of(label: str) -> Callable[[Submitted], tuple[float, float]]:
        return lambda one: (sum(span.label == label for span in one.markup.spans), len(one.markup.spans))

    # Each has a title, decimal places, and a numerator and denominator. API submissions have no time.
    ratios: list[tuple[str, int, Callable[[Submitted], tuple[float, float]]]] = [
        ("Seconds for a context", 0, lambda one: (one.seconds, one.seconds > 0)),
        ("Spans in a context", 1, lambda one: (len(one.markup.spans), 1)),
        ("Closeness to the model, as span F1", 2, closeness),
        *((f"{label}, share of spans", 2, share_of(label)) for label in scheme.label),
    ]
    chance = np.random.default_rng(0)
    draws = [chance.multinomial(len(group), [1 / len(group)] * len(group), RESAMPLES) for group in (assisted, blind)]
    for title, places, terms in ratios:
        groups = [np.array([terms(one) for one in group], float) for group in (assisted, blind)]
        if not all(group[:, 1].any() for group in groups) or not any(group[:, 0].any() for group in groups):
            continue
        with np.errstate(invalid="ignore"):
            ours, theirs = (np.divide(*(times @ group).T) for times, group in zip(draws, groups, strict=True))
        low, high = np.nanpercentile(ours - theirs, [2.5, 97.5]).tolist()
        with_, without = (float(np.divide(*group.sum(0))) for group in groups)
        row = EffectRow(
            title=title, places=places, difference=with_ - without, assisted=with_, blind=without,
            interval=[low, high], clear=low > 0 or high < 0,
        )  # fmt: skip
        summary["rows"].append(row)
    return summary
