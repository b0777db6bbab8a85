from collections import Counter

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.segmentation import segment
from annotator.corpus.statements import relations, statements
from tests.helpers import PARSER, SCHEME, content_of, inline, markup, read, read_path, round_trip, words_of, written


def test_an_element_joins_the_nearest_signal_on_its_side():
    record = inline("//A//RR //lacks//S //b//HL and //c//RR //fails//S //d//CL .")
    quote = record.text.quote
    found = [[quote(span.fragments) for _, span in one.parts] for one in statements(record.markup, SCHEME)]
    assert found == [["A", "b"], ["c", "d"]]


def test_asterisks_name_the_solutions():
    record = inline("It is //slow//S*,** , //big//S** and //old//S .\nWe give \\\\one\\\\* and \\\\two\\\\** .")
    spans, quote = record.markup.spans_by_id(), record.text.quote
    links = [
        (quote(spans[link.source].fragments), quote(spans[link.target].fragments))
        for link in relations(record.markup, SCHEME)
    ]
    assert links == [("slow", "one"), ("slow", "two"), ("big", "two")]


@pytest.mark.parametrize(
    "url", ["http://t.cn/h0", "https://cl.cam.ac.uk", "http://s", "HTTP://EXAMPLE.ORG", "a//b", "//"]
)
def test_slashes_that_are_no_marks_stay_text(url):
    record = inline(f"See {url} , where //the site {url} here//RR //fails//S .")
    assert words_of(record) == [("ROOT", f"the site {url} here"), ("SIGNAL", "fails")]
    assert record.text.words[1] == url


@pytest.mark.parametrize(
    "retype",
    [
        lambda file: file.replace("\n", "\r\n"),
        lambda file: file.replace("\n", "\r"),
        lambda file: "\ufeff" + file,
        lambda file: file.replace("\n", " \t\n"),
        lambda file: file.replace("\n", "\n\n"),
        lambda file: file.replace("\n\n", "\n"),
        lambda file: file.rstrip(),
        lambda file: file.replace("//RR", "//rr").replace("//S", "//s"),
        lambda file: file.replace("//S*", "//S *"),
        lambda file: file.replace("//The", "// The"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(retype):
    clean = f"a S-1\n{PARSER}\n\nb A-2\n{PARSER}\n\n"
    assert read({"x.txt": retype(clean)}) == read({"x.txt": clean})


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("The //parser fails .", "not closed"),
        ("The //parser//X //fails//S .", "must end in"),
        ("The //parser// //fails//S .", "must end in"),
        ("The parser//RR fails .", "never opened"),
        ("It //fails//S** and \\\\this\\\\ .", r"solution \*\*, which isn't marked"),
        ("//It//RR* //fails//S .", "asterisks belong on the signal"),
        ("/It/RR //fails//S .", "needs two slashes"),
        ("We give \\\\this .", "not closed"),
    ],
)
def test_a_bad_mark_names_its_line_and_cause(sentence, cause):
    with pytest.raises(InputError, match=f"x.txt, line 3: .*{cause}"):
        inline(f"A fine sentence .\n{sentence}")


def test_a_title_or_a_missing_id_is_named():
    with pytest.raises(InputError, match=r"line 1: .*no sentence follows"):
        read({"x.txt": f"My corpus\n\na S-1\n{PARSER}"})
    with pytest.raises(InputError, match=r"line 1: .*must start with a line that holds its id"):
        read({"x.txt": PARSER})


def test_prose_with_a_heading_like_an_id_is_plain_text_and_a_mistyped_id_is_an_id():
    assert len(read({"x.txt": "Appendix A-1\n\nThe pump leaks.\n\nResults\n\nIt works."})) == 4
    assert [record.id for record in read({"x.txt": f"P1 S-1\n{PARSER}\nP1 S2\n{PARSER}"})] == ["P1 S-1", "P1 S2"]


def test_untokenised_text_keeps_its_tokens_and_the_spacing_is_reported():
    record = Record("a", "a", segment("It leaks (badly)."), markup(("SIGNAL", 3, 8)))
    assert "the spacing of contexts, since every token gets a space" in written([record], "inline")[1]
    (back,) = round_trip([record], "inline")
    assert (back.text.words, words_of(back)) == (record.text.words, [("SIGNAL", "leaks")])


def test_what_sides_cannot_tell_is_reported():
    text = inline("a b c").text
    far = markup(("ROOT", 0, 1), ("SIGNAL", 2, 3), ("SIGNAL", 4, 5), links=[("Root", 2, 0)])
    assert any("nearest signal" in loss for loss in written([Record("a", "a", text, far)], "inline")[1])


@pytest.mark.parametrize(
    ("file", "tokens", "counts"),
    [
        ("train/training_docs.txt", 133_298, [800, 2429, 1696, 1289, 744, 815, 1326]),
        ("dev/dev_docs.txt", 16_493, [100, 341, 249, 186, 113, 100, 164]),
    ],
)
def test_the_published_corpus_reads_whole_and_writes_back_the_same(data, file, tokens, counts):
    path = data / "problem-solving" / file
    records = read_path(path)
    labels = Counter(span.label for record in records for span in record.markup.spans)
    links = sum(len(relations(record.markup, SCHEME)) for record in records)
    assert [len(records), *(labels[name] for name in SCHEME.label), links] == counts
    assert sum(len(record.text.tokens) for record in records) == tokens
    assert written(records, "inline") == (path.read_bytes().decode(), {})


@pytest.mark.parametrize("format", ["inline", "brat", "jsonl"])
def test_a_real_annotator_comes_back_whole(data, format):
    records = read_path(data / "problem-solving/dev/annotations/Annotator_3.txt")
    whole = [
        [(one.id, one.source, one.text, content_of(one.markup)) for one in side]
        for side in (records, round_trip(records, format))
    ]
    assert whole[0] == whole[1]
