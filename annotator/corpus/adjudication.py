"""Merges several people's markup: what all agree on stands, and the rest are disputes for someone to decide."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from annotator.corpus.agreement.disagreements import Kind
from annotator.corpus.answers import meaning
from annotator.corpus.markup import MAX_NOTE_CHARACTERS, Answer, Link, Markup, Span, SpanKey
from annotator.corpus.matching import match, match_overlapping, shared_characters
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text

REJECT, EDIT = "reject", "edit"


class Decision(Struct, frozen=True, omit_defaults=True):
    """`choice` is an option's key, "reject", or "edit" with the `span` that takes the options' place."""

    choice: str
    span: SpanKey | None = None
    reason: str = ""


@dataclass
class Option:
    """What some people marked. For a link or a grouping, `spans` are its source and target."""

    key: str
    people: list[str] = field(default_factory=list)
    spans: tuple[Span, ...] = ()
    link: Link | None = None
    answer: str = ""


@dataclass
class Dispute:
    id: str
    kind: Kind
    subject: str
    place: Range
    options: list[Option]
    # Those who could have marked it and did not.
    against: list[str]
    decision: Decision | None

    @property
    def chosen(self) -> Option | None:
        return next((option for option in self.options if self.decision and option.key == self.decision.choice), None)

    @property
    def is_about_spans(self) -> bool:
        return self.kind in ("missing", "boundary", "label")


@dataclass(frozen=True)
class Merge:
    markup: Markup
    disputes: list[Dispute]

    @property
    def undecided(self) -> list[Dispute]:
        return [dispute for dispute in self.disputes if dispute.decision is None]


def merge(
    versions: Mapping[str, Markup], scheme: Scheme, decisions: Mapping[str, Decision], text: Text | None = None
) -> Merge:
    """Disputes are named by their content, so a decision holds for as long as the marks it was about."""
    merger = _Merger(versions, scheme, decisions)
    merger.merge_spans()
    merger.merge_links()
    merger.merge_answers(text)
    spans = sorted(merger.spans, key=lambda span: span.fragments)
    return Merge(Markup(spans=tuple(spans), links=tuple(merger.links), answers=merger.answers), merger.disputes)


def _digest(*content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:10]


def _joined_notes(marks: Iterable[Span | Link | Answer]) -> str:
    return "\n".join(dict.fromkeys(mark.note for mark in marks if mark.note))[:MAX_NOTE_CHARACTERS]


def _named_by_content(markup: Markup) -> Markup:
    """Equal spans get equal ids in everyone's markup. Repeats within one are told apart by their turn."""
    turns: Counter[str] = Counter()
    ids = {}
    for span in markup.spans:
        content = _digest(span.key, sorted(span.attributes.items()))
        ids[span.id] = _digest(content, turns[content])
        turns[content] += 1
    return replace(
        markup,
        spans=tuple(replace(span, id=ids[span.id], confidence=None) for span in markup.spans),
        links=tuple(
            replace(link, source=ids[link.source], target=ids[link.target], confidence=None) for link in markup.links
        ),
    )


