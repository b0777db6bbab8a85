"""Exact-match scores. They are counts that add up over contexts, and ratios come last."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NotRequired, TypedDict

from annotator.corpus.answers import answer_keys
from annotator.corpus.markup import Markup, Span, SpanKey
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.statements import statements
from annotator.corpus.text import Text

LinkKey = tuple[str, SpanKey, SpanKey]


class Score(TypedDict):
    """A macro average has only `f1`."""

    f1: float | None
    precision: NotRequired[float | None]
    recall: NotRequired[float | None]
    support: NotRequired[int]
    interval: NotRequired[Sequence[float] | None]


class LinkScore(Score):
    macro_f1: float | None
    pairs: int


class Scores(TypedDict):
    contexts: int
    # By label, and also "micro" and "macro".
    spans: dict[str, Score]
    statements: Score
    links: LinkScore
    answers: NotRequired[Score]


@dataclass(frozen=True, slots=True)
class Tally:
    matched: int = 0
    found: int = 0
    expected: int = 0

    @classmethod
    def of(cls, found: Iterable[Hashable], expected: Iterable[Hashable]) -> "Tally":
        ours, theirs = set(found), set(expected)
        return cls(len(ours & theirs), len(ours), len(theirs))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.matched + other.matched, self.found + other.found, self.expected + other.expected)

    @property
    def f1(self) -> float | None:
        return 2 * self.matched / (self.found + self.expected) if self.found + self.expected else None

    def as_json(self) -> Score:
        return {
            "precision": self.matched / self.found if self.found else None,
            "recall": self.matched / self.expected if self.expected else None,
            "f1": self.f1,
            "support": self.expected,
        }


def statement_keys(markup: Markup, scheme: Scheme) -> set[Hashable]:
    return {
        (statement.anchor.key, frozenset((role, span.key) for role, span in statement.parts))
        for statement in statements(markup, scheme)
    }


def link_key(kind: LinkType, source: SpanKey, target: SpanKey) -> LinkKey:
    return (kind.name, target, source) if kind.symmetric and target < source else (kind.name, source, target)


def link_keys(markup: Markup, scheme: Scheme) -> set[LinkKey]:
    spans = markup.spans_by_id()
    return {
        link_key(scheme.link[link.type], spans[link.source].key, spans[link.target].key)
        for link in markup.links
        if link.type in scheme.relations
    }


def _within_reach(spans: Iterable[Span], kind: LinkType, text: Text) -> list[dict[str, list[Span]]]:
    """Groups of spans that a link of this type can reach across, each by label."""
    groups: defaultdict[int, defaultdict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in spans:
        if span.label in kind.sources or span.label in kind.targets:
            groups[text.sentence_at(span.start) if kind.reach == "sentence" else 0][span.label].append(span)
    return list(groups.values())


def linkable_pairs(spans: Iterable[Span], kind: LinkType, text: Text) -> Iterator[tuple[Span, Span]]:
    """Every source and target that a link of this type could join; for a symmetric type, each pair once."""
    for group in _within_reach(spans, kind, text):
        for labels in product(group, group):
            for source, target in product(group[labels[0]], group[labels[1]]) if kind.joins(*labels) else ():
                if source.key < target.key if kind.symmetric else source.key != target.key:
                    yield source, target


def count_linkable_pairs(spans: Iterable[Span], kind: LinkType, text: Text) -> int:
    ordered = sum(
        len(group[source]) * (len(group[target]) - (source == target))
        for group in _within_reach(spans, kind, text)
        for source, target in product(group, group)
        if kind.joins(source, target)
    )
    return ordered // 2 if kind.symmetric else ordered


def _count_with_repeats(spans: Sequence[Span], kind: LinkType, text: Text) -> int:
    """Counts what `linkable_pairs` would give, which never pairs a span with a duplicate of itself."""
    copies = Counter(span.key for span in spans)
    twins = sum(count * (count - 1) for (label, _), count in copies.items() if kind.joins(label, label))
    return count_linkable_pairs(spans, kind, text) - (twins // 2 if kind.symmetric else twins)


def is_linkable(kind: LinkType, source: SpanKey, target: SpanKey, text: Text) -> bool:
    """Whether `linkable_pairs` gives this pair, in this order."""
    is_in_reach = kind.reach == "context" or text.sentence_at(source[1][0][0]) == text.sentence_at(target[1][0][0])
    return (
        is_in_reach and kind.joins(source[0], target[0]) and (source < target if kind.symmetric else source != target)
    )


def count_pairs_linkable_by_any(keys: Iterable[SpanKey], kinds: Sequence[LinkType], text: Text) -> int:
    """Counts the ordered pairs of these distinct spans that any of the types could join, without listing them."""
    by_sentence: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for label, fragments in keys:
        by_sentence[label][text.sentence_at(fragments[0][0])] += 1

    def ordered_pairs(source: str, target: str, usable: Iterable[LinkType]) -> int:
        reaches = {kind.reach for kind in usable if kind.joins(source, target)}
        sources, targets, same = by_sentence[source], by_sentence[target], source == target
        if "context" in reaches:
            return sources.total() * (targets.total() - same)
        return sum(count * (targets[sentence] - same) for sentence, count in sources.items()) if reaches else 0

    # A symmetric type counts each pair once, with the smaller key first. Keys sort by their label.
    directed, total = [kind for kind in kinds if not kind.symmetric], 0
    for source, target in product(by_sentence, by_sentence):
        if source == target:
            total += (ordered_pairs(source, target, kinds) + ordered_pairs(source, target, directed)) // 2
        else:
            total += ordered_pairs(source, target, kinds if source < target else directed)
    return total


def answer_tally(found: Markup, expected: Markup, scheme: Scheme, text: Text | None) -> Tally:
    """Scores the field that models answer. A context where the reference has no answer doesn't count."""
    if not (scheme.learnt_field and (name := scheme.learnt_field.name) in expected.answers):
        return Tally()
    return Tally.of(*({key for key in answer_keys(one, scheme, text) if key[0] == name} for one in (found, expected)))


