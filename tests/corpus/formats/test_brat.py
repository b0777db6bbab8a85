from pathlib import Path

import pytest
from bioc import brat as independent

from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading, writing
from annotator.corpus.formats.records import Record
from annotator.corpus.segmentation import segment
from tests.helpers import (
    OPEN_SCHEME,
    PARSER,
    SCHEME,
    content_of,
    inline,
    markup,
    read,
    read_path,
    round_trip,
    words_of,
    write_files,
    written,
)


def ann(text, marks, scheme=SCHEME):
    return written([Record("a", "a", segment(text), marks)], "brat", scheme)[0]["a.ann"]


def test_statements_are_events_and_links_are_relations():
    files, losses = written([inline(PARSER)], "brat")
    assert files["x S-1.ann"].splitlines()[-2:] == [
        "E1\tSIGNAL:T2 Root:T1 Condition:T3",
        "R1\tsolved-by Arg1:E1 Arg2:T4",
    ]
    assert "SIGNAL\tRoot?:ROOT, Complement?:COMPLEMENT, Condition?:CONDITION" in files["annotation.conf"]
    assert "ROOT\tbgColor:#dc4a43" in files["visual.conf"]
    assert not losses


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_windows_line_ends_count_and_a_byte_order_mark_does_not(start):
    (record,) = read({"a.txt": f"{start}It leaks.\r\nWe seal it.", "a.ann": f"{start}T1\tSOLUTION 14 18\tseal\r\n"})
    assert words_of(record) == [("SOLUTION", "seal")]
    for format in ("brat", "jsonl", "bio", "inline"):
        assert words_of(round_trip([record], format)[0]) == [("SOLUTION", "seal")]
    assert written([record], "brat")[0]["a.txt"][14:18] == "seal"


def test_a_text_that_gained_carriage_returns_still_fits_its_offsets():
    (record,) = read({"a.txt": "It leaks.\r\nWe seal it.", "a.ann": "T1\tSOLUTION 13 17\tseal\n"})
    assert words_of(record) == [("SOLUTION", "seal")]


def test_a_span_across_lines_is_one_line_of_two_fragments():
    record = Record("a", "a", segment("poor\nyield"), markup(("SOLUTION", 0, 10)))
    assert ann("poor\nyield", record.markup) == "T1\tSOLUTION 0 4;5 10\tpoor yield\n"
    assert round_trip([record], "brat")[0].markup.spans[0].fragments == ((0, 10),)


@pytest.mark.parametrize(("text", "marks"), [("a.TXT", "a.ann"), ("a.txt", "a.ANN"), ("a.TXT", "a.ANN")])
def test_a_suffix_may_be_in_capitals(text, marks):
    assert words_of(read({text: "It leaks.", marks: "T1\tSIGNAL 3 8\tleaks\n"})[0]) == [("SIGNAL", "leaks")]


def test_offsets_are_code_points():
    assert ann("🧪 The assay fails.", markup(("SOLUTION", 6, 11))) == "T1\tSOLUTION 6 11\tassay\n"


def test_overlap_and_gaps_are_kept():
    assert ann("slow and costly training", markup(("CAUSE", 0, 4, 16, 24), ("CAUSE", 9, 24)), OPEN_SCHEME) == (
        "T1\tCAUSE 0 4;16 24\tslow training\nT2\tCAUSE 9 24\tcostly training\n"
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("R1\tsolved-by Arg1:T1 Arg2:T9", "points at T9"),
        ("T2\tROOT 0 2\tWe", "the text at 0 2 is “It”"),
        ("T2\tROOT 0 99\tIt", "don't fit"),
        ("T2\tFAULT 0 2\tIt", "no label “FAULT”"),
        ("T1\tROOT 0 2\tIt", "used twice"),
        ("T2\tROOT two\tIt", "should have the form"),
        ("hello", "a brat line starts with"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"a.ann, line 2: .*{cause}"):
        read({"a.txt": "It leaks.", "a.ann": f"T1\tSIGNAL 3 8\tleaks\n{line}\n"})


def test_named_arguments_keep_their_direction_and_what_has_no_place_is_counted():
    lines = [
        "T1\tCAUSE 0 2\tIt",
        "T2\tEFFECT 3 8\tleaks",
        "R1\tcauses From:T1 To:T2",
        "R2\tcauses To:T2 From:T1",
        "A1\tStrength R1 weak",
        "A2\tStrength R1 Strong",
        "N1\tReference R1 Wiki:1\tLeak",
    ]
    left_out = {}
    (record,) = read({"a.txt": "It leaks.", "a.ann": "\n".join(lines)}, OPEN_SCHEME, left_out=left_out)
    assert [(link.source, link.attributes) for link in record.markup.links] == [
        ("s1", {"Strength": "strong"}),
        ("s1", {}),
    ]
    assert left_out == {
        "the names of a relation's two arguments": 2,
        "normalisations of relations": 1,
        "repeats of an attribute on one mark, but the last": 1,
    }


def test_ids_that_are_no_file_names_stay_in_the_folder_and_come_back():
    ids = ["../up", "/root", "a:b?", "Same", "same", "x" * 300, "a.txt/b", "a", "."]
    records = [Record(id, "source", segment("It leaks."), markup()) for id in ids]
    assert all(not name.startswith(("/", ".")) for name in written(records, "brat")[0])
    assert [record.id for record in round_trip(records, "brat")] == ids


def test_an_export_replaces_its_own_files_and_nobody_elses(tmp_path):
    one, other = (Record(id, id, segment("It leaks."), markup()) for id in "ab")
    writing.write([one], SCHEME, "brat", tmp_path / "out")
    writing.write([other], SCHEME, "brat", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.ann")] == ["b.ann"]
    write_files(tmp_path / "theirs", {"b.txt": "mine"})
    with pytest.raises(InputError, match="holds other"):
        writing.write([other], SCHEME, "brat", tmp_path / "theirs")


def test_an_independent_parser_reads_the_export_of_dev(data):
    files, _ = written(read_path(data / "problem-solving/dev/dev_docs.txt"), "brat")
    documents = [
        independent.loads(files[name[:-3] + "txt"], content) for name, content in files.items() if name.endswith(".ann")
    ]
    for document in documents:
        ids = {annotation.id for annotation in document.annotations}
        assert all(document.text[slice(*entity.total_span)] == entity.text for entity in document.entities)
        assert all(set(one.arguments.values()) <= ids for one in [*document.events, *document.relations])
    assert [
        sum(len(getattr(document, kind)) for document in documents) for kind in ("entities", "events", "relations")
    ] == [989, 341, 164]


@pytest.mark.parametrize(("folder", "documents", "spans"), [("because", 15, 2181), ("tutorials", 26, 226)])
def test_public_collections_come_back_whole(data, folder, documents, spans):
    scheme = reading.gather([data / "brat" / folder], "", Path()).scheme()
    records = read_path(data / "brat" / folder, scheme)
    assert (len(records), sum(len(record.markup.spans) for record in records)) == (documents, spans)
    assert sum(len(span.fragments) > 1 for one in records for span in one.markup.spans) == 383 * (folder == "because")
    assert [content_of(one.markup) for one in round_trip(records, "brat", scheme)] == [
        content_of(one.markup) for one in records
    ]
