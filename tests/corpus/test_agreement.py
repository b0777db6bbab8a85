import json
import tomllib
from collections import Counter
from datetime import datetime
from itertools import pairwise, permutations
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from annotator.corpus.agreement import summary
from annotator.corpus.agreement.estimation import Bootstrap, Tabulation
from annotator.corpus.agreement.report import report
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.markup import Link, Markup, Reference
from annotator.corpus.matching import match, shared_characters
from annotator.corpus.scheme import Label, LinkType, Scheme
from annotator.corpus.scores import Scorer, count_pairs_linkable_by_any, is_linkable, link_keys, linkable_pairs
from annotator.corpus.text import Text
from tests.helpers import OPEN_SCHEME, SCHEME, inline, markup


def comparisons(rows):
    """Each row is an item, and a context of its own. None is a missing rating."""
    tabulation = Tabulation()
    for context, row in enumerate(rows):
        people = tuple(person for person, rating in enumerate(row) if rating is not None)
        tabulation.add(context, people, Counter([tuple(row[person] for person in people)]))
    return tabulation.comparisons()


def measure(name, rows):
    table = comparisons(rows)
    return (table.between(0, 1) if name == "cohen" else table).estimate(name, Bootstrap(len(rows), 2)).value


def tables(ratings):
    return st.integers(2, 5).flatmap(lambda people: st.lists(st.tuples(*[ratings] * people), min_size=3, max_size=30))


COMPLETE, PATCHY = tables(st.integers(0, 3)), tables(st.sampled_from([0, 1, 2, 3, None]))


@given(PATCHY)
def test_cohen_is_scikit_learns_on_what_the_pair_shares(rows):
    shared = [row[:2] for row in rows if None not in row[:2]]
    assume(len({rating for pair in shared for rating in pair}) > 1)
    assert measure("cohen", rows) == pytest.approx(cohen_kappa_score(*zip(*shared, strict=True)))


@given(COMPLETE)
def test_fleiss_is_statsmodels(rows):
    assume(len({rating for row in rows for rating in row}) > 1)
    assert measure("fleiss", rows) == pytest.approx(fleiss_kappa(aggregate_raters(np.array(rows))[0]))


@given(COMPLETE, st.randoms())
def test_fleiss_is_statsmodels_when_each_item_has_other_raters(rows, chance):
    assume(len({rating for row in rows for rating in row}) > 1)
    scattered = [chance.sample([*row, None, None], len(row) + 2) for row in rows]
    assert measure("fleiss", scattered) == pytest.approx(fleiss_kappa(aggregate_raters(np.array(rows))[0]))


@given(PATCHY)
def test_fleiss_weighs_each_item_alike_however_many_rated_it(rows):
    items = [given for row in rows if len(given := [rating for rating in row if rating is not None]) > 1]
    assume(len({rating for item in items for rating in item}) > 1)
    observed = np.mean([np.mean([a == b for a, b in permutations(item, 2)]) for item in items])
    expected = sum(np.mean([item.count(category) / len(item) for item in items]) ** 2 for category in range(4))
    assert measure("fleiss", rows) == pytest.approx((observed - expected) / (1 - expected))


@given(PATCHY)
def test_alpha_is_krippendorffs_with_missing_ratings(rows):
    pairable = [row for row in rows if len(row) - row.count(None) > 1]
    assume(len({rating for row in pairable for rating in row} - {None}) > 1)
    expected = krippendorff.alpha(np.array(rows, float).T, level_of_measurement="nominal")
    assert measure("alpha", rows) == pytest.approx(expected)


TEXTBOOK = tomllib.loads((Path(__file__).parents[1] / "cases" / "agreement.toml").read_text())["example"]


@pytest.mark.parametrize("example", TEXTBOOK, ids=lambda example: example["source"])
def test_the_textbook_examples(example):
    items = zip(*example.get("raters", []), strict=True)
    rows = [[None if rating == "." else int(rating) for rating in item] for item in items]
    for a, counts in enumerate(example.get("confusion", [])):
        rows += [(a, b) for b, count in enumerate(counts) for _ in range(count)]
    for counts in example.get("counts", []):
        rows.append([category for category, count in enumerate(counts) for _ in range(count)])
    value, places = measure(example["measure"], rows), len(example["printed"].partition(".")[2])
    assert f"{value:.{places}f}" == example["printed"]
    assert value == pytest.approx(example["exact"], abs=1e-6)


