"""The objects of a JSON file, whether it has one on each line or all in one list."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TextIO, TypeVar

import msgspec

from annotator.corpus.decode_errors import explain_decode_error
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_JSON_DEPTH, PIECE_CHARACTERS, InputFile
from annotator.corpus.wording import quoted

T = TypeVar("T")
Object = dict[str, Any]
JSON_SUFFIXES = (".jsonl", ".json", ".jsonlines", ".ndjson")

_SOMETHING = re.compile(r"[^\s,\ufeff]")
# A syntax error this close to the end of a chunk may just be a token, such as -Infinity, that was cut in two.
_LONGEST_WORD = 16
_FORM = "each line must be one whole JSON object, or the file one list of them"


def _without_repeats(pairs: list[tuple[str, Any]]) -> Object:
    if len(found := dict(pairs)) < len(pairs):
        repeated = next(key for (key, _), first in zip(pairs, [*found, None], strict=False) if key != first)
        raise ValueError(f"the key {quoted(repeated)} is there twice")
    return found


# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=lambda _: None)


class _Cursor:
    """A place in a file, with only the text around it in memory."""

    def __init__(self, file: InputFile) -> None:
        self._pieces = file.pieces()
        self.content, self.position, self.line = "", 0, 1
        # How much of the first line in `content` has been dropped.
        self._indent = 0

    def move_to(self, position: int) -> None:
        self.line += self.content.count("\n", self.position, position)
        self.position = position

    def read_on(self) -> bool:
        """Reads at least as much again as is buffered, so that a huge object is parsed only a few times."""
        ahead = self.content[self.position :]
        if not (more := "".join(islice(self._pieces, 1 + len(ahead) // PIECE_CHARACTERS))):
            return False
        self._indent = self.column(self.position) - 1
        self.content, self.position = ahead + more, 0
        return True

    def column(self, position: int) -> int:
        line_end = self.content.rfind("\n", 0, position)
        return position - line_end + (self._indent if line_end < 0 else 0)

    def skip(self) -> bool:
        """Moves past separators. Returns false at the end of the file."""
        while not (found := _SOMETHING.search(self.content, self.position)):
            self.move_to(len(self.content))
            if not self.read_on():
                return False
        self.move_to(found.start())
        return True

    def take_object(self) -> Object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.content, self.position)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or len(self.content) - error.pos < _LONGEST_WORD
                if not (may_be_cut and self.read_on()):
                    raise
            else:
                self.move_to(end)
                return value


def objects(file: InputFile) -> Iterator[tuple[int, Object]]:
    """Yields each object, after the number of the line on which it starts."""
    cursor, line, in_list = _Cursor(file), 1, False
    while cursor.skip():
        line, opening = cursor.line, cursor.content[cursor.position : cursor.position + 50].partition("\n")[0]
        if opening[0] == "[]"[in_list]:
            in_list = not in_list
            cursor.move_to(cursor.position + 1)
            continue
        if opening[0] != "{":
            raise InputError(f"{_FORM}, but here is {quoted(opening)}", file.name, line)
        try:
            value = cursor.take_object()
        except json.JSONDecodeError as error:
            cursor.move_to(error.pos)
            place = f"line {cursor.line}, column {cursor.column(error.pos)}"
            raise InputError(f"{_FORM}: {error.msg.removesuffix(' at')} at {place}", file.name, line) from error
        except ValueError as error:
            cause = "a number in it has thousands of digits" if str(error).startswith("Exceeds the limit") else error
            raise InputError(f"this JSON can't be used: {cause}", file.name, line) from error
        except RecursionError as error:
            raise InputError(f"JSON may be nested {MAX_JSON_DEPTH} deep at most", file.name, line) from error
        yield line, value
    if in_list:
        raise InputError("the JSON list is never closed; has the file been cut short?", file.name, line)


def convert(value: object, shape: type[T], what: str, file: InputFile, line: int) -> T:
    """Converts parsed JSON to a type, or raises the error "this is not <what>"."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"this is not {what}: {explain_decode_error(error)}", file.name, line) from error


def write_line(value: object) -> str:
    return msgspec.json.encode(value).decode() + "\n"


def write_list(values: Iterable[object], out: TextIO) -> int:
    """Writes one JSON list with a value on each line. Returns how many there were."""
    written = 0
    out.write("[\n")
    for written, value in enumerate(values, 1):
        out.write(("," if written > 1 else "") + write_line(value))
    out.write("]\n")
    return written
