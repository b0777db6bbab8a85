"""Tables as LibreOffice Calc really saves them, with its own separators, encodings, escapes and formula results."""

import subprocess
from datetime import date

import openpyxl
import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from tests.helpers import read_path
from tests.services import program

pytestmark = pytest.mark.team

HARD = 'Die „Größe“ – 5 €; sie "leckt", oft.\nZweite Zeile'
ROWS = [
    ["Answers, spring"],
    [],
    ["id", "text", "split", "day"],
    [1, HARD, "train", date(2020, 1, 2)],
    [2, "=NA()"],
    [3, '=CONCATENATE("It ", "leaks.")', "Test"],
    [],
    ["007", "-5 dB | too quiet"],
]
EXPECTED = [
    ("1", HARD, "train", {"day": "2020-01-02"}),
    ("3", "It leaks.", "test", {}),
    ("007", "-5 dB | too quiet", "", {}),
]
CHINESE = "电池寿命太短。"
# LibreOffice's numbers for encodings.
CHARSETS = {"utf-8": 76, "cp1252": 1, "utf-16": 65535, "gb18030": 85}


@pytest.fixture(scope="module")
def save_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calc")
    book = openpyxl.Workbook()
    book.active.title = "Spring"
    for row in ROWS:
        book.active.append(row)
    autumn = book.create_sheet("Autumn")
    for text in ("text", CHINESE, "Pasted_x000B_from Word"):
        autumn.append([text])
    book.save(folder / "answers.xlsx")

    def save_as(target):
        out = tmp_path_factory.mktemp("saved")
        # A profile of its own, so that it neither joins a running LibreOffice nor takes its settings.
        options = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", target]
        command = [program("soffice"), *options, "--outdir", out, folder / "answers.xlsx"]
        subprocess.run(command, check=True, capture_output=True, timeout=180)
        (path,) = out.iterdir()
        return path

    return save_as


def as_csv(separator, encoding, sheet=1):
    options = f"{ord(separator)},34,{CHARSETS[encoding]},1,,0,true,true,true,false,false,{sheet}"
    return f"csv:Text - txt - csv (StarCalc):{options}"


def rows(path, **choices):
    return [(one.id, one.text.content, one.split, one.metadata) for one in read_path(path, **choices)]


def test_its_workbook_gives_each_sheet_with_the_results_of_formulas(save_as):
    path = save_as("xlsx")
    with pytest.raises(AnswerNeeded, match="the sheets are “Spring” and “Autumn”"):
        rows(path)
    assert rows(path, sheet="Spring") == EXPECTED
    assert [row[:2] for row in rows(path, sheet="Autumn")] == [
        ("answers.xlsx#Autumn#1", CHINESE),
        ("answers.xlsx#Autumn#2", "Pasted\nfrom Word"),
    ]


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), ("|", "utf-8"), (";", "cp1252"), ("\t", "utf-16")])
def test_its_csv_reads_as_the_workbook_does(save_as, separator, encoding):
    path = save_as(as_csv(separator, encoding))
    assert rows(path, encoding=encoding) == EXPECTED
    if encoding != "utf-8":
        with pytest.raises(AnswerNeeded) as raised:
            rows(path)
        assert encoding in raised.value.question["answers"]


def test_its_chinese_csv_is_previewed_and_read(save_as):
    path = save_as(as_csv(",", "gb18030", sheet=2))
    with pytest.raises(AnswerNeeded) as raised:
        rows(path)
    assert CHINESE in raised.value.question["previews"]["gb18030"]
    assert rows(path, encoding="gb18030")[0][1] == CHINESE


def test_its_own_format_is_refused_with_what_to_do(save_as):
    with pytest.raises(InputError, match="save it as xlsx or CSV"):
        rows(save_as("ods"))
