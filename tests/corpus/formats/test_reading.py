"""Plain text, jsonl, archives, and what holds for every format."""

import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.corpus.alignment import Alignment, AlignmentError
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives, reading
from annotator.corpus.formats.records import Record
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.segmentation import segment
from tests.helpers import (
    OPEN_SCHEME,
    PARSER,
    content_of,
    inline,
    json_lines,
    markup,
    read,
    round_trip,
    words_of,
    write_files,
)


def test_a_paragraph_is_a_context_with_its_neighbours_around_it():
    text = "As Lee et al. show in Fig. 2 and Eq. 4, it\nleaks. We seal it.\n\n\nIt holds."
    one, two = read({"paper.txt": text})
    assert [one.text.quote([sentence]) for sentence in one.text.sentences] == [
        "As Lee et al. show in Fig. 2 and Eq. 4, it\nleaks.",
        "We seal it.",
    ]
    assert (one.id, one.source, one.markup, one.after, two.before[-11:]) == (
        "paper.txt#1",
        "paper.txt",
        None,
        "It holds.",
        "We seal it.",
    )
    assert read({"paper.txt": "\ufeff" + text.replace("\n", " \r\n")}) == [one, two]


def test_a_letter_keeps_its_accent():
    assert segment("cafe\u0301, 👩‍🔬!").words == ["cafe\u0301", ",", "👩‍🔬", "!"]


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_gets_sound_sentences_and_tokens(content):
    text = segment(content)
    assert text.fault() is None
    assert "".join("".join(text.words).split()) == "".join(content.split())


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "One\ncafé".encode("latin-1")}, "a.txt, line 2: this is not UTF-8"),
        ({"a.txt": "text".encode("utf-16")}, "not UTF-8"),
        ({"a.txt": " \n"}, "no text to import"),
        ({"a.pdf": b"%PDF-1.7"}, "none of the formats"),
        ({"a.xls": b"\xd0\xcf"}, "none of the formats.*save it as xlsx or CSV"),
        ({"a.ann": "T1\tROOT 0 2\tIt"}, "needs its text"),
        ({"a.txt": "x" * 500_001}, "500,000 characters"),
        ({"a.jsonl": '{"text": "Fine."}\n{"text": "Cut'}, "line 2: each line must be one whole JSON object"),
        ({"a.jsonl": '{"text": "It", "markup": {}, "lable": 1}'}, "unknown field `lable`"),
        ({"a.jsonl": '{"text": "It", "sentences": [[0, 2]], "tokens": [[0, 9]]}'}, "outside the text"),
        ({"a.jsonl": '{"text": "a\\u0000b"}'}, "NUL"),
        ({"a.jsonl": '{"text": "It", "metadata": ' + '{"a":' * 50_000}, "line 1"),
        (
            {
                "a.jsonl": '{"text": "It", "markup": {"links": '
                '[{"id": "l", "type": "Root", "source": "a", "target": "b"}]}}'
            },
            "line 1: Link l points at “a”",
        ),
        (
            {"a.txt": f"x S-1\n{PARSER}", "b.txt": f"x S-1\n{PARSER}"},
            "b.txt, line 1: .*also that of a context in a.txt",
        ),
        ({"a.zip": b"PK no"}, "can't be unpacked"),
    ],
)
def test_bad_input_names_its_place_and_cause(files, message):
    with pytest.raises(InputError, match=message):
        read(files)


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return {"upload.zip": archive.getvalue()}


def test_a_zip_reads_as_its_folder():
    members = {"set/d10.txt": "Ten.", "set/d2.txt": "Two.", "set/README.txt": "About.", "__MACOSX/set/._d2.txt": "\0"}
    assert [record.id for record in read(zipped(members))] == ["d2.txt#1", "d10.txt#1"]


@pytest.mark.parametrize("name", ["../escaped.txt", "/escaped.txt", "a\\..\\..\\escaped.txt"])
def test_a_zip_cannot_write_outside_its_folder(name):
    with pytest.raises(InputError, match="points outside"):
        read(zipped({name: "Out."}))


def test_a_zip_from_windows_has_its_folders():
    assert [record.id for record in read(zipped({"a\\d.txt": "One.", "b\\d.txt": "Two."}))] == [
        "a/d.txt#1",
        "b/d.txt#1",
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (zipped({"a/" * 31 + "d.txt": "Deep."}), "nested 30 deep"),
        ({"a/" * 31 + "d.txt": "Deep.", "b.txt": "Near."}, "nested 30 deep"),
        (zipped({"a/d.txt": "One.", "a\\d.txt": "Two."}), "two files called “a/d.txt”"),
        (zipped(zipped({"d.txt": "Inside."})), "a zip inside a folder or zip is not opened"),
        ({"a.jsonl": '{"text": "It", "deep": ' + "[" * 100 + "]" * 100 + "}"}, "line 1: JSON may be nested 100 deep"),
        ({"a.jsonl": '{"text": "It", "text": "Two"}'}, "the key “text” is there twice"),
        ({"a.json": '[{"text": "It"},'}, "cut short"),
    ],
)
def test_nesting_and_repeats_are_refused(files, message):
    with pytest.raises(InputError, match=message):
        read(files)


