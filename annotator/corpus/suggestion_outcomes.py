"""What became of each mark that a model suggested. The Model page counts these fates, and an export lists them."""

from typing import Literal

from msgspec import Struct

from annotator.corpus.edits import counterparts
from annotator.corpus.markup import Markup, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import answer_tally
from annotator.corpus.text import Text

Fate = Literal["accepted", "corrected", "rejected"]


class Fates(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """By the suggested mark's id, or the field's name."""

    spans: dict[str, Fate] = {}
    links: dict[str, Fate] = {}
    answers: dict[str, Fate] = {}


class ShownSuggestion(Struct, frozen=True, forbid_unknown_fields=True):
    """What a person was offered on a context, by the model of this number."""

    model: int | None
    markup: Markup
    fates: Fates


def successors(suggestion: Markup, work: Markup) -> dict[SpanKey, SpanKey]:
    """Maps each suggested span to what the person made of it. A span that they drew anew is no correction."""
    offered = dict.fromkeys(span.key for span in suggestion.spans)
    taken = dict.fromkeys(span.key for span in work.spans if span.key in offered or span.origin != "drawn")
    return counterparts(list(offered), list(taken))


def fates_of(suggestion: Markup, work: Markup, scheme: Scheme, text: Text | None) -> Fates:
    becomes, offered, final = successors(suggestion, work), suggestion.spans_by_id(), work.spans_by_id()
    drawn = {(link.type, final[link.source].key, final[link.target].key) for link in work.links}
    drawn |= {(kind, b, a) for kind, a, b in drawn if kind in scheme.link and scheme.link[kind].symmetric}
    fates = Fates()
    for span in suggestion.spans:
        became = becomes.get(span.key)
        fates.spans[span.id] = "accepted" if became == span.key else "corrected" if became else "rejected"
    for link in suggestion.links:
        ends = becomes.get(offered[link.source].key), becomes.get(offered[link.target].key)
        fates.links[link.id] = "accepted" if (link.type, *ends) in drawn else "rejected"
    for name in suggestion.answers:
        if not (answer := work.answers.get(name)):
            fates.answers[name] = "rejected"
        elif answer_tally(suggestion, work, scheme, text).matched:
            fates.answers[name] = "accepted"
        else:
            fates.answers[name] = "rejected" if answer.origin == "drawn" else "corrected"
    return fates


def was_worked_from(suggestion: Markup, work: Markup) -> bool:
    """False if the work has accepted spans that this suggestion lacks: they came from another model's."""
    offered = {span.key for span in suggestion.spans}
    return all(span.key in offered for span in work.spans if span.origin == "accepted")


def with_fates(
    suggestion: Markup | None, model: int | None, work: Markup, scheme: Scheme, text: Text
) -> ShownSuggestion | None:
    if suggestion is None or not was_worked_from(suggestion, work):
        return None
    return ShownSuggestion(model, suggestion, fates_of(suggestion, work, scheme, text))
