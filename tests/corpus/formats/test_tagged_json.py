"""Hugging Face's tokens and tags, and the problem-solving corpus's .jsonlines."""

import json

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from tests.helpers import PARSER, PLAIN, content_of, inline, json_lines, read, read_path, words_of, written


def test_every_exported_line_has_the_same_keys_and_a_tag_for_each_token():
    content, losses = written([inline(PARSER), inline(PLAIN)], "hf")
    marked, unmarked = map(json.loads, content.splitlines())
    assert list(marked) == list(unmarked) == ["id", "tokens", "ner_tags", "sentence_lengths", "source", "split"]
    assert marked["ner_tags"][:3] == ["B-ROOT-RIGHT", "I-ROOT-RIGHT", "B-SIGNAL"]
    assert (len(marked["tokens"]), len(marked["ner_tags"]), marked["sentence_lengths"]) == (12, 12, [6, 6])
    assert losses == {"links": 1}


def test_numbered_tags_need_their_names():
    files = {"a.jsonl": json_lines({"tokens": ["It", "leaks"], "pos_tags": [5, 9], "ner_tags": [0, 1]})}
    with pytest.raises(AnswerNeeded, match="line 1: the tag 0 is a number"):
        read(files)
    (record,) = read(files, tag_names="O, B-SIGNAL")
    assert (words_of(record), record.metadata) == ([("SIGNAL", "leaks")], {"pos_tags": [5, 9]})


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"tokens": ["It", "leaks"], "tags": ["O"]}, "2 tokens but 1 tag"),
        ({"tokens": ["It"], "tags": ["O"], "sentence_lengths": [2]}, "doesn't add up"),
        ({"tokens": ["It"], "inner_tags": ["O"], "outer_tags": ["O"]}, "which column holds the tags"),
        ({"sentences": [["It"]], "ners": [[[0, 1, "SIGNAL"]]]}, "doesn't fit its sentence of 1 token"),
        ({"sentences": [["It"], ["So"]], "ners": [[]]}, "a list for each of the 2 sentences"),
    ],
)
def test_a_bad_line_is_named(values, cause):
    with pytest.raises(InputError, match=f"a.jsonl, line 1: .*{cause}"):
        read({"a.jsonl": json_lines(values)})


def test_the_corpus_has_the_same_statements_in_jsonlines_as_in_bio(data):
    ours, theirs = (read_path(data / f"problem-solving/dev/dev_docs_joint.{kind}") for kind in ("jsonlines", "bio"))
    assert (len(ours), ours[0].id) == (100, "dev_extract_1")
    assert [(one.text, content_of(one.markup)) for one in ours] == [
        (one.text, content_of(one.markup)) for one in theirs
    ]
