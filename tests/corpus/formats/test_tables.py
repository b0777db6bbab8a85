import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from annotator.corpus.formats.tables import workbook
from tests.helpers import json_lines, read

ROWS = [["id", "text", "year"], ["S-1", 'It "leaks", often;\nbadly.', "2019"], ["S-2", "=2+3 | -5 dB", "2020"]]
EXPECTED = [(id, text, {"year": year}) for id, text, year in ROWS[1:]]


def saved(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def book(**sheets):
    made, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    made.save(out)
    return out.getvalue()


def texts(files, **options):
    return [(record.id, record.text.content, record.metadata) for record in read(files, **options)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": saved()},
        {"a.csv": "\ufeff" + saved(delimiter=";", quoting=csv.QUOTE_ALL)},
        {"a.csv": f"```csv\n{saved([row[1:] + row[:1] for row in ROWS])}```\n"},
        {"a.csv": "sep=|\n" + saved(delimiter="|")},
        {"a.tsv": saved(delimiter="\t", lineterminator="\n")},
        {"a.csv": saved([["Abstracts, 2020"], ["Text", "", ""], [], ROWS[0], ["", "", ""], *ROWS[1:], []])},
        {"a.csv": saved([[*row, "", ""] for row in ROWS])},
        {"a.csv": saved([[" ID", "Text ", "year"], *ROWS[1:]])},
        {"a.csv": saved([*ROWS[:2], ROWS[0], ROWS[2]])},
        {"a.csv": saved([row[::-1] for row in ROWS])},
        {"a.jsonl": json_lines(*(dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]))},
        {"a.xlsx": book(Notes=[["Made in May"]], Data=[["Abstracts"], [], ROWS[0], ROWS[1], [*ROWS[2][:2], 2020.0]])},
    ],
)
def test_a_table_as_people_save_it_reads_the_same(files):
    assert texts(files) == EXPECTED


def test_a_single_column_may_hold_any_separator():
    assert [text for _, text, _ in texts({"a.csv": 'text\nOne, two; three\n"Four, five"\n'})] == [
        "One, two; three",
        "Four, five",
    ]


def test_tabs_need_no_quoting():
    assert texts({"a.tsv": 'id\ttext\n1\t"Slow" is the word.\n'}) == [("1", '"Slow" is the word.', {})]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl"])
def test_an_unclear_column_is_asked_for(name):
    rows = [["key", "question", "kind"], ["S-1", "Why so slow?", "text"]]
    content = {"a.csv": saved(rows), "a.xlsx": book(Data=rows), "a.jsonl": json_lines(dict(zip(*rows, strict=True)))}
    with pytest.raises(AnswerNeeded, match="the columns are “key”, “question” and “kind”"):
        read({name: content[name]})
    with pytest.raises(AnswerNeeded, match="no column “answer”; the columns are “key”"):
        read({name: content[name]}, column="answer")
    with pytest.raises(AnswerNeeded, match="no column “number” for the ids"):
        read({name: content[name]}, column="question", id_column="number")
    assert texts({name: content[name]}, column="Question", id_column="key") == [
        ("S-1", "Why so slow?", {"kind": "text"})
    ]


def test_a_file_without_a_header_takes_a_columns_number():
    assert texts({"a.csv": saved(ROWS[1:])}, column="2", id_column="1") == [
        (id, text, {"3": year}) for id, text, year in ROWS[1:]
    ]


def test_what_is_not_imported_is_counted():
    left_out = {}
    content = book(
        Notes=[["Made in May"]], Data=[["A title"], ["text", "day"], [None, 1], ["So.", datetime(2020, 1, 2)]]
    )
    assert texts({"a.xlsx": content}, left_out=left_out) == [("a.xlsx#1", "So.", {"day": "2020-01-02"})]
    assert left_out == {"other sheets": 1, "rows above the header": 1, "entries without text": 1}


def test_of_two_sheets_with_texts_one_is_asked_for():
    files = {"a.xlsx": book(Old=ROWS[:2], New=ROWS)}
    with pytest.raises(AnswerNeeded, match="the sheets are “Old” and “New”"):
        read(files)
    assert texts(files, sheet="new") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,Slow, and costly\n", "line 2: this row has 3 cells"),
        ("id,text,year\n1,Fine,2020\n2,Slow, and costly,\n", "line 3: this row has 4 cells"),
        ('id,text\n1,"Never closed\n2,Fine\n', "line 2: a cell that opens with a quote"),
        ("id,text,Text\n1,One,Two\n", "line 1: 2 columns are called “text”"),
        ("id,text\n1,One\n1,Two\n", "line 3: the id “1” is also that of a context in a.csv, line 2"),
        ("id,text\n1," + "x" * 500_001, "line 2: a context may have 500,000"),
        ("id,text\n", "no text to import"),
        ("id,text\n1,#REF!\n", "no text to import, only rows whose text is a formula's error"),
        ("id,text\n1,So\0.\n", "line 2: .*it has NUL bytes"),
    ],
    ids=range(9),
)
def test_a_bad_table_names_its_line(content, message):
    with pytest.raises(InputError, match=message):
        read({"a.csv": content})


def with_sheet(xml):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book())) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            target.writestr(name, xml if name.endswith("sheet1.xml") else source.read(name))
    return {"a.xlsx": out.getvalue()}


def sheet_xml(text, doctype="", row=2):
    cells = "".join(
        f'<row r="{at}"><c r="A{at}" t="inlineStr"><is><t>{words}</t></is></c></row>'
        for at, words in ((1, "text"), (row, text))
    )
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'{doctype}<worksheet xmlns="{namespace}"><sheetData>{cells}</sheetData></worksheet>'


def test_a_workbook_reads_no_other_file(tmp_path):
    (tmp_path / "other.txt").write_text("Not for import.")
    assert texts(with_sheet(sheet_xml("Fine."))) == [("a.xlsx#1", "Fine.", {})]
    doctype = f'<!DOCTYPE worksheet [<!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(InputError, match="can't be read as an xlsx workbook"):
        read(with_sheet(sheet_xml("&other;", doctype)))


def test_a_workbook_is_held_to_its_limits(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match="1,000 cells at most"):
        read(with_sheet(sheet_xml("Far down.", row=10**9)))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="1 MB at most"):
        read(with_sheet(sheet_xml("x" * 2**20)))
    with pytest.raises(InputError, match="can't be read as an xlsx workbook"):
        read({"a.xlsx": "id,text"})


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_formulas_error_is_no_text_but_keeps_its_place(name):
    rows, left_out = [["text"], ["#N/A"], ["#DIV/0!"], ["#1 is the best."]], {}
    content = saved(rows) if name == "a.csv" else book(Data=rows)
    assert texts({name: content}, left_out=left_out) == [(f"{name}#3", "#1 is the best.", {})]
    assert [*left_out.values()] == [2]


def test_a_workbooks_escapes_become_line_ends():
    xml = sheet_xml("One_x000B_two_x000D_&#10;three_x000D_four_x0007_ in my_x2020_file")
    assert texts(with_sheet(xml))[0][1] == "One\ntwo\nthree\nfour in my_x2020_file"
