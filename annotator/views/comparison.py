"""Several versions of a context, laid out to be compared."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotator.corpus.adjudication import Dispute, Option
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text
from annotator.views.marked import Piece, marked_sentences, short_name

_LONGEST_QUOTE = 110


@dataclass(frozen=True)
class Row:
    """A sentence, once for each way in which it was marked, with the names of those who marked it so."""

    number: int
    readings: list[tuple[list[str], list[Piece]]]
    in_focus: bool


def aligned_rows(text: Text, versions: Mapping[str, Markup], scheme: Scheme, focus: Iterable[Range] = ()) -> list[Row]:
    stretches = list(focus)
    pieces = {name: marked_sentences(text, markup, scheme, stretches) for name, markup in (versions or {"": Markup()}).items()}
    content = {name: _by_sentence(text, markup) for name, markup in versions.items()}
    rows = []
    for number in range(len(text.sentences)):
        readings: dict[frozenset[object], tuple[list[str], list[Piece]]] = {}
        for name, sentences in pieces.items():
            marks = frozenset(content.get(name, {}).get(number, ()))
            readings.setdefault(marks, ([], sentences[number]))[0].append(name)
        in_focus = bool(stretches) and text.sentence_at(stretches[0][0]) == number
        rows.append(Row(number + 1, list(readings.values()), in_focus))
    return rows


def _by_sentence(text: Text, markup: Markup) -> dict[int, set[object]]:
    """What tells one person's marking of a sentence from another's. A link belongs to its source's sentence."""
    found: dict[int, set[object]] = {}
    spans = markup.spans_by_id()
    for span in markup.spans:
        for number in range(text.sentence_at(span.start), text.sentence_at(span.end - 1) + 1):
            found.setdefault(number, set()).add(span.key)
    for link in markup.links:
        source, target = spans[link.source], spans[link.target]
        # Only where the target opens, so that its other boundary doesn't set every linked sentence apart.
        reached = target.key if text.sentence_at(target.start) == text.sentence_at(source.start) else text.sentence_at(target.start)
        found.setdefault(text.sentence_at(source.start), set()).add((link.type, source.key, reached))
    return found


@dataclass(frozen=True)
class Described:
    dispute: Dispute
    sentence: int
    summary: str
    options: list[tuple[Option, list[Piece]]]
    rejection: str


def _shortened(words: str, limit: int = _LONGEST_QUOTE) -> str:
    return words if len(words) <= limit else f"{words[: limit // 2]} … {words[-limit // 2 :]}"


def described(dispute: Dispute, text: Text, scheme: Scheme) -> Described:
    def piece(span: Span) -> Piece:
        details = "".join(f" {name}" if value is True else f" {name}={value}" for name, value in span.attributes.items())
        return Piece(_shortened(text.quote(span.fragments)), scheme.label[span.label], short_name(scheme.label[span.label]) + details)

    def pieces(option: Option) -> list[Piece]:
        if dispute.kind == "answer":
            return [Piece(option.answer)]
        if dispute.kind == "grouping":
            return [piece(option.spans[1]), Piece(" goes with "), piece(option.spans[0])]
        if dispute.kind == "link":
            return [piece(option.spans[0]), Piece(f" {dispute.subject} "), piece(option.spans[1])]
        return [part for span in option.spans for part in (piece(span), Piece("  "))]

    return Described(
        dispute,
        text.sentence_at(dispute.place[0]) + 1,
        _shortened(text.quote([dispute.place]), 44),
        [(option, pieces(option)) for option in dispute.options],
        {"link": "No link", "answer": "No answer"}.get(dispute.kind, "No span"),
    )
