from itertools import combinations, pairwise, permutations

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.corpus.adjudication import Decision, merge
from annotator.corpus.agreement.disagreements import disagreements
from annotator.corpus.agreement.versions import Version, compare
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import LABEL_KEYS, IdealLink
from annotator.corpus.scheme_changes import may_affect_work
from annotator.corpus.scheme_file import checked, read_scheme, write_scheme
from annotator.corpus.validation import validate
from annotator.essays.drawing.layout import lay_out
from annotator.essays.drawing.shapes import wrapped
from annotator.essays.feedback import Ideal
from annotator.essays.ideal import Edit, may_have_ideal
from annotator.essays.longest_path import longest_chain
from tests.explanations import CORAL, FULL, ICE, MUDDLED, drawn, essay, link
from tests.helpers import OPEN_SCHEME, SCHEME

NODES = "abcdef"
GRAPHS = st.lists(st.sampled_from(list(permutations(NODES, 2))), max_size=12, unique=True)


def states(body, scheme=ICE):
    ideal = Ideal(scheme)
    found = {}
    for one in ideal.feedback(essay(body, scheme).markup).findings:
        found.setdefault(one.state, []).append(ideal.name(one.part))
    return found


def test_each_part_is_present_missing_reversed_or_extra():
    assert states(MUDDLED) == {
        "present": ["Melt", "Rain", "Flood", "Melt → Flood"],
        "missing": ["Sun", "Heat", "Sun → Heat", "Heat → Melt"],
        "reversed": ["Rain → Flood"],
        "extra": ["Magic", "Magic → Melt"],
    }


def test_a_link_said_both_ways_is_present_and_keeps_its_contrary():
    record = essay("[Sun](Sun>Heat) makes [heat](Heat). [Warmth](Heat>Sun) makes [light](Sun).")
    findings = Ideal(ICE).feedback(record.markup).findings
    (both,) = (one for one in findings if one.part.is_link and one.state != "missing")
    words = [[record.text.quote(span.fragments) for span in ends] for ends in both.mentions + both.contrary]
    assert (both.state, words) == ("present", [["Sun", "heat"], ["Warmth", "light"]])


def test_in_an_ideal_loop_one_direction_is_not_the_other_reversed():
    found = states("[Melting](Melt>Heat) [heats](Heat).", drawn(link("Melt", "Heat"), scheme=ICE))
    assert "Melt → Heat" in found["present"] and "Heat → Melt" in found["missing"] and "reversed" not in found


def test_the_chain_has_only_ideal_links_that_are_present():
    chains = [Ideal(ICE).feedback(essay(body).markup).chain.concepts for body in (FULL, MUDDLED, "[Sun](Sun).")]
    assert chains == [("Sun", "Heat", "Melt", "Flood"), ("Melt", "Flood"), ()]


@given(GRAPHS)
def test_the_longest_chain_is_that_of_trying_every_order(links):
    orders = (order for size in range(2, 7) for order in permutations(NODES, size))
    longest = max((len(order) for order in orders if set(pairwise(order)) <= set(links)), default=0)
    chain = longest_chain(links)
    assert len(set(chain.concepts)) == len(chain.concepts) == longest
    assert chain.is_longest and set(pairwise(chain.concepts)) <= set(links)


def test_the_search_among_many_cycles_gives_up_and_says_so():
    chain = longest_chain([*permutations("abcdefghijklmno", 2), ("x", "y")])
    assert (chain.links, chain.is_longest) == (14, False)


@given(GRAPHS)
def test_boxes_never_overlap_and_arrows_join_their_own(links):
    layout = lay_out(tuple(NODES), tuple(links))
    for one, other in combinations(layout.boxes.values(), 2):
        assert abs(one.x - other.x) >= one.width or abs(one.y - other.y) >= max(one.height, other.height)
    for ends, route in zip(links, layout.routes, strict=True):
        for name, point in zip(ends, (route.points()[0], route.points()[-1]), strict=True):
            box = layout.boxes[name]
            assert box.x < point.real < box.x + box.width and point.imag in (box.y, box.y + box.height)
    assert len({route.path for route in layout.routes}) == len(links)


def test_a_layout_untangles_chains_and_copes_with_extremes():
    boxes = lay_out(tuple("abcfed"), (("a", "d"), ("b", "e"), ("c", "f"))).boxes
    assert [boxes[name].x for name in "abc"] == [boxes[name].x for name in "def"] and boxes["a"].y < boxes["d"].y
    assert lay_out((), ()).boxes == {}
    names = tuple(map(str, range(250)))
    assert len(lay_out(names, (*pairwise(names), *((name, "249") for name in names[:-2]))).routes) == 497
    assert wrapped("x" * 100)[-1].endswith("…") and len(wrapped("电" * 15)) == 2