def similarity(one: Markup, other: Markup, scheme: Scheme, text: Text | None = None) -> float:
    """F1 over spans, links and answers together; two empty markups are alike."""
    spans = Tally.of((span.key for span in one.spans), (span.key for span in other.spans))
    answers = Tally.of(answer_keys(one, scheme, text), answer_keys(other, scheme, text))
    f1 = (spans + Tally.of(link_keys(one, scheme), link_keys(other, scheme)) + answers).f1
    return 1.0 if f1 is None else f1


def most_central(markups: list[Markup], scheme: Scheme, text: Text | None = None) -> Markup:
    """The markup that is most similar to the others. The first wins a tie."""
    if len(markups) < 3:
        return markups[0]
    return max(markups, key=lambda one: sum(similarity(one, other, scheme, text) for other in markups))


@dataclass
class Scorer:
    """Scores a model's markup against references, one context at a time."""

    scheme: Scheme
    contexts: int = 0
    spans: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    statements: Tally = field(default_factory=Tally)
    links: Tally = field(default_factory=Tally)
    decisions: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    answers: Tally = field(default_factory=Tally)

    def add(self, text: Text, expected: Markup, found: Markup, found_given_spans: Markup) -> None:
        self.contexts += 1
        for label in self.scheme.label:
            self.spans[label] += Tally.of(
                (span.key for span in found.spans if span.label == label),
                (span.key for span in expected.spans if span.label == label),
            )
        self.statements += Tally.of(statement_keys(found, self.scheme), statement_keys(expected, self.scheme))
        self.answers += answer_tally(found, expected, self.scheme, text)
        true_links, decided = link_keys(expected, self.scheme), link_keys(found_given_spans, self.scheme)
        self.links += Tally.of(link_keys(found, self.scheme), true_links)
        # Visiting every pair would take quadratic time, so we visit the linked ones and count the rest.
        copies = Counter(span.key for span in expected.spans)
        unlinked = sum(_count_with_repeats(expected.spans, kind, text) for kind in self.scheme.relations.values())
        for key in true_links | decided:
            name, source, target = key
            if is_linkable(self.scheme.link[name], source, target, text):
                self.decisions[key in true_links, key in decided] += copies[source] * copies[target]
                unlinked -= copies[source] * copies[target]
        self.decisions[False, False] += unlinked

    def by_decision(self) -> list[Tally]:
        """Over the pairs of reference spans: the tally of “linked”, then that of “not linked”."""
        return [
            Tally(
                self.decisions[linked, linked],
                self.decisions[True, linked] + self.decisions[False, linked],
                self.decisions[linked, True] + self.decisions[linked, False],
            )
            for linked in (True, False)
        ]

    def as_json(self) -> Scores:
        by_label = {label: self.spans[label].as_json() for label in self.scheme.label}
        scores: Scores = {
            "contexts": self.contexts,
            "spans": {
                **by_label,
                "micro": sum(self.spans.values(), Tally()).as_json(),
                "macro": {"f1": mean_of_defined(scores["f1"] for scores in by_label.values())},
            },
            "statements": self.statements.as_json(),
            "links": {
                **self.links.as_json(),
                "macro_f1": mean_of_defined(tally.f1 for tally in self.by_decision()),
                "pairs": self.decisions.total(),
            },
        }
        return {**scores, "answers": self.answers.as_json()} if self.scheme.learnt_field else scores


def score_rows(scores: Scores) -> list[tuple[str, Score]]:
    """The tallies in a scorer's JSON that have anything in them, with their titles."""
    rows: list[tuple[str, Score]] = [
        *((label, row) for label, row in scores["spans"].items() if label not in ("micro", "macro")),
        ("All spans (micro)", scores["spans"]["micro"]),
        ("Statements", scores["statements"]),
        ("Links, end to end", scores["links"]),
        *([("Answers", scores["answers"])] if "answers" in scores else []),
    ]
    return [(title, row) for title, row in rows if row["f1"] is not None]


def mean_of_defined(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None
