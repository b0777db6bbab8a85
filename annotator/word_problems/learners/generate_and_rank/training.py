"""Trains the generator alone, and then together with the ranker on a bank that is rebuilt for each epoch."""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from annotator.word_problems.learners import catalogue
from annotator.word_problems.learners.generate_and_rank.bank import Bank, Labelled
from annotator.word_problems.learners.generate_and_rank.beam_search import beam_search
from annotator.word_problems.learners.generate_and_rank.checkpoints import Checkpoint
from annotator.word_problems.learners.generate_and_rank.network import Network
from annotator.word_problems.learners.generate_and_rank.problems import SolvedProblem, Symbols
from mlbackend.learners.contract import Setup
from mlbackend.learners.optimization import best_device, half_precision, seeded, shuffled_batches, step

EPOCHS, MOST_EPOCHS, LEAST_STEPS = 14, 30, 120
# The share of the epochs before the ranker joins in, and of those in which the learning rates rise.
_GENERATOR_ALONE, _WARMING = 0.4, 0.08
_BATCH, _SEARCHED_AT_ONCE, _BANK_BEAMS = 16, 32, 4
# The learning rate is for BART-base's width, and is scaled up for a narrower model.
_RATE, _RATE_WIDTH, _HEAD_RATE = 8e-5, 768, 5e-4


def fit_network(solved: Sequence[SolvedProblem], setup: Setup) -> tuple[Network, Checkpoint]:
    """The caller must discard the checkpoint once the model is stored."""
    generator = setup.option(catalogue.GENERATOR)
    checkpoint = Checkpoint(
        setup.cache / "checkpoints", (generator, setup.seed, setup.option(catalogue.EPOCHS)), solved
    )
    constants = checkpoint.constants
    setup.progress(f"Loading {generator}", 0)
    with seeded(setup.seed):
        network = Network(generator, Symbols.needed_for(solved) if constants is None else Symbols(constants))
    network.to(best_device())
    usable = [one for one in solved if network.symbols.can_write(one.tree) and network.can_read(one.problem)]
    trainer = _Trainer(network, usable, setup)
    if checkpoint.progress:
        checkpoint.restore(network, trainer.optimiser)
        trainer.epochs = checkpoint.progress.epochs
    for epoch in range(checkpoint.progress.done if checkpoint.progress else 0, trainer.epochs if usable else 0):
        with seeded(setup.seed + epoch):
            trainer.run(epoch, random.Random(f"{setup.seed} {epoch}"))
        checkpoint.save(network, trainer.optimiser, trainer.epochs, epoch + 1)
    network.zero_grad()
    return network.eval(), checkpoint


class _Trainer:
    def __init__(self, network: Network, solved: Sequence[SolvedProblem], setup: Setup) -> None:
        self.network, self.solved, self.setup = network, solved, setup
        self.lengths = [len(one.problem.masked) for one in solved]
        enough = math.ceil(LEAST_STEPS / max(math.ceil(len(solved) / _BATCH), 1))
        self.epochs = setup.option(catalogue.EPOCHS) or min(max(EPOCHS, enough), MOST_EPOCHS)
        pretrained = [parameter for parameter in network.pretrained.parameters() if parameter.requires_grad]
        rate = _RATE * _RATE_WIDTH / network.pretrained.config.hidden_size
        groups = [
            {"params": pretrained, "peak": rate},
            {"params": network.heads.parameters(), "peak": max(rate, _HEAD_RATE)},
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True)

    def _tell(self, doing: str, epoch: float) -> None:
        self.setup.progress(f"{doing}, epoch {int(epoch) + 1} of {self.epochs}", epoch / self.epochs)

    def run(self, epoch: int, chance: random.Random) -> None:
        banks = self._banks(epoch, chance) if epoch >= int(_GENERATOR_ALONE * self.epochs) else {}
        self.network.train()
        batches = shuffled_batches(range(len(self.solved)), self.lengths, _BATCH, chance)
        for done, batch in enumerate(batches):
            self._tell(
                "Learning to generate and rank" if banks else "Learning to generate", epoch + done / len(batches)
            )
            share = (epoch + (done + 0.5) / len(batches)) / self.epochs
            for group in self.optimiser.param_groups:
                group["lr"] = group["peak"] * min(share / _WARMING, (1 - share) / (1 - _WARMING))
            with half_precision():
                loss = self._loss(batch, [banks[at].draw(chance) if banks else [] for at in batch])
            step(self.optimiser, loss, 1.0)

    @torch.no_grad()
    def _banks(self, epoch: int, chance: random.Random) -> dict[int, Bank]:
        network, banks = self.network.eval(), {}
        for batch in shuffled_batches(range(len(self.solved)), self.lengths, _SEARCHED_AT_ONCE, chance):
            self._tell("Building the expression bank", epoch)
            with half_precision():
                found = beam_search(network, network.read([self.solved[at].problem for at in batch]), _BANK_BEAMS)
            for at, trees in zip(batch, found, strict=True):
                banks[at] = Bank.build(self.solved[at], trees, network.symbols, chance)
        return banks

    def _loss(self, batch: list[int], drawn: list[list[Labelled]]) -> Tensor:
        """The right expressions come first, and one pass over them serves both tasks."""
        problems = [self.solved[at].problem for at in batch]
        rows = [(row, self.solved[at].tree, True) for row, at in enumerate(batch)]
        rows += [(row, tree, is_right) for row, labelled in enumerate(drawn) for tree, is_right in labelled]
        owners, trees, labels = zip(*rows, strict=True)
        read = self.network.read(problems)
        read = read.rows(torch.tensor(owners, device=read.states.device))
        chances, odds = self.network(read, [problems[row] for row in owners], trees)
        generating = -chances[: len(batch)].mean()
        if all(labels):
            return generating
        right = torch.tensor(labels, device=odds.device)
        losses = binary_cross_entropy_with_logits(odds, right.float(), reduction="none")
        return generating + losses[right].mean() + losses[~right].mean()
