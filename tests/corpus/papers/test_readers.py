import textwrap
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile
from annotator.corpus.segmentation import segment
from annotator.papers.readers.normalize import Dehyphenator
from annotator.papers.readers.reading import are_papers, gather, read_paper
from tests.helpers import write_files
from tests.papers import JATS, METHOD, OPENING, PDF, PROPOSAL, TEI, TEXT, TITLE, paper_from, sentences_of

WRAPPED = "\n".join(textwrap.fill(line, 70) for line in TEXT.split("\n"))
SAME_PAPER = {
    "pdf": ("a.bin", PDF),
    "tei": ("a.xml", TEI),
    "tei in UTF-16": ("a.xml", TEI.replace("UTF-8", "UTF-16").encode("utf-16")),
    "tei with marked sentences": ("a.xml", TEI.replace(PROPOSAL, f"<s>{PROPOSAL.replace('. ', '.</s><s>')}</s>")),
    "jats": ("a.txt", JATS),
    "jats with a BOM": ("a.nxml", "\ufeff" + JATS.replace("\n", "\r\n")),
    "jats in a set": ("a.xml", JATS.replace("<article>", "<pmc-articleset><article>") + "</pmc-articleset>"),
    "text": ("a.txt", TEXT),
    "text from Windows": ("a.txt", "\ufeff" + WRAPPED.replace("\n", " \r\n")),
    "text without blank lines": ("a.txt", TEXT.replace("\n\n", "\n")),
    "markdown": ("a.md", "# " + TEXT.replace("\n1 ", "\n## 1 ").replace("\n2 ", "\n## 2 ")),
    "text with pages": ("a.txt", WRAPPED.replace("\nshaft", "\n\nPumps 12\n1\n\fshaft") + "\nPumps 12\n2\n"),
}


@pytest.mark.parametrize(("name", "content"), SAME_PAPER.values(), ids=SAME_PAPER)
def test_every_form_gives_the_same_paper(name, content):
    paper = paper_from(content, name)
    assert (paper.title, paper.text.content) == (TITLE, f"{OPENING}\n\n{PROPOSAL}\n\n{METHOD}")
    assert paper.outline.paragraphs == ((0, 5), (5, 7), (7, 9))
    assert paper.outline.sections == ((0, "1 Introduction"), (7, "2 Method"))


def test_what_is_dropped_is_kept_track_of():
    assert paper_from(TEI).dropped == {"captions": ["A pump."], "footnotes": ["Or a valve."], "references": ["Lee"]}


def test_lines_taken_for_headings_are_never_lost():
    paper = paper_from("Shopping\n\nWax\n\nResin\n\nSeals\n\nPumps\n\nBuy them.\n\nDiscussion\n", "a.txt")
    assert paper.outline.sections == ((0, "Resin › Seals › Pumps"),)
    assert paper.dropped == {"headings with no text under them": ["Wax", "Discussion"]}


def article(body, doctype=""):
    return f"{doctype}<article><body><p>{body}</p></body></article>"


@pytest.mark.parametrize("doctype", ["", '<!DOCTYPE article SYSTEM "absent.dtd">'])
def test_named_characters_and_inline_markup_read(doctype):
    content = article("A<italic>&beta;</italic> &ndash; 10<sup>-3</sup>&nbsp;g &lt;b&gt;.", doctype)
    assert paper_from(content).text.content == "Aβ – 10⁻³ g <b>."


def test_a_short_entity_of_its_own_reads():
    assert paper_from(article("&we; agree.", '<!DOCTYPE article [<!ENTITY we "We">]>')).text.content == "We agree."


def test_nothing_outside_the_file_is_read(tmp_path):
    write_files(tmp_path, {"other.txt": "Elsewhere.", "a.dtd": '<!ENTITY x "Elsewhere.">'})
    for doctype, cause in (
        (f'[<!ENTITY x SYSTEM "{tmp_path}/other.txt">]', "nothing outside the file is read"),
        (f'SYSTEM "{tmp_path}/a.dtd"', "&x; is no known character"),
    ):
        with pytest.raises(InputError, match=cause):
            paper_from(article("&x;", f"<!DOCTYPE article {doctype}>"))


