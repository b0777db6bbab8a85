"""F1 between two people on spans, statements and links. It needs no count of the things that neither marked."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from annotator.corpus.agreement.evidence import Evidence
from annotator.corpus.agreement.layer_figures import NOTHING_SHARED
from annotator.corpus.agreement.measures import Bootstrap
from annotator.corpus.agreement.versions import Version
from annotator.corpus.markup import SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import link_key

_MEASURES = {
    "exact": "Spans, exact",
    "overlap": "Spans, overlapping",
    "statements": "Statements",
    "end_to_end": "Links, end to end",
    "end_to_end_overlap": "Links, end to end, ends overlapping",
    "given_ends": "Links, given the ends",
    "given_ends_overlap": "Links, given overlapping ends",
}


class Overlaps:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        # Rows of context, person, person, matches, and the number that both marked between them.
        self._rows: list[int] = []
        self._label_rows: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, place: tuple[int, int, int], ours: Version, theirs: Version, pairs: dict[SpanKey, SpanKey]) -> None:
        """`place` is the context and the two people; `pairs` is the matching of their spans."""
        spans, links = len(ours.spans) + len(theirs.spans), len(ours.links) + len(theirs.links)
        exact = {key for key, other in pairs.items() if key == other}
        statements = sum(theirs.parts.get(anchor) == parts for anchor, parts in ours.parts.items())
        same_links = len(ours.links & theirs.links)
        given = sum(source in exact and target in exact for side in (ours, theirs) for _, source, target in side.links)
        moved = [
            link_key(self.scheme.link[name], pairs[source], pairs[target])
            for name, source, target in ours.links
            if source in pairs and target in pairs
        ]
        near_links, reached = len(theirs.links.intersection(moved)), set(pairs.values())
        given_near = len(moved) + sum(source in reached and target in reached for _, source, target in theirs.links)
        self._rows += (
            *place,
            *(len(exact), spans, len(pairs), spans, statements, len(ours.parts) + len(theirs.parts)),
            *(same_links, links, near_links, links, same_links, given, near_links, given_near),
        )
        marked = [key[0] for key in ours.spans] + [key[0] for key in theirs.spans]
        matched = [key[0] for key in exact]
        for label in set(marked):
            self._label_rows[label] += (*place, matched.count(label), marked.count(label))

    def as_json(self, names: Sequence[str], bootstrap: Bootstrap, evidence: Evidence) -> dict[str, Any]:
        table = np.array(self._rows, np.int64).reshape(-1, 3 + 2 * len(_MEASURES))
        found = {
            name: _mean_f1(title, table[:, [0, 1, 2, 3 + 2 * at, 4 + 2 * at]], names, bootstrap, evidence)
            for at, (name, title) in enumerate(_MEASURES.items())
        }
        labels = {
            label: _mean_f1(
                f"{label} spans, exact",
                np.array(self._label_rows[label], np.int64).reshape(-1, 5),
                names,
                bootstrap,
                evidence,
            )
            for label in self.scheme.label
        }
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


def _mean_f1(
    title: str, table: np.ndarray, names: Sequence[str], bootstrap: Bootstrap, evidence: Evidence
) -> dict[str, Any]:
    """Each pair's F1 is pooled over its contexts, and the pairs are averaged."""
    context, a, b, matched, marked = table[table[:, 4] > 0].T
    codes, pair = np.unique(a * len(names) + b, return_inverse=True)

    def ratio(sums: np.ndarray) -> np.ndarray:
        f1 = 2 * sums[: len(codes)] / sums[len(codes) :]
        return np.nansum(f1, axis=0) / np.isfinite(f1).sum(axis=0)

    rows, values = np.concatenate([pair, pair + len(codes)]), np.concatenate([matched, marked])
    mean = bootstrap.estimate(2 * len(codes), rows, np.tile(context, 2), values, ratio)
    each = 2 * np.bincount(pair, matched) / np.bincount(pair, marked)
    why = "Nobody marked any of these." if bootstrap.contexts else NOTHING_SHARED
    return {
        "title": title,
        "f1": mean.value,
        "interval": mean.interval,
        "reason": why if mean.value is None else None,
        "matched": int(2 * matched.sum()),
        "compared": int(marked.sum()),
        "pairs": [
            {"a": names[code // len(names)], "b": names[code % len(names)], "f1": float(f1)}
            for code, f1 in zip(codes, each, strict=True)
        ],
        "evidence": evidence.add(f"Disagreements on: {title}", context[2 * matched < marked]),
    }
