"""Gradient descent, as all the neural learners do it."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from mlbackend.learners.contract import Setup
from mlbackend.learners.devices import best_device as best_device
from mlbackend.learners.devices import half_precision as half_precision

Batch = list[int]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Runs torch on one thread. Small networks gain nothing from more, and slow down badly if a core is busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def shuffled_batches(among: Iterable[int], lengths: Sequence[int], size: int, shuffler: random.Random) -> list[Batch]:
    """Sentences of about the same length share a batch, but not the same ones each time."""
    order = sorted(among, key=lambda at: lengths[at] * shuffler.uniform(0.9, 1.1))
    batches = [order[at : at + size] for at in range(0, len(order), size)]
    shuffler.shuffle(batches)
    return batches


def step(optimiser: torch.optim.Optimizer, loss: Tensor, max_norm: float) -> None:
    optimiser.zero_grad()
    loss.backward()
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    nn.utils.clip_grad_norm_(parameters, max_norm)
    optimiser.step()


def one_cycle(
    groups: list[dict[str, Any]], batches: Sequence[Batch], loss: Callable[[Batch], Tensor], doing: str, setup: Setup
) -> None:
    """AdamW over the batches, with each group's learning rate rising to its own peak and falling to nothing."""
    optimiser = torch.optim.AdamW(groups, fused=True)
    peak = max(1, round(0.15 * len(batches)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / peak, (len(batches) - done) / max(len(batches) - peak, 1))
    )
    for done, batch in enumerate(batches):
        setup.progress(doing, done / len(batches))
        step(optimiser, loss(batch), 5.0)
        schedule.step()


def train_with_early_stopping(
    network: nn.Module, run_epoch: Callable[[int], None], score: Callable[[], float | None], epochs: int, patience: int
) -> None:
    """Keep the weights of the epoch that scored best. With nothing to score on, those of the last."""
    best, best_epoch, weights = 0.0, 0, None
    for epoch in range(epochs):
        network.train()
        run_epoch(epoch)
        network.eval()
        if (scored := score()) and scored > best:
            best, best_epoch = scored, epoch
            weights = {name: value.clone() for name, value in network.state_dict().items()}
        elif weights and epoch - best_epoch >= patience:
            break
    if weights:
        network.load_state_dict(weights)
