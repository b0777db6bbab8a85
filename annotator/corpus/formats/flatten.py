"""Markup as the token-based formats need it: unbroken spans, side by side, on whole tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from functools import lru_cache

from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Losses
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import listed, quoted

# The codes of Heffernan and Teufel's corpus. H stands for "head", their first name for the complement.
CORPUS_CODES = {
    "S": ("SIGNAL", None),
    "RL": ("ROOT", "LEFT"),
    "RR": ("ROOT", "RIGHT"),
    "HL": ("COMPLEMENT", "LEFT"),
    "HR": ("COMPLEMENT", "RIGHT"),
    "CL": ("CONDITION", "LEFT"),
    "CR": ("CONDITION", "RIGHT"),
    "E+": ("SOLUTION", None),
}
WORD = re.compile(r"\S+")


@lru_cache(1024)
def spelled(name: str) -> str:
    """A scheme's name as one word of a file."""
    return re.sub(r"[^\w-]", "_", name)


class Spellings:
    """Finds a scheme's name from the way a file spells it, in any letter case."""

    def __init__(self, names: Collection[str]) -> None:
        self._exact = {spelled(name): name for name in names} | {name: name for name in names}
        self._folded = {spelling.casefold(): name for spelling, name in self._exact.items()}

    def get(self, spelling: str) -> str | None:
        return self._exact.get(spelling) or self._folded.get(spelling.casefold())


def unknown_label(name: str, scheme: Scheme, file: str, line: int) -> InputError:
    advice = "the scheme “auto” takes a new project's labels from its files"
    return InputError(f"the scheme has no label {quoted(name)}, only {listed(scheme.label)}; {advice}", file, line)


def cut_tokens(text: Text, cuts: set[int]) -> Text:
    """The same text with tokens split at these offsets, and at any space inside them."""
    if not cuts and (run := "".join(text.words)).split(maxsplit=1) == [run]:
        return text
    edges = sorted(cuts)
    tokens: list[Range] = []
    for (start, end), word in zip(text.tokens, text.words, strict=True):
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if not inner and len(word.split()) == 1:
            tokens.append((start, end))
            continue
        for left, right in zip([start, *inner], [*inner, end], strict=True):
            tokens += [match.span() for match in WORD.finditer(text.content, left, right)]
    return Text(text.content, text.sentences, tuple(tokens))


def flatten(markup: Markup, text: Text, losses: Losses) -> tuple[Markup, Text]:
    """Keep what fits on one row of tags, counting the rest. Of overlapping spans the first, then the longest, stays."""
    kept: list[Span] = []
    cuts: set[int] = set()
    reached = 0
    for span in sorted(markup.spans, key=lambda span: (span.fragments[0][0], -span.fragments[-1][1])):
        (start, end), *gaps = span.fragments
        if gaps:
            losses.add("spans with gaps")
        elif not text.content[start:end].strip() or not (held := text.tokens_in(start, end)):
            losses.add("blank spans")
        elif start < reached:
            losses.add("spans that overlap another")
        else:
            if text.sentence_at(start) != text.sentence_at(end - 1):
                losses.add("the unity of spans that run over a sentence end")
            if (start, end) != (text.tokens[held[0]][0], text.tokens[held[-1]][1]):
                cuts |= {start, end}
            kept.append(span)
            reached = end
    ids = {span.id for span in kept}
    links = tuple(link for link in markup.links if link.source in ids and link.target in ids)
    losses.add("links to spans that were left out", len(markup.links) - len(links))
    losses.add_details(markup)
    finer = cut_tokens(text, cuts)
    losses.add("whole tokens, where a span's edge splits one", len(finer.tokens) - len(text.tokens))
    return replace(markup, spans=tuple(kept), links=links), finer


def without_gapped_spans(markup: Markup, losses: Losses) -> Markup:
    """Without the spans that have gaps, and their links, which are counted."""
    spans = tuple(span for span in markup.spans if len(span.fragments) == 1)
    ids = {span.id for span in spans}
    links = tuple(link for link in markup.links if link.source in ids and link.target in ids)
    losses.add("spans with gaps", len(markup.spans) - len(spans))
    losses.add("links to spans that were left out", len(markup.links) - len(links))
    return replace(markup, spans=spans, links=links)
