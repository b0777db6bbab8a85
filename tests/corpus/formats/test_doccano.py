import json

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from tests.helpers import PARSER, content_of, inline, json_lines, read, read_path, words_of, written

TEXT = "It leaks. We seal it."
LEAKS = {"start_offset": 3, "end_offset": 8, "label": "SIGNAL"}


def one(*objects, **options):
    return read({"all.jsonl": json_lines(*objects)}, **options)


@pytest.mark.parametrize(
    "shape",
    [
        {"text": TEXT, "label": [[3, 8, "SIGNAL"]], "Comments": []},
        {"text": TEXT, "labels": [[3, 8, "signal"]], "meta": {}, "annotation_approver": None},
        {"data": TEXT, "label": [[3, 8, "SIGNAL"]]},
        {"text": TEXT, "entities": [[3, 8, "SIGNAL"]], "cats": []},
        {"text": TEXT, "entities": [{"id": 1, **LEAKS}], "relations": []},
        {"Text": TEXT, "Label": [["3", 8.0, "SIGNAL "]]},
    ],
)
def test_every_shape_reads_the_same(shape):
    (record,) = one({"id": 7, **shape})
    assert (record.id, words_of(record), record.metadata, record.annotator) == ("7", [("SIGNAL", "leaks")], {}, "")
    assert read({"all.json": json.dumps([{"id": 7, **shape}], indent=2)}) == [record]


def test_the_oldest_shape_names_users_and_numbers_its_labels():
    spans = [{**LEAKS, "label": 4, "user": 1}, {**LEAKS, "label": 4, "user": 2}]
    found = one({"text": TEXT, "annotations": spans}, {"text": TEXT, "annotations": []}, mapping={"4": "SIGNAL"})
    assert [(record.id[-1], record.annotator, record.markup and words_of(record)) for record in found] == [
        ("1", "doccano user 1", [("SIGNAL", "leaks")]),
        ("1", "doccano user 2", [("SIGNAL", "leaks")]),
        ("2", "", None),
    ]


def test_marks_are_found_however_far_down_they_start():
    found = one(*[{"text": TEXT, "label": []}] * 300, {"text": TEXT, "label": [[3, 8, "SIGNAL"]]})
    assert words_of(found[-1]) == [("SIGNAL", "leaks")]


def test_categories_and_comments_are_metadata():
    (record,) = one({"text": TEXT, "entities": [], "label": ["faults"], "Comments": ["Odd."], "meta": {"year": 2020}})
    assert record.metadata == {"year": 2020, "label": ["faults"], "Comments": ["Odd."]}


def test_links_keep_their_type_and_direction():
    record = inline(PARSER)
    content, _ = written([record], "doccano")
    assert {"id": 2, "from_id": 1, "to_id": 3, "type": "solved-by"} in json.loads(content)["relations"]
    assert content_of(read({"a.jsonl": content})[0].markup) == content_of(record.markup)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (
            {"entities": [{"id": 1, **LEAKS}], "relations": [{"from_id": 1, "to_id": 9, "type": "Root"}]},
            "points at “9”",
        ),
        ({"label": [[3, 80, "SIGNAL"]]}, "3–80 don't fit"),
        ({"label": [[-1, 8, "SIGNAL"]]}, "don't fit"),
        ({"label": [[3, 8]]}, "missing required field `label`"),
        ({"label": [[3, 8, ""]]}, "empty name"),
        ({"label": [[3, 8, "SIGNAL", "seal"]]}, "is “leaks”, not “seal”"),
        ({"text": "\ud83d", "label": []}, "surrogate"),
        ({"label": [], "note": "\ud83d"}, "surrogate"),
        ({"text": 5, "label": []}, "must be a string"),
    ],
)
def test_a_bad_line_is_named(values, cause):
    with pytest.raises(InputError, match=f"all.jsonl, line 2: .*{cause}"):
        one({"text": TEXT, "label": [[3, 8, "SIGNAL"]]}, {"text": TEXT, **values})


@pytest.mark.parametrize("offsets", [[6, 11], [7, 12]])
def test_either_way_of_counting_an_emoji_is_told_by_the_edges_of_words(offsets):
    (record,) = one({"text": "🧪 The assay fails.", "label": [[*offsets, "SIGNAL"]]})
    assert record.markup.spans[0].fragments == ((6, 11),)


def test_offsets_that_could_mean_two_things_follow_their_file_or_are_asked_about():
    unspaced = {"text": "🔋电池寿命太短", "label": [[4, 6, "SIGNAL"]]}
    with pytest.raises(AnswerNeeded, match=r"line 1: a span is “命太” if .* and “寿命” if as two"):
        one(unspaced)
    assert words_of(one(unspaced, offsets="code-points")[0]) == [("SIGNAL", "命太")]
    telling = {"text": "🧪 assay", "label": [[3, 8, "SIGNAL"]]}
    assert words_of(one(unspaced, telling)[0]) == words_of(one(unspaced, offsets="utf-16")[0]) == [("SIGNAL", "寿命")]


@pytest.mark.parametrize(
    ("file", "counts"), [("official-import-relation.jsonl", (1, 4, 3)), ("label-triples-setswana.jsonl", (454, 444, 0))]
)
def test_public_exports(data, file, counts):
    marks = [record.markup for record in read_path(data / "doccano" / file, None)]
    assert (len(marks), sum(len(one.spans) for one in marks), sum(len(one.links) for one in marks)) == counts
