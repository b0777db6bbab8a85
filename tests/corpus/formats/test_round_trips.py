"""What each format promises to bring back, on random markup and on the texts that other tools get wrong."""

import csv
import io
import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.corpus.formats.records import Record
from annotator.corpus.formats.spreadsheet import csv_lines
from annotator.corpus.segmentation import segment
from tests.helpers import OPEN_SCHEME, content_of, markup, read, words_of, written

WORDS = ["a", "𝛼", "🧪", "寿命", "=2+3", "<b>", "e\u0301", '"', ",", "#", "O", "\\n", "דולפת", "\t", "End.\r\n"]
FILES = {"jsonl": "a.jsonl", "doccano": "a.jsonl", "label-studio": "a.json", "hf": "a.jsonl", "conll": "a.conll"}


def back(records, format):
    """The format is recognised, not named."""
    content, _ = written(records, format, OPEN_SCHEME)
    return read(content if format == "brat" else {FILES[format]: content}, OPEN_SCHEME)


def inked(record):
    return [(label, "".join(words.split())) for label, words in words_of(record)]


@st.composite
def records(draw, flat=False):
    """`flat` spans are on words of one sentence, side by side. The others start and end anywhere."""
    text = segment(" ".join(["It", *draw(st.lists(st.sampled_from(WORDS), max_size=10))]))
    if flat:
        edges = sorted(draw(st.sets(st.integers(0, len(text.tokens)), max_size=5)))
        stretches = [(text.tokens[first][0], text.tokens[stop - 1][1]) for first, stop in pairwise(edges)]
        stretches = [(start, end) for start, end in stretches if text.sentence_at(start) == text.sentence_at(end - 1)]
    else:
        places = st.integers(0, len(text.content))
        stretches = draw(st.lists(st.tuples(places, places).map(sorted), max_size=4))
    spans = [(draw(st.sampled_from(["CAUSE", "EFFECT"])), *stretch) for stretch in stretches]
    links = [(draw(st.sampled_from(["causes", "same-as"])), at, at - 1) for at in range(1, len(spans))]
    return Record("id", "source", text, markup(*spans, links=links), "dev", metadata={"year": 2020})


@pytest.mark.parametrize("format", ["doccano", "label-studio"])
@given(records())
def test_offset_formats_keep_spans_links_and_placing(format, record):
    (found,) = back([record], format)
    assert replace(found, markup=content_of(found.markup)) == replace(record, markup=content_of(record.markup))


@pytest.mark.parametrize("format", ["hf", "conll"])
@given(records(flat=True))
def test_tag_formats_keep_sentences_and_spans(format, record):
    (found,) = back([record], format)
    assert (found.text.sentence_words(), inked(found)) == (record.text.sentence_words(), inked(record))


@given(
    st.lists(
        st.lists(st.sampled_from(WORDS)).map(lambda words: " ".join(["It", *words, "is."])), min_size=1, max_size=4
    ),
    st.sampled_from(",;\t"),
)
def test_any_texts_come_out_of_a_table(texts, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["id", "text"], *enumerate(texts)])
    found = read({"a.csv": out.getvalue()})
    assert [record.text.content for record in found] == [text.replace("\r\n", "\n") for text in texts]


@pytest.mark.parametrize("format", [*FILES, "brat"])
@pytest.mark.parametrize(
    ("text", "stretches"),
    [
        ("🧪 The assay fails.", [(6, 11)]),
        ("𝛼 The assay fails.", [(6, 11)]),
        ("It leaks.\r\nWe seal it.", [(14, 18)]),
        ("poor\nyield", [(0, 10)]),
        ("המשאבה X2 דולפת", [(10, 15)]),
        ("电池寿命太短", [(2, 4)]),
        ("a cafe\u0301 b", [(2, 7)]),
        ("heat/noise limits range", [(0, 4), (5, 10)]),
        ('</script><b hx-get="/x">p<0.05</b>', [(0, 30)]),
        ("=2+3 and -5 dB loss", [(0, 4), (9, 19)]),
    ],
)
def test_hard_texts_keep_their_words_and_offsets(format, text, stretches):
    record = Record("a", "a", segment(text), markup(*(("CAUSE", *stretch) for stretch in stretches)))
    (found,) = back([record], format)
    assert "".join(words for _, words in inked(found)).replace("…", "") == "".join(words for _, words in inked(record))
    if format not in ("hf", "conll"):
        assert (found.text.content, [(span.start, span.end) for span in found.markup.spans]) == (text, stretches)


def test_every_export_counts_an_emoji_as_one():
    record = Record("a", "a", segment("🧪 The assay fails."), markup(("CAUSE", 6, 11)))
    doccano, studio, table = (written([record], name, OPEN_SCHEME)[0] for name in ("doccano", "label-studio", "csv"))
    entity, value = json.loads(doccano)["entities"][0], json.loads(studio)[0]["annotations"][0]["result"][0]["value"]
    assert (entity["start_offset"], entity["end_offset"]) == (value["start"], value["end"]) == (6, 11)
    assert ",CAUSE,6,11,assay," in table


def test_a_spreadsheet_has_a_row_for_each_span_and_link_and_runs_no_formula():
    marks = markup(("CAUSE", 0, 4), ("EFFECT", 9, 19), links=[("causes", 0, 1)])
    content, _ = written([Record("@id", "a", segment("=2+3 and -5 dB loss"), marks)], "csv", OPEN_SCHEME)
    rows = list(csv.DictReader(io.StringIO(content.removeprefix("\ufeff"))))
    assert [(row["context"], row["kind"], row["label"], row["words"], row["to words"]) for row in rows] == [
        ("'@id", "span", "CAUSE", "'=2+3", ""),
        ("'@id", "span", "EFFECT", "'-5 dB loss", ""),
        ("'@id", "link", "causes", "'=2+3", "'-5 dB loss"),
    ]


def test_csv_lines_leave_numbers_and_other_text_alone():
    rows = [[-5, 0.5, None, "a-b", 'say "so", then'], [" =1", "+1", "\t1"]]
    assert list(csv_lines(rows)) == ['-5,0.5,,a-b,"say ""so"", then"\r\n', "' =1,'+1,'\t1\r\n"]
