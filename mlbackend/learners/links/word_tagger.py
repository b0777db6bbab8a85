"""Hughes, Hastings and Britt's RNN word tagger: the network of `gru`, tagging each word with its links."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from annotator.corpus.markup import Markup
from annotator.corpus.scores import Tally
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.glove import note_vectors, with_noted_vectors
from mlbackend.learners.links.pairs import Scored, ScoringLinker
from mlbackend.learners.links.patterns import MOST_PATTERNS, LinkPattern, candidate_links, commonest_patterns
from mlbackend.learners.optimization import one_thread, seeded
from mlbackend.learners.spans.gru import GruTagger
from mlbackend.learners.spans.recurrent import RecurrentEncoder, SentenceChunk, cut, in_batches, learn, stored_features
from mlbackend.learners.word_vectors import fixed_vectors

_PATTERNS, _WEIGHTS, _VECTORS = "word-tagger.json", "word-tagger.safetensors", "word-tagger-vectors.json"
# Most tags are off for most words. Starting with that bias saves the first epochs.
_RARE = -3.0
# The threshold that maximises F1 is about half the F1 that the model reaches.
TAGGED_FROM = 0.3


class _Network(nn.Module):
    """Pattern p has tag 2p for the words of its source, and 2p+1 for those of its target. A word may have many."""

    def __init__(self, features: int, patterns: int) -> None:
        super().__init__()
        self.reader = RecurrentEncoder(features, GruTagger.shape)
        self.score = nn.Linear(2 * GruTagger.shape.width, max(2 * patterns, 1))
        self.score.bias.data[:] = _RARE

    def forward(self, lines: Sequence[SentenceChunk]) -> Tensor:
        """Log odds, in a row for each word of the lines."""
        states, mask = self.reader(lines)
        return self.score(states[mask])

    def tagged(self, lines: Sequence[SentenceChunk]) -> Tensor:
        grids = [torch.zeros(len(line.words), self.score.out_features) for line in lines]
        for grid, line in zip(grids, lines, strict=True):
            for first, stop, tag in line.marks:
                grid[first:stop, tag] = 1
        return torch.cat(grids)

    def loss(self, lines: Sequence[SentenceChunk]) -> Tensor:
        return binary_cross_entropy_with_logits(self(lines), self.tagged(lines), reduction="sum")

    def f1(self, lines: Sequence[SentenceChunk]) -> float | None:
        both = ((self(batch).sigmoid() > TAGGED_FROM, self.tagged(batch) > 0) for batch in in_batches(lines))
        tallies = (Tally(int((found & right).sum()), int(found.sum()), int(right.sum())) for found, right in both)
        return sum(tallies, Tally()).f1


class WordTaggerLinker(ScoringLinker):
    def __init__(self, patterns: list[LinkPattern], network: _Network, setup: Setup) -> None:
        self.numbers = {pattern: number for number, pattern in enumerate(patterns)}
        self.network, self.setup = network.eval(), setup

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        patterns = commonest_patterns(examples, setup.scheme)
        features = fixed_vectors(examples[0].text, setup.encoder, setup.glove).shape[1]
        with seeded(setup.seed), one_thread():
            linker = cls(patterns, network := _Network(features, len(patterns)), setup)
            if patterns:
                lines, held_out = linker._lines(examples), linker._lines(setup.held_out)
                stage = setup.during(0, 1, "Learning the links")
                learn(network, GruTagger.shape, lines, network.loss, lambda: network.f1(held_out), stage)
        return linker

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        patterns = msgspec.json.decode((folder / _PATTERNS).read_bytes(), type=list[LinkPattern])
        weights = load_file(folder / _WEIGHTS)
        if len(patterns) > MOST_PATTERNS:
            raise ValueError("There are more patterns than training keeps.")
        network = _Network(stored_features(weights), len(patterns))
        network.load_state_dict(weights)
        return cls(patterns, network, with_noted_vectors(folder / _VECTORS, setup))

    def save(self, folder: Path) -> None:
        (folder / _PATTERNS).write_bytes(msgspec.json.encode(list(self.numbers)))
        save_file(self.network.state_dict(), folder / _WEIGHTS)
        note_vectors(folder / _VECTORS, self.setup)

    def _lines(self, examples: Sequence[Example]) -> list[SentenceChunk]:
        lines: list[SentenceChunk] = []
        for example in examples:
            text = example.text
            stretches = [
                (text.tokens_in(end.start, end.end), 2 * self.numbers[one.pattern] + side)
                for one in candidate_links(example, self.setup.scheme)
                if one.linked and one.pattern in self.numbers
                for side, end in enumerate((one.source, one.target))
            ]
            lines += cut(text, fixed_vectors(text, self.setup.encoder, self.setup.glove), stretches)
        return lines

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        """A link is as likely as the weaker of its ends, and an end as its words are on average."""
        known = [
            one for one in candidate_links(Example(text, markup), self.setup.scheme) if one.pattern in self.numbers
        ]
        if not known:
            return
        with torch.inference_mode(), one_thread():
            batches = in_batches(self._lines([Example(text, Markup())]))
            chances = torch.cat([self.network(batch) for batch in batches]).sigmoid().numpy()
        held = {span.id: text.tokens_in(span.start, span.end) for span in markup.spans}
        means = {id: chances[tokens.start : tokens.stop].mean(0) for id, tokens in held.items() if tokens}
        for pattern, kind, source, target, _ in known:
            if source.id in means and target.id in means:
                tag = 2 * self.numbers[pattern]
                yield float(min(means[source.id][tag], means[target.id][tag + 1])), kind, source, target

    def likely(self, scored: list[Scored]) -> Iterator[Scored]:
        return (one for one in scored if one[0] > TAGGED_FROM)
