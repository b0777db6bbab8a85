"""How much work it takes to turn one markup into another."""

from collections import Counter

from annotator.corpus.markup import Markup, SpanKey
from annotator.corpus.matching import match
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import answer_tally, link_key, link_keys
from annotator.corpus.text import Text


def count_edits(start: Markup, goal: Markup, scheme: Scheme, text: Text | None = None) -> int:
    """One for each span or link that is added, removed, relabelled or re-bounded, and for an answer to type.

    A link follows its span through a change of label or bounds. Role links come with their spans, and don't count.
    """
    ours, theirs = (dict.fromkeys(span.key for span in markup.spans) for markup in (start, goal))
    becomes = counterparts(list(ours), list(theirs))
    spans = sum(old != new for old, new in becomes.items()) + len(ours) + len(theirs) - 2 * len(becomes)

    drawn, wanted = link_keys(start, scheme), link_keys(goal, scheme)
    carried = {
        link_key(scheme.link[kind], becomes[source], becomes[target])
        for kind, source, target in drawn
        if source in becomes and target in becomes
    }
    spare, lacking = (Counter(key[1:] for key in keys) for keys in (carried - wanted, wanted - carried))
    retyped = (spare & lacking).total()
    answers = answer_tally(start, goal, scheme, text)
    links = len(drawn) - len(carried) + spare.total() + lacking.total() - retyped
    return spans + links + answers.expected - answers.matched


def edits_from_scratch(goal: Markup, scheme: Scheme) -> int:
    return count_edits(Markup(), goal, scheme)


def counterparts(ours: list[SpanKey], theirs: list[SpanKey]) -> dict[SpanKey, SpanKey]:
    """Pairs of spans that are at most one edit apart."""
    pairs = match(dict.fromkeys(ours), dict.fromkeys(theirs))
    taken = set(pairs.values())
    on_words = {key[1]: key for key in theirs if key not in taken}
    return pairs | {key: on_words.pop(key[1]) for key in ours if key not in pairs and key[1] in on_words}