def test_the_ideal_is_optional_and_no_rule():
    assert b"ideal" not in msgspec.json.encode(SCHEME)
    assert read_scheme(write_scheme(CORAL)) == CORAL
    assert not may_affect_work(ICE, drawn(link("Sun", "Melt"), link("Rain", "Flood", "reverse"), scheme=ICE))
    assert [may_have_ideal(scheme) for scheme in (SCHEME, OPEN_SCHEME, CORAL)] == [False, True, True]


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([("causes", "CAUSE", "NOTHING")], "names NOTHING"),
        ([("harms", "CAUSE", "EFFECT")], "names harms"),
        ([("same-as", "CAUSE", "EFFECT")], "nor symmetric"),
        ([("causes", "EFFECT", "EFFECT")], "two different"),
        ([("causes", "EFFECT", "CAUSE")], "can't join"),
        ([("causes", "CAUSE", "EFFECT")] * 2, "twice"),
    ],
)
def test_a_faulty_ideal_is_refused(links, cause):
    with pytest.raises(InputError, match=cause):
        checked(replace(OPEN_SCHEME, ideal=tuple(IdealLink(*one) for one in links)))


def test_starting_afresh_leaves_nothing_of_the_old_topic():
    assert not any(label.name in write_scheme(ICE) for label in CORAL.labels)
    assert ICE.layers[0].labels == ICE.links[0].sources == ICE.links[0].targets == tuple(ICE.label)
    with pytest.raises(InputError, match="Add a concept"):
        drawn(Edit("clear"))


def test_new_concepts_get_keys_while_there_are_some_and_short_names_of_their_own():
    labels = drawn(Edit("clear"), *(Edit("add", "ice " * size) for size in range(1, 21))).labels
    assert sorted(label.key for label in labels if label.key) == list(LABEL_KEYS)
    assert len({label.tag for label in labels}) == 20 and len({label.colour for label in labels[:14]}) == 14


def test_a_rename_reaches_every_mention():
    scheme = drawn(Edit("change", "Salinity drops", "Less salt", tag="NACL", definition="Diluted."))
    assert write_scheme(scheme).count("Less salt") == write_scheme(CORAL).count("Salinity drops") > 6
    assert "Salinity drops" not in write_scheme(scheme)


def test_a_used_concept_is_retired_and_can_come_back():
    scheme = drawn(Edit("remove", "Heat"), scheme=ICE, used=["Heat"])
    record = essay(FULL)
    assert {problem.code for problem in validate(record.markup, record.text, scheme)} == {"retired"}
    assert states(FULL, scheme)["extra"] == ["Sun"]
    assert drawn(Edit("add", "heat"), scheme=scheme).label["Heat"] == ICE.label["Heat"]
    with pytest.raises(InputError, match="can't be renamed"):
        drawn(Edit("change", "Heat", "Warmth"), scheme=ICE, used=["Heat"])


def test_a_restored_concept_gets_its_links_back():
    gone = drawn(Edit("remove", "Heat"), Edit("remove", "Melt"), scheme=ICE, used=["Heat", "Melt"])
    half = drawn(Edit("change", "Sun", "Light"), Edit("add", "Heat"), scheme=read_scheme(write_scheme(gone)))
    assert {(one.source, one.target) for one in half.ideal} == {("Light", "Heat"), ("Rain", "Flood")}
    whole = drawn(Edit("change", "Light", "Sun"), Edit("add", "Melt"), scheme=half)
    assert (set(whole.ideal), whole.retired_ideal) == (set(ICE.ideal), ())
    assert not states(FULL, whole).get("extra")


def test_a_link_from_a_concept_to_itself_is_not_held_against_an_essay():
    assert not states("[Heat](Heat>Heat) brings [more heat](Heat).", ICE).get("extra")


def test_a_reversed_link_is_one_disagreement_with_both_directions_to_choose():
    one, other = essay("[Sun](Sun>Heat) and [heat](Heat)."), essay("[Sun](Sun) and [heat](Heat>Sun).")
    versions = {"a": one.markup, "b": other.markup}
    assert len(set(disagreements(one.text, *compare(*(Version(v, ICE) for v in versions.values())), ICE))) == 1
    (dispute,) = merge(versions, ICE, {}).disputes
    assert [option.people for option in dispute.options] == [["a"], ["b"]]
    gold = merge(versions, ICE, {dispute.id: Decision(dispute.options[1].key)}).markup
    assert [gold.spans_by_id()[link.source].label for link in gold.links] == ["Heat"]


def test_two_labels_on_the_same_words_can_both_be_kept():
    versions = {"a": essay("[Thaw](Heat).").markup, "b": essay("[Thaw](Melt).").markup}
    (dispute,) = merge(versions, ICE, {}).disputes
    gold = merge(versions, ICE, {dispute.id: Decision(dispute.options[-1].key)}).markup
    assert sorted(span.label for span in gold.spans) == ["Heat", "Melt"]
    assert len(merge(versions, replace(ICE, overlap=False), {}).disputes[0].options) == 2
