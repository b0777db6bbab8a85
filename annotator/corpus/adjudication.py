"""Merges several people's markup: what all agree on stands, and the rest are disputes for someone to decide.

Where the context has gold, that takes part as one more version, and wins each dispute until someone decides otherwise.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from annotator.corpus.agreement.disagreements import DisagreementKind
from annotator.corpus.answers import normalize_answer
from annotator.corpus.disputes import EDIT, REJECT, Decision, Dispute, Option
from annotator.corpus.markup import MAX_NOTE_CHARACTERS, Answer, Link, Markup, Span
from annotator.corpus.matching import details_of, match, match_overlapping, overlapping
from annotator.corpus.scheme import Field, Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.union_find import connected_groups

__all__ = ["EDIT", "REJECT", "Decision", "Dispute", "Merge", "Option", "PresentGold", "merge"]

# Gold's name among the versions. No person can have it.
_GOLD = ""


@dataclass(frozen=True)
class PresentGold:
    markup: Markup
    # The decisions that led to it, by dispute id.
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    # Each person's markup at the time that the gold was settled. With None, gold wins even over their later changes.
    sources: Mapping[str, Markup] | None = None


@dataclass(frozen=True)
class Merge:
    markup: Markup
    disputes: list[Dispute]

    @property
    def undecided(self) -> list[Dispute]:
        return [dispute for dispute in self.disputes if dispute.decision is None]


def merge(
    versions: Mapping[str, Markup],
    scheme: Scheme,
    decisions: Mapping[str, Decision],
    text: Text | None = None,
    gold: PresentGold | None = None,
) -> Merge:
    """A dispute's id is a hash of its content, so a decision applies until the marks in dispute change."""
    overruled = None
    if gold and gold.sources is not None:
        earlier = _Merger(gold.sources, scheme, {}, gold).merge(text)
        overruled = {dissent for dispute in earlier.disputes for dissent in dispute.dissent}
    return _Merger(versions, scheme, decisions, gold, overruled).merge(text)


def _digest(*content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:10]


def _named_by_content(versions: Mapping[str, Markup]) -> dict[str, Markup]:
    """Gives equal spans equal ids in everyone's markup. Repeats within one markup are numbered."""
    references: defaultdict[str, set[Hashable]] = defaultdict(set)
    contents = {
        name: [(_digest(span.key, sorted(span.attributes.items())), span) for span in markup.spans]
        for name, markup in versions.items()
    }
    for content, span in (entry for theirs in contents.values() for entry in theirs):
        references[content].add(details_of(span).references)
    named = {}
    for name, markup in versions.items():
        turns: Counter[str] = Counter()
        ids = {}
        for content, span in contents[name]:
            # References enter an id only where they differ, so that the ids in stored decisions stay the same.
            full = _digest(content, details_of(span).references) if len(references[content]) > 1 else content
            ids[span.id] = _digest(full, turns[full])
            turns[full] += 1
        spans = (replace(span, id=ids[span.id], confidence=None) for span in markup.spans)
        links = (replace(one, source=ids[one.source], target=ids[one.target], confidence=None) for one in markup.links)
        named[name] = replace(markup, spans=tuple(spans), links=tuple(links))
    return named


def _note(copies: Mapping[str, Span | Link | Answer]) -> str:
    """Gold keeps its own note. A mark that is new to it gets everyone's."""
    marks = [copies[_GOLD]] if _GOLD in copies else copies.values()
    return "\n".join(dict.fromkeys(mark.note for mark in marks if mark.note))[:MAX_NOTE_CHARACTERS]


