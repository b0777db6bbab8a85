"""Links as Hughes, Hastings and Britt classify them: by the labels of their ends, not by the spans themselves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotator.corpus.markup import Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.scores import link_key, link_keys
from mlbackend.learners.contract import Example
from mlbackend.learners.links.pairs import candidate_pairs

MOST_PATTERNS = 500


class LinkPattern(NamedTuple):
    type: str
    source: str
    target: str
    # How many sentences the target comes after the source.
    apart: int


class CandidateLink(NamedTuple):
    pattern: LinkPattern
    kind: LinkType
    source: Span
    target: Span
    linked: bool


def candidate_links(example: Example, scheme: Scheme) -> Iterator[CandidateLink]:
    drawn, sentence_at = link_keys(example.markup, scheme), example.text.sentence_at
    for kind in scheme.relations.values():
        for source, target in candidate_pairs(example, kind, scheme):
            pattern = LinkPattern(
                kind.name, source.label, target.label, sentence_at(target.start) - sentence_at(source.start)
            )
            yield CandidateLink(pattern, kind, source, target, link_key(kind, source.key, target.key) in drawn)


def commonest_patterns(examples: Sequence[Example], scheme: Scheme) -> list[LinkPattern]:
    counts = Counter(one.pattern for example in examples for one in candidate_links(example, scheme) if one.linked)
    return [pattern for pattern, _ in counts.most_common(MOST_PATTERNS)]
