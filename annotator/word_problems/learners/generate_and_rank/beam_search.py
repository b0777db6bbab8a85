"""Beam search over expressions in prefix order, in which every finished one is well formed."""

from collections import defaultdict
from typing import NamedTuple

import torch

from annotator.word_problems.arithmetic.trees import Tree
from annotator.word_problems.learners.generate_and_rank.network import BARRED, EncodedProblems, Network
from annotator.word_problems.learners.generate_and_rank.problems import MOST_OPERATORS, OPERATORS, START


class _Beam(NamedTuple):
    score: float
    problem: int
    ids: tuple[int, ...]
    # The row of the decoder's batch that this hypothesis extends.
    row: int

    @property
    def operators(self) -> int:
        return sum(id in OPERATORS for id in self.ids)

    @property
    def is_finished(self) -> bool:
        return len(self.ids) > 2 * self.operators


def beam_search(network: Network, read: EncodedProblems, width: int) -> list[list[Tree]]:
    """For each problem, its most probable expressions, the best first."""
    device = read.states.device
    finished: list[list[_Beam]] = [[] for _ in read.states]
    growing = [_Beam(0, at, (), at) for at in range(len(finished))]
    cache = None
    while growing:
        rows = read.rows(torch.tensor([beam.problem for beam in growing], device=device))
        last = torch.tensor([beam.ids[-1:] or (START,) for beam in growing], device=device)
        if cache is not None:
            cache.reorder_cache(torch.tensor([beam.row for beam in growing], device=device))
        states, cache = network.decode(rows, last, cache, keeps_cache=True)
        chances = network.next_symbols(rows, states)[:, 0].log_softmax(1).cpu()
        chances[[beam.operators >= MOST_OPERATORS for beam in growing], OPERATORS.start : OPERATORS.stop] = BARRED
        best = chances.topk(min(width, chances.shape[1]))

        rivals: defaultdict[int, list[_Beam]] = defaultdict(list)
        for row, (beam, steps, ids) in enumerate(
            zip(growing, best.values.tolist(), best.indices.tolist(), strict=True)
        ):
            rivals[beam.problem] += [
                _Beam(beam.score + step, beam.problem, (*beam.ids, id), row)
                for step, id in zip(steps, ids, strict=True)
                if step > BARRED / 2
            ]
        growing = []
        for problem, beams in rivals.items():
            kept = sorted([*finished[problem], *beams], reverse=True)[:width]
            finished[problem] = [beam for beam in kept if beam.is_finished]
            growing += [beam for beam in kept if not beam.is_finished]
    return [[network.symbols.tree(beam.ids) for beam in beams] for beams in finished]
