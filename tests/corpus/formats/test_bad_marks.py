"""Marks that don't fit their text: all are listed, and each can be mended or dropped, in whichever format."""

import json

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading
from annotator.corpus.formats.bad_marks import mended
from annotator.corpus.formats.choices import AnswerNeeded, Choices
from tests.helpers import OPEN_SCHEME, json_lines, read, words_of, write_files

TEXT = "Heat makes the valve stick."
# One that fits, one that is a character short, and one that is shifted.
SPANS = [(0, 4, "Heat"), (15, 19, "valve"), (19, 24, "stick")]


def brat(spans=SPANS, text=TEXT):
    lines = [f"T{at}\tCAUSE {start} {end}\t{quote}\n" for at, (start, end, quote) in enumerate(spans)]
    return {"a.txt": text, "a.ann": "".join(lines) + "R1\tcauses Arg1:T0 Arg2:T1\n" * (len(spans) > 1)}


def label_studio(spans=SPANS, text=TEXT):
    results = [
        {"id": at, "type": "labels", "value": {"start": start, "end": end, "text": quote, "labels": ["CAUSE"]}}
        for at, (start, end, quote) in enumerate(spans)
    ]
    results += [{"type": "relation", "from_id": 0, "to_id": 1, "labels": ["causes"]}] * (len(spans) > 1)
    return {"a.json": json.dumps([{"data": {"text": text}, "annotations": [{"result": results}]}])}


def doccano(spans=SPANS, text=TEXT):
    entities = [
        {"id": at, "start_offset": start, "end_offset": end, "label": "CAUSE", "text": quote}
        for at, (start, end, quote) in enumerate(spans)
    ]
    relations = [{"from_id": 0, "to_id": 1, "type": "causes"}] * (len(spans) > 1)
    return {"a.jsonl": json_lines({"text": text, "entities": entities, "relations": relations})}


def outcome(folder, files, **choices):
    """The quoted spans, the number of links, and the report."""
    intake = reading.gather([write_files(folder, files)], "", folder, Choices(**choices))
    (record,) = intake.records(OPEN_SCHEME)
    return [words for _, words in words_of(record)], len(record.markup.links), "\n".join(intake.ledger.lines())


@pytest.mark.parametrize("saved", [brat, label_studio, doccano])
def test_all_misplaced_spans_are_listed_and_then_mended_or_dropped(tmp_path, saved):
    with pytest.raises(AnswerNeeded, match=r"(?s)“valv”, not “valve”.*“e sti”, not “stick”.*2 can be mended") as raised:
        outcome(tmp_path, saved())
    assert (len(raised.value.question["cases"]), [*raised.value.question["answers"]]) == (2, ["mend", "drop"])

    words, links, report = outcome(tmp_path, saved(), bad_marks="mend")
    assert (words, links) == (["Heat", "valve", "stick"], 1)
    assert "Mended 2 marks" in report and "“valve”" in report and "“stick”" in report

    words, links, report = outcome(tmp_path, saved(), bad_marks="drop")
    assert (words, links) == (["Heat"], 0)
    assert "Left out 2 marks" in report and "“stick”" in report and report.count("Left out") == 2


def test_mending_loses_nothing_unless_it_may_drop_the_rest(tmp_path):
    files = brat([*SPANS, (22, 26, "Heat")])
    with pytest.raises(AnswerNeeded, match=r"line 4: .*\n1 mark can't be mended") as raised:
        outcome(tmp_path, files, bad_marks="mend")
    assert [*raised.value.question["answers"]] == ["mend-or-drop", "drop"]
    assert outcome(tmp_path, files, bad_marks="mend-or-drop")[0] == ["Heat", "valve", "stick"]


@pytest.mark.parametrize(
    ("content", "fragments", "quote", "expected"),
    [
        ("bathe the pump", [(3, 6)], "the", ((6, 9),)),
        ("on, on", [(2, 4)], "on", None),
        ("We turn it off", [(4, 8), (12, 15)], "turn off", ((3, 7), (11, 14))),
        ("We turn it off", [(3, 7), (11, 13)], "turn off", ((3, 7), (11, 14))),
        ("It leaks", [(-2, 0)], "It", ((0, 2),)),
    ],
)
def test_a_span_moves_to_whole_words_and_never_by_a_toss_up(content, fragments, quote, expected):
    assert mended(content, fragments, quote) == expected


