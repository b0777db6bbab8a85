"""Several versions of a context, laid out to be compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotator.corpus.adjudication import Dispute, Option
from annotator.corpus.answers import display_answer
from annotator.corpus.gold import Change
from annotator.corpus.markup import Answer, Link, Markup, Span
from annotator.corpus.scheme import Field, Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import listed
from annotator.views.highlighting import Marker, Piece, short_name

_LONGEST_QUOTE = 80
_EXCERPT_MARGIN = 3


@dataclass(frozen=True)
class ComparisonRow:
    """A sentence, once for each way of marking it, with the names of the people who marked it so."""

    number: int
    readings: list[tuple[list[str], list[Piece]]]
    in_focus: bool


def _answer(field: Field, answer: str, text: Text) -> str:
    """Adds the answer as it was written, where its type displays it otherwise: two answers may be displayed alike."""
    words = display_answer(field, answer, text)
    return words if "".join(words.split()).startswith("".join(answer.split())) else f"{words} (written {answer})"


def answer_rows(text: Text, versions: Mapping[str, Markup], scheme: Scheme) -> list[ComparisonRow]:
    """A row for each answered field. Its sentence number is 0, since an answer is about the whole text."""
    rows = []
    for field in scheme.fields:
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for name, markup in versions.items():
            answer = markup.answers.get(field.name, Answer(""))
            words = _answer(field, answer.value, text) or "–"
            alike[f"{words}. {answer.note}" if answer.note else words].append(name)
        if any(field.name in markup.answers for markup in versions.values()):
            readings = [
                (names if len(alike) > 1 else [], [Piece(f"{field.name}: {words}")]) for words, names in alike.items()
            ]
            rows.append(ComparisonRow(0, readings, False))
    return rows


def full_rows(
    text: Text, versions: Mapping[str, Markup], scheme: Scheme, focus: Sequence[Range] = ()
) -> list[ComparisonRow]:
    """Each sentence, once for each way in which it was marked."""
    markers = {name: Marker(text, markup, scheme, focus) for name, markup in versions.items()}
    content = {name: _by_sentence(text, markup) for name, markup in versions.items()}
    rows = []
    for number in range(len(text.sentences)):
        alike: defaultdict[frozenset[object], list[str]] = defaultdict(list)
        for name in versions:
            alike[frozenset(content[name].get(number, ()))].append(name)
        readings = [(names if len(alike) > 1 else [], markers[names[0]].sentence(number)) for names in alike.values()]
        rows.append(ComparisonRow(number + 1, readings, bool(focus) and text.sentence_at(focus[0][0]) == number))
    return rows + answer_rows(text, versions, scheme)


def compact_rows(
    text: Text,
    merged: Markup,
    people: Mapping[str, Markup],
    scheme: Scheme,
    focus: Sequence[Range],
    title: str = "[Merged]",
) -> list[ComparisonRow]:
    """The merged text, underlined where each person differs, with everyone's own version of the words in focus."""
    agreed = {span.key for span in merged.spans}.intersection(
        *({span.key for span in one.spans} for one in people.values())
    )
    lanes = [[span for span in markup.spans if span.key not in agreed] for markup in people.values()]
    marker = Marker(text, merged, scheme, focus, lanes)
    asked = text.sentence_at(focus[0][0]) if focus else None
    rows = [
        ComparisonRow(number + 1, [([], marker.sentence(number))], number == asked)
        for number in range(len(text.sentences))
    ]
    if asked is not None:
        held, around = text.tokens_in(*focus[0]), text.sentence_tokens(asked)
        first, last = max(held.start - _EXCERPT_MARGIN, around.start), min(held.stop + _EXCERPT_MARGIN, around.stop) - 1
        excerpt = (text.tokens[first][0], text.tokens[last][1])
        rows[asked].readings.extend(
            ([name], Marker(text, markup, scheme).sentence(asked, excerpt)) for name, markup in people.items()
        )
    return rows + answer_rows(text, {title: merged, **people}, scheme)


