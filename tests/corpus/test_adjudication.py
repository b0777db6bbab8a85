import random

from annotator.corpus.adjudication import EDIT, REJECT, Decision, merge
from annotator.corpus.alignment import Alignment
from annotator.corpus.validation import faults
from tests.helpers import PARSER, SCHEME, content_of, inline, read_path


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
