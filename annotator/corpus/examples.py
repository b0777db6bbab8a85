"""A rubric's examples are text in which a span is written [words](LABEL)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from annotator.corpus.disputes import Dispute
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text

_SPAN = re.compile(r"\[([^\[\]]+)\]\(([^()]+)\)")
_ARROW = " → "
_VERDICT = re.compile(r"“.*?” is (linked|not linked|no .+?)\.(?= |$)")


def read_example(example: str, scheme: Scheme) -> list[tuple[str, str]]:
    """Each stretch of words with its label, or with "". static/editor/rubric.js reads them alike."""
    pieces, position = [], 0
    for found in _SPAN.finditer(example):
        if found[2] in scheme.label:
            pieces += [(example[position : found.start()], ""), (found[1], found[2])]
            position = found.end()
    return [piece for piece in [*pieces, (example[position:], "")] if piece[0]]


def write_example(text: Text, sentences: Iterable[int], spans: Iterable[Span]) -> str:
    """Writes these sentences with their spans. A span that overlaps an earlier one is left out."""
    fragments = sorted((start, end, span.label) for span in spans for start, end in span.fragments)
    written = ""
    for position, stop in (text.sentences[number] for number in sorted(set(sentences))):
        for start, end, label in fragments:
            if position <= start < end <= stop:
                words = text.content[start:end].replace("[", "(").replace("]", ")")
                written += f"{text.content[position:start]}[{words}]({label})"
                position = end
        written += text.content[position:stop] + " "
    return " ".join(written.split())


@dataclass(frozen=True)
class DecidedExample:
    """A decision as an example of the label or link type `name`, without the adjudicator's private reason."""

    name: str
    sentences: str
    # What the marks alone don't show: that some words are not marked, or are linked or not.
    verdict: str = ""

    def written(self, remark: str) -> str:
        comment = " ".join(f"{self.verdict} {remark}".split())
        return f"{self.sentences}{_ARROW}{comment}" if comment else self.sentences

    def remark_in(self, example: str) -> str | None:
        """The remark that `example` ends in, or None if it shows another decision. Its spans are not compared."""
        plain, theirs = _plain(self.sentences), _plain(example)
        if theirs != plain and not theirs.startswith(plain + _ARROW):
            return None
        comment = theirs[len(plain) :].removeprefix(_ARROW)
        verdict = found[0] if (found := _VERDICT.match(comment)) else ""
        # The same words may have been decided the other way before.
        is_same = verdict.rpartition("”")[0] == _plain(self.verdict).rpartition("”")[0]
        return comment[len(verdict) :].strip() if is_same else None

    def present_remark(self, scheme: Scheme) -> str | None:
        """The remark that the rubric has for this example, or None if it lacks the example."""
        remarks = map(self.remark_in, (scheme.label.get(self.name) or scheme.link[self.name]).examples)
        return next((remark for remark in remarks if remark is not None), None)

    def added_to(self, scheme: Scheme, remark: str) -> Scheme:
        """The scheme with this example, which replaces any earlier example of the same decision."""

        def updated(examples: tuple[str, ...]) -> tuple[str, ...]:
            at = next((at for at, one in enumerate(examples) if self.remark_in(one) is not None), len(examples))
            return *examples[:at], self.written(remark), *examples[at + 1 :]

        labels = (
            replace(one, examples=updated(one.examples)) if one.name == self.name else one for one in scheme.labels
        )
        links = (replace(one, examples=updated(one.examples)) if one.name == self.name else one for one in scheme.links)
        return replace(scheme, labels=tuple(labels), links=tuple(links))


def _plain(example: str) -> str:
    """The words without their spans. Square brackets become round, as `write_example` makes them in a span."""
    return " ".join(_SPAN.sub(r"\1", example).replace("[", "(").replace("]", ")").split())


def example_of(dispute: Dispute, merged: Markup, text: Text) -> DecidedExample | None:
    """Makes an example of a decided dispute. None if it is undecided, or about an answer."""
    if not dispute.decision or dispute.kind == "answer":
        return None
    spans = (dispute.chosen or dispute.options[0]).spans
    sentences = write_example(text, [text.sentence_at(span.start) for span in spans], merged.spans)
    if dispute.kind == "link":
        verdict = f"“{text.quote(spans[0].fragments)}” is {'linked' if dispute.chosen else 'not linked'}."
        return DecidedExample(dispute.subject, sentences, verdict)
    if dispute.decision.span:
        return DecidedExample(dispute.decision.span[0], sentences)
    name = spans[-1].label
    return DecidedExample(
        name, sentences, "" if dispute.chosen else f"“{text.quote(spans[-1].fragments)}” is no {name}."
    )
