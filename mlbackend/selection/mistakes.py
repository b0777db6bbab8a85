"""Finds probable annotation mistakes: places where a markup differs from a model's out-of-fold prediction."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from annotator.corpus.markup import Markup, SpanKey
from annotator.corpus.matching import shared_characters
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import LinkKey, link_keys
from annotator.corpus.text import Text
from annotator.corpus.wording import quoted

Kind = Literal["missing", "boundary", "label", "extra", "missing link", "extra link"]

# Probabilities below this are not computed. It is also added to denominators, to keep the odds finite.
LEAST_CHANCE = 1e-4
# Prior odds that the annotator, and not a confident model, is wrong in each way. These were tuned
# on mistakes planted in the problem-solving corpus's dev split.
WEIGHTS: dict[Kind, float] = {
    "missing": 1, "boundary": 1, "label": 1, "extra": 0.001, "missing link": 10, "extra link": 10,
}  # fmt: skip
# The odds of a boundary mistake are multiplied by this for each differing word after the first,
# because a large difference is more often deliberate.
WEIGHT_FOR_EACH_WORD_OFF = 0.4
_RIVAL_FROM = 0.1
_SHOWN = 3


class ProbableMistake(Struct, frozen=True, omit_defaults=True):
    """`marked` is the annotator's span and `expected` the model's. For a link they are its two ends."""

    kind: Kind
    odds: float
    marked: SpanKey | None = None
    expected: SpanKey | None = None
    link: str = ""

    def sentence(self, text: Text) -> str:
        marked, expected = (
            f"{key[0]} {quoted(text.quote(key[1]), 90)}" if key else "" for key in (self.marked, self.expected)
        )
        return {
            "missing": f"{expected} may be missing.",
            "extra": f"{marked} may be no span at all.",
            "missing link": f"A {self.link} link from {marked} to {expected} may be missing.",
            "extra link": f"The {self.link} link from {marked} to {expected} may be wrong.",
        }.get(self.kind, f"{marked} may be {expected}.")


def probable_mistakes(
    text: Text, markup: Markup, spans: Mapping[SpanKey, float], links: Mapping[LinkKey, float], scheme: Scheme
) -> list[ProbableMistake]:
    """The most probable few. Each has the odds of the markup with that one correction against the markup as it is."""
    found = [*_about_spans(text, markup, spans, scheme), *_about_links(link_keys(markup, scheme), links)]
    return sorted(found, key=lambda mistake: -mistake.odds)[:_SHOWN]


def mistake_score(found: list[ProbableMistake]) -> float:
    return math.log1p(sum(mistake.odds for mistake in found))


def _odds(kind: Kind, changed: float, standing: float) -> float:
    return WEIGHTS[kind] * changed / (standing + LEAST_CHANCE)


def _about_spans(
    text: Text, markup: Markup, chances: Mapping[SpanKey, float], scheme: Scheme
) -> Iterator[ProbableMistake]:
    marked = dict.fromkeys(span.key for span in markup.spans if len(span.fragments) == 1)

    def compete(one: SpanKey, other: SpanKey) -> bool:
        comparable = not scheme.overlap or one[0] == other[0] or one[1] == other[1]
        return comparable and shared_characters(one[1], other[1]) > 0

    for key, chance in chances.items():
        if key in marked or chance < _RIVAL_FROM:
            continue
        rivals = [span.key for span in markup.spans if compete(span.key, key)]
        if not rivals:
            # The probability of a span with this label here, whatever its exact boundaries.
            anywhere = min(
                sum(sure for other, sure in chances.items() if other[0] == key[0] and compete(other, key)), 1
            )
            yield ProbableMistake("missing", _odds("missing", chance, 1 - anywhere), expected=key)
        elif len(rivals) == 1 and rivals[0][1] == key[1]:
            yield ProbableMistake("label", _odds("label", chance, chances.get(rivals[0], 0)), rivals[0], key)
        elif len(rivals) == 1 and rivals[0] in marked and rivals[0][0] == key[0]:
            off = len(set(text.tokens_in(*key[1][0])) ^ set(text.tokens_in(*rivals[0][1][0])))
            odds = _odds("boundary", chance, chances.get(rivals[0], 0)) * WEIGHT_FOR_EACH_WORD_OFF ** max(off - 1, 0)
            yield ProbableMistake("boundary", odds, rivals[0], key)
    for key in marked:
        if (anything := sum(sure for other, sure in chances.items() if compete(other, key))) < 0.5:
            yield ProbableMistake("extra", _odds("extra", 1 - anything, anything), key)


def _about_links(drawn: set[LinkKey], chances: Mapping[LinkKey, float]) -> Iterator[ProbableMistake]:
    for key, chance in chances.items():
        kind: Kind = "extra link" if key in drawn else "missing link"
        if (standing := chance if key in drawn else 1 - chance) < 0.5:
            yield ProbableMistake(kind, _odds(kind, 1 - standing, standing), key[1], key[2], key[0])
