import subprocess
import sys

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile
from annotator.papers.dedup import DuplicateIndex, fingerprint
from annotator.papers.readers.reading import read_paper
from benchmarks.papers import first_section, letters_but_citations, sentences_of, whole_and_in_order
from tests.papers import METHOD, OPENING, PDF, PROPOSAL, TITLE, column, paper_from, pdf

BODY = f"{OPENING} {PROPOSAL} {METHOD}"


def flat(paper):
    return " ".join(paper.text.content.split())


def test_debris_is_mended_and_dropped():
    def page(number, text):
        return column("Journal of Pumps 12 (2020)", top=40, size=8) + column(text) + column(str(number), 300, 760)

    paper = paper_from(
        pdf(
            page(1, f"{OPENING}\nThe supply of spare seals in most towns is insuf-\nﬁcient, so we looked for a"),
            page(2, f"simple method that would give the crews a reliable and low-\ncost seal. {METHOD}"),
        )
    )
    assert "is insufficient, so we looked for a simple method" in paper.text.content
    assert "and low-cost seal." in paper.text.content
    assert paper.dropped == {"running heads": ["Journal of Pumps 12 (2020)"] * 2, "page numbers": ["1", "2"]}
    assert [paper.outline.page_at(at) for at in (5, 6)] == [1, 2]


@pytest.mark.parametrize("order", ["by column", "by row", "turned"])
def test_two_columns_come_out_in_order(order):
    lines = [line for _, _, line, *_ in column(BODY, width=36)]
    left, right = column("\n".join(lines[:7])), column("\n".join(lines[7:]), x=330)
    drawn = sorted(left + right, key=lambda line: line[1]) if order == "by row" else left + right
    paper = paper_from(pdf(column(TITLE, top=60, size=16) + drawn, turned=order == "turned"))
    assert (paper.title, flat(paper)) == (TITLE, BODY)


def test_a_double_spaced_manuscript_loses_its_line_numbers():
    lines = column(BODY, leading=2.4, width=45)
    numbered = [part for at, line in enumerate(lines, 1) for part in ((30, line[1], str(at), 10, False), line)]
    paper = paper_from(pdf(numbered))
    assert paper.text.content == BODY and list(paper.dropped) == ["line numbers"]


def test_a_sentence_goes_on_past_a_footnote_a_table_and_its_caption():
    table = [
        (x, 100 + 12 * row, cell, 10, False) for row in range(3) for x, cell in ((72, "Wax"), (160, "1"), (240, "2"))
    ]
    paper = paper_from(
        pdf(
            column(f"{OPENING} The crews that we spoke to all told us about")
            + column("1 Or a valve.", top=700, size=8),
            table
            + column("Table 1: Leaks in a year.", top=150)
            + column(f"Monday mornings. {METHOD}", top=190)
            + column("References", top=260, bold=True)
            + column("Lee. Wax for pumps. 2001.", top=280)
            + column("A Recipes", top=320, bold=True)
            + column(PROPOSAL, top=340),
        )
    )
    assert flat(paper) == f"{OPENING} The crews that we spoke to all told us about Monday mornings. {METHOD} {PROPOSAL}"
    assert set(paper.dropped) == {"footnotes", "tables and figure text", "captions", "references"}
    assert paper.outline.sections[-1][1] == "A Recipes"


def test_a_lone_line_at_the_top_of_a_page_is_no_running_head():
    first = column(TITLE, top=120, size=16) + column(f"{OPENING} It has been so for", top=150)
    assert "so for a century." in paper_from(pdf(first, column(f"a century.\n\n{METHOD}"))).text.content


def test_a_power_stays_raised():
    line = [(72, 160, "Each holds 10", 10, False), (150, 156, "3", 7, False), (160, 160, "litres.", 10, False)]
    assert "Each holds 10³ litres." in paper_from(pdf(column(OPENING, top=112) + line)).text.content


ENCRYPTED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([], column("7")), "has no text"),
        (pdf(column(OPENING), trailer=ENCRYPTED), "is encrypted"),
        (PDF[:300], "is damaged"),
        (pdf(*[[]] * 1001), "1,000 pages at most"),
    ],
    ids=["scanned", "encrypted", "cut off", "too long"],
)
def test_an_unreadable_pdf_is_told_why(content, cause):
    with pytest.raises(InputError, match=f"a.pdf: .*{cause}"):
        paper_from(content, "a.pdf")


def test_a_scanned_page_among_others_is_named():
    assert paper_from(pdf(column(OPENING), [])).warnings == ("Nothing was read from 1 page with no text: 2.",)


def test_the_library_loads_only_for_a_pdf():
    code = "import sys, annotator.papers.readers.reading; sys.exit('pypdfium2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False, timeout=120).returncode == 0


@pytest.mark.parametrize("name", ["2020.acl-main.207", "N18-3011", "bmc-s12984-016-0129-6"])
def test_real_pdfs_read_as_grobid_reads_them(data, name):
    ours, theirs = (read_paper(InputFile(data / "articles" / f"{name}{end}", name)) for end in (".pdf", ".tei.xml"))
    assert ours.title == theirs.title and not ours.text.fault()
    for sentences in (first_section(theirs), sentences_of(theirs)):
        assert whole_and_in_order(sentences, ours, letters_but_citations) >= 0.87 * len(sentences)
    shelf = DuplicateIndex()
    shelf.add("tei", fingerprint(theirs.text))
    assert shelf.original_of(fingerprint(ours.text)) == "tei"
