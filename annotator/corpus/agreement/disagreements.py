"""Classifies the differences between two versions, and describes each in words that similar ones share."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from annotator.corpus.agreement.versions import ComparisonSide
from annotator.corpus.markup import SpanKey
from annotator.corpus.matching import Details, match_overlapping
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import LinkKey, link_key
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import quoted

DisagreementKind = Literal["missing", "boundary", "label", "attribute", "reference", "grouping", "link", "answer"]
# The kinds that every report lists. The others are listed only where they can occur.
KINDS: tuple[DisagreementKind, ...] = ("missing", "boundary", "label", "grouping", "link")

_WORD_CLASSES = {
    word: name
    for name, words in {
        "article": "a an the",
        "preposition": "about across after against as at before between by for from in into of on over through to "
        "under upon with within without",
        "auxiliary verb": "am are be been being can could did do does had has have is may might must shall should was "
        "were will would",
        "conjunction": "and but or",
        "relative pronoun": "that where which who whose",
    }.items()
    for word in words.split()
}


class Disagreement(NamedTuple):
    kind: DisagreementKind
    pattern: str
    place: Range


def disagreements(text: Text, ours: ComparisonSide, theirs: ComparisonSide, scheme: Scheme) -> Iterator[Disagreement]:
    """A statement that only one person marked is one disagreement: its parts are not counted again."""
    differing = {name for name, _ in ours.version.answers.items() ^ theirs.version.answers.items()}
    for name in differing.difference(ours.version.unasked, theirs.version.unasked):
        both = name in ours.version.answers and name in theirs.version.answers
        yield Disagreement("answer", f"{name}: {'the answers differ' if both else 'only one answers'}", (0, 0))
    for one, other in ours.near.items():
        yield from _boundaries(text, one, other)
    yield from _details(ours, theirs, scheme)

    for element, anchor in ours.version.memberships - theirs.version.memberships:
        twin = ours.counterpart(element)
        if twin and (their_anchor := theirs.version.anchor_of.get(twin)) and their_anchor not in theirs.lone:
            place = min(_extent(element), _extent(twin))
            if ours.counterpart(anchor) not in (None, their_anchor):
                yield Disagreement("grouping", f"{element[0]}: put in different statements", place)

    relabelled = _relabelled(ours.lone, theirs.lone) if ours.lone and theirs.lone else {}
    for one, other in relabelled.items():
        first, second = sorted((one[0], other[0]))
        yield Disagreement(
            "label", f"One marks {first} where another marks {second}", min(_extent(one), _extent(other))
        )

    for side, counterpart in ((ours, theirs.version), (theirs, ours.version)):
        for key in side.lone.difference(relabelled, relabelled.values()):
            if side.version.anchor_of.get(key) not in side.lone:
                yield Disagreement("missing", _missing(text, key), _extent(key))
        for link in side.version.arguments - counterpart.arguments:
            if (moved := _counterpart(side, link, scheme)) and moved not in counterpart.arguments:
                place = min(_extent(link[2]), _extent(moved[2]))
                yield Disagreement("grouping", f"{link[2][0]}: only one makes it a statement's {link[0]}", place)
        for name, source, target in side.version.links - counterpart.links:
            start, end = side.counterpart(source), side.counterpart(target)
            if not (start and end) or link_key(scheme.link[name], start, end) in counterpart.links:
                continue
            if (name, end, start) in counterpart.links and (name, target, source) not in side.version.links:
                # Both sides yield the same pattern and place, so that the two count as one disagreement.
                first, second = sorted((source[0], target[0]))
                place = min(map(_extent, (source, target, start, end)))
                yield Disagreement("link", f"{name}: {first} and {second} are linked in opposite directions", place)
            else:
                yield Disagreement("link", _link(text, name, source, target), min(_extent(source), _extent(start)))


def _counterpart(side: ComparisonSide, link: LinkKey, scheme: Scheme) -> LinkKey | None:
    """The same link between the other's spans, if they have both."""
    source, target = side.counterpart(link[1]), side.counterpart(link[2])
    return link_key(scheme.link[link[0]], source, target) if source and target else None


