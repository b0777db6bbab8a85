import random

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.corpus.adjudication import EDIT, REJECT, Decision, PresentGold, merge
from annotator.corpus.alignment import Alignment
from annotator.corpus.gold import changes, gold_violations
from annotator.corpus.markup import Answer, Reference
from annotator.corpus.segmentation import segment
from annotator.corpus.validation import faults
from annotator.schemes import built_in
from tests.helpers import OPEN_SCHEME, PARSER, SCHEME, content_of, inline, markup, read_path


def versions(*bodies):
    return {name: inline(body).markup for name, body in zip("abc", bodies, strict=False)}


def decided(people, choose):
    decisions = {}
    while undecided := merge(people, SCHEME, decisions).undecided:
        decisions[undecided[0].id] = choose(undecided[0])
    return merge(people, SCHEME, decisions)


def siding_with(name):
    return lambda dispute: Decision(next((option.key for option in dispute.options if name in option.people), REJECT))


def test_what_all_agree_on_is_merged():
    merged = merge(versions(PARSER, PARSER, PARSER), SCHEME, {})
    assert not merged.disputes
    assert content_of(merged.markup) == content_of(inline(PARSER).markup)


def test_a_link_is_disputed_once_its_ends_are_settled():
    people = versions(PARSER, PARSER.replace("//fails//S* //on tweets//CL", "//fails on//S //tweets//CL"))
    assert [dispute.kind for dispute in merge(people, SCHEME, {}).disputes] == ["boundary"]
    merged = decided(people, siding_with("a"))
    assert [dispute.kind for dispute in merged.disputes] == ["boundary", "link"]
    assert content_of(merged.markup) == content_of(people["a"])


def test_rejecting_a_signal_takes_its_parts_along():
    merged = decided(versions("//It//RR //fails//S //here//CL .", "It fails here ."), siding_with("b"))
    assert (len(merged.disputes), merged.markup.spans) == (1, ())


def test_an_edited_element_keeps_its_statement():
    people = versions("//The old one//RR //fails//S .", "The old //one//RR //fails//S .")
    merged = decided(people, lambda dispute: Decision(EDIT, ("COMPLEMENT", ((4, 11),))))
    assert content_of(merged.markup) == content_of(inline("The //old one//HR //fails//S .").markup)


def test_a_decision_outlives_a_revision_elsewhere():
    before = versions("It //fails//S .\nIt leaks .", "It fails .\nIt leaks .")
    decisions = {dispute.id: dispute.decision for dispute in decided(before, siding_with("a")).disputes}
    after = merge(before | {"b": inline("It fails .\nIt //leaks//S .").markup}, SCHEME, decisions)
    assert [dispute.decision is None for dispute in after.disputes] == [False, True]


def test_on_the_real_annotators(data):
    files = sorted((data / "problem-solving/dev/annotations").iterdir())
    chance = random.Random(1)
    for records in zip(*map(read_path, files), strict=True):
        text = records[0].text
        people = {name: Alignment(one.text, text).move(one.markup) for name, one in zip("abc", records, strict=True)}
        for name, theirs in people.items():
            assert content_of(decided(people, siding_with(name)).markup) == content_of(theirs), (records[0].id, name)
        mixed = decided(people, lambda dispute: siding_with(chance.choice("abc"))(dispute))
        assert not faults(mixed.markup, text, SCHEME)
        again = merge(people, SCHEME, {}, text, PresentGold(mixed.markup, sources=people))
        assert not again.undecided and not changes(mixed.markup, again.markup, SCHEME), records[0].id


@st.composite
def markups(draw):
    places = st.tuples(st.sampled_from(["CAUSE", "EFFECT"]), st.integers(0, 6), st.integers(1, 3))
    spans = [(label, start, start + length) for label, start, length in draw(st.lists(places, max_size=5, unique=True))]
    ends = st.integers(0, max(len(spans) - 1, 0))
    links = draw(st.lists(st.tuples(st.just("causes"), ends, ends), max_size=3 if spans else 0, unique=True))
    return markup(*spans, links=links)


@given(markups(), markups(), markups(), markups())
def test_whatever_people_submit_gold_changes_only_by_a_decision(gold, one, other, revised):
    present = PresentGold(gold, sources={"a": one, "b": other})
    assert not merge({"a": one, "b": other}, OPEN_SCHEME, {}, gold=present).undecided
    assert not merge({"a": one, "b": gold}, OPEN_SCHEME, {}, gold=present).undecided
    assert content_of(merge({"a": one, "b": revised}, OPEN_SCHEME, {}, gold=present).markup) == content_of(gold)


def with_details(**details):
    plain = markup(("CAUSE", 0, 3), ("EFFECT", 4, 7), links=[("causes", 0, 1)])
    return replace(plain, spans=(replace(plain.spans[0], **details), plain.spans[1]))


def test_attributes_and_references_are_disputed_and_only_the_chosen_are_kept():
    heat, warmth = (with_details(references=(Reference("wikidata", entry),)) for entry in ("Q1", "Q2"))
    for kind, other in (("reference", warmth), ("attribute", with_details(attributes={"Negated": True}))):
        people = {"a": heat, "b": other}
        (dispute,) = merge(people, OPEN_SCHEME, {}).disputes
        assert dispute.kind == kind
        merged = merge(people, OPEN_SCHEME, {dispute.id: siding_with("b")(dispute)})
        assert content_of(merged.markup) == content_of(other)
    named = with_details(references=(Reference("wikidata", "Q1", "heat"),))
    assert not merge({"a": heat, "b": named}, OPEN_SCHEME, {}).disputes


def test_an_edit_of_the_boundaries_keeps_the_details_that_nobody_disputes():
    details = {"attributes": {"Negated": True}, "references": (Reference("wikidata", "Q1"),)}
    people = {"a": with_details(**details), "b": with_details(**details, fragments=((0, 2),))}
    (dispute,) = merge(people, OPEN_SCHEME, {}).disputes
    merged = merge(people, OPEN_SCHEME, {dispute.id: Decision(EDIT, ("CAUSE", ((1, 3),)))})
    assert content_of(merged.markup) == content_of(with_details(**details, fragments=((1, 3),)))


WORD_PROBLEM, APPLES = built_in("word-problem"), segment("Tom has 7 apples. He gets 3. How many has he?")


def solved(expression, label="QUANTITY"):
    return replace(markup((label, 8, 9), ("QUANTITY", 26, 27)), answers={"solution": Answer(expression)})


def test_expressions_of_one_value_are_a_choice_where_they_use_other_numbers():
    people = {"a": solved("7 + 3", "IRRELEVANT_NUMBER"), "b": solved("NUM0 + 3")}
    number, expression = merge(people, WORD_PROBLEM, {}, APPLES).disputes
    assert [option.answer for option in expression.options] == ["7 + 3", "NUM0 + 3"]
    assert [option.people for option in number.options] == [["a"], ["b"]]
    mixed = {number.id: siding_with("a")(number), expression.id: siding_with("b")(expression)}
    (problem,) = gold_violations(merge(people, WORD_PROBLEM, mixed, APPLES).markup, APPLES, WORD_PROBLEM)
    assert problem.message == "“7” (NUM0) is marked IRRELEVANT_NUMBER, but the solution uses it."
    assert "doesn't use it" in gold_violations(solved("NUM1 + 4"), APPLES, WORD_PROBLEM)[0].message
    assert not merge({"a": solved("3 + 7"), "b": solved("NUM0 + 3")}, WORD_PROBLEM, {}, APPLES).disputes
