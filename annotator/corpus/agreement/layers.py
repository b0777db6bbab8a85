"""A layer turns the versions of a context into items, and the category that each person gave each item."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from annotator.corpus.agreement.versions import Version
from annotator.corpus.markup import SpanKey
from annotator.corpus.scheme import Layer, Scheme
from annotator.corpus.scores import count_pairs_linkable_by_any, is_linkable
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import listed

# The labels or link types on an item, each with its side or "", or a field with its answer. Empty if unmarked.
Category = frozenset[tuple[str, str]]
# How many items got each combination of categories, with a category's number for each person in turn.
Ratings = dict[tuple[int, ...], int]

# A fragment of a span, with its label and side.
_Stretch = tuple[Range, str, str]

UNMARKED = 0


class Rater:
    def __init__(self, layer: Layer, scheme: Scheme) -> None:
        self.layer, self.scheme = layer, scheme
        self.categories: list[Category] = [frozenset()]
        self.items_left_out = 0
        # Ratings that are missing because the field was added after the annotation.
        self.unasked = 0
        # The links that the scheme doesn't allow: under True those that are rated anyway, under False the others.
        self.forbidden_links: Counter[bool] = Counter()
        self._numbers: dict[Category, int] = {frozenset(): UNMARKED}
        self._additions: dict[tuple[int, str, str], int] = {}
        self._kinds = [scheme.link[name] for name in layer.links]
        self._ends = {label for kind in self._kinds for label in kind.sources}
        if layer.items == "link-pairs":
            self._ends.update(label for kind in self._kinds for label in kind.targets)

    def rate_by_group(
        self, text: Text, people: tuple[int, ...], versions: Sequence[Version]
    ) -> Iterator[tuple[tuple[int, ...], Ratings]]:
        """Yields people with their ratings. A field is rated only among the people who were asked it."""
        if self.layer.items != "answers":
            yield people, self.rate(text, versions)
            return
        for name in self.layer.fields:
            asked = {person: one for person, one in zip(people, versions, strict=True) if name not in one.unasked}
            self.unasked += len(people) - len(asked)
            if len(asked) > 1:
                yield tuple(asked), self.rate(text, list(asked.values()), [name])

    def rate(self, text: Text, versions: Sequence[Version], fields: Sequence[str] = ()) -> Ratings:
        if self.layer.items == "tokens":
            return self._rate_tokens(text, [self._stretches(version) for version in versions])
        if self.layer.items == "sentences":
            rows = [self._sentence_categories(text, version) for version in versions]
            return Counter(tuple(row[at] for row in rows) for at in range(len(text.sentences)))
        if self.layer.items == "answers":
            return Counter(tuple(self._answer(name, one) for one in versions) for name in fields or self.layer.fields)
        ends = [{key for key in version.spans if key[0] in self._ends} for version in versions]
        common = set.intersection(*ends)
        self.items_left_out += len(set.union(*ends)) - len(common)
        self._note_forbidden_links(text, versions, common)
        rows = [self._link_categories(version) for version in versions]
        if self.layer.items == "link-sources":
            return Counter(tuple(row.get(item, UNMARKED) for row in rows) for item in common)
        # Nearly all pairs are linked by nobody, so those are counted and not listed.
        linked = {
            (source, target)
            for version in versions
            for name, source, target in version.links
            if name in self.layer.links and source in common and target in common
        }
        items = [pair for pair in linked if any(is_linkable(kind, *pair, text) for kind in self._kinds)]
        ratings = Counter(tuple(row.get(item, UNMARKED) for row in rows) for item in items)
        ratings[(UNMARKED,) * len(rows)] = count_pairs_linkable_by_any(common, self._kinds, text) - len(items)
        return +ratings

    def _note_forbidden_links(self, text: Text, versions: Sequence[Version], common: set[SpanKey]) -> None:
        """Counts the links that the scheme doesn't allow. One is still rated if its ends are an item of the layer."""
        for name, source, target in (link for version in versions for link in version.links):
            if name not in self.layer.links or is_linkable(kind := self.scheme.link[name], source, target, text):
                continue
            if self.layer.items == "link-sources":
                is_rated = source in common or (kind.symmetric and target in common)
            else:
                is_rated = {source, target} <= common and any(
                    is_linkable(one, source, target, text) for one in self._kinds
                )
            self.forbidden_links[is_rated] += 1

    def _with(self, number: int, name: str, side: str = "") -> int:
        """The category that an item has once this label is added to it."""
        if (number, name, side) not in self._additions:
            category = self.categories[number] | {(name, side)}
            if category not in self._numbers:
                self._numbers[category] = len(self.categories)
                self.categories.append(category)
            self._additions[number, name, side] = self._numbers[category]
        return self._additions[number, name, side]

    def _answer(self, name: str, version: Version) -> int:
        return self._with(UNMARKED, name, version.answers[name]) if name in version.answers else UNMARKED

    def _sentence_categories(self, text: Text, version: Version) -> dict[object, int]:
        row: defaultdict[object, int] = defaultdict(int)
        for (start, end), label, _ in self._stretches(version):
            for at in range(text.sentence_at(start), text.sentence_at(end - 1) + 1):
                row[at] = self._with(row[at], label)
        return row

    def _stretches(self, version: Version) -> set[_Stretch]:
        anchors = version.anchor_of if self.layer.sides else {}
        return {
            (fragment, key[0], "" if key not in anchors else "left" if anchors[key][1] < key[1] else "right")
            for key in version.spans
            if key[0] in self.layer.labels
            for fragment in key[1]
            if fragment[0] < fragment[1]
        }

    def _rate_tokens(self, text: Text, people: list[set[_Stretch]]) -> Ratings:
        """Rates runs of tokens at once: between two span edges, every token has the same categories."""
        first = text.sentence_tokens(-1).start if self.layer.place == "last-sentence" else 0
        common = set.intersection(*people)
        held = {stretch: text.tokens_in(*stretch[0]) for stretch in sorted(set.union(*people))}
        inner = {edge for tokens in held.values() for edge in (tokens.start, tokens.stop) if edge > first}
        edges = sorted({first, len(text.tokens), *inner})

        def painted(row: list[int], stretches: set[_Stretch]) -> list[int]:
            for stretch in sorted(stretches):
                tokens = held[stretch]
                for run in range(bisect_left(edges, tokens.start), bisect_left(edges, tokens.stop)):
                    row[run] = self._with(row[run], stretch[1], stretch[2])
            return row

        base = painted([UNMARKED] * (len(edges) - 1), common)
        ratings: Ratings = {}
        for run, categories in enumerate(zip(*[painted(base[:], own - common) for own in people], strict=True)):
            ratings[categories] = ratings.get(categories, 0) + edges[run + 1] - edges[run]
        return ratings

    def _link_categories(self, version: Version) -> dict[object, int]:
        row: defaultdict[object, int] = defaultdict(int)
        for name, source, target in version.links:
            if name not in self.layer.links:
                continue
            if self.layer.items == "link-pairs":
                items: list[object] = [(source, target)]
            else:
                items = [source, target] if self.scheme.link[name].symmetric else [source]
            for item in items:
                row[item] = self._with(row[item], name)
        return row

    def category_name(self, number: int) -> str:
        if self.layer.items == "answers":
            return "".join(f"{name}: {answer}" for name, answer in self.categories[number]) or "unanswered"
        names = (f"{name}, anchor {side}" if side else name for name, side in sorted(self.categories[number]))
        return " + ".join(names) or ("unmarked" if self.layer.items in ("tokens", "sentences") else "not linked")

    def describe_items(self) -> str:
        layer = self.layer
        if layer.items == "tokens":
            where = " of the last sentence" if layer.place == "last-sentence" else ""
            if len(layer.labels) == 1:
                return f"every token{where}, inside a {layer.labels[0]} or not"
            sides = f", with the side of its {listed(sorted(self.scheme.anchors), 'or')}" if layer.sides else ""
            labels = "the set of its labels" if self.scheme.overlap else "its label"
            return f"every token{where}, unmarked or by {labels}{sides}"
        if layer.items == "sentences":
            return "every sentence, unmarked or by its labels"
        if layer.items == "answers":
            ways = sorted({self.scheme.field[name].field_type.compared_by for name in layer.fields} - {""})
            return f"the {listed(layer.fields)} of every context" + (f", by {listed(ways)}" if ways else "")
        if layer.items == "link-sources":
            return f"every {listed(sorted(self._ends), 'or')} that all marked with the same boundaries, linked or not"
        pair = "ordered pair" if any(not kind.symmetric for kind in self._kinds) else "pair"
        return f"every linkable {pair} of spans that all marked with the same boundaries, by its link or none"
