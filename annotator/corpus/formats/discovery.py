"""Finds the files of an import, under paths that may be files, folders or zips."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.formats.brat.index import INDEX_NAME
from annotator.corpus.formats.records import MAX_FOLDER_DEPTH, InputFile
from annotator.corpus.formats.registry import FORMATS
from annotator.corpus.formats.release_layout import release_extras
from annotator.corpus.wording import listed

# Next to files of other suffixes, these mostly describe the corpus or repeat it. They are taken only when alone.
_SECONDARY_SUFFIXES = {".csv", ".xlsx", ".json", ".jsonlines", ".ndjson"}


@dataclass(frozen=True)
class Found:
    """`root` is the path that was given, and `is_collection` says that the file's folder has .ann files."""

    file: InputFile
    root: Path
    is_collection: bool


def find(paths: Sequence[Path], format: str, scratch: Path, passed_over: list[str]) -> list[Found]:
    """A brat document is listed once, by its .txt file. Zip files are unpacked into `scratch`."""
    archives.check_together([path for path in paths if _is_zip(path)])
    found: dict[Path, Found] = {}
    for number, root in enumerate(paths):
        if not root.exists():
            raise InputError("there is no such file or folder", str(root))
        path = archives.unpack(root, root.name, scratch / str(number)) if _is_zip(root) else root
        files = _in_folder(path, format, passed_over) if path.is_dir() else [InputFile(path, path.name)]
        collections = {file.path.parent for file in files if file.path.suffix.lower() == ".ann"}
        for file in files:
            if any("\udc80" <= character <= "\udcff" for character in file.name):
                raise InputError("its name is not UTF-8; rename the file", file.name.encode(errors="replace").decode())
            if file.path.name in (INDEX_NAME, "annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"):
                continue
            if file.path.suffix.lower() == ".ann":
                if not file.sibling(".txt").path.is_file():
                    raise InputError(f"brat needs its text, {file.sibling('.txt').name}, beside it", file.name)
                file = file.sibling(".txt")
            found.setdefault(file.path.resolve(), Found(file, root, file.path.parent in collections))
    if not found:
        suffixes = listed(sorted(_own_suffixes(format) or _all_suffixes()), "or")
        has_zip = any(name.endswith(".zip") for name in passed_over)
        nested = "; a zip inside a folder or zip is not opened" if has_zip else ""
        raise InputError(f"found no {suffixes} file to import{nested}", listed(path.name for path in paths))
    return list(found.values())


def _all_suffixes() -> set[str]:
    return {suffix for format in FORMATS.values() for suffix in format.suffixes}


def _own_suffixes(format: str) -> set[str]:
    """Empty unless naming this format narrows the search."""
    return set(FORMATS[format].suffixes) if format and not FORMATS[format].any_suffix else set()


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _in_folder(folder: Path, format: str, passed_over: list[str]) -> list[InputFile]:
    files = [InputFile(path, path.relative_to(folder).as_posix()) for path in sorted(_walk(folder), key=_natural_order)]
    files = [file for file in files if file.path.suffix != ".conf" and file.path.name != INDEX_NAME]
    present = {file.path.suffix.lower() for file in files if not _is_about_the_data(file.path)}
    primary = _all_suffixes() - _SECONDARY_SUFFIXES
    wanted = _own_suffixes(format) or (primary if present & primary else _SECONDARY_SUFFIXES)
    taken, extras = [], release_extras(files) if format in ("", "jsonl") else set()
    for file in files:
        if file.path.suffix.lower() in wanted and file.path not in extras and not _is_about_the_data(file.path):
            taken.append(file)
        else:
            passed_over.append(file.name)
    return taken


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if len(PurePosixPath(parent).parts) - len(folder.parts) > MAX_FOLDER_DEPTH:
            raise InputError(f"folders may be nested {MAX_FOLDER_DEPTH} deep at most", folder.name)
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        # ~$ marks the lock file of a workbook that is open.
        paths = (Path(parent, name) for name in names if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.is_file())


def _is_about_the_data(path: Path) -> bool:
    return path.stem.upper() in ("README", "LICENSE", "LICENCE") and not path.with_suffix(".ann").exists()


def _natural_order(path: Path) -> list[str]:
    """So that doc2 comes before doc10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