def test_a_long_quote_is_shown_where_it_differs():
    text = "The pump that we bought in the spring of last year for the cellar leaks badly."
    with pytest.raises(AnswerNeeded, match=r"leaks badl”, not “….*leaks badly”"):
        read(brat([(0, len(text) - 2, text[:-1])], text), OPEN_SCHEME)


def span(id, start, end):
    return {"id": id, "label": "CAUSE", "fragments": [[start, end]]}


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": TEXT, "a.ann": "T1\tCAUSE 0 4\tHeat\nE1\tCAUSE:T9\nR1\tcauses Arg1:T1 Arg2:T8\n"},
        {"a.jsonl": json_lines({"text": TEXT, "label": [[0, 4, "CAUSE"], [5, 90, "CAUSE"], [-1, 2, "CAUSE"]]})},
        {"a.jsonl": json_lines({"text": TEXT, "markup": {
            "spans": [span("a", 0, 4), span("b", 5, 90)],
            "links": [{"id": id, "type": "causes", "source": "a", "target": id} for id in "bz"]}})},
        {"a.json": json_lines({
            "tokens": TEXT.split(), "entities": [{"type": "CAUSE", "start": at, "end": at + 1} for at in (9, 0)],
            "relations": [{"type": "causes", "head": 1, "tail": at} for at in (0, 7)]})},
        {"a.jsonlines": json_lines({"sentences": [TEXT.split()], "ners": [[[at, at, "CAUSE"] for at in (0, 8, 9)]]})},
    ],
    ids=["brat", "doccano", "jsonl", "spert", "jsonlines"],
)  # fmt: skip
def test_marks_that_point_outside_the_text_or_at_nothing_can_be_dropped(tmp_path, files):
    with pytest.raises(AnswerNeeded, match="2 marks can't be read as written; none can be mended"):
        outcome(tmp_path, files)
    assert outcome(tmp_path, files, bad_marks="drop")[:2] == (["Heat"], 0)


def test_an_inline_link_to_a_missing_solution_can_be_dropped():
    (record,) = read({"a.txt": "P1 S-1\nIt //leaks//S** .\n"}, bad_marks="drop")
    assert (words_of(record), record.markup.links) == ([("SIGNAL", "leaks")], ())


def test_a_file_whose_only_mark_is_bad_says_so_when_it_should_give_the_scheme():
    with pytest.raises(AnswerNeeded, match="not “valve”"):
        read(label_studio(SPANS[1:2]), None)


LINES = "It leaks.\r\nWe seal it.\r\nThe valve sticks."


@pytest.mark.parametrize("saved", [brat, label_studio, doccano])
@pytest.mark.parametrize("start", [26, 28])
def test_offsets_may_count_a_windows_line_end_as_one_or_two(tmp_path, saved, start):
    assert outcome(tmp_path, saved([(start, start + 5, "valve")], LINES))[0] == ["valve"]


@pytest.mark.parametrize("start", [26, 28])
def test_without_quotes_whole_words_tell_how_line_ends_were_counted(tmp_path, start):
    assert outcome(tmp_path, doccano([(start, start + 5, None)], LINES))[0] == ["valve"]


def test_a_bad_mark_in_a_text_that_gained_carriage_returns_is_the_only_one(tmp_path):
    files = brat([(13, 17, "seal"), (26, 30, "valve")], LINES)
    assert "Mended 1 mark:" in outcome(tmp_path, files, bad_marks="mend")[2]


@pytest.mark.parametrize(
    "files",
    [
        label_studio([(6, 12, None)], "/data/upload/1/3fa2-manual.txt"),
        label_studio([(6, 11, "valve")], "s3://texts/manual.txt"),
        label_studio([], "https://example.org/manual.txt"),
        {"a.csv": "id,text\n1,/data/local-files/?d=texts/manual.txt\n"},
    ],
)
def test_an_address_in_place_of_the_text_is_refused(files):
    with pytest.raises(InputError, match="the text is only the address of a file"):
        read(files, OPEN_SCHEME, bad_marks="drop")


def test_a_text_that_really_is_a_link_is_kept():
    link = "https://example.org/a"
    assert words_of(read(label_studio([(8, 15, "example")], link), OPEN_SCHEME)[0]) == [("CAUSE", "example")]
    assert len(read({"a.json": json.dumps([{"data": {"text": text}} for text in (TEXT, link)])})) == 2