class _Merger:
    def __init__(self, versions: Mapping[str, Markup], scheme: Scheme, decisions: Mapping[str, Decision]) -> None:
        self.versions = {name: _named_by_content(markup) for name, markup in versions.items()}
        self.scheme, self.decisions = scheme, decisions
        self.spans: list[Span] = []
        self.links: list[Link] = []
        self.answers: dict[str, Answer] = {}
        self.disputes: list[Dispute] = []
        self.edited: set[str] = set()

    def _settle(self, kind: Kind, subject: str, place: Range, options: list[Option], voters: Iterable[str]) -> Dispute:
        id = _digest(kind, subject, place, sorted(option.key for option in options))
        supporters = {name for option in options for name in option.people}
        against = [name for name in voters if name not in supporters]
        options.sort(key=lambda option: -len(option.people))
        if len(options) == 1 and not against:
            return Dispute(id, kind, subject, place, options, against, Decision(options[0].key))
        self.disputes.append(Dispute(id, kind, subject, place, options, against, self.decisions.get(id)))
        return self.disputes[-1]

    def merge_spans(self) -> None:
        copies: defaultdict[str, dict[str, Span]] = defaultdict(dict)
        for name, markup in self.versions.items():
            for span in markup.spans:
                copies[span.id][name] = span
        united = {id: _united(list(held.values())) for id, held in copies.items()}
        self.spans += [united[id] for id, held in copies.items() if len(held) == len(self.versions)]
        contested = [united[id] for id, held in copies.items() if len(held) < len(self.versions)]

        anchors: defaultdict[str, set[str]] = defaultdict(set)
        for link in (link for markup in self.versions.values() for link in markup.links):
            if link.type in self.scheme.roles and united[link.target].label in self.scheme.element_roles:
                anchors[link.target].add(link.source)
        rejected: set[str] = set()
        # A statement's anchor is decided before its parts, which go with it if it is rejected.
        for cluster in sorted(self._clusters(contested), key=lambda spans: _turn(spans, anchors, united)):
            if all(anchors.get(span.id) and anchors[span.id] <= rejected for span in cluster):
                continue
            options: dict[str, Option] = {}
            for name in self.versions:
                if theirs := tuple(span for span in cluster if name in copies[span.id]):
                    key = _digest([span.id for span in theirs])
                    options.setdefault(key, Option(key, spans=theirs)).people.append(name)
            labels = sorted({span.label for span in cluster})
            relabelled = len({frozenset(span.label for span in option.spans) for option in options.values()}) > 1
            same_words = len({span.fragments for span in cluster}) == 1
            kind: Kind = "missing" if len(options) == 1 else "label" if relabelled or same_words else "boundary"
            place = (cluster[0].start, max(span.end for span in cluster))
            dispute = self._settle(kind, " or ".join(labels), place, list(options.values()), self.versions)
            if self.scheme.overlap and len(labels) == len(cluster) > max(len(one.spans) for one in dispute.options):
                # Words can have several labels here, so everyone may be right.
                dispute.options.append(Option(_digest([span.id for span in cluster]), spans=tuple(cluster)))
            if dispute.chosen:
                self.spans += dispute.chosen.spans
            elif dispute.decision and dispute.decision.span:
                self.spans.append(Span(dispute.id, *dispute.decision.span))
                self.edited.add(dispute.id)
            elif dispute.decision:
                rejected.update(span.id for span in cluster)

    def _clusters(self, spans: list[Span]) -> list[list[Span]]:
        """Spans that compete for the same words. Where spans may overlap, unlike labels compete only on equal words."""
        clusters: list[list[Span]] = []
        for span in sorted(spans, key=lambda span: (span.fragments, span.id)):
            rivals = [cluster for cluster in clusters if any(self._compete(span, other) for other in cluster)]
            clusters = [cluster for cluster in clusters if cluster not in rivals]
            clusters.append(
                sorted(
                    [span, *(rival for cluster in rivals for rival in cluster)],
                    key=lambda span: (span.fragments, span.id),
                )
            )
        return clusters

    def _compete(self, one: Span, other: Span) -> bool:
        comparable = not self.scheme.overlap or one.label == other.label or one.fragments == other.fragments
        return comparable and other.end > one.start and shared_characters(one.fragments, other.fragments) > 0

    def merge_links(self) -> None:
        """A person has a say on a link when they have both its ends, even with other boundaries."""
        merged = {span.id: span for span in self.spans}
        stands_for = {name: self._counterparts(markup, merged) for name, markup in self.versions.items()}
        present = {name: set(ids.values()) for name, ids in stands_for.items()}
        claims: defaultdict[tuple[str, ...], dict[str, Option]] = defaultdict(dict)
        for name, markup in self.versions.items():
            for link in markup.links:
                if not (moved := self._moved(link, stands_for[name], merged)):
                    continue
                is_grouping = (
                    moved.type in self.scheme.roles and merged[moved.target].label in self.scheme.element_roles
                )
                topic: tuple[str, ...] = ("", moved.target) if is_grouping else (moved.type, moved.source, moved.target)
                ends = (merged[moved.source], merged[moved.target])
                option = claims[topic].setdefault(moved.id, Option(moved.id, spans=ends, link=moved))
                option.link = replace(moved, note=_joined_notes([option.link or moved, moved]))
                option.people += [name] * (name not in option.people)

        def order(topic: tuple[str, ...]) -> tuple[object, ...]:
            return len(topic), [merged[id].fragments for id in topic[1:]], topic

        for topic in sorted(claims, key=order):
            if topic not in claims:
                continue
            if len(topic) == 3 and _are_opposed(claims, topic, reverse := (topic[0], topic[2], topic[1])):
                claims[topic] |= claims.pop(reverse)
            subject = merged[topic[1]]
            voters = [name for name in self.versions if len(topic) == 3 and present[name].issuperset(topic[1:])]
            kind: Kind = "link" if len(topic) == 3 else "grouping"
            title = topic[0] if kind == "link" else subject.label
            dispute = self._settle(kind, title, (subject.start, subject.end), list(claims[topic].values()), voters)
            if dispute.chosen and dispute.chosen.link:
                self.links.append(dispute.chosen.link)
            elif dispute.decision and kind == "grouping":
                self.spans.remove(subject)
        kept = {span.id for span in self.spans}
        self.links = [link for link in self.links if link.source in kept and link.target in kept]

    def _counterparts(self, markup: Markup, merged: dict[str, Span]) -> dict[str, str]:
        """The merged span that each of a person's spans stands for."""
        ids = {span.id: span.id for span in markup.spans if span.id in merged}
        ours = {span.key: span.id for span in markup.spans if span.id not in ids}
        theirs = {span.key: id for id, span in merged.items() if id not in ids}
        pairs = match(ours, theirs)
        # An edited span is nobody's, so it takes its links from whatever stood on its words.
        edited = [key for key, id in theirs.items() if id in self.edited and key not in pairs.values()]
        pairs |= match_overlapping([key for key in ours if key not in pairs], edited, same_label=False)
        return ids | {ours[one]: theirs[other] for one, other in pairs.items()}

    def _moved(self, link: Link, ids: dict[str, str], merged: dict[str, Span]) -> Link | None:
        if link.source not in ids or link.target not in ids:
            return None
        source, target, kind = ids[link.source], ids[link.target], self.scheme.link[link.type]
        if kind.role:  # An element that got another label keeps its statement.
            kind = self.scheme.element_roles.get(merged[target].label, kind)
        if kind.symmetric:
            source, target = sorted((source, target))
        if not kind.joins(merged[source].label, merged[target].label):
            return None
        id = _digest(kind.name, source, target, sorted(link.attributes.items()))
        return replace(link, id=id, type=kind.name, source=source, target=target)

    def merge_answers(self, text: Text | None) -> None:
        for name in dict.fromkeys(name for markup in self.versions.values() for name in markup.answers):
            options: dict[str, Option] = {}
            given = {person: one.answers[name] for person, one in self.versions.items() if name in one.answers}
            for person, answer in given.items():
                key = (
                    meaning(self.scheme.field[name], answer.value, text) if name in self.scheme.field else answer.value
                )
                options.setdefault(key, Option(_digest(key), answer=answer.value)).people.append(person)
            if chosen := self._settle("answer", name, (0, 0), list(options.values()), self.versions).chosen:
                self.answers[name] = Answer(chosen.answer, note=_joined_notes(map(given.__getitem__, chosen.people)))


def _are_opposed(claims: Mapping[tuple[str, ...], dict[str, Option]], *topics: tuple[str, ...]) -> bool:
    """A link that some drew one way and others the other way is one dispute, unless someone drew both."""
    ours, theirs = ({name for one in claims.get(topic, {}).values() for name in one.people} for topic in topics)
    return bool(theirs) and ours.isdisjoint(theirs)


def _united(copies: Sequence[Span]) -> Span:
    references = tuple(dict.fromkeys(reference for span in copies for reference in span.references))
    return replace(copies[0], note=_joined_notes(copies), references=references)


def _turn(cluster: list[Span], anchors: Mapping[str, set[str]], spans: Mapping[str, Span]) -> tuple[int, int]:
    """Reading order, except that parts wait for their anchors."""
    if not all(anchors.get(span.id) for span in cluster):
        return cluster[0].start, 0
    return max(spans[anchor].start for span in cluster for anchor in anchors[span.id]), 1 + cluster[0].start