def test_the_interval_is_that_of_resampling_the_contexts_one_by_one():
    chance = np.random.default_rng(3)
    rows = [(a, a if chance.random() < 0.7 else 2) for a in chance.integers(3, size=40).tolist()]
    bootstrap = Bootstrap(len(rows), 200)
    samples = [np.repeat(rows, weights.astype(int), axis=0) for weights in bootstrap.weights.T]
    expected = np.percentile([cohen_kappa_score(*sample.T) for sample in samples], [2.5, 97.5])
    assert comparisons(rows).estimate("cohen", bootstrap).interval == pytest.approx(expected, abs=1e-5)


def figures(*contexts, scheme=OPEN_SCHEME):
    shared = [
        SharedContext(at, text, dict(zip("abc", markups, strict=False)), datetime(2020, 1, 1 + at))
        for at, (text, *markups) in enumerate(contexts)
    ]
    return report(shared, sorted({name for one in shared for name in one.markups}), scheme, 50).figures


def tokens(count):
    return Text.from_words([["x"] * count])


def test_omissions_count_and_contexts_are_pooled():
    two = markup(("CAUSE", 0, 3))
    layer = figures((tokens(10), two, two), (tokens(10), two, markup()))["layers"]["spans"]
    assert layer["cohen"][0]["kappa"] == pytest.approx(0.615, abs=5e-4)


def test_a_rare_label_stands_beside_its_observed_agreement_and_prevalence():
    found = figures((tokens(100), markup(("CAUSE", 0, 1)), markup(("CAUSE", 2, 3))))
    pair = found["layers"]["spans"]["labels"]["CAUSE"]["cohen"][0]
    assert (round(pair["kappa"], 3), pair["observed"], pair["prevalence"], found["spans"]["exact_f1"]) == (
        -0.010,
        0.98,
        0.01,
        0,
    )
    assert pair["interval"] is None


@pytest.mark.parametrize(
    ("contexts", "reason"), [([], "No context"), ([(tokens(5), markup(), markup())], "Nobody marked")]
)
def test_nothing_to_compare_is_undefined_with_its_reason(contexts, reason):
    found = figures(*contexts)
    layer = found["layers"]["spans"]
    assert (layer["fleiss"], layer["alpha"], layer["interval"], found["spans"]["exact_f1"]) == (None,) * 4
    assert reason in layer["reason"] and reason in found["spans"]["reason"]
    json.dumps(found, allow_nan=False)


def versions(*bodies):
    records = [inline(body) for body in bodies]
    return (records[0].text, *(record.markup for record in records))


def test_links_are_compared_end_to_end_and_given_their_ends():
    found = figures(
        versions(
            "It //fails//S* and is //too slow//S* and //old//S* .\nWe give \\\\this\\\\ .",
            "It //fails//S* and is too //slow//S* and old .\nWe give \\\\this\\\\ .",
        ),
        scheme=SCHEME,
    )
    links = {name: row["f1"] for name, row in found["links"].items()}
    assert links == {"end_to_end": 2 / 5, "end_to_end_overlap": 4 / 5, "given_ends": 1, "given_ends_overlap": 1}
    assert (found["layers"]["link"]["items"], found["layers"]["link"]["left_out"][0][:7]) == (1, "3 spans")


def test_disagreements_are_sorted_into_kinds_and_counted_once_for_a_context():
    agreed = (
        "//A//RR //relies//S* on //b//HL , and c //fails//S //in d//CL while //e//RR //leaks//S .\nWe give \\\\f\\\\ ."
    )
    other = "//A//HR //relies on//S //b//RR , and c //fails//S in d while e leaks .\nWe give \\\\f\\\\ ."
    found = figures(*[versions(agreed, agreed, other)] * 2, scheme=SCHEME)["disagreements"]
    assert {kind["kind"]: kind["count"] for kind in found["kinds"]} == {
        "missing": 4,
        "boundary": 2,
        "label": 4,
        "grouping": 0,
        "link": 2,
    }
    assert ("SIGNAL: one includes the closing preposition", 2) in [
        (one["pattern"], one["count"]) for one in found["recurring"]
    ]
    regrouped = versions("It //fails//S //here//CL and //leaks//S .", "It //fails//S //here//CR and //leaks//S .")
    assert figures(regrouped, scheme=SCHEME)["disagreements"]["kinds"][3]["count"] == 1


