"""The objects of a JSON file, whether it has one on each line or all in one list."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_JSON_DEPTH, InputFile
from annotator.corpus.wording import quoted

T = TypeVar("T")
Object = dict[str, Any]

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_FORM = "each line must be one whole JSON object, or the file one list of them"


def _without_repeats(pairs: list[tuple[str, Any]]) -> Object:
    if len(found := dict(pairs)) < len(pairs):
        repeated = next(key for (key, _), first in zip(pairs, [*found, None], strict=False) if key != first)
        raise ValueError(f"the key {quoted(repeated)} is there twice")
    return found


# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=lambda _: None)


def objects(file: InputFile) -> Iterator[tuple[int, Object]]:
    """Each with the line on which it starts."""
    content = file.unix_text()
    position = counted = 0
    line, in_list = 1, False
    while (position := _skip(content, position)) < len(content):
        line, counted = line + content.count("\n", counted, position), position
        if content[position] == "[]"[in_list]:
            in_list, position = not in_list, position + 1
            continue
        if content[position] != "{":
            found = content[position : position + 50].partition("\n")[0]
            raise InputError(f"{_FORM}, but here is {quoted(found)}", file.name, line)
        try:
            value, position = _DECODER.raw_decode(content, position)
        except json.JSONDecodeError as error:
            cause = f"{_FORM}: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise InputError(cause, file.name, line) from error
        except ValueError as error:
            raise InputError(f"this JSON can't be used: {error}", file.name, line) from error
        except RecursionError as error:
            raise InputError(f"JSON may be nested {MAX_JSON_DEPTH} deep at most", file.name, line) from error
        yield line, value
    if in_list:
        raise InputError("the JSON list is never closed; has the file been cut short?", file.name, line)


def _skip(content: str, position: int) -> int:
    between = _BETWEEN.match(content, position)
    return between.end() if between else position


def shaped(value: object, shape: type[T], what: str, file: InputFile, line: int) -> T:
    """`what` completes "this is not …"."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"this is not {what}: {error}", file.name, line) from error


def write_line(value: object) -> str:
    return msgspec.json.encode(value).decode() + "\n"
