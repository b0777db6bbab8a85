"""Decodes one sentence's tag scores: Viterbi for the best tagging, forward-backward for each span's probability."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction
from mlbackend.learners.spans.tags import ScoredSpan, TagSet, runs_of

FORBIDDEN = -1e4


def forbidden_transitions(tags: int) -> tuple[np.ndarray, np.ndarray]:
    """Penalties for transitions and for a sentence's first tag, so that an I tag can only follow its B or I."""
    transitions, first = np.zeros((tags, tags)), np.zeros(tags)
    for inside in range(2, tags, 2):
        transitions[:, inside] = first[inside] = FORBIDDEN
        transitions[inside - 1 : inside + 1, inside] = 0
    return transitions, first


class TagLattice(NamedTuple):
    """Log scores: of each tag at each token, of each transition between tags, and of each tag coming first."""

    scores: np.ndarray
    transitions: np.ndarray
    first: np.ndarray

    def candidates(self, floor: float) -> Iterator[ScoredSpan]:
        """Every span whose probability, summed over all taggings that hold it, reaches `floor`."""
        scores, transitions, steps = self.scores, self.transitions, np.exp(self.transitions)
        forward, backward = np.zeros_like(scores), np.zeros_like(scores)
        forward[0] = scores[0] + self.first
        for at in range(1, len(scores)):
            forward[at] = _log_product(forward[at - 1], steps) + scores[at]
            backward[-at - 1] = _log_product(backward[-at] + scores[-at], steps.T)
        total, least = np.logaddexp.reduce(forward[-1]), np.log(floor)

        for first, kind in np.argwhere((forward + backward - total)[:, 1::2] >= least):
            tag, inside = 2 * kind + 1, 2 * kind + 2
            path = forward[first, tag] - total
            for last in range(first, len(scores)):
                reaches = np.exp(path + backward[last, tag])
                goes_on = 0.0
                if last + 1 < len(scores):
                    path += transitions[tag, inside] + scores[last + 1, inside]
                    tag, goes_on = inside, np.exp(path + backward[last + 1, inside])
                if reaches - goes_on >= floor:
                    yield ScoredSpan(int(first), last + 1, int(kind), float(reaches - goes_on))
                if goes_on < floor:
                    break

    def viterbi(self) -> list[int]:
        best, came_from = self.scores[0] + self.first, []
        for row in self.scores[1:]:
            ways = best[:, None] + self.transitions
            came_from.append(ways.argmax(0))
            best = ways.max(0) + row
        tags = [int(best.argmax())]
        for earlier in reversed(came_from):
            tags.append(int(earlier[tags[-1]]))
        return tags[::-1]


def viterbi_prediction(text: Text, lattices: Mapping[int, TagLattice], tags: TagSet, floor: float) -> Prediction:
    """Suggests each sentence's one best tagging, as the published taggers do. `lattices` are by first token."""
    return tags.decide(text, *candidates_and_best(lattices, floor))


def candidates_and_best(lattices: Mapping[int, TagLattice], floor: float) -> tuple[list[ScoredSpan], list[ScoredSpan]]:
    weighed: list[ScoredSpan] = []
    picked: list[ScoredSpan] = []
    for start, lattice in lattices.items():
        chances = {(one.first, one.stop, one.kind): one.confidence for one in lattice.candidates(floor)}
        weighed += (ScoredSpan(*run, chance).moved(start) for run, chance in chances.items())
        picked += (ScoredSpan(*run, chances.get(run, floor)).moved(start) for run in runs_of(lattice.viterbi()))
    return weighed, picked


def lattices_by_sentence(
    text: Text, scores: np.ndarray, transitions: np.ndarray, first: np.ndarray
) -> dict[int, TagLattice]:
    """From a row of scores for each token of the text."""
    sentences = map(text.sentence_tokens, range(len(text.sentences)))
    return {held.start: TagLattice(scores[held.start : held.stop], transitions, first) for held in sentences}


def _log_product(logs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    peak = logs.max()
    return np.log(np.exp(logs - peak) @ matrix + 1e-300) + peak
