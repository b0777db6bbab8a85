"""The rules of the annotation loop, which the workers and the simulation both follow. It loads no numpy."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")

FIRST_MODEL_AFTER = 5
MIN_CHANGES = 3
# How many waiting contexts each model sees for the first time. It bounds the time and cache that a large pool takes.
SAMPLE = 200
MOST_HELD_OUT = 60
MOST_BLIND_PERCENT = 50
# With fewer marked contexts than this, a model takes nearly every mark for a mistake.
FEWEST_TO_SEARCH = 20

DEFAULT_STRATEGY = "diverse"
RANDOM = "random"
STRATEGIES = {
    RANDOM: "as drawn",
    "uncertainty": "most expected mistakes first",
    "diverse": "most expected mistakes first, but unlike each other",
    "cost-aware": "most expected mistakes for the work first",
}


def changes_between_trainings(contexts: int) -> int:
    """Retrain after 10% more data. Less than that seldom changes a model's suggestions."""
    return max(MIN_CHANGES, contexts // 10)


def rescored(sample: int) -> int:
    """How many of the contexts that earlier models put first are scored again. Their features are cached."""
    return 2 * sample


def held_out_size(contexts: int) -> int:
    """10% of the training contexts, between 5 and 60. With fewer than 14 it is a third, and with fewer than 5, none."""
    return min(max(contexts // 10, min((contexts + 1) // 3, 5)), MOST_HELD_OUT) if contexts >= FIRST_MODEL_AFTER else 0


class HoldOutCandidate(NamedTuple):
    """A marked training context. It is `blind` if it was marked without a suggestion."""

    id: int
    source: Hashable
    text: Hashable
    blind: bool


def choose_held_out(newcomers: Sequence[HoldOutCandidate], room: int, learnt: Collection[HoldOutCandidate]) -> set[int]:
    """Picks up to `room` blind newcomers, in order. Equal texts stay on one side, and so do sources if possible."""
    texts = {one.text for one in learnt} | {one.text for one in newcomers if not one.blind}
    sources = {one.source for one in learnt} | {one.source for one in newcomers if not one.blind}
    by_source: dict[Hashable, list[HoldOutCandidate]] = {}
    by_text: dict[Hashable, list[HoldOutCandidate]] = {}
    for one in newcomers:
        if one.text not in texts:
            by_source.setdefault(one.source, []).append(one)
            by_text.setdefault(one.text, []).append(one)

    chosen: set[int] = set()
    for group in [*(group for source, group in by_source.items() if source not in sources), *by_text.values()]:
        wanted = chosen | {twin.id for one in group for twin in by_text[one.text]}
        if len(wanted) <= room:
            chosen = wanted
    return chosen


def apart_from(contexts: Sequence[T], held_out: Sequence[T], text_of: Callable[[T], Hashable]) -> list[T]:
    """The contexts to learn from. Copies of a held-out text are left out, since they would leak its answers."""
    unseen = {text_of(one) for one in held_out}
    return [one for one in contexts if text_of(one) not in unseen]
