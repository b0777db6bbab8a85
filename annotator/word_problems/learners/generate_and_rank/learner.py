"""The learner of expression fields: a generator proposes expressions, and a ranker helps to order them."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import msgspec
import torch
from safetensors.torch import load_file, save_file

from annotator.corpus.markup import Alternative, Answer
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.word_problems.arithmetic.trees import Tree, in_infix, value_or_none
from annotator.word_problems.evaluation.solutions import SolutionFigures, describe_solutions, solution_figures
from annotator.word_problems.field_type import expression_field
from annotator.word_problems.learners.catalogue import GENERATOR
from annotator.word_problems.learners.generate_and_rank.beam_search import beam_search
from annotator.word_problems.learners.generate_and_rank.checkpoints import Checkpoint
from annotator.word_problems.learners.generate_and_rank.network import Network
from annotator.word_problems.learners.generate_and_rank.problems import (
    MOST_CONSTANTS,
    MaskedProblem,
    Symbols,
    solved_among,
)
from annotator.word_problems.learners.generate_and_rank.training import fit_network
from mlbackend.learners.catalogue import ANSWERS_FILE
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.optimization import best_device, half_precision

BEAMS, OFFERED = 10, 4
_WEIGHTS = "answers.safetensors"
_PROBLEMS_AT_ONCE = 16


class ScoredExpression(NamedTuple):
    tree: Tree
    value: Fraction
    # The generator's log probability of the expression, and the ranker's log probability that it is right.
    generated: float
    ranked: float

    @property
    def both(self) -> float:
        return self.generated + self.ranked


class _Description(msgspec.Struct):
    generator: str
    constants: Annotated[list[tuple[int, int]], msgspec.Meta(max_length=MOST_CONSTANTS)]
    wordings: frozenset[str]


@dataclass(frozen=True)
class GenerateAndRank:
    network: Network
    generator: str
    # The wordings of the training problems, so that evaluation can leave out problems that recur.
    wordings: frozenset[str]
    checkpoint: Checkpoint | None = None

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self | None:
        """Returns None if no example has an expression."""
        if not ((field := expression_field(setup.scheme)) and (solved := solved_among(examples, field))):
            return None
        network, checkpoint = fit_network(solved, setup)
        fitted = cls(network, setup.option(GENERATOR), frozenset(one.problem.wording for one in solved), checkpoint)
        fitted.network.take(fitted._stored_weights())
        return fitted

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        described = msgspec.json.decode((folder / ANSWERS_FILE).read_bytes(), type=_Description)
        network = Network(described.generator, Symbols([Fraction(*ratio) for ratio in described.constants]))
        network.take(load_file(folder / _WEIGHTS))
        return cls(network.to(best_device()).eval(), described.generator, described.wordings)

    def _stored_weights(self) -> dict[str, torch.Tensor]:
        return {name: weights.detach().half() for name, weights in self.network.trained().items()}

    def save(self, folder: Path) -> None:
        constants = [constant.as_integer_ratio() for constant in self.network.symbols.constants]
        (folder / ANSWERS_FILE).write_bytes(msgspec.json.encode(_Description(self.generator, constants, self.wordings)))
        save_file(self._stored_weights(), folder / _WEIGHTS)
        if self.checkpoint:
            self.checkpoint.discard()

    def answer(self, texts: Sequence[Text]) -> list[Answer | None]:
        return [_offer(found) if found else None for found in self.candidates([*map(MaskedProblem.of, texts)])]

    def evaluate(self, examples: Sequence[Example], scheme: Scheme) -> dict[str, SolutionFigures | None]:
        return {"solutions": solution_figures(self, examples, field) if (field := expression_field(scheme)) else None}

    @staticmethod
    def describe(scores: Mapping[str, Any]) -> list[str]:
        return describe_solutions(scores["solutions"]) if scores.get("solutions") else []

    def candidates(self, problems: Sequence[MaskedProblem]) -> list[list[ScoredExpression]]:
        """Each problem's scored expressions. One without numbers, or too long for the encoder, has none."""
        readable = [problem for problem in dict.fromkeys(problems) if self.network.can_read(problem)]
        readable.sort(key=lambda problem: len(problem.masked))
        found: defaultdict[MaskedProblem, list[ScoredExpression]] = defaultdict(list)
        for at in range(0, len(readable), _PROBLEMS_AT_ONCE):
            for problem, candidate in self._weigh(readable[at : at + _PROBLEMS_AT_ONCE]):
                found[problem].append(candidate)
        return [found[problem] for problem in problems]

    @torch.no_grad()
    def _weigh(self, problems: list[MaskedProblem]) -> list[tuple[MaskedProblem, ScoredExpression]]:
        with half_precision():
            read = self.network.read(problems)
            rows = [
                (row, tree, value)
                for row, trees in enumerate(beam_search(self.network, read, BEAMS))
                for tree in trees
                if (value := value_or_none(tree, problems[row].numbers)) is not None
            ]
            if not rows:
                return []
            owners, trees, _ = zip(*rows, strict=True)
            read = read.rows(torch.tensor(owners, device=read.states.device))
            chances, odds = self.network(read, [problems[row] for row in owners], trees)
        scores = zip(rows, chances.tolist(), torch.nn.functional.logsigmoid(odds).tolist(), strict=True)
        return [(problems[row], ScoredExpression(tree, value, *both)) for (row, tree, value), *both in scores]


def in_order(
    candidates: Sequence[ScoredExpression], score: Callable[[ScoredExpression], float]
) -> list[ScoredExpression]:
    """Sorts the best first, and keeps only the best expression for each value."""
    best: dict[Fraction, ScoredExpression] = {}
    for candidate in sorted(candidates, key=score, reverse=True):
        best.setdefault(candidate.value, candidate)
    return list(best.values())


def _offer(candidates: Sequence[ScoredExpression]) -> Answer:
    """A value's confidence is its share among the candidates, times the ranker's belief in its best expression."""
    ordered = in_order(candidates, lambda one: one.both)
    weights = [(one.value, math.exp(one.both - ordered[0].both)) for one in candidates]

    def sure(one: ScoredExpression) -> float:
        share = sum(weight for value, weight in weights if value == one.value) / sum(weight for _, weight in weights)
        return round(share * math.exp(one.ranked), 3)

    others = tuple(Alternative(in_infix(one.tree), sure(one)) for one in ordered[1:OFFERED])
    return Answer(in_infix(ordered[0].tree), "model", sure(ordered[0]), alternatives=others)