def _by_sentence(text: Text, markup: Markup) -> dict[int, set[object]]:
    """A comparable set of the marks in each sentence. A link belongs to its source's sentence."""
    found: dict[int, set[object]] = {}
    spans = markup.spans_by_id()
    for span in markup.spans:
        for number in range(text.sentence_at(span.start), text.sentence_at(span.end - 1) + 1):
            found.setdefault(number, set()).add(span.key)
    for link in markup.links:
        source, target = spans[link.source], spans[link.target]
        # For a target in another sentence, use only that sentence's number: its boundaries are compared there.
        reached = (
            target.key
            if text.sentence_at(target.start) == text.sentence_at(source.start)
            else text.sentence_at(target.start)
        )
        found.setdefault(text.sentence_at(source.start), set()).add((link.type, source.key, reached))
    return found


@dataclass(frozen=True)
class DisputeDisplay:
    dispute: Dispute
    sentence: int
    summary: str
    options: list[tuple[Option, list[Piece]]]
    rejection: str


def _shortened(words: str, limit: int = _LONGEST_QUOTE) -> str:
    if len(words) <= limit:
        return words
    return f"{words[: limit // 2].rsplit(' ', 1)[0]} … {words[-limit // 2 :].split(' ', 1)[-1]}"


def _details(mark: Span | Link) -> str:
    attributes = [name if value is True else f"{name}={value}" for name, value in mark.attributes.items()]
    references = [
        f"{one.resource}:{one.entry} {one.name}".strip() for one in (mark.references if isinstance(mark, Span) else ())
    ]
    return f" ({', '.join(attributes + references)})" if attributes or references else ""


def _mark_pieces(spans: Sequence[Span], link: Link | None, text: Text, scheme: Scheme) -> list[Piece]:
    """Shows the spans side by side, or a link between two of them."""

    def piece(span: Span) -> Piece:
        label = scheme.label[span.label]
        return Piece(_shortened(text.quote(span.fragments)), label, short_name(label))

    if not link:
        return [part for span in spans for part in (piece(span), Piece(f"{_details(span)}  "))]
    if link.type in scheme.roles and spans[1].label in scheme.element_roles:
        return [piece(spans[1]), Piece(f" goes with{_details(link)} "), piece(spans[0])]
    return [piece(spans[0]), Piece(f" {link.type}{_details(link)} "), piece(spans[1])]


def change_pieces(change: Change, text: Text, scheme: Scheme) -> list[Piece]:
    if change.field:
        field = scheme.field.get(change.field, Field(change.field))
        return [Piece(f"{change.field}: {_answer(field, change.answer, text)}")]
    return _mark_pieces(change.spans, change.link, text, scheme)


def display_dispute(dispute: Dispute, text: Text, scheme: Scheme) -> DisputeDisplay:
    def pieces(option: Option) -> list[Piece]:
        if dispute.kind == "answer":
            return [Piece(_answer(scheme.field.get(dispute.subject, Field(dispute.subject)), option.answer, text))]
        return _mark_pieces(option.spans, option.link, text, scheme)

    def outcome() -> str:
        """What the decision keeps, which need not be all the words that were in dispute."""
        if dispute.decision and (edited := dispute.decision.span):
            return f"{edited[0]}: {text.quote(edited[1])}"
        if not (chosen := dispute.chosen):
            return ""
        words = " ".join("".join(piece.words for piece in pieces(chosen)).split())
        if dispute.kind == "label":
            return f"{listed(dict.fromkeys(span.label for span in chosen.spans))}: {words}"
        return f"{dispute.subject}: {words}" if dispute.kind == "answer" else words

    return DisputeDisplay(
        dispute,
        0 if dispute.kind == "answer" else text.sentence_at(dispute.place[0]) + 1,
        _shortened(outcome() or text.quote([dispute.place])),
        [(option, pieces(option)) for option in dispute.options],
        {"link": "No link", "answer": "No answer"}.get(dispute.kind, "No span"),
    )
