import json
from dataclasses import replace

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from tests.helpers import OPEN_SCHEME, PARSER, content_of, inline, markup, read, words_of, written

TEXT = "Heat makes leaks."


def region(id, start, end, label, text=TEXT, to_name="text"):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    return {"id": id, "from_name": "label", "to_name": to_name, "type": "labels", "value": value}


def relation(direction="right", labels=("causes",), to_id="b"):
    return {"type": "relation", "from_id": "a", "to_id": to_id, "direction": direction, "labels": labels}


REGIONS = [region("a", 0, 4, "CAUSE"), region("b", 11, 16, "EFFECT")]


def task(*annotations, data=None, **more):
    return {"id": 3, "data": data or {"text": TEXT}, "annotations": annotations, **more}


def imported(*tasks, **options):
    return read({"project.json": json.dumps(tasks, indent=1)}, OPEN_SCHEME, **options)


def test_only_what_people_submitted_is_their_work():
    left_out = {}
    found = imported(
        task(
            {"completed_by": 1, "result": [*REGIONS, {"type": "choices", "value": {"choices": ["Yes"]}}]},
            {"completed_by": {"id": 2, "email": "second@example.org"}, "result": [], "updated_at": "2024-02-01"},
            {"completed_by": {"id": 2, "email": "second@example.org"}, "result": REGIONS, "updated_at": "2024-01-01"},
            {"completed_by": 3, "result": REGIONS, "was_cancelled": True},
            predictions=[{"result": REGIONS}],
            drafts=[{"result": REGIONS}],
        ),
        task(id=4, predictions=[12]),
        left_out=left_out,
    )
    assert [(one.id, one.annotator, one.markup and len(one.markup.spans)) for one in found] == [
        ("3", "Label Studio user 1", 2),
        ("3", "second@example.org", 0),
        ("4", "", None),
    ]
    assert left_out == {
        "predictions, which are no person's work": 2,
        "drafts": 1,
        "cancelled annotations": 1,
        "results of the type “choices”": 1,
        "earlier annotations of a task by the same person": 1,
    }


def test_ground_truth_is_gold_as_well():
    found = imported(task({"completed_by": 1, "ground_truth": True, "result": REGIONS}))
    assert [record.annotator for record in found] == ["Label Studio user 1", "gold"]


@pytest.mark.parametrize(
    ("drawn", "links"),
    [
        (relation(), [("causes", "s1", "s2")]),
        (relation("left"), [("causes", "s2", "s1")]),
        (relation("bi"), [("causes", "s1", "s2"), ("causes", "s2", "s1")]),
        (relation("bi", ["same-as"]), [("same-as", "s1", "s2")]),
        (relation(labels=[]), [("causes", "s1", "s2")]),
    ],
)
def test_a_relation_keeps_its_direction(drawn, links):
    (record,) = imported(task({"result": [drawn, *REGIONS]}), mapping={"related": "causes"})
    assert [(link.type, link.source, link.target) for link in record.markup.links] == links


def test_notes_and_accepted_predictions_are_kept():
    marked = REGIONS[0] | {"origin": "prediction-changed", "meta": {"text": ["Unsure."]}}
    (span,) = imported(task({"result": [marked]}))[0].markup.spans
    assert (span.origin, span.note) == ("corrected", "Unsure.")


def test_the_minimal_and_the_old_export_read_as_the_full_one():
    full = imported(task({"completed_by": 1, "result": REGIONS}))
    flat = {"id": 3, "text": TEXT, "label": [one["value"] for one in REGIONS], "annotator": 1, "annotation_id": 9}
    old = {"id": 3, "data": {"text": TEXT}, "completions": [{"completed_by": 1, "result": REGIONS}]}
    assert imported(flat) == imported(old) == full


def test_quoted_words_settle_how_offsets_were_counted():
    text = "🧪 The assay\nfails."
    units = region("a", 7, 12, "CAUSE") | {
        "value": {"start": 7, "end": 18, "text": "assay\\nfails", "labels": ["CAUSE"]}
    }
    (record,) = imported(task({"result": [units, region("b", 2, 5, "EFFECT", text)]}, data={"text": text}))
    assert words_of(record) == [("CAUSE", "assay\nfails"), ("EFFECT", "The")]


def test_of_two_marked_texts_one_is_chosen_and_the_other_counted():
    both = task(
        {"result": [region("a", 0, 4, "CAUSE", to_name="premise"), region("b", 0, 2, "EFFECT", "It does.", "claim")]},
        data={"premise": TEXT, "claim": "It does."},
    )
    with pytest.raises(AnswerNeeded, match="the columns are “premise” and “claim”"):
        imported(both)
    left_out = {}
    (record,) = imported(both, column="claim", left_out=left_out)
    assert (words_of(record), record.metadata) == ([("EFFECT", "It")], {"premise": TEXT})
    assert left_out == {"spans on the other text, “premise”": 1}


@pytest.mark.parametrize(
    ("results", "cause"),
    [([*REGIONS, relation(to_id="z")], "points at “z”"), ([region("a", 0, 4, "CAUSE", "Cold")], "“Heat”, not “Cold”")],
)
def test_a_bad_task_is_named_by_its_line(results, cause):
    content = f"[\n{json.dumps(task(id=1))},\n{json.dumps(task({'result': results}))}\n]"
    with pytest.raises(InputError, match=f"a.json, line 3: .*{cause}"):
        read({"a.json": content}, OPEN_SCHEME)


def test_an_export_has_a_task_for_each_context_and_keeps_the_model_apart():
    record = inline(PARSER)
    names = ["first@example.org", "second", "gold", "model"]
    content, _ = written([replace(record, annotator=name) for name in names], "label-studio")
    (exported,) = json.loads(content)
    assert [one.get("completed_by") for one in exported["annotations"]] == [{"email": names[0]}, None, None]
    assert len(exported["predictions"]) == 1
    assert [(one.id, one.annotator, content_of(one.markup)) for one in read({"a.json": content})] == [
        (record.id, name, content_of(record.markup)) for name in names[:3]
    ]


@pytest.mark.parametrize("format", ["label-studio", "doccano"])
def test_a_span_with_a_gap_is_counted_with_its_links(format):
    marks = markup(("CAUSE", 0, 4, 16, 24), ("EFFECT", 9, 24), links=[("causes", 0, 1)])
    _, losses = written([replace(inline("slow and costly training"), markup=marks)], format, OPEN_SCHEME)
    assert (losses["spans with gaps"], losses["links to spans that were left out"]) == (1, 1)