REFUSED = {
    "built from others": ("a.xml", article("&b;", '<!DOCTYPE article [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>')),
    "nested 100 deep": ("a.xml", article("<b>" * 200)),
    "line 6: this XML is damaged": ("a.xml", TEI[: TEI.index("forty")]),
    "holds 2 papers": ("a.xml", f"<pmc-articleset>{article('A.') * 2}</pmc-articleset>"),
    "no running text": ("a.xml", article("<fig>A pump.</fig>")),
    "not PDF, TEI, JATS or plain text": ("a.pdf", "<html><article>Sign in</article></html>"),
    "not UTF-8": ("a.txt", "Café.".encode("cp1252")),
    "2,000,000 characters at most": ("a.txt", "word " * 400_001),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(cause):
    name, content = REFUSED[cause]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        paper_from(content, name)


@pytest.mark.parametrize("name", ["PMC5828200.nxml", "pone.0046493.nxml"])
def test_real_jats_reads(data, name):
    paper = read_paper(InputFile(data / "articles" / name, name))
    assert [heading.lower() for _, heading in paper.outline.sections[:2]] == ["abstract", "introduction"]
    assert len(paper.text.sentences) > 200 and len(paper.dropped["references"]) > 50 and not paper.text.fault()


@given(st.lists(st.sampled_from(["A b.", "c-", "\n", "\n\n", "\f", " ", "\xad", "# ", "1 X", "(", "𝛼", "\u0301", "."])))
def test_any_text_gives_sound_offsets(parts):
    paper = paper_from("It starts here.\n\n" + "".join(parts), "a.txt")
    assert not paper.text.fault() and all(first < stop for first, stop in paper.outline.paragraphs)


@pytest.mark.parametrize(
    ("broken", "elsewhere", "whole"),
    [
        ("low-|er", "", "lower"),
        ("pre-|trained", "pre-trained", "pre-trained"),
        ("pre-|trained", "pretrained", "pretrained"),
        ("state-of-|the-art", "of the", "state-of-the-art"),
        ("Trans-|former-based", "", "Transformer-based"),
        ("pre-|and post-test", "", "pre- and post-test"),
        ("COVID-|19", "", "COVID-19"),
        ("soft\xad|ware", "", "software"),
        ("电池|寿命", "", "电池寿命"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(broken, elsewhere, whole):
    lines = broken.split("|")
    assert "".join(Dehyphenator([*lines, elsewhere]).endings(lines)) == whole


def test_sentences_end_where_a_reader_would_end_them():
    sentences = [
        "Lee et al. [12] and Wu et al. (2012) agree, i.e. Fig. 2 holds.",
        "It is known.¹,²",
        "One bracket (Lee, 2001 stays open.",
        "Another (Wu, 2012) is closed.",
    ]
    assert sentences_of(segment(" ".join(sentences))) == sentences


def test_folders_and_zips_are_searched_by_content(tmp_path):
    files = {"b10.txt": TEXT, "b2.txt": TEXT, "README.md": "Read me.", "c.png": b"\x89PNG", "__MACOSX/._a.pdf": PDF}
    folder = write_files(tmp_path / "in", files)
    assert not are_papers([folder, tmp_path / "absent"])
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as zipped:
        zipped.writestr("download", PDF)
    write_files(tmp_path, {"broken.zip": "No."})
    assert are_papers([tmp_path / "broken.zip", tmp_path / "more.zip"])
    found = gather([folder, tmp_path / "broken.zip", tmp_path / "more.zip"], "", tmp_path / "scratch")
    assert [(file.name, kind) for file, kind in found.files] == [
        ("download", "pdf"),
        ("b2.txt", "text"),
        ("b10.txt", "text"),
    ]
    assert found.passed_over == ["README.md", "c.png"] and [error.file for error in found.failures] == ["broken.zip"]
