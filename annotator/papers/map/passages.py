"""Having a model that learnt from short contexts mark a whole paper."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from annotator.corpus.cue_phrases import LIKELY, SentenceScorer
from annotator.corpus.markup import Markup
from annotator.corpus.text import Range, Text
from annotator.papers.context_selection import DEFAULT_WINDOW
from annotator.papers.map.findings import Finding, findings
from mlbackend.learners.pipeline import Pipeline

_PASSAGES_AT_ONCE = 16


class Passage(NamedTuple):
    sentences: Range
    # Whether its last sentence may have the labels that the scheme allows only in a last sentence.
    has_an_ending: bool


def mine(paper: Text, model: Pipeline, scorer: SentenceScorer | None) -> list[Finding]:
    """Return each statement once, with its links from every passage that holds it."""
    passages = list(_passages(paper, scorer))
    found: dict[tuple[str, int, int], Finding] = {}
    for at in range(0, len(passages), _PASSAGES_AT_ONCE):
        model.setup.progress("Marking", at / len(passages))
        chunk = passages[at : at + _PASSAGES_AT_ONCE]
        for passage, marked in zip(chunk, model.predict([_text_of(paper, one) for one in chunk]), strict=True):
            markup = _within(marked.markup, len(paper.stretch(*passage.sentences).content))
            for finding in findings(paper, passage.sentences, markup, model.setup.scheme):
                key = (finding.head.label, finding.head.start, finding.head.end)
                found[key] = _joined(found[key], finding) if key in found else finding
    return _without_overlap(list(found.values())) if not model.setup.scheme.overlap else list(found.values())


def _passages(paper: Text, scorer: SentenceScorer | None) -> Iterator[Passage]:
    """Yield a window that ends in each likely ending, as in training, and then the sentences that are left over."""
    count, covered = len(paper.sentences), set[int]()
    for last, (_, ends) in enumerate(scorer(paper) if scorer else ()):
        if ends >= LIKELY:
            yield Passage(window := (max(last + 1 - DEFAULT_WINDOW, 0), last + 1), True)
            covered.update(range(*window))
    first = 0
    while first < count:
        stop = first
        while stop < min(first + DEFAULT_WINDOW, count) and stop not in covered:
            stop += 1
        if stop > first:
            yield Passage((first, stop), scorer is None)
        first = max(stop, first + 1)


def _text_of(paper: Text, passage: Passage) -> Text:
    """Append a blank sentence to a passage without an ending, or the model would find one in its last sentence."""
    text = paper.stretch(*passage.sentences)
    if passage.has_an_ending:
        return text
    blank = (len(text.content) + 1, len(text.content) + 2)
    return Text(f"{text.content}\n.", (*text.sentences, blank), (*text.tokens, blank))


def _within(markup: Markup, length: int) -> Markup:
    spans = {span.id: span for span in markup.spans if span.end <= length}
    links = tuple(link for link in markup.links if link.source in spans and link.target in spans)
    return Markup(spans=tuple(spans.values()), links=links)


def _joined(earlier: Finding, later: Finding) -> Finding:
    known = {(link.type, link.to.start) for link in earlier.linked}
    linked = earlier.linked + [link for link in later.linked if (link.type, link.to.start) not in known]
    return replace(earlier if earlier.linked or not later.linked else later, linked=linked)


def _without_overlap(found: list[Finding]) -> list[Finding]:
    """Overlapping windows may mark one sentence in two ways. Keep the more confident statement."""
    kept: dict[int, list[Finding]] = {}
    for finding in sorted(found, key=lambda finding: -(finding.head.confidence or 0)):
        rivals, head = kept.setdefault(finding.sentence, []), finding.head
        if all(head.end <= rival.head.start or rival.head.end <= head.start for rival in rivals):
            rivals.append(finding)
    return sorted((finding for rivals in kept.values() for finding in rivals), key=lambda finding: finding.head.start)
