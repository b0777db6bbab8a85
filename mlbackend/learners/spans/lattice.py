"""Reading one sentence's tag scores: the best tagging, and the probability of each whole span."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction
from mlbackend.learners.spans.tags import Candidate, TagSet, runs_of

FORBIDDEN = -1e4


def barred_moves(tags: int) -> tuple[np.ndarray, np.ndarray]:
    """What to add to the scores of moves, and of a sentence's first tag, so that no span goes on without beginning."""
    moves, first = np.zeros((tags, tags)), np.zeros(tags)
    for inside in range(2, tags, 2):
        moves[:, inside] = first[inside] = FORBIDDEN
        moves[inside - 1 : inside + 1, inside] = 0
    return moves, first


@dataclass(frozen=True)
class Lattice:
    """Log scores: of each tag at each token, of each move from tag to tag, and of each tag coming first."""

    scores: np.ndarray
    moves: np.ndarray
    first: np.ndarray

    def candidates(self, floor: float) -> Iterator[Candidate]:
        """Every span whose probability, summed over all taggings that hold it, reaches `floor`."""
        scores, moves, steps = self.scores, self.moves, np.exp(self.moves)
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
                    path += moves[tag, inside] + scores[last + 1, inside]
                    tag, goes_on = inside, np.exp(path + backward[last + 1, inside])
                if reaches - goes_on >= floor:
                    yield Candidate(int(first), last + 1, int(kind), float(reaches - goes_on))
                if goes_on < floor:
                    break

    def best_tags(self) -> list[int]:
        best, came_from = self.scores[0] + self.first, []
        for row in self.scores[1:]:
            ways = best[:, None] + self.moves
            came_from.append(ways.argmax(0))
            best = ways.max(0) + row
        tags = [int(best.argmax())]
        for earlier in reversed(came_from):
            tags.append(int(earlier[tags[-1]]))
        return tags[::-1]


def best_tagging(text: Text, lattices: Mapping[int, Lattice], tags: TagSet, floor: float) -> Prediction:
    """Suggests each sentence's one best tagging, as the published taggers do. `lattices` are by first token."""
    return tags.decide(text, *weighed_and_best(lattices, floor))


def weighed_and_best(lattices: Mapping[int, Lattice], floor: float) -> tuple[list[Candidate], list[Candidate]]:
    weighed: list[Candidate] = []
    picked: list[Candidate] = []
    for start, lattice in lattices.items():
        chances = {(one.first, one.stop, one.kind): one.confidence for one in lattice.candidates(floor)}
        weighed += (Candidate(*run, chance).moved(start) for run, chance in chances.items())
        picked += (Candidate(*run, chances.get(run, floor)).moved(start) for run in runs_of(lattice.best_tags()))
    return weighed, picked


def sentence_lattices(text: Text, scores: np.ndarray, moves: np.ndarray, first: np.ndarray) -> dict[int, Lattice]:
    """From a row of scores for each token of the text."""
    sentences = map(text.sentence_tokens, range(len(text.sentences)))
    return {held.start: Lattice(scores[held.start : held.stop], moves, first) for held in sentences}


def _log_product(logs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    peak = logs.max()
    return np.log(np.exp(logs - peak) @ matrix + 1e-300) + peak
