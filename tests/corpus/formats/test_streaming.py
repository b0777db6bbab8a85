"""A file is read a piece at a time, and where a piece ends makes no difference."""

import json
import tracemalloc
from collections import deque

import pytest

from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading, records, writing
from annotator.corpus.formats.json_objects import objects
from annotator.corpus.formats.records import InputFile
from tests.helpers import PARSER, SCHEME, inline

VALUES = [{"text": 'a "😀" \\ b', "n": -1.5e3, "deep": [{"none": None}, True]}, {"text": "é" * 40}, {}]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 50])
def test_lines_and_objects_are_the_same_wherever_the_pieces_end(tmp_path, monkeypatch, size):
    monkeypatch.setattr(records, "PIECE_CHARACTERS", size)
    file = InputFile(tmp_path / "a", "a")
    file.path.write_bytes("\ufeffone\r\n\r\ntwö\rthree\n".encode())
    assert file.lines() == ["one", "", "twö", "three", ""]
    for content, lines in (
        ("\r\n".join(map(json.dumps, VALUES)), [1, 2, 3]),
        (json.dumps(VALUES, indent=1), [2, 12, 15]),
    ):
        file.path.write_bytes(content.encode())
        assert list(objects(file)) == list(zip(lines, VALUES, strict=True))

    file.path.write_text('{}\n[{"a": 1}, {"b": 2, "c": oops, "d": "and a good deal more"}]')
    with pytest.raises(InputError, match="at line 2, column 26"):
        list(objects(file))
    file.path.write_bytes(b"fine\nfine\ncaf\xe9")
    with pytest.raises(InputError, match="line 3: this is not UTF-8"):
        file.lines()


@pytest.mark.parametrize("format", ["jsonl", "inline", "bio", "doccano", "label-studio", "hf"])
def test_twice_the_file_takes_little_more_memory(tmp_path, monkeypatch, format):
    monkeypatch.setattr(records, "PIECE_CHARACTERS", 2**13)
    one = inline(f"{PARSER}\n" + "Incomprehensibilities " * 100)

    def peak(count):
        copies = (records.Record(f"x S-{at}", "x", one.text, one.markup) for at in range(count))
        writing.write(copies, SCHEME, format, tmp_path / "out")
        tracemalloc.start()
        deque(reading.gather([tmp_path / "out"], format, tmp_path).records(SCHEME), 0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most, (tmp_path / "out").stat().st_size

    (less, smaller), (more, larger) = peak(30), peak(60)
    assert more - less < (larger - smaller) / 2