def _details(ours: ComparisonSide, theirs: ComparisonSide, scheme: Scheme) -> Iterator[Disagreement]:
    """The attributes and references of the marks that both have."""
    one, other = ours.version, theirs.version
    for key in one.spans if one.details or other.details else ():
        if twin := ours.counterpart(key):
            place = min(_extent(key), _extent(twin))
            yield from _differing(key[0], one.details.get(key, Details()), other.details.get(twin, Details()), place)
    for link, details in one.link_details.items():
        if (moved := _counterpart(ours, link, scheme)) and moved in other.link_details:
            yield from _differing(link[0], details, other.link_details[moved], min(_extent(link[1]), _extent(moved[1])))


def _differing(name: str, ours: Details, theirs: Details, place: Range) -> Iterator[Disagreement]:
    for attribute in {attribute for attribute, _ in {*ours.attributes} ^ {*theirs.attributes}}:
        yield Disagreement("attribute", f"{name}: they differ on {attribute}", place)
    if ours.references != theirs.references:
        how = "the references differ" if ours.references and theirs.references else "only one gives a reference"
        yield Disagreement("reference", f"{name}: {how}", place)


def _relabelled(ours: set[SpanKey], theirs: set[SpanKey]) -> dict[SpanKey, SpanKey]:
    """Pairs spans with different labels. Equal boundaries go first, so a surrounding span can't take their place."""
    on_words = {key[1]: key for key in sorted(theirs)}
    pairs = {key: on_words.pop(key[1]) for key in sorted(ours) if key[1] in on_words}
    return pairs | match_overlapping(ours.difference(pairs), theirs.difference(pairs.values()), same_label=False)


def _extent(key: SpanKey) -> Range:
    return key[1][0][0], key[1][-1][1]


def _words(text: Text, start: int, end: int) -> list[str]:
    """The first two words in the range, which are all that a description needs."""
    return [text.content[slice(*text.tokens[token])].lower() for token in text.tokens_in(start, end)[:2]]


@lru_cache(maxsize=10_000)
def _word_class(word: str) -> str:
    return _WORD_CLASSES.get(word, "" if any(character.isalnum() for character in word) else "punctuation mark")


def _missing(text: Text, key: SpanKey) -> str:
    words = _words(text, *_extent(key))
    if len(words) == 1:
        return f"{key[0]}: only one marks {quoted(words[0])}"
    if words and (opening := _word_class(words[0])):
        return f"{key[0]}: only one marks a phrase that opens with {_a(opening)}"
    return f"{key[0]}: only one marks a phrase"


def _boundaries(text: Text, one: SpanKey, other: SpanKey) -> Iterator[Disagreement]:
    if _extent(one) == _extent(other):
        yield Disagreement("boundary", f"{one[0]}: the gaps differ", _extent(one))
    for edge, ours, theirs in zip(("opening", "closing"), _extent(one), _extent(other), strict=True):
        if ours == theirs:
            continue
        place = (min(ours, theirs), max(ours, theirs))
        words = _words(text, *place) or [" "]
        kind = _word_class(words[0])
        if len(words) == 1:
            extra = f"the {edge} {kind or 'word'}"
        elif edge == "closing" and kind:
            extra = f"a closing phrase that starts with {_a(kind)}"
        else:
            extra = f"more {edge} words"
        yield Disagreement("boundary", f"{one[0]}: one includes {extra}", place)


def _link(text: Text, name: str, source: SpanKey, target: SpanKey) -> str:
    apart = abs(text.sentence_at(_extent(source)[0]) - text.sentence_at(_extent(target)[0]))
    where = ("in one sentence", "in neighbouring sentences")[apart] if apart < 2 else "two or more sentences apart"
    return f"{name}: only one links a {source[0]} and a {target[0]} {where}"


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