class _Merger:
    def __init__(
        self,
        versions: Mapping[str, Markup],
        scheme: Scheme,
        decisions: Mapping[str, Decision],
        gold: PresentGold | None,
        overruled: set[tuple[str, ...]] | None = None,
    ) -> None:
        """`overruled` holds the differences from gold that its adjudicator saw. None overrules every difference."""
        # Gold comes first, so that its copy of a mark is the one that is kept.
        self.versions = _named_by_content({_GOLD: gold.markup, **versions} if gold else versions)
        self.scheme, self.decisions, self.overruled = scheme, decisions, overruled
        # The reason for an edit is kept by its span, because the dispute gets a new id once gold has that span.
        self.reasons: dict[Hashable, str] = {
            one.span or (id, one.choice): one.reason for id, one in (gold.decisions if gold else {}).items()
        }
        self.spans: dict[str, Span] = {}
        self.links: list[Link] = []
        self.answers: dict[str, Answer] = {}
        self.disputes: list[Dispute] = []
        self.edited: set[str] = set()

    def merge(self, text: Text | None) -> Merge:
        self._merge_spans()
        self._merge_links()
        self._merge_answers(text)
        spans = sorted(self.spans.values(), key=lambda span: span.fragments)
        return Merge(Markup(spans=tuple(spans), links=tuple(self.links), answers=self.answers), self.disputes)

    def _settle(
        self,
        kind: DisagreementKind,
        subject: str,
        place: Range,
        options: list[Option],
        voters: Iterable[str],
        *,
        forbidden: bool = False,
    ) -> Dispute:
        """Takes a unanimous option at once. Otherwise records a dispute, with its decision if it has one."""
        supporters = {name for option in options for name in option.people}
        against = [name for name in voters if name not in supporters]
        if len(options) == 1 and not against and not forbidden:
            return Dispute("", kind, subject, place, options, against, Decision(options[0].key))
        in_gold = next((one.key for one in options if _GOLD in one.people), REJECT if _GOLD in against else None)
        for names in (against, *(option.people for option in options)):
            names[:] = [name for name in names if name != _GOLD]
        options.sort(key=lambda option: -len(option.people))
        keys = [option.key for option in options if option.people] or [option.key for option in options]
        # Attribute disputes once had the kind "label". Hashing them as that keeps stored decisions valid.
        id = _digest("label" if kind == "attribute" else kind, subject, place, sorted(keys))
        dispute = Dispute(id, kind, subject, place, options, against, None, in_gold, forbidden=forbidden)
        if in_gold and (self.overruled is None or dispute.dissent <= self.overruled):
            dispute.upheld = Decision(in_gold, reason=self._reason_for_gold(dispute))
        decision = self.decisions.get(id)
        dispute.decision = decision if decision and dispute.allows(decision) else dispute.upheld
        self.disputes.append(dispute)
        return dispute

    def _reason_for_gold(self, dispute: Dispute) -> str:
        option = dispute.option(dispute.in_gold)
        for_an_edit = self.reasons.get(option.spans[0].key, "") if option and dispute.is_about_spans else ""
        return self.reasons.get((dispute.id, dispute.in_gold), for_an_edit)

    def _merge_spans(self) -> None:
        copies: defaultdict[str, dict[str, Span]] = defaultdict(dict)
        for name, markup in self.versions.items():
            for span in markup.spans:
                copies[span.id][name] = span
        united = {id: replace(next(iter(held.values())), note=_note(held)) for id, held in copies.items()}
        self.spans |= {id: united[id] for id, held in copies.items() if len(held) == len(self.versions)}
        contested = [span for id, span in united.items() if id not in self.spans]

        anchors: defaultdict[str, set[str]] = defaultdict(set)
        for link in (link for markup in self.versions.values() for link in markup.links):
            if link.type in self.scheme.roles and united[link.target].label in self.scheme.element_roles:
                anchors[link.target].add(link.source)
        rejected: set[str] = set()
        # A statement's anchor is decided before its parts, which go with it if it is rejected.
        for cluster in sorted(self._clusters(contested), key=lambda spans: _decision_order(spans, anchors, united)):
            if all(anchors.get(span.id) and anchors[span.id] <= rejected for span in cluster):
                continue
            options: dict[str, Option] = {}
            for name in self.versions:
                if theirs := tuple(span for span in cluster if name in copies[span.id]):
                    key = _digest([span.id for span in theirs])
                    options.setdefault(key, Option(key, spans=theirs)).people.append(name)
            choices = list(options.values())
            kind = _kind_of(cluster, choices)
            if self._may_all_stay(cluster) and len(cluster) > max(len(one.spans) for one in choices):
                choices.append(Option(_digest([span.id for span in cluster]), spans=tuple(cluster)))
            labels = " or ".join(sorted({span.label for span in cluster}))
            place = (cluster[0].start, max(span.end for span in cluster))
            dispute = self._settle(kind, labels, place, choices, self.versions)
            if taken := dispute.option(dispute.outcome):
                self.spans |= {span.id: span for span in taken.spans}
            elif dispute.decision and dispute.decision.span:
                self.spans[dispute.id] = self._with_shared_details(Span(dispute.id, *dispute.decision.span), cluster)
                self.edited.add(dispute.id)
            elif dispute.outcome == REJECT:
                rejected.update(span.id for span in cluster)

    def _with_shared_details(self, edited: Span, cluster: list[Span]) -> Span:
        """An edit changes only label and boundaries, so the span keeps the attributes and references that all gave."""
        first, details = cluster[0], [details_of(span) for span in cluster]
        fitting = {one.name for one in self.scheme.attributes if edited.label in one.on}
        attributes = {
            name: value
            for name, value in first.attributes.items()
            if name in fitting and all((name, value) in one.attributes for one in details)
        }
        references = (
            ref for ref in first.references if all((ref.resource, ref.entry) in one.references for one in details)
        )
        return replace(edited, attributes=attributes, references=tuple(references))

    def _may_all_stay(self, cluster: list[Span]) -> bool:
        """Where words can have several labels, everyone may be right, unless a field's type rules it out."""
        labels = {span.label for span in cluster}
        opposed = any(one.field_type.labels_conflict(one, labels) for one in self.scheme.fields)
        return self.scheme.overlap and len(labels) == len(cluster) and not opposed

    def _clusters(self, spans: list[Span]) -> list[list[Span]]:
        """Spans that compete for the same words. Where spans may overlap, unlike labels compete only on equal words."""
        spans = sorted(spans, key=lambda span: (span.fragments, span.id))
        competing = (
            (a, b)
            for a, b, _ in overlapping([span.key for span in spans])
            if not self.scheme.overlap or spans[a].label == spans[b].label or spans[a].fragments == spans[b].fragments
        )
        return [[spans[at] for at in group] for group in sorted(connected_groups(len(spans), competing), key=max)]

    def _merge_links(self) -> None:
        """A person votes on a link if they marked both its ends, even with other boundaries."""
        merged = dict(self.spans)
        stands_for = {name: self._counterparts(markup) for name, markup in self.versions.items()}
        present = {name: set(ids.values()) for name, ids in stands_for.items()}
        claims: defaultdict[tuple[str, ...], dict[str, Option]] = defaultdict(dict)
        copies: defaultdict[str, dict[str, Link]] = defaultdict(dict)
        for name, markup in self.versions.items():
            own = markup.spans_by_id()
            for link in markup.links:
                if not (moved := self._moved(link, own, stands_for[name])) or name in copies[moved.id]:
                    continue
                is_grouping = (
                    moved.type in self.scheme.roles and merged[moved.target].label in self.scheme.element_roles
                )
                topic: tuple[str, ...] = ("", moved.target) if is_grouping else (moved.type, moved.source, moved.target)
                ends = (merged[moved.source], merged[moved.target])
                option = claims[topic].setdefault(moved.id, Option(moved.id, spans=ends))
                copies[moved.id][name] = moved
                option.link = replace(option.link or moved, note=_note(copies[moved.id]))
                option.people.append(name)

        def order(topic: tuple[str, ...]) -> tuple[object, ...]:
            return len(topic), [merged[id].fragments for id in topic[1:]], topic

        for topic in sorted(claims, key=order):
            if topic not in claims:
                continue
            if len(topic) == 3 and _are_opposed(claims, topic, reverse := (topic[0], topic[2], topic[1])):
                claims[topic] |= claims.pop(reverse)
            subject, options = merged[topic[1]], list(claims[topic].values())
            voters = [name for name in self.versions if len(topic) == 3 and present[name].issuperset(topic[1:])]
            kind: DisagreementKind = "link" if len(topic) == 3 else "grouping"
            title = topic[0] if kind == "link" else subject.label
            forbidden = not all(self._joins(one.link.type, one.spans) for one in options if one.link)
            dispute = self._settle(kind, title, (subject.start, subject.end), options, voters, forbidden=forbidden)
            if (taken := dispute.option(dispute.outcome)) and taken.link:
                self.links.append(taken.link)
            elif dispute.outcome == REJECT and kind == "grouping":
                del self.spans[subject.id]
        self.links = [link for link in self.links if link.source in self.spans and link.target in self.spans]

    def _joins(self, type: str, ends: Sequence[Span]) -> bool:
        return self.scheme.link[type].joins(ends[0].label, ends[1].label)

    def _counterparts(self, markup: Markup) -> dict[str, str]:
        """The merged span that each of a person's spans stands for."""
        ids = {span.id: span.id for span in markup.spans if span.id in self.spans}
        ours = {span.key: span.id for span in markup.spans if span.id not in ids}
        theirs = {span.key: id for id, span in self.spans.items() if id not in ids}
        pairs = match(ours, theirs)
        # No annotator marked an edited span, so it inherits the links of the spans that it overlaps.
        edited = {key for key, id in theirs.items() if id in self.edited}.difference(pairs.values())
        pairs |= match_overlapping([key for key in ours if key not in pairs], edited, same_label=False)
        return ids | {ours[one]: theirs[other] for one, other in pairs.items()}

    def _moved(self, link: Link, own: Mapping[str, Span], ids: Mapping[str, str]) -> Link | None:
        """A person's link between the merged spans. None if a decision took an end away, or gave it an unfit label."""
        if link.source not in ids or link.target not in ids:
            return None
        source, target, kind = self.spans[ids[link.source]], self.spans[ids[link.target]], self.scheme.link[link.type]
        if (source.label, target.label) != (own[link.source].label, own[link.target].label):
            if kind.role:  # An element that got another label keeps its statement.
                kind = self.scheme.element_roles.get(target.label, kind)
            if not kind.joins(source.label, target.label):
                return None
        ends = sorted((source.id, target.id)) if kind.symmetric else (source.id, target.id)
        id = _digest(kind.name, *ends, sorted(link.attributes.items()))
        return replace(link, id=id, type=kind.name, source=ends[0], target=ends[1])

    def _merge_answers(self, text: Text | None) -> None:
        for name in dict.fromkeys(name for markup in self.versions.values() for name in markup.answers):
            given = {person: one.answers[name] for person, one in self.versions.items() if name in one.answers}
            keys = self._answer_keys(self.scheme.field.get(name, Field(name)), text)
            options: dict[str, Option] = {}
            for person, answer in given.items():
                key = keys[answer.value]
                options.setdefault(key, Option(key, answer=answer.value)).people.append(person)
            dispute = self._settle("answer", name, (0, 0), list(options.values()), self.versions)
            if taken := dispute.option(dispute.outcome):
                alike = {person: answer for person, answer in given.items() if keys[answer.value] == taken.key}
                self.answers[name] = alike.get(_GOLD) or Answer(taken.answer, note=_note(alike))

    def _answer_keys(self, field: Field, text: Text | None) -> dict[str, str]:
        """Maps each answer, as it was typed, to the key of the option that the adjudicator is offered for it.

        Equal answers share an option, unless they were reached in different ways: "2 + 2" and "2 * 2" stay apart.
        """
        senses: dict[str, tuple[str, Hashable]] = {}
        for markup in self.versions.values():
            if (answer := markup.answers.get(field.name)) and answer.value not in senses:
                method = field.field_type.method(field, markup, text) if text else ()
                senses[answer.value] = normalize_answer(field, answer.value, text), method
        methods = Counter(value for value, _ in set(senses.values()))
        # The method enters a key only where methods differ, so that the keys in stored decisions stay the same.
        return {
            wording: _digest(value, method) if methods[value] > 1 else _digest(value)
            for wording, (value, method) in senses.items()
        }


