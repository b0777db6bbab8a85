"""From paths to checked records: finds the files, tells their formats apart and reads them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives, bio, inline, jsonl, plain
from annotator.corpus.formats.brat import reader as brat_reader
from annotator.corpus.formats.brat import survey as brat_survey
from annotator.corpus.formats.brat.index import INDEX_NAME
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, MAX_ID_CHARACTERS, InputFile, Record
from annotator.corpus.formats.sketch import Sketch
from annotator.corpus.markup import MAX_MARKS, MAX_NOTE_CHARACTERS
from annotator.corpus.scheme import Scheme
from annotator.corpus.validation import faults
from annotator.corpus.wording import listed, quoted

_READERS = {"inline": inline.read, "bio": bio.read, "jsonl": jsonl.read, "text": plain.read}
_SURVEYS = {"bio": bio.survey, "jsonl": jsonl.survey}
IMPORT_FORMATS = ("inline", "bio", "brat", "jsonl", "text")

_FORMAT_BY_SUFFIX = {".bio": "bio", ".iob": "bio", ".iob2": "bio", ".conll": "bio", ".jsonl": "jsonl"}
_SUFFIXES_IN_FOLDERS = {".txt", ".tsv", ".ann", *_FORMAT_BY_SUFFIX}
_NOT_PROSE = {".csv", ".tsv", ".json", ".xml", ".nxml", ".html", ".htm", ".rtf", ".conf"}
_NOT_TEXT = {".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".gz", ".tgz"}


@dataclass
class Intake:
    """The files of one import, each with its format."""

    files: list[tuple[InputFile, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)

    def _of(self, format: str) -> list[InputFile]:
        return [file for file, its_format in self.files if its_format == format]

    def scheme(self) -> Scheme | None:
        """The scheme that the files suggest. None for inline files, which can hold only one."""
        if self._of("inline"):
            return None
        sketch = Sketch()
        if texts := self._of("brat"):
            brat_survey.survey(texts, sketch)
        for file, format in self.files:
            if format in _SURVEYS:
                _SURVEYS[format](file, sketch)
        return sketch.scheme()

    def records(self, scheme: Scheme) -> Iterator[Record]:
        seen: dict[str, Record] = {}
        for record in self._read(scheme):
            _check(record, scheme)
            if (first := seen.setdefault(record.id, record)) is not record:
                place = f"{first.file}, line {first.line}" if first.line else first.file
                raise record.error(
                    f"the id {quoted(record.id)} is also that of a context in {place}; "
                    "if these are different people's work, import each on its own, with its annotator"
                )
            yield record
        if not seen:
            raise InputError("there is no text to import", listed(file.name for file, _ in self.files[:5]))

    def _read(self, scheme: Scheme) -> Iterator[Record]:
        for file, format in self.files:
            if format != "brat":
                yield from _READERS[format](file, scheme)
        for record in brat_reader.read(self._of("brat"), scheme):
            if record.text.tokens or (record.markup and record.markup.spans):
                yield record
            else:
                self.passed_over.append(f"{record.file} (empty)")


def gather(paths: Sequence[Path], format: str, scratch: Path) -> Intake:
    """Find the files under `paths`. Zip files are unpacked into `scratch`."""
    intake = Intake()
    found: dict[Path, tuple[InputFile, str]] = {}
    for number, path in enumerate(paths):
        if not path.exists():
            raise InputError("there is no such file or folder", str(path))
        if path.suffix.lower() == ".zip" and path.is_file():
            path = archives.unpack(path, path.name, scratch / str(number))
        files = _walk(path, intake) if path.is_dir() else [InputFile(path, path.name)]
        collections = {file.path.parent for file in files if file.path.suffix.lower() == ".ann"}
        for file in files:
            if any("\udc80" <= character <= "\udcff" for character in file.name):
                raise InputError("its name is not UTF-8; rename the file", file.name.encode(errors="replace").decode())
            if file.path.name in (INDEX_NAME, "annotation.conf", "visual.conf"):
                continue
            if file.path.suffix.lower() == ".ann":
                if not file.sibling(".txt").path.is_file():
                    raise InputError(f"brat needs its text, {file.sibling('.txt').name}, beside it", file.name)
                file = file.sibling(".txt")
            if file.path.resolve() not in found:
                found[file.path.resolve()] = (file, format or _recognise(file, file.path.parent in collections))
    intake.files = list(found.values())
    if not intake.files:
        suffixes = listed(sorted(_SUFFIXES_IN_FOLDERS), "or")
        raise InputError(f"found no {suffixes} file to import", listed(path.name for path in paths))
    return intake


def _walk(folder: Path, intake: Intake) -> list[InputFile]:
    files = []
    for path in sorted(folder.rglob("*"), key=_natural_order):
        name = path.relative_to(folder)
        if not path.is_file() or any(part.startswith((".", "__MACOSX")) for part in name.parts):
            continue
        is_about_the_data = (
            path.stem.upper() in ("README", "LICENSE", "LICENCE") and not path.with_suffix(".ann").exists()
        )
        if path.suffix.lower() in _SUFFIXES_IN_FOLDERS and not is_about_the_data:
            files.append(InputFile(path, name.as_posix()))
        elif path.suffix != ".conf" and path.name != INDEX_NAME:
            intake.passed_over.append(name.as_posix())
    return files


def _natural_order(path: Path) -> list[str]:
    """So that doc2 comes before doc10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _recognise(file: InputFile, is_collection: bool) -> str:
    suffix = file.path.suffix.lower()
    if suffix == ".txt" and file.sibling(".ann").path.is_file():
        return "brat"
    if suffix not in _NOT_TEXT:
        content = file.read()
        for format, module in (("jsonl", jsonl), ("bio", bio), ("inline", inline)):
            if module.recognises(content):
                return format
        if suffix == ".txt" and is_collection:
            return "brat"
        if suffix not in _NOT_PROSE:
            return _FORMAT_BY_SUFFIX.get(suffix, "text")
    raise InputError(f"this is in none of the formats that can be imported: {listed(IMPORT_FORMATS)}", file.name)


def _check(record: Record, scheme: Scheme) -> None:
    if not record.id.strip() or max(len(record.id), len(record.source)) > MAX_ID_CHARACTERS:
        raise record.error(f"an id or source must have from 1 to {MAX_ID_CHARACTERS} characters")
    if len(record.text.content) > MAX_CONTEXT_CHARACTERS:
        raise record.error(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most")
    if any("\0" in part for part in (record.id, record.source, record.text.content, record.before, record.after)):
        raise record.error("a context can't hold the NUL character")
    if fault := record.text.fault():
        raise record.error(f"context {quoted(record.id)} can't be used: {fault}")
    if markup := record.markup:
        if max(len(markup.spans), len(markup.links)) > MAX_MARKS:
            raise record.error(f"a context may have {MAX_MARKS:,} spans, and as many links, at most")
        if any(len(note) > MAX_NOTE_CHARACTERS for note in markup.notes()):
            raise record.error(f"a note may have {MAX_NOTE_CHARACTERS:,} characters at most")
        if found := faults(markup, record.text, scheme):
            raise record.error(" ".join(problem.message for problem in found[:5]))
