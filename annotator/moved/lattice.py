"""The first release called a lattice's transitions `moves`, and programs may pass them by that keyword."""

from typing import Any, Self

from mlbackend.learners.spans import lattice


class Lattice(lattice.TagLattice):
    def __new__(cls, scores: Any, moves: Any, first: Any) -> Self:
        return super().__new__(cls, scores, moves, first)


def sentence_lattices(text: Any, scores: Any, moves: Any, first: Any) -> dict[int, lattice.TagLattice]:
    return lattice.lattices_by_sentence(text, scores, moves, first)
