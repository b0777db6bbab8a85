import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded
from tests.helpers import read

TEXT = "Die Größe – stimmt"
FILES = {
    "text": {"a.txt": TEXT},
    "table": {"a.csv": f"id;text\r\n1;{TEXT}\r\n"},
    "bio": {"a.bio": "".join(f"{word}\tO\n" for word in TEXT.split())},
    "inline": {"a.txt": "P1 S-1\nDie //Größe//S – stimmt\n"},
    "jsonl": {"a.jsonl": f'{{"text": "{TEXT}"}}'},
    "brat": {"a.txt": TEXT, "a.ann": "T1\tSIGNAL 4 9\tGröße\n"},
}


@pytest.mark.parametrize("encoding", ["cp1252", "UTF-16"])
@pytest.mark.parametrize("format", FILES)
def test_any_text_format_is_read_in_the_encoding_that_is_named_and_never_guessed(format, encoding):
    files = {name: content.encode(encoding) for name, content in FILES[format].items()}
    with pytest.raises(AnswerNeeded, match="not UTF-8") as raised:
        read(files)
    assert "Größe" in raised.value.question["previews"][encoding.lower()]
    assert read(files, encoding=encoding)[0].text.content == TEXT


def test_the_preview_is_of_the_first_line_that_tells_encodings_apart():
    with pytest.raises(AnswerNeeded, match="line 5002") as raised:
        read({"a.csv": ("text\n" + "It leaks.\n" * 5000 + "电池寿命太短。").encode("gbk")})
    assert raised.value.question["previews"]["gb18030"] == "电池寿命太短。"
    assert "utf-16" not in raised.value.question["answers"]


def test_a_byte_order_mark_is_no_part_of_the_header():
    assert read({"a.csv": "\ufeffid,text\n7,So.".encode("utf-16-le")}, encoding="utf-16-le")[0].id == "7"


def test_brats_configuration_has_the_encoding_of_its_documents():
    files = {"a.txt": TEXT, "a.ann": "T1\tMaß 4 9\tGröße\n", "annotation.conf": "[entities]\nMaß\n"}
    (record,) = read({name: content.encode("cp1252") for name, content in files.items()}, None, encoding="cp1252")
    assert record.markup.spans[0].label == "Maß"


@pytest.mark.parametrize("content", [TEXT, "\ufeffSo.", "So.\n" * 300_000 + TEXT], ids=["letters", "mark", "late"])
def test_a_utf8_file_among_others_is_not_garbled(content):
    files = {"a.txt": TEXT.encode("cp1252"), "b.txt": b"Plain."}
    assert len(read(files, encoding="cp1252")) == 2
    with pytest.raises(InputError, match=r"c\.txt: this is UTF-8 text, which cp1252 would garble"):
        read(files | {"c.txt": content.encode()}, encoding="cp1252")


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"So.", "klingon", "no encoding “klingon”"),
        (b"So.", "zip", "no encoding “zip”"),
        ("So.".encode("utf-16")[:-1], "utf-16", "not utf-16 text"),
        ("So.".encode("utf-16"), "cp1252", "not cp1252 text"),
        (b"So.\n\x81", "cp1252", "line 2: this is not cp1252 text"),
    ],
)
def test_a_wrong_encoding_is_named(content, encoding, message):
    with pytest.raises(InputError, match=message):
        read({"a.txt": content}, encoding=encoding)
