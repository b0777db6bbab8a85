import json
from dataclasses import replace

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading
from annotator.corpus.segmentation import segment
from annotator.corpus.validation import validate
from tests.helpers import OPEN_SCHEME, content_of, markup, read, read_path, words_of, write_files, written

ENTITIES = [
    {"type": "CAUSE", "start": 0, "end": 2},
    {"type": "EFFECT", "start": 1, "end": 2},
    {"type": "EFFECT", "start": 3, "end": 4},
]
DOCUMENT = {
    "orig_id": 7,
    "tokens": ["🧪", "New York", "don't", "寿命"],
    "entities": ENTITIES,
    "relations": [{"type": "causes", "head": 2, "tail": 0}],
    "attributes": [{"type": "sign+", "entity": 2}],
}
TYPES = {"entities": {"CAUSE": {}, "EFFECT": {}, "RARE": {}}, "relations": {"causes": {"symmetric": True}}}


def listed(*documents):
    return "[\n" + ",\n".join(map(json.dumps, documents)) + "\n]"


def scheme_of(folder, files):
    return reading.gather([write_files(folder, files)], "", folder).scheme()


def test_it_is_recognised_and_keeps_tokens_overlap_direction_and_attributes(tmp_path):
    files = {"a.json": listed({"tokens": ["None"], "entities": [], "relations": []}, DOCUMENT)}
    empty, record = read(files, None)
    assert empty.markup.is_empty and (record.id, record.text.words) == ("7", DOCUMENT["tokens"])
    assert words_of(record) == [("CAUSE", "🧪 New York"), ("EFFECT", "New York"), ("EFFECT", "寿命")]
    (link,), spans = record.markup.links, record.markup.spans
    assert (link.source, link.target, spans[2].attributes) == (spans[2].id, spans[0].id, {"sign+": True})
    scheme = scheme_of(tmp_path, files)
    assert scheme.overlap and (scheme.links[0].sources, scheme.links[0].targets) == (("EFFECT",), ("CAUSE",))


def test_a_types_file_adds_to_the_scheme_and_is_no_context(tmp_path):
    files = {"a.json": listed(DOCUMENT), "types.json": json.dumps(TYPES, indent=1)}
    scheme = scheme_of(tmp_path, files)
    assert "RARE" in scheme.label and scheme.link["causes"].symmetric
    assert len(read(files, scheme)) == len(read(files, scheme, "spert")) == 1


def test_repeated_marks_are_kept_and_flagged(tmp_path):
    files = {"a.json": listed(DOCUMENT | {"entities": ENTITIES + ENTITIES[:1], "relations": DOCUMENT["relations"] * 2})}
    (record,) = read(files, scheme := scheme_of(tmp_path, files))
    assert [problem.code for problem in validate(record.markup, record.text, scheme)] == ["repeated"] * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"entities": [{"type": "CAUSE", "start": 2, "end": 2}]}, "the end is exclusive"),
        ({"entities": [{"type": "CAUSE", "start": 2, "end": 5}]}, "doesn't fit the 4 tokens"),
        ({"entities": [{"start": 0, "end": 1}]}, "missing required field `type`"),
        ({"relations": [{"type": "causes", "head": -1, "tail": 0}]}, "points at entity -1"),
        ({"attributes": [{"type": "sign+", "entity": 3}]}, "points at entity 3"),
        ({"tokens": ["a", "", "b", "c"]}, "token 1, counting from 0, is empty"),
        ({"tokens": []}, "doesn't add up|doesn't fit the 0 tokens"),
        ({"sentence_lengths": [1, 1]}, "doesn't add up"),
    ],
)
def test_bad_input_is_refused_with_its_line(change, cause):
    with pytest.raises(InputError, match=rf"a\.json, line 3.*({cause})"):
        read({"a.json": listed(DOCUMENT, DOCUMENT | {"orig_id": 8} | change)}, None)


def test_export_comes_back_and_says_what_it_lost():
    (record,) = read({"a.json": listed(DOCUMENT | {"sentence_lengths": [2, 2], "split": "dev"})}, None)
    content, losses = written([record, replace(record, id="bare", markup=None)], "spert", OPEN_SCHEME)
    assert len(json.loads(content)) == 2 and not losses
    back, bare = read({"a.json": content}, None)
    assert back == record and bare.markup is None

    inside = replace(record, text=segment("heating fails"), markup=markup(("CAUSE", 0, 4), ("EFFECT", 0, 2, 8, 13)))
    content, losses = written([inside], "spert", OPEN_SCHEME)
    assert losses["the edges of spans that end inside a token"] == losses["spans with gaps"] == 1
    assert words_of(read({"a.json": content}, None)[0]) == [("CAUSE", "heating")]


def test_sciclaim_comes_in_whole_and_goes_round(data):
    records = read_path(data / "causal" / "sciclaim", None)
    marks = [record.markup for record in records]
    assert (len(marks), sum(len(one.spans) for one in marks), sum(len(one.links) for one in marks)) == (311, 1853, 1763)
    back = read({"a.json": written(records, "spert", OPEN_SCHEME)[0]}, None)
    assert [content_of(one.markup) for one in back] == [*map(content_of, marks)]
