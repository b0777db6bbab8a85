"""From paths to papers: finds the files, tells their formats apart and reads each on its own."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import regex

from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives, bio, inline
from annotator.corpus.formats.records import InputFile
from annotator.corpus.wording import listed
from annotator.papers.paper import MAX_PAPER_BYTES, Paper
from annotator.papers.readers import jats, pdf, plain, tei

logger = logging.getLogger(__name__)

MAX_PAPERS = 2000
# Formats are read in this order, the most exact first, so that the best copy of a duplicate is kept.
_READERS = {"jats": jats.read, "tei": tei.read, "pdf": pdf.read, "text": plain.read}
ANY_FORMAT = "paper"
PAPER_FORMATS = ("pdf", "tei", "jats", ANY_FORMAT)

_NAMES = {"pdf": "PDF", "tei": "TEI", "jats": "JATS", "text": "plain text"}
_ROOTS = {b"TEI": "tei", b"teiCorpus": "tei", b"article": "jats", b"pmc-articleset": "jats"}
_FIRST_TAG = regex.compile(
    rb"(?s)(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?>\s+|<!--.*?-->|<[?!][^<>]*>?|\]\s*>|%\S+;)*<([\w:.-]+)"
)
_TEXT_SUFFIXES = {".txt", ".text", ".md"}
_PAPER_SUFFIXES = {".pdf", ".tei", ".nxml", ".jats"}
_CORPUS_SUFFIXES = {".ann", ".bio", ".conll", ".iob", ".jsonl", ".jsonlines"}
_HEAD_BYTES = 16_384


@dataclass
class FoundFiles:
    files: list[tuple[InputFile, str]] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)


def are_papers(paths: Sequence[Path]) -> bool:
    """Whether the paths hold PDF, TEI or JATS papers. A corpus that includes its guidelines as a PDF doesn't count."""
    has_paper = False
    for name, head in (found for path in paths for found in _heads_under(path)):
        format, opening = _recognise(head, name), head.decode("utf-8-sig", "replace")
        has_marks = format == "text" and (inline.recognises(opening) or bio.recognises(opening))
        if has_marks or PurePosixPath(name).suffix.lower() in _CORPUS_SUFFIXES:
            return False
        has_paper |= format in ("pdf", "tei", "jats")
    return has_paper


def _heads_under(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if _is_zip(path):
            with zipfile.ZipFile(path) as zipped:
                for member in zipped.infolist()[: archives.MAX_MEMBERS]:
                    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    if is_bounded and not member.is_dir() and not _is_hidden(member.filename):
                        with zipped.open(member) as stream:
                            yield member.filename, stream.read(_HEAD_BYTES)
        else:
            for file in _walk(path) if path.is_dir() else [InputFile(path, path.name)]:
                yield file.name, _head(file)
    except Exception:
        # The import that follows will report what is wrong with the file.
        return


def gather(paths: Sequence[Path], format: str, scratch: Path, encoding: str = "") -> FoundFiles:
    """Find the papers, unpacking zips into `scratch`. A `format` other than "paper" skips a folder's other files."""
    wanted = list(_READERS) if format in ("", ANY_FORMAT) else [format]
    findings = FoundFiles()
    for number, path in enumerate(paths):
        if not path.exists():
            raise InputError("there is no such file or folder", str(path))
        try:
            path = archives.unpack(path, path.name, scratch / str(number)) if _is_zip(path) else path
        except InputError as error:
            findings.failures.append(error)
            continue
        for file in _walk(path) if path.is_dir() else [InputFile(path, _printable(path.name))]:
            _sort(replace(file, encoding=encoding), wanted, findings, is_named=not path.is_dir())
    if len(findings.files) > MAX_PAPERS:
        raise InputError(f"One import may have {MAX_PAPERS:,} papers at most, and this has {len(findings.files):,}.")
    if not (findings.files or findings.failures):
        raise InputError(f"found no {_described(wanted)} file", listed(path.name for path in paths))
    findings.files.sort(key=lambda found: wanted.index(found[1]))
    return findings


def _sort(file: InputFile, wanted: list[str], findings: FoundFiles, *, is_named: bool) -> None:
    try:
        format = _format_of(file)
    except OSError as error:
        findings.failures.append(InputError(f"this file can't be opened: {error.strerror}", file.name))
        return
    is_about_the_papers = format == "text" and file.path.stem.upper() in ("README", "LICENSE", "LICENCE")
    if format in wanted and (is_named or not is_about_the_papers):
        findings.files.append((file, format))
    elif is_named or (not format and file.path.suffix.lower() in _PAPER_SUFFIXES):
        found = "empty" if not file.path.stat().st_size else _NAMES.get(format, "something else, such as a web page")
        findings.failures.append(InputError(f"this file is not {_described(wanted)}, but {found}", file.name))
    else:
        findings.passed_over.append(file.name)


def read_paper(file: InputFile, format: str = "") -> Paper:
    """Any fault is an InputError that names the file, so that one bad paper needn't stop the others."""
    try:
        if file.path.stat().st_size > MAX_PAPER_BYTES:
            raise InputError(f"a paper may have {MAX_PAPER_BYTES // 2**20} MB at most")
        if not file.path.stat().st_size:
            raise InputError("this file is empty")
        if not (format := format or _format_of(file)):
            raise InputError(f"this file is not {_described(list(_READERS))}")
        return _READERS[format](file).paper(file.name, format)
    except InputError as error:
        raise InputError(error.cause, file.name, error.line) from error
    except Exception as error:
        logger.exception("Reading %s failed", file.name)
        raise InputError(f"reading it went wrong ({type(error).__name__}); the log has more", file.name) from error


def _described(formats: list[str]) -> str:
    return listed((name for format, name in _NAMES.items() if format in formats), "or")


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _walk(folder: Path) -> list[InputFile]:
    files = (InputFile(path, _printable(path.relative_to(folder).as_posix())) for path in folder.rglob("*"))
    return sorted((file for file in files if file.path.is_file() and not _is_hidden(file.name)), key=_natural_order)


def _natural_order(file: InputFile) -> str:
    return regex.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)


def _head(file: InputFile) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)


def _format_of(file: InputFile) -> str:
    return _recognise(_head(file), file.name)


def _recognise(head: bytes, name: str) -> str:
    is_text = PurePosixPath(name).suffix.lower() in _TEXT_SUFFIXES
    if regex.search(rb"%PDF-\d", head[: 10 if is_text else 1024]):
        return "pdf"
    # Strip NUL bytes, so that a tag in UTF-16 matches too.
    if (tag := _FIRST_TAG.match(head.replace(b"\0", b""))) and (format := _ROOTS.get(tag[1].rpartition(b":")[2])):
        return format
    return "text" if is_text else ""
