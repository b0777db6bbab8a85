"""The options of `rubricator import` as keyword arguments. docs/formats.md says what each does."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args, get_origin

from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed

StrPath = str | os.PathLike[str]


class ReadOptions(TypedDict, total=False):
    format: str
    annotator: str
    by_annotator: bool
    split: Literal["train", "dev", "test"]
    column: str | int
    id_column: str
    ignore_ids: bool
    encoding: str
    context_per: Literal["file", "paragraph", "line", "ask"]
    sheet: str
    offsets: Literal["code-points", "utf-16"]
    tag_names: str | Sequence[str]
    bad_marks: Literal["stop", "mend", "drop", "mend-or-drop"]
    map: Mapping[str, str]
    add: str | Sequence[str]
    drop: str | Sequence[str]
    unknown: Literal["add", "drop"]


class ImportOptions(ReadOptions, total=False):
    """These matter only when the contexts are stored in a project."""

    scheme: Literal["auto"]
    gold: bool
    model_marks: Literal["accept", "drop"]
    changed_texts: Literal["new", "keep"]
    changed_metadata: Literal["update", "keep"]


def checked_options(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Refuses what `kind` doesn't allow, and gives each value the one shape that an import takes."""
    allowed = kind.__annotations__
    if unknown := sorted(options.keys() - allowed.keys()):
        raise TypeError(f"There is no option {unknown[0]!r}. The options are {listed(allowed)}.")
    checked = {name: value for name, value in options.items() if value not in (None, "")}
    for name, value in checked.items():
        origin: object = get_origin(allowed[name])
        if origin is Literal:
            require_choice(name, value, get_args(allowed[name]))
        elif name in ("add", "drop"):
            checked[name] = [value] if isinstance(value, str) else list(value)
        elif name == "tag_names" and not isinstance(value, str):
            checked[name] = ",".join(value)
        elif name == "column":
            checked[name] = str(value)
        elif name == "map" and not isinstance(value, Mapping):
            raise TypeError("map takes a dict, such as map={'PER': 'Person'}.")
    return checked


def require_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in (choices := list(choices)):
        raise InputError(f"{name} can't be {value!r}. Choose {listed(map(repr, choices), 'or')}.")


def as_path(path: StrPath) -> Path:
    if path == "":
        raise InputError("The path is empty.")
    return Path(path).expanduser()


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    found = [as_path(paths)] if isinstance(paths, str | os.PathLike) else [as_path(path) for path in paths]
    if not found:
        raise InputError("The list of paths is empty.")
    return found
