"""The feedback on many essays, stored compactly so that any subset of them can be counted quickly."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from msgspec import Struct

from annotator.essays.feedback import Feedback, Ideal, Part, State

MarkedBy = Literal["gold", "annotator", "model"]


class EssaySummary(Struct, frozen=True, array_like=True, gc=False):
    """One essay's feedback. `findings` and `chain` are indices into the lists of its `ClassSummary`."""

    id: int
    by: MarkedBy
    findings: tuple[int, ...]
    chain: int


@dataclass(frozen=True)
class Count:
    """How many essays have a part. A part outside the ideal uses only `extra`; any other never uses it."""

    part: Part
    present: int = 0
    missing: int = 0
    reversed: int = 0
    extra: int = 0


class ClassSummary(Struct, frozen=True):
    """The feedback on a class. Its database column, and the arguments that take it, are called `roll`."""

    # Each (part, state) that occurs in some essay. Missing parts aren't stored.
    findings: list[tuple[Part, State]]
    chains: list[tuple[str, ...]]
    entries: list[EssaySummary]

    def among(self, ids: Collection[int], by: Collection[str]) -> "ClassSummary":
        return ClassSummary(self.findings, self.chains, [one for one in self.entries if one.id in ids and one.by in by])

    def states(self, entry: EssaySummary) -> dict[Part, State]:
        return dict(self.findings[at] for at in entry.findings)

    def chain_links(self, entry: EssaySummary) -> int:
        return max(len(self.chains[entry.chain]) - 1, 0)

    def counts(self, ideal: Ideal) -> list[Count]:
        """Count the ideal's parts in their order, and then the extra parts, the commonest first."""
        places = Counter(chain.from_iterable(entry.findings for entry in self.entries))
        found = Counter({self.findings[at]: essays for at, essays in places.items()})
        counts = []
        for part in ideal.parts:
            present, turned = found[part, "present"], found[part, "reversed"]
            counts.append(Count(part, present, len(self.entries) - present - turned, turned))
        return counts + [Count(part, extra=essays) for (part, state), essays in found.most_common() if state == "extra"]

    def having(self, part: Part, state: State) -> list[EssaySummary]:
        places = {at for at, (its, how) in enumerate(self.findings) if its == part and state in (how, "missing")}
        return [entry for entry in self.entries if places.isdisjoint(entry.findings) == (state == "missing")]

    def totals(self, entry: EssaySummary) -> dict[str, int]:
        tally = Counter((part.is_link, state) for part, state in self.states(entry).items())
        return {
            "concepts": tally[False, "present"],
            "links": tally[True, "present"],
            "reversed_links": tally[True, "reversed"],
            "extra_links": tally[True, "extra"],
            "longest_chain": self.chain_links(entry),
        }


def summarize(essays: Iterable[tuple[int, MarkedBy, Feedback]]) -> ClassSummary:
    findings: dict[tuple[Part, State], int] = {}
    chains: dict[tuple[str, ...], int] = {}
    entries = []
    for id, by, feedback in essays:
        had = [(one.part, one.state) for one in feedback.findings if one.state != "missing"]
        places = tuple(findings.setdefault(one, len(findings)) for one in had)
        entries.append(EssaySummary(id, by, places, chains.setdefault(feedback.chain.concepts, len(chains))))
    return ClassSummary(list(findings), list(chains), entries)


def table(
    roll: ClassSummary,
    ideal: Ideal,
    named: Iterable[tuple[EssaySummary, *tuple[str, ...]]],
    metadata: Sequence[str] = (),
) -> Iterator[list[object]]:
    """Yield a heading, then a row for each of `named`: (entry, essay id, source, split, *metadata values)."""
    totals = ["concepts present", "links present", "links reversed", "extra links", "links in longest chain"]
    names, findings = (
        ["essay", "source", "split"],
        ["marked by", *totals, "longest chain", *map(ideal.name, ideal.parts), "extras"],
    )
    yield [*names, *(f"{one} (imported)" if one in names + findings else one for one in metadata), *findings]
    for entry, *cells in named:
        states = roll.states(entry)
        yield [
            *cells,
            entry.by,
            *roll.totals(entry).values(),
            " → ".join(roll.chains[entry.chain]),
            *(states.get(part, "missing") for part in ideal.parts),
            "; ".join(ideal.name(part) for part, state in states.items() if state == "extra"),
        ]
