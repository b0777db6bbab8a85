"""F1 between two people on spans, statements and links. It needs no count of the things that neither marked."""

from collections.abc import Sequence

import numpy as np

from annotator.corpus.agreement.estimation import Bootstrap
from annotator.corpus.agreement.evidence import Evidence
from annotator.corpus.agreement.figures import NOTHING_SHARED, F1Figures, MeanF1, PairF1
from annotator.corpus.agreement.versions import ComparisonSide
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import link_key

_TITLES = {
    "exact": "Spans, exact",
    "overlap": "Spans, overlapping",
    "statements": "Statements",
    "end_to_end": "Links, end to end",
    "end_to_end_overlap": "Links, end to end, ends overlapping",
    "given_ends": "Links, given the ends",
    "given_ends_overlap": "Links, given overlapping ends",
}


class PairwiseF1:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        # A flat table. A row has the context, the two people, and for each F1 the matches and the marks compared.
        self._rows: list[int] = []
        # Three lists for each row: the first person's labels, the second's, and those of the first's unmatched spans.
        self._labels: list[list[str]] = []

    def add(self, place: tuple[int, int, int], ours: ComparisonSide, theirs: ComparisonSide) -> None:
        """`place` is the context and the two people."""
        one, other = ours.version, theirs.version
        spans, links = len(one.spans) + len(other.spans), len(one.links) + len(other.links)
        overlapping = len(one.spans) - len(ours.lone)
        same_links = len(one.links & other.links)
        # Links that both have, or whose ends both have, count once for each of the two.
        near_links = given = given_near = 2 * same_links
        for side, counterpart in ((ours, other), (theirs, one)):
            for name, source, target in side.version.links - counterpart.links:
                if (moved_source := side.counterpart(source)) and (moved_target := side.counterpart(target)):
                    given_near += 1
                    given += source not in side.near and target not in side.near
                    near_links += link_key(self.scheme.link[name], moved_source, moved_target) in counterpart.links
        self._rows += (
            *place,
            *(overlapping - len(ours.near), spans, overlapping, spans),
            *(len(one.statements & other.statements), len(one.statements) + len(other.statements)),
            *(same_links, links, near_links // 2, links, same_links, given, near_links // 2, given_near),
        )
        self._labels += (one.labels, other.labels, [key[0] for keys in (ours.lone, ours.near) for key in keys])

    def as_json(self, names: Sequence[str], bootstrap: Bootstrap, evidence: Evidence) -> F1Figures:
        table = np.array(self._rows, np.int64).reshape(-1, 3 + 2 * len(_TITLES))
        found = {
            name: _mean_f1(title, table[:, [0, 1, 2, 3 + 2 * at, 4 + 2 * at]], names, bootstrap, evidence)
            for at, (name, title) in enumerate(_TITLES.items())
        }
        number_of = {label: number for number, label in enumerate(self.scheme.label)}
        numbers = np.array([number_of[label] for labels in self._labels for label in labels], np.int64)
        lists = np.repeat(np.arange(len(self._labels)), [len(labels) for labels in self._labels])
        labels = {}
        for label, number in number_of.items():
            own, others, unmatched = np.bincount(lists[numbers == number], minlength=len(self._labels)).reshape(-1, 3).T
            counts = np.column_stack([table[:, :3], own - unmatched, own + others])
            labels[label] = _mean_f1(f"{label} spans, exact", counts, names, bootstrap, evidence)
        exact, overlap, statements = found.pop("exact"), found.pop("overlap"), found.pop("statements")
        return {
            "spans": {
                "exact_f1": exact["f1"],
                "overlap_f1": overlap["f1"],
                "reason": exact["reason"],
                "exact": exact,
                "overlap": overlap,
                "labels": labels,
            },
            "statements": statements if self.scheme.roles else None,
            "links": found if self.scheme.relations else None,
        }


def _mean_f1(title: str, table: np.ndarray, names: Sequence[str], bootstrap: Bootstrap, evidence: Evidence) -> MeanF1:
    """Each pair's F1 is pooled over its contexts, and the pairs are averaged."""
    context, a, b, matched, marked = table[table[:, 4] > 0].T
    codes, pair = np.unique(a * len(names) + b, return_inverse=True)

    def ratio(sums: np.ndarray) -> np.ndarray:
        f1 = 2 * sums[: len(codes)] / sums[len(codes) :]
        return np.nansum(f1, axis=0) / np.isfinite(f1).sum(axis=0)

    mean = bootstrap.estimate(2 * len(codes), context, [(pair, matched), (pair + len(codes), marked)], ratio)
    each = 2 * np.bincount(pair, matched) / np.bincount(pair, marked)
    differs = 2 * matched < marked

    def describe_pair(at: int, one: int, other: int) -> PairF1:
        key = evidence.add(f"{names[one]} and {names[other]} differ on: {title}", context[differs & (pair == at)])
        return {"a": names[one], "b": names[other], "f1": float(each[at]), "evidence": key}

    why = "Nobody marked any of these." if bootstrap.contexts else NOTHING_SHARED
    return {
        "title": title,
        "f1": mean.value,
        "interval": mean.interval,
        "reason": why if mean.value is None else None,
        "matched": int(2 * matched.sum()),
        "compared": int(marked.sum()),
        "pairs": [describe_pair(at, *divmod(int(code), len(names))) for at, code in enumerate(codes)],
        "evidence": evidence.add(f"Disagreements on: {title}", context[differs]),
    }
