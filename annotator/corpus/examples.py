"""A rubric's examples are text in which a span is written [words](LABEL)."""

import re
from collections.abc import Iterable

from annotator.corpus.markup import Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text

_SPAN = re.compile(r"\[([^\[\]]+)\]\(([^()]+)\)")


def read_example(example: str, scheme: Scheme) -> list[tuple[str, str]]:
    """Each stretch of words with its label, or with "". static/editor/rubric.js reads them alike."""
    pieces, position = [], 0
    for found in _SPAN.finditer(example):
        if found[2] in scheme.label:
            pieces += [(example[position : found.start()], ""), (found[1], found[2])]
            position = found.end()
    return [piece for piece in [*pieces, (example[position:], "")] if piece[0]]


def write_example(text: Text, sentences: Iterable[int], spans: Iterable[Span]) -> str:
    """These sentences, with such of the spans as lie in them side by side."""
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
