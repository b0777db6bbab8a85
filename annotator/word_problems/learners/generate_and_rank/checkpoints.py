"""Saves a training's state after each epoch, so that an interrupted training can resume."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from annotator.word_problems.learners.generate_and_rank.network import Network
from annotator.word_problems.learners.generate_and_rank.problems import SolvedProblem

# New submissions may arrive before a job resumes. It starts afresh if it has seen less than this share.
_LEAST_SHARE_KNOWN = 0.8
_KEPT_SECONDS = 7 * 24 * 3600


class CheckpointState(msgspec.Struct, frozen=True):
    problems: frozenset[str]
    constants: list[str]
    epochs: int
    done: int


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class Checkpoint:
    """A saved checkpoint is used only if all its training problems are still in the training set."""

    def __init__(self, folder: Path, recipe: object, solved: Iterable[SolvedProblem]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.problems = frozenset(_digest(one.problem) for one in solved)
        self.path = folder / f"{_digest(recipe)}-{_digest(sorted(self.problems))}.safetensors"
        self.progress: CheckpointState | None = None
        for path in sorted(folder.iterdir()):
            with suppress(OSError, SafetensorError, msgspec.DecodeError):
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
                elif path.match(f"{_digest(recipe)}-*.safetensors"):
                    self._consider(path)

    def _consider(self, path: Path) -> None:
        with safe_open(path, "pt") as stored:
            found = msgspec.json.decode(stored.metadata()["progress"], type=CheckpointState)
        if found.problems <= self.problems and len(found.problems) >= _LEAST_SHARE_KNOWN * len(self.problems):
            self.path, self.progress = path, found

    @property
    def constants(self) -> list[Fraction] | None:
        return [*map(Fraction, self.progress.constants)] if self.progress else None

    def restore(self, network: Network, optimiser: torch.optim.Optimizer) -> None:
        stored = load_file(self.path)
        network.take(stored)
        for name, parameter in network.trained().items():
            kinds = (kind for kind in ("step", "exp_avg", "exp_avg_sq") if f"{name}:{kind}" in stored)
            optimiser.state[parameter] = {
                kind: stored[f"{name}:{kind}"].to(parameter.device, copy=True) for kind in kinds
            }

    def save(self, network: Network, optimiser: torch.optim.Optimizer, epochs: int, done: int) -> None:
        weights = network.trained()
        moments = {
            f"{name}:{kind}": value for name in weights for kind, value in optimiser.state[weights[name]].items()
        }
        progress = CheckpointState(self.problems, [*map(str, network.symbols.constants)], epochs, done)
        part = self.path.with_suffix(f".{os.getpid()}.part")
        save_file(weights | moments, part, {"progress": msgspec.json.encode(progress).decode()})
        part.replace(self.path)

    def discard(self) -> None:
        for path in self.path.parent.glob(f"{self.path.stem}.*"):
            path.unlink(missing_ok=True)
