"""All the agreement figures for a set of contexts, in one pass over them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from annotator.corpus.agreement.disagreements import KINDS, Disagreement, DisagreementKind, disagreements
from annotator.corpus.agreement.estimation import RESAMPLES, Bootstrap, Tabulation
from annotator.corpus.agreement.evidence import Evidence
from annotator.corpus.agreement.figures import Disagreements, EvidenceEntry, Figures
from annotator.corpus.agreement.layer_figures import LayerFigures
from annotator.corpus.agreement.layers import Rater
from annotator.corpus.agreement.pairwise_f1 import PairwiseF1
from annotator.corpus.agreement.versions import SharedContext, Version, compare
from annotator.corpus.scheme import Scheme

_PATTERNS_KEPT = 30


@dataclass(frozen=True)
class Report:
    figures: Figures
    evidence: dict[str, EvidenceEntry]


def report(
    contexts: Iterable[SharedContext], names: Sequence[str], scheme: Scheme, resamples: int = RESAMPLES
) -> Report:
    """`names` lists everyone who has a version in `contexts`, each of which has at least two."""
    number_of = {name: number for number, name in enumerate(names)}
    layers = [(Rater(layer, scheme), Tabulation()) for layer in scheme.agreement_layers]
    overlaps = PairwiseF1(scheme)
    patterns: defaultdict[tuple[DisagreementKind, str], list[int]] = defaultdict(list)
    ids: list[int] = []
    completed: list[datetime] = []
    for position, shared in enumerate(contexts):
        ids.append(shared.id)
        completed.append(shared.completed)
        people = tuple(sorted(number_of[name] for name in shared.markups))
        versions = [
            Version(shared.markups[name], scheme, shared.text, shared.unasked.get(name, ()))
            for name in (names[person] for person in people)
        ]
        for rater, tabulation in layers:
            for group, ratings in rater.rate_by_group(shared.text, people, versions):
                tabulation.add(position, group, ratings)
        # Where one person differs from two others, that is one disagreement.
        found: set[Disagreement] = set()
        for (a, ours), (b, theirs) in combinations(zip(people, versions, strict=True), 2):
            sides = compare(ours, theirs)
            overlaps.add((position, a, b), *sides)
            found.update(disagreements(shared.text, *sides, scheme))
        for kind, pattern, _ in found:
            patterns[kind, pattern].append(position)

    further: dict[DisagreementKind, object] = {
        "attribute": scheme.attributes,
        "reference": any(kind == "reference" for kind, _ in patterns),
        "answer": scheme.fields,
    }
    kinds = [*KINDS, *(kind for kind, applies in further.items() if applies)]
    bootstrap, evidence = Bootstrap(len(ids), resamples), Evidence(ids)
    figures: Figures = {
        "contexts": len(ids),
        "annotators": list(names),
        "resamples": resamples,
        "layers": {
            rater.layer.name: LayerFigures(
                rater, tabulation.comparisons(), names, completed, bootstrap, evidence
            ).as_json()
            for rater, tabulation in layers
        },
        **overlaps.as_json(names, bootstrap, evidence),
        "disagreements": _ranked(patterns, evidence, kinds),
    }
    return Report(figures, evidence.entries)


def _ranked(
    patterns: dict[tuple[DisagreementKind, str], list[int]], evidence: Evidence, kinds: Sequence[DisagreementKind]
) -> Disagreements:
    by_kind = {
        kind: [at for (its_kind, _), found in patterns.items() if its_kind == kind for at in found] for kind in kinds
    }
    ranking = sorted(patterns.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    return {
        "kinds": [
            {"kind": kind, "count": len(found), "evidence": evidence.add(f"Disagreements of the kind “{kind}”", found)}
            for kind, found in by_kind.items()
        ],
        "recurring": [
            {"kind": kind, "pattern": pattern, "count": len(found), "evidence": evidence.add(pattern, found)}
            for (kind, pattern), found in ranking[:_PATTERNS_KEPT]
            if len(found) > 1
        ],
    }
