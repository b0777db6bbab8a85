import re

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.scores import statement_keys
from annotator.corpus.segmentation import segment
from tests.helpers import OPEN_SCHEME, PARSER, SCHEME, inline, markup, read, read_path, round_trip, words_of, written

CLEAN = "It\tB-ROOT-RIGHT\n,\tO\nfails\tB-SIGNAL\nbadly\tI-SIGNAL\n\nSo\tO\n\n\n\nNext\tO\n\n\n\n"


def tags(text, marks, scheme=SCHEME):
    content, losses = written([Record("a", "a", segment(text), marks)], "bio", scheme)
    return [tuple(line.split("\t")) for line in content.splitlines() if line], losses


def test_statements_survive_by_their_sides_and_links_are_reported():
    record = inline(PARSER)
    (back,) = round_trip([record], "bio")
    assert statement_keys(back.markup, SCHEME) == statement_keys(record.markup, SCHEME)
    assert back.text == record.text
    assert written([record], "bio")[1]["links"] == 1


def test_tags_fall_on_just_the_marked_characters_of_unspaced_text():
    assert [tag for _, tag in tags("电池寿命太短", markup(("SIGNAL", 2, 4)))[0]] == [
        "O",
        "O",
        "B-SIGNAL",
        "I-SIGNAL",
        "O",
        "O",
    ]


def test_a_token_is_split_at_the_edges_of_spans():
    record = Record("a", "a", inline("heat/noise limits range").text, markup(("ROOT", 0, 4), ("ROOT", 5, 10)))
    assert written([record], "bio")[0].startswith("heat\tB-ROOT\n/\tO\nnoise\tB-ROOT\nlimits\tO\n")


def test_overlap_and_gaps_are_reported():
    found, losses = tags(
        "slow and costly training", markup(("CAUSE", 0, 4, 16, 24), ("CAUSE", 9, 24), ("EFFECT", 16, 24)), OPEN_SCHEME
    )
    assert [tag for _, tag in found] == ["O", "O", "B-CAUSE", "I-CAUSE"]
    assert (losses["spans with gaps"], losses["spans that overlap another"]) == (1, 1)


@pytest.mark.parametrize(
    "retyped",
    [
        CLEAN.replace("\t", " "),
        CLEAN.replace("\t", "\tNN\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", ";"),
        CLEAN.replace(",\t", '","\t').replace("\t", ","),
        "token\ttag\n" + CLEAN,
        "A small corpus, tagged in May\n\nWord\tNER\n" + CLEAN,
        "Corpus\n\n" + CLEAN,
        CLEAN.replace("B-", "").replace("I-", ""),
        "token tag\n" + CLEAN.replace("B-", "").replace("I-", "").replace("\t", " "),
        CLEAN.replace("I-SIGNAL", "L-SIGNAL").replace("B-ROOT", "U-ROOT"),
        "lemma\tword\ttag\n" + re.sub(r"(.+)\t(.+)", r"be\t\1\t\2", CLEAN),
        "# sent_id = s-1\n" + CLEAN,
        re.sub(r"(.+)\t(.+)", r"\2\t\1", CLEAN),
        re.sub(r"(.+)\t(.+)", r"7\t\1\t\2\tO", CLEAN),
        re.sub(r"(.+)\t(.+)", r"\1 NN B-NP \2", CLEAN),
        re.sub(r"(.+)\t(.+)", r'"\1"\t"\2"', CLEAN),
        CLEAN.replace("B-SIGNAL", "b-signal").replace("\tO", "\to"),
        CLEAN.replace("B-SIGNAL", "I-SIGNAL"),
        CLEAN.replace("I-SIGNAL", "E-SIGNAL").replace("B-ROOT", "S-ROOT"),
        CLEAN.replace("ROOT-RIGHT", "RR").replace("SIGNAL", "S"),
        CLEAN.replace("\n\n\n\nNext", "\n\n-DOCSTART-\tO\n\nNext"),
    ],
)
def test_a_file_as_people_have_it_reads_the_same(retyped):
    assert read({"x.txt": retyped}) == read({"x.txt": CLEAN})
    assert words_of(read({"x.txt": retyped})[0]) == [("ROOT", "It"), ("SIGNAL", "fails badly")]


@pytest.mark.parametrize(("line", "cause"), [("fails\tB-FAULT", "no label “FAULT”"), ("fails", "a token and a tag")])
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"x.bio, line 3: .*{cause}"):
        read({"x.bio": CLEAN.replace("fails\tB-SIGNAL", line)})


def test_columns_that_could_be_read_in_two_ways_are_refused():
    with pytest.raises(InputError, match="columns 2 and 3 each hold tags"):
        read({"x.bio": "It\tB-ROOT\tO\nfails\tO\tB-SIGNAL\n"})
    with pytest.raises(InputError, match=r"line 3: .*in 2 columns"):
        read({"x.bio": "It O\nis O\ntoo slow B-SIGNAL\n"})


def test_one_of_several_tag_columns_is_chosen_by_number_or_name():
    files = {"x.conll": "word inner outer-tag\nIt B-ROOT O\nfails O B-SIGNAL\n"}
    left_out = {}
    assert words_of(read(files, column="2", left_out=left_out)[0]) == [("ROOT", "It")]
    assert words_of(read(files, format="conll", column="Outer-Tag")[0]) == [("SIGNAL", "fails")]
    assert left_out == {"columns besides the tokens and their tags": 1}
    with pytest.raises(InputError, match="there is no column “9”"):
        read(files, column="9")


def test_a_column_of_sentence_numbers_stands_for_blank_lines():
    found = read({"x.csv": "sentence_id,word,tag\n1,It,O\n1,fails,B-SIGNAL\n2,So,O\n"})
    assert [record.text.content for record in found] == ["It fails", "So"]


def test_iob1_parts_neighbours_by_b():
    (record,) = read({"x.conll": "It I-ROOT\nall B-ROOT\nnow I-ROOT\nfails I-SIGNAL\n"})
    assert words_of(record) == [("ROOT", "It"), ("ROOT", "all now"), ("SIGNAL", "fails")]


@pytest.mark.parametrize("line", ["It", "It\tB ROOT RIGHT"])
def test_a_first_token_without_a_sound_tag_is_no_title(line):
    with pytest.raises(InputError, match="line 1: expected a token and a tag"):
        read({"x.bio": CLEAN.replace("It\tB-ROOT-RIGHT", line)})


def test_the_export_of_dev_has_every_token_and_tag_of_the_published_file(data):
    folder = data / "problem-solving" / "dev"
    ours = written(read_path(folder / "dev_docs.txt"), "bio")[0]
    names = {"SIGNAL": "S", "SOLUTION": "E+", "ROOT-": "R", "COMPLEMENT-": "H", "CONDITION-": "C"}
    for name, code in names.items():
        ours = ours.replace(f"\tB-{name}", f"\tB-{code}").replace(f"\tI-{name}", f"\tI-{code}")
    ours = ours.replace("LEFT\n", "L\n").replace("RIGHT\n", "R\n")
    assert ours == (folder / "dev_docs_joint.bio").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "spans"), [("wikigold.conll.txt", 3558), ("ncbi-dev.iob2.tsv", 787), ("ncbi-dev.bioes.tsv", 787)]
)
def test_public_conll_files(data, file, spans):
    assert sum(len(record.markup.spans) for record in read_path(data / "conll" / file, None)) == spans