def _kind_of(cluster: Sequence[Span], options: Sequence[Option]) -> DisagreementKind:
    if len(options) == 1:
        return "missing"
    if len({tuple(sorted(span.key for span in option.spans)) for option in options}) == 1:
        attributes = {frozenset((span.key, details_of(span).attributes) for span in one.spans) for one in options}
        return "attribute" if len(attributes) > 1 else "reference"
    relabelled = len({frozenset(span.label for span in option.spans) for option in options}) > 1
    return "label" if relabelled or len({span.fragments for span in cluster}) == 1 else "boundary"


def _are_opposed(claims: Mapping[tuple[str, ...], dict[str, Option]], *topics: tuple[str, ...]) -> bool:
    """A link that some drew one way and others the other way is one dispute, unless someone drew both."""
    ours, theirs = ({name for one in claims.get(topic, {}).values() for name in one.people} for topic in topics)
    return bool(theirs) and ours.isdisjoint(theirs)


def _decision_order(cluster: list[Span], anchors: Mapping[str, set[str]], spans: Mapping[str, Span]) -> tuple[int, int]:
    """Reading order, except that a statement's parts come after its anchor."""
    if not all(anchors.get(span.id) for span in cluster):
        return cluster[0].start, 0
    return max(spans[anchor].start for span in cluster for anchor in anchors[span.id]), 1 + cluster[0].start
