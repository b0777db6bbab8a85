"""A context cut into passages of a few neighbouring spans, so that linking takes time in proportion to its length."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from annotator.corpus.markup import Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import link_key, link_keys
from mlbackend.learners.contract import Example
from mlbackend.learners.links.pairs import MAX_SENTENCES_APART, MAX_SPANS_APART, linkable_spans

# Passages overlap by half, so that any two spans that are near enough share one.
PASSAGE_SPANS = 2 * MAX_SPANS_APART
# How many tokens of its sentence are read on each side of a span, and from each end of a long one.
_MARGIN = 30


@dataclass(frozen=True)
class SpanPassage:
    spans: list[Span]
    # Positions in the context of the tokens that are read.
    tokens: Tensor
    # A row for each span: its first and last place in `tokens`, its label and its sentence.
    places: Tensor
    # Shaped (source, target, link type): where the scheme allows a link, and where the markup has one.
    allowed: Tensor
    linked: Tensor


class PassageSplitter:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme, self.kinds = scheme, list(scheme.relations.values())
        self.labels = {label: number for number, label in enumerate(scheme.label)}
        self.joins = torch.zeros(len(self.labels), len(self.labels), len(self.kinds), dtype=torch.bool)
        for number, kind in enumerate(self.kinds):
            sources, targets = (
                torch.tensor([one in ends for one in self.labels]) for ends in (kind.sources, kind.targets)
            )
            forward = sources[:, None] & targets
            self.joins[..., number] = forward | forward.T if kind.symmetric else forward
        self.reach = torch.tensor([0 if kind.reach == "sentence" else MAX_SENTENCES_APART for kind in self.kinds])

    def passages(self, example: Example) -> Iterator[SpanPassage]:
        text, spans = example.text, linkable_spans(example, self.scheme)
        drawn = link_keys(example.markup, self.scheme)
        joined = {ends for _, source, target in drawn for ends in ((source, target), (target, source))}
        for start in range(0, max(len(spans) - MAX_SPANS_APART, len(spans) > 1), MAX_SPANS_APART):
            near = spans[start : start + PASSAGE_SPANS]
            held = [text.tokens_in(span.start, span.end) for span in near]
            tokens = sorted(
                {
                    at
                    for stretch in held
                    for end in (stretch[0], stretch[-1])
                    for sentence in [text.sentence_tokens(text.sentence_at(text.tokens[end][0]))]
                    for at in range(max(end - _MARGIN, sentence.start), min(end + _MARGIN + 1, sentence.stop))
                }
            )
            place = {token: at for at, token in enumerate(tokens)}
            places = torch.tensor(
                [
                    [place[stretch[0]], place[stretch[-1]], self.labels[span.label], text.sentence_at(span.start)]
                    for span, stretch in zip(near, held, strict=True)
                ]
            )
            _, _, labels, sentences = places.T
            allowed = self.joins[labels[:, None], labels] & (
                (sentences[:, None] - sentences).abs()[..., None] <= self.reach
            )
            allowed &= ~torch.eye(len(near), dtype=torch.bool)[..., None]
            linked = torch.zeros_like(allowed)
            for (row, source), (column, target) in product(enumerate(near), repeat=2):
                if (source.key, target.key) in joined:
                    linked[row, column] = torch.tensor(
                        [link_key(kind, source.key, target.key) in drawn for kind in self.kinds]
                    )
            if allowed.any():
                yield SpanPassage(near, torch.tensor(tokens), places, allowed, linked)
