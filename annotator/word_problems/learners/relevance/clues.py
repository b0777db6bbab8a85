"""Features for how well a number's unit, or a sentence, matches the question and the rest of its problem."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from annotator.word_problems.learners.relevance.problem import A_NUMBER, SegmentedProblem

_UNIT_WORDS = 4
# A word is compared with this many others at most, which keeps the cost of a very long text linear.
_COMPARED = 1000


class Clues(NamedTuple):
    """A row for each sentence, or for each number."""

    measures: np.ndarray
    # The mean vectors of its own words, of its sentence and of the question.
    vectors: np.ndarray


class ClueFinder:
    def __init__(self, problem: SegmentedProblem, vectors: np.ndarray) -> None:
        self.problem, self.vectors = problem, vectors
        text, stems = problem.text, problem.stems
        self.sentences = text.tokens_by_sentence
        self.homes = np.repeat(range(len(self.sentences)), [*map(len, self.sentences)])
        self.is_content = np.array(
            [
                stem not in ("", A_NUMBER) and word.lower() not in ENGLISH_STOP_WORDS
                for stem, word in zip(stems, text.words, strict=True)
            ]
        )
        self.is_name = self.is_content & np.array([word.istitle() for word in text.words])
        directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
        asked = self.sentences[problem.question][:_COMPARED]
        others = np.flatnonzero(self.is_content)[:_COMPARED]
        elsewhere = np.where(self.homes[:, None] == self.homes[others], 0, directions @ directions[others].T)
        asked_stems = set(problem.terms[problem.question])
        spread = Counter(term for terms in problem.terms for term in set(terms))
        # For each token: whether the question has it, whether another sentence does, and how near each comes to it.
        self.matches = np.stack(
            [
                [stem in asked_stems for stem in stems],
                [spread[stem] > 1 for stem in stems],
                (directions @ directions[asked].T).max(1),
                elsewhere.max(1, initial=0),
            ],
            1,
        )
        self.means = np.stack([vectors[held].mean(0) for held in self.sentences])
        self.of_sentences = np.array([self._of_sentence(at) for at in range(len(self.sentences))])
        self.numbers_in = Counter(problem.homes)

    def _summary(self, tokens: Sequence[int]) -> list[float]:
        matches = self.matches[list(tokens)] if tokens else np.zeros((1, self.matches.shape[1]))
        return [bool(tokens), *matches.mean(0), *matches.min(0), *matches.max(0), *matches[0], *matches[-1]]

    def _of_sentence(self, at: int) -> list[float]:
        held, (own, asked) = self.sentences[at], self.means[[at, self.problem.question]]
        names, words = [one for one in held if self.is_name[one]], [one for one in held if self.is_content[one]]
        closeness = own @ asked / max(float(np.linalg.norm(own) * np.linalg.norm(asked)), 1e-6)
        return [closeness, *self._summary(names), *self._summary([one for one in words if not self.is_name[one]])]

    def _setting(self, sentence: int) -> list[float]:
        problem, here = self.problem, self.numbers_in[sentence]
        counts = [min(len(problem.numbers), 5) == count for count in range(1, 6)]
        outside = [len(problem.numbers) - here < least for least in (1, 2, 3)]
        place = [sentence == 0, sentence == problem.question, sentence == problem.question - 1]
        return [*counts, *outside, *place, here == 0, here > 1, self.numbers_in[problem.question] > 0]

    def _clues(self, measures: np.ndarray, own: np.ndarray, sentences: list[int], rivals: list[int]) -> Clues:
        """Adds how each item compares with its rivals, since an irrelevant one matches less well than they do."""
        among = measures[rivals or [0]]
        setting = np.array([self._setting(at) for at in sentences])
        rows = np.hstack([measures, measures - among.mean(0), measures - among.max(0), setting])
        context = [self.means[sentences], self.means[[self.problem.question] * len(sentences)]]
        return Clues(rows.astype(np.float32), np.stack([own, *context], 1).astype(np.float16))

    def for_sentences(self) -> Clues:
        every = list(range(len(self.sentences)))
        rivals = [at for at in every if self.numbers_in[at] and at != self.problem.question]
        return self._clues(self.of_sentences, self.means, every, rivals)

    def for_numbers(self) -> Clues | None:
        problem = self.problem
        if not problem.numbers:
            return None
        held = [problem.text.tokens_in(*number.place) for number in problem.numbers]
        units = [self._unit(tokens.stop, home) for tokens, home in zip(held, problem.homes, strict=True)]
        sharers = Counter(stem for unit in units for stem in {problem.stems[at] for at in unit})
        values = Counter(number.value for number in problem.numbers)
        rows = []
        for number, unit, home in zip(problem.numbers, units, problem.homes, strict=True):
            shared = [sharers[problem.stems[at]] > 1 for at in unit]
            of_value = [number.value == 1, values[number.value] > 1, number.value.denominator > 1]
            rows.append([*self._summary(unit), any(shared), all(shared), *of_value, *self.of_sentences[home]])
        own = np.stack([self.vectors[[*tokens, *unit]].mean(0) for tokens, unit in zip(held, units, strict=True)])
        return self._clues(np.array(rows), own, problem.homes, list(range(len(rows))))

    def _unit(self, first: int, sentence: int) -> list[int]:
        following = range(first, min(first + _UNIT_WORDS, self.sentences[sentence].stop))
        run = takewhile(lambda at: self.problem.stems[at] not in ("", A_NUMBER, "and"), following)
        return [at for at in run if self.is_content[at]]
