"""Our exports, held to the rules of the tools that are to open them."""

import dataclasses
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.corpus.formats import reading
from annotator.corpus.formats.records import GOLD, Record
from annotator.corpus.scheme import Attribute, Label, LinkType, Scheme
from annotator.corpus.segmentation import segment
from tests.brat_rules import check_collection
from tests.helpers import OPEN_SCHEME, SCHEME, content_of, markup, read, read_path, written

BREAKS = ["\n", "\r\n", "\r", "\v", "\f", "\x1c", "\x1e", "\x85", "\u2028", "\u2029"]
PARTS = ["A", "a", "b", "1", "2", "_", "-", " ", "ö", "问", "题", "🧪", "|", ",", ":", "<b>", "!", "#", "\t", "\u2028"]
odd_names = st.lists(st.sampled_from([*PARTS, "_x00F6_", "SEPARATOR"]), min_size=1, max_size=3).map("".join)


@st.composite
def studies(draw):
    """A scheme with odd names, and a text with odd line breaks whose marks use all of them."""
    anchor, *others = labels = draw(st.lists(odd_names, min_size=2, max_size=4, unique=True))
    relation, *roles = draw(
        st.lists(odd_names.filter(lambda name: name not in labels), min_size=2, max_size=3, unique=True)
    )
    attribute, values = draw(odd_names), draw(st.lists(odd_names, max_size=3, unique=True))
    scheme = Scheme(
        "odd",
        tuple(Label(name, tag=draw(st.sampled_from(["", "<|>", "问"]))) for name in labels),
        links=(
            LinkType(relation, tuple(labels), tuple(labels)),
            *(LinkType(role, (anchor,), tuple(others), role=True) for role in roles),
        ),
        attributes=(Attribute(attribute, tuple(labels), tuple(values)),),
        overlap=True,
        gaps=draw(st.booleans()),
    )
    content = "It" + "".join(draw(st.lists(st.sampled_from(["a", "寿", " ", "\t", *BREAKS]), max_size=8))) + "is"
    stretch = st.tuples(*[st.integers(0, len(content))] * 2).map(sorted)
    spans = [(label, *draw(stretch)) for label in [anchor, *others, *others, *others]]
    marks = markup(
        *spans, links=[(relation, 0, 1), *((draw(st.sampled_from(roles)), 0, at) for at in range(1, len(spans)))]
    )
    first = replace(marks.spans[0], attributes={attribute: draw(st.sampled_from(values or [True]))})
    return scheme, Record("a", "a", segment(content), replace(marks, spans=(first, *marks.spans[1:])))


def with_roles(*roles):
    scheme = Scheme(
        "roles", (Label("A"), Label("B")), links=tuple(LinkType(one, ("A",), ("B",), role=True) for one in roles)
    )
    links = [(role, 0, at) for at, role in enumerate([*roles, *roles, *roles], 1)]
    return scheme, Record(
        "a", "a", segment("x" * 20), markup(("A", 0, 1), *(("B", at, at + 1) for *_, at in links), links=links)
    )


@settings(max_examples=40)
@given(studies())
@example(with_roles("Theme", "Theme2"))
@example(with_roles("Arg0", "Arg1", "问题", "问题2"))
def test_brat_opens_any_names_and_line_breaks_and_they_come_back(study):
    scheme, record = study
    files, _ = written([record], "brat", scheme)
    check_collection(files)
    (found,) = read(files, scheme)
    assert (found.text, content_of(found.markup)) == (record.text, content_of(record.markup))


def test_brat_shows_names_as_they_are_spelt_and_a_new_scheme_gets_them_back():
    labels = ("Lösung", "问题", "方法")
    scheme = Scheme("s", tuple(map(Label, labels)), links=(LinkType("löst", labels, labels),))
    marks = markup(("Lösung", 0, 9), ("问题", 10, 12), ("方法", 12, 14), links=[("löst", 0, 1)])
    files, losses = written([Record("a", "a", segment("eins\u2028zwei 寿命太短"), marks)], "brat", scheme)
    assert list(check_collection(files).values()) == [*labels, "löst"]
    assert losses["the exact extent of spans that are blank or hold a line break"] == 1
    assert losses["the spelling of names such as “Lösung”, which its files have in code"] == 4

    del files["rubricator-index.json"]
    (found,) = read(files, None)
    assert [one.label for one in found.markup.spans] + [found.markup.links[0].type] == [*labels, "löst"]


def test_a_span_that_was_changed_in_brat_is_not_given_its_old_extent():
    files, _ = written([Record("a", "a", segment("one\ntwo three"), markup(("CAUSE", 0, 7)))], "brat", OPEN_SCHEME)
    (found,) = read(files | {"a.ann": "T1\tCAUSE 8 13\tthree\n"}, OPEN_SCHEME)
    assert found.markup.spans[0].fragments == ((8, 13),)


@pytest.mark.parametrize("corpus", ["brat/tutorials", "brat/because", "problem-solving/dev/dev_docs.txt"])
def test_brat_opens_our_export_of_real_corpora(data, corpus, tmp_path):
    scheme = reading.gather([data / corpus], "", tmp_path).scheme() or SCHEME
    records = read_path(data / corpus, scheme)
    assert sum(len(record.markup.spans) for record in records if record.markup) > 50
    check_collection(written(records, "brat", scheme)[0])


def test_only_gold_is_label_studios_ground_truth():
    one = Record("a", "a", segment("It leaks."), markup(("CAUSE", 3, 8)))
    names = ["first annotator", "second@example.org", GOLD, ""]
    content, losses = written([dataclasses.replace(one, annotator=name) for name in names], "label-studio", OPEN_SCHEME)
    assert [work["ground_truth"] for work in json.loads(content)[0]["annotations"]] == [False, False, True, False]
    assert losses["the authors of annotations, since it knows people only by their email address"] == 1


def test_the_spans_that_doccano_would_drop_are_counted():
    marks = markup(("CAUSE", 0, 5), ("EFFECT", 3, 8), ("EFFECT", 5, 8), ("CAUSE", 0, 2))
    _, losses = written([Record("a", "a", segment("It leaks."), marks)], "doccano", OPEN_SCHEME)
    assert losses["spans that overlap another, unless its project is set to allow that"] == 2
