"""The linker for schemes of many labels and link types: a network that weighs neighbouring links together."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from annotator.corpus.markup import Markup, Span
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.encoder import ensemble_setups, token_vectors
from mlbackend.learners.links.graph_network import GraphNetwork
from mlbackend.learners.links.pairs import Scored, ScoringLinker
from mlbackend.learners.links.passages import PassageSplitter, SpanPassage
from mlbackend.learners.optimization import Batch, one_cycle, one_thread, seeded, shuffled_batches
from mlbackend.learners.spans.tags import BOTH_FROM, SUGGEST_FROM

LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.1
BATCH_PASSAGES, EPOCHS, MIN_STEPS, MAX_STEPS = 8, 8, 600, 3000
# A threshold on the product of a link's probability and those of its two ends.
# The threshold that maximises F1 is about half the F1 that the model reaches.
DRAW_FROM = 0.3
_WEIGHTS = "graph.safetensors"


class GraphLinker(ScoringLinker):
    def __init__(self, networks: Iterable[nn.Module], setup: Setup) -> None:
        self.networks, self.setup, self.cutter = nn.ModuleList(networks).eval(), setup, PassageSplitter(setup.scheme)

    @staticmethod
    def members(setup: Setup) -> list[Setup]:
        return [setup]

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        cutter = PassageSplitter(setup.scheme)
        cut = [(example.text, found) for example in examples if (found := list(cutter.passages(example)))]
        if not any(passage.linked.any() for _, found in cut for passage in found):
            return cls([], setup)
        return cls([_trained(cut, member) for member in cls.members(setup)], setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        weights = load_file(folder / _WEIGHTS)
        widths = [len(weights[f"{at}.centre"]) for at, _ in enumerate(cls.members(setup)) if weights]
        # Build on the meta device, so that a damaged size allocates nothing before the weights are checked.
        with torch.device("meta"):
            networks = nn.ModuleList(_network(width, setup) for width in widths)
        networks.load_state_dict(weights, assign=True)
        return cls(networks, setup)

    def save(self, folder: Path) -> None:
        save_file(self.networks.state_dict(), folder / _WEIGHTS)

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        opinions: defaultdict[tuple[int, str, str], list[float]] = defaultdict(list)
        for passage, chances in self._judged(Example(text, markup)):
            for (row, column, number), sure in zip(
                passage.allowed.nonzero().tolist(), chances[passage.allowed].tolist(), strict=True
            ):
                source, target = passage.spans[row], passage.spans[column]
                if self.cutter.kinds[number].symmetric and target.key < source.key:
                    source, target = target, source
                opinions[number, source.id, target.id].append(sure)
        spans = markup.spans_by_id()
        for (number, source_id, target_id), found in opinions.items():
            yield fmean(found), self.cutter.kinds[number], spans[source_id], spans[target_id]

    def _judged(self, example: Example) -> list[tuple[SpanPassage, Tensor]]:
        if not (passages := list(self.cutter.passages(example)) if self.networks else []):
            return []
        read = [torch.from_numpy(token_vectors([example.text], one)[0]) for one in self.members(self.setup)]

        def chances(passage: SpanPassage) -> Tensor:
            members = zip(self.networks, read, strict=True)
            odds = [network([passage], [vectors[passage.tokens]])[0] for network, vectors in members]
            return torch.cat(odds).sigmoid().mean(0)

        with torch.inference_mode(), one_thread():
            return [(passage, chances(passage)) for passage in passages]

    def likely(self, scored: list[Scored]) -> Iterator[Scored]:
        """Two spans get one type and one direction, unless the network is sure of more."""
        surest: dict[frozenset[str], float] = {}
        for sure, kind, source, target in scored:
            if sure >= SUGGEST_FROM and sure * _sure(source) * _sure(target) >= DRAW_FROM:
                ends = frozenset((source.id, target.id))
                if ends not in surest or surest[ends] + sure >= BOTH_FROM:
                    surest.setdefault(ends, sure)
                    yield sure, kind, source, target


class GraphEnsemble(GraphLinker):
    @staticmethod
    def members(setup: Setup) -> list[Setup]:
        return ensemble_setups(setup)


def _sure(span: Span) -> float:
    """A span's probability. One that a person has drawn or accepted counts as certain."""
    return span.confidence if span.origin == "model" and span.confidence is not None else 1.0


def _network(features: int, setup: Setup) -> GraphNetwork:
    return GraphNetwork(features, len(setup.scheme.labels), len(setup.scheme.relations))


def _trained(cut: list[tuple[Text, list[SpanPassage]]], setup: Setup) -> GraphNetwork:
    read = token_vectors([text for text, _ in cut], setup)
    passages = [(one, torch.from_numpy(rows)) for (_, found), rows in zip(cut, read, strict=True) for one in found]
    sample = torch.cat([rows[one.tokens] for one, rows in passages[:: len(passages) // 500 + 1]]).float()

    def loss(batch: Batch) -> Tensor:
        chosen = [passages[at] for at in batch]
        return network.loss([one for one, _ in chosen], [rows[one.tokens] for one, rows in chosen])

    with seeded(setup.seed), one_thread():
        network = _network(sample.shape[1], setup)
        network.centre, network.spread = sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2)
        groups = [{"params": network.parameters(), "lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}]
        sizes = [len(one.spans) * len(one.tokens) for one, _ in passages]
        one_cycle(groups, _plan_batches(sizes, setup.seed), loss, "Learning the links", setup)
    return network


def _plan_batches(sizes: list[int], seed: int) -> list[Batch]:
    """Few passages get more epochs, up to six times as many, to reach `MIN_STEPS`."""
    shuffler, batches = random.Random(seed), list[Batch]()
    for epoch in range(6 * EPOCHS):
        if len(batches) >= (MIN_STEPS if epoch >= EPOCHS else MAX_STEPS):
            break
        batches += shuffled_batches(range(len(sizes)), sizes, BATCH_PASSAGES, shuffler)
    return batches[:MAX_STEPS]
