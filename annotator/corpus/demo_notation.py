"""A way to write marked texts that people can read and edit, for the demos.

    # an-id
    [[Frost](A>B) damage](B) closes {[the road](C)|the road}.

`[words](TAG)` is a span, named by its label or tag, and spans nest. `>A,B` draws the scheme's first link type to the
nearest span of each of those labels. `{one|another}` are two readings of the same words. A line break is a space,
unless it comes between a full stop and a capital letter. A last line `= answer` answers the field that models learn,
and the text then has the marks that this answer implies.
"""

import re
from collections.abc import Iterator

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Text

_HEADING = re.compile(r"^# (.+)\n", re.MULTILINE)
_READINGS = re.compile(r"\{([^{}]*)\}")
_WRAP = re.compile(r"(?<!\.)\n|\n(?![A-Z])")
_PIECE = re.compile(r"(?P<opens>\[)|\]\((?P<label>[^()>]+)>?(?P<targets>[^()]*)\)|(?P<words>[^\[\]]+|\])")


def read_notation(source: str, scheme: Scheme, reading: int = 0) -> Iterator[Record]:
    """A text without a span is unmarked, unless others in its file have some."""
    _, *parts = _HEADING.split(_READINGS.sub(lambda found: found[1].split("|")[reading], source))
    for id, body in zip(parts[::2], parts[1::2], strict=True):
        body, _, answer = body.partition("\n= ")
        text, builder = _read(_WRAP.sub(" ", body.strip()), scheme, id)
        markup = builder.build() if "](" in source else None
        if answer and (field := scheme.learnt_field):
            markup = field.field_type.implied_markup(field, answer, text)
        yield Record(id, id, text, markup)


def _read(body: str, scheme: Scheme, id: str) -> tuple[Text, MarkupBuilder]:
    names = {name: label.name for label in scheme.labels for name in (label.tag, label.name)}
    builder, content, starts = MarkupBuilder("imported"), "", []
    wanted: list[tuple[Span, str]] = []
    for piece in _PIECE.finditer(body):
        if piece["words"]:
            content += piece["words"]
        elif piece["opens"]:
            starts.append(len(content))
        elif not starts or piece["label"] not in names:
            raise InputError(f"{piece[0]} closes no span, or names no label", id)
        else:
            span = builder.span(names[piece["label"]], (starts.pop(), len(content)))
            wanted += [(span, target) for target in piece["targets"].split(",") if target]
    text = segment(content, lines_end_sentences=True)
    for source, target in wanted:
        if not (others := [span for span in builder.spans if span.label == names.get(target) and span is not source]):
            raise InputError(f"there is no {target} to link to", id)
        builder.link(next(iter(scheme.relations)), source, _nearest(source, others, text))
    return text, builder


def _nearest(source: Span, others: list[Span], text: Text) -> Span:
    """In sentences, and then in characters."""
    here = text.sentence_at(source.start)
    return min(others, key=lambda span: (abs(text.sentence_at(span.start) - here), abs(span.start - source.start)))