SPANS = st.sets(st.tuples(st.integers(0, 8), st.integers(1, 4)).map(lambda at: ("A", ((at[0], sum(at)),))), max_size=4)


@given(SPANS, SPANS)
def test_matching_is_one_to_one_and_as_large_as_can_be(ours, theirs):
    pairs = match(ours, theirs)
    assert len(set(pairs.values())) == len(pairs) == len(match(theirs, ours))
    fewer, more = sorted((list(ours - theirs), list(theirs - ours)), key=len)
    best = max(
        sum(shared_characters(a[1], b[1]) > 0 for a, b in zip(fewer, order, strict=False))
        for order in permutations(more)
    )
    assert len(pairs) == len(ours & theirs) + best


def test_latex_escapes_what_it_is_given():
    two = markup(("CAUSE", 0, 3))
    found = figures((tokens(10), two, two), (tokens(10), two, markup()))
    found["layers"] = {r"50%_\input": found["layers"]["spans"]}
    assert r"On the 50\%\_\textbackslash{}input layer" in summary.as_latex(found)
    assert r"95\% CI" in summary.as_latex(found)


def test_attributes_references_and_roles_are_disagreements_though_no_figure_measures_them():
    def marked(entry, strength, **attributes):
        plain = markup(("CAUSE", 0, 3), ("EFFECT", 4, 7), links=[("causes", 0, 1)])
        span = replace(plain.spans[0], attributes=attributes, references=(Reference("wikidata", entry),))
        link = replace(plain.links[0], attributes={"Strength": strength})
        return replace(plain, spans=(span, plain.spans[1]), links=(link,))

    def kinds(found):
        return {kind["kind"]: kind["count"] for kind in found["disagreements"]["kinds"] if kind["count"]}

    found = figures((tokens(10), marked("Q1", "weak", Negated=True), marked("Q2", "strong")))
    assert (kinds(found), found["spans"]["exact_f1"]) == ({"attribute": 2, "reference": 1}, 1)
    assert "miss 2 disagreements on attributes and 1 disagreement on references" in summary.paragraph(found)
    assert not kinds(figures((tokens(10), marked("Q1", "weak"), marked("Q1", "weak"))))
    as_role = replace(OPEN_SCHEME, links=(LinkType("causes", ("CAUSE",), ("EFFECT",), role=True),))
    unattached = markup(("CAUSE", 0, 3), ("EFFECT", 4, 7))
    attached = markup(("CAUSE", 0, 3), ("EFFECT", 4, 7), links=[("causes", 0, 1)])
    assert kinds(figures((tokens(10), attached, unattached), scheme=as_role)) == {"grouping": 1}


def test_links_that_are_no_longer_items_are_said_to_be_left_out():
    backwards = markup(("CAUSE", 0, 3), ("EFFECT", 4, 7), links=[("causes", 1, 0)])
    layer = figures((tokens(10), backwards, backwards))["layers"]["links"]
    assert (layer["items"], layer["left_out"]) == (1, ["2 links that the present rubric doesn't allow"])


LABELS = st.lists(st.sampled_from("ABC"), min_size=1, unique=True).map(tuple)
LINK_TYPES = st.builds(
    LinkType, st.just("x"), LABELS, LABELS, symmetric=st.booleans(), reach=st.sampled_from(["context", "sentence"])
)


@given(st.lists(LINK_TYPES, min_size=1, max_size=3), st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 5))))
def test_counting_the_linkable_pairs_gives_what_listing_them_does(kinds, places):
    text, spans = Text.from_words([["x"] * 2] * 3), markup(*((label, 2 * at, 2 * at + 1) for label, at in places)).spans
    keys = {span.key for span in spans}
    pairs = [[(a.key, b.key) for a, b in linkable_pairs(spans, kind, text)] for kind in kinds]
    assert count_pairs_linkable_by_any(keys, kinds, text) == len({pair for theirs in pairs for pair in theirs})
    assert {(a, b) for a in keys for b in keys if is_linkable(kinds[0], a, b, text)} == set(pairs[0])
    scorer = Scorer(Scheme("s", tuple(map(Label, "ABC")), links=(kinds[0],)))
    linked = Markup(spans=spans, links=tuple(Link(a.id, "x", a.id, b.id) for a, b in pairwise(spans)))
    scorer.add(text, linked, linked, Markup(spans=spans))
    drawn = {key[1:] for key in link_keys(linked, scorer.scheme)}
    assert +scorer.decisions == Counter((pair in drawn, False) for pair in pairs[0])