def test_the_archives_of_one_import_share_the_limit_and_none_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    write_files(tmp_path, {name: zipped({"d.txt": "x" * 600})["upload.zip"] for name in ("a.zip", "b.zip")})
    with pytest.raises(InputError, match="may unpack to"):
        reading.gather([tmp_path / "a.zip", tmp_path / "b.zip"], "", tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()


def test_a_table_in_a_folder_is_read_unless_it_lies_beside_a_corpus():
    tables = {"a.csv": "text\nOne.", "b.json": '[{"text": "Two."}]'}
    assert [record.id for record in read(tables)] == ["a.csv#1", "b.json#1"]
    assert [record.id for record in read(tables | {"c.txt": "Three."})] == ["c.txt#1"]


@st.composite
def records(draw):
    words = draw(
        st.lists(
            st.sampled_from(["a", "𝛼", "寿命", "=2+3", "<b>", "e\u0301", "No.", "\t", "\u2028", "end.\r\n"]),
            max_size=12,
        )
    )
    text = segment(" ".join(["It", *words]))
    places = st.integers(0, len(text.tokens) - 1)
    edges = draw(st.lists(st.tuples(places, places).map(sorted), max_size=4))
    stretches = [(text.tokens[first][0], text.tokens[last][1]) for first, last in edges]
    spans = [("EFFECT", start, end) for start, end in stretches if "\n" not in text.content[start:end]]
    marks = markup(*spans, links=[("causes", at, at - 1) for at in range(1, len(spans))])
    note = draw(st.sampled_from(["", "two\nlines", "a\ttab"]))
    marks = replace(marks, spans=tuple(replace(span, note=note, attributes={"Negated": True}) for span in marks.spans))
    return Record("id", "source", text, marks, "dev", "before", "after", {"year": 2020})


@given(records())
def test_jsonl_is_lossless(record):
    assert round_trip([record], "jsonl", OPEN_SCHEME) == [record]


@given(records())
def test_brat_keeps_all_but_origins(record):
    (back,) = round_trip([record], "brat", OPEN_SCHEME)
    assert (back.text, back.split, back.metadata, content_of(back.markup)) == (
        record.text,
        "dev",
        {"year": 2020},
        content_of(record.markup),
    )


def test_markup_moves_to_a_copy_that_is_spelled_or_spaced_otherwise():
    theirs = inline('The "  //old parsr//RR " really //fails//S on all of these tweets .')
    for ours in (
        inline("The “ Old parser ” really fails on all of these tweets .").text,
        segment('The "old parsr" really fails on all of these tweets.'),
    ):
        moved = Record("", "", ours, Alignment(theirs.text, ours).move(theirs.markup))
        assert [words.lower()[:8] for _, words in words_of(moved)] == ["old pars", "fails"]
    with pytest.raises(AlignmentError):
        Alignment(inline("The pump leaks .").text, inline("The pump works .").text)
    with pytest.raises(AlignmentError):
        Alignment(theirs.text, inline("An entirely different sentence stands here in the place of that one .").text)


LINK = {"id": "l", "type": "Root", "source": "a", "target": "b"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.jsonl": json_lines({"text": "It", "markup": {"answers": {"x": {"value": "y" * 10_001}}}})},
            "must have at most 10,000 characters",
        ),
        (
            {"a.jsonl": json_lines({"text": "It", "markup": {"links": [LINK] * 20_001}})},
            "`markup.links` must have at most 20,000 items",
        ),
        ({"a.jsonl": '{"text": "It", "year": ' + "9" * 5000 + "}"}, "a number in it has thousands of digits$"),
        ({"a.bio": "".join(f"It\tB-L{at}\n" for at in range(501))}, r"500 labels at most.* or drop some\.$"),
    ],
    ids=["note", "links", "digits", "labels"],
)
def test_limits_are_refused_in_plain_words(files, message):
    with pytest.raises(InputError, match=message):
        read(files, None)


def test_a_scheme_file_over_a_limit_is_refused_in_plain_words():
    with pytest.raises(InputError, match=r"`labels\[0\].name` must have at most 100 characters"):
        read_scheme(f'name = "x"\n[[labels]]\nname = "{"y" * 101}"')
