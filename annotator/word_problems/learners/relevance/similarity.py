"""TF-IDF weights and cosine similarity, with each sentence as a document."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Self

import msgspec

from annotator.word_problems.learners.relevance.problem import A_NUMBER

Weights = dict[str, float]


class TermWeights(msgspec.Struct, frozen=True):
    documents: int
    containing: dict[str, int]

    @classmethod
    def count(cls, sentences: Sequence[Sequence[str]]) -> Self:
        return cls(len(sentences), dict(Counter(term for terms in sentences for term in set(terms))))

    def of(self, terms: Sequence[str]) -> Weights:
        """Term frequency × log(documents / (documents with the term + 1)), scaled to unit length."""
        rarity = {term: math.log(self.documents / (self.containing.get(term, 0) + 1)) for term in terms}
        weights = {term: count * max(rarity[term], 0) for term, count in Counter(terms).items()}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}


def similarity(one: Weights, other: Weights) -> float:
    return sum(weight * other.get(term, 0) for term, weight in one.items() if term != A_NUMBER)
