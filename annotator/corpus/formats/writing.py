"""Writes records to a file or folder. It writes a draft first, so a failed export changes nothing."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.writer import unused_path
from annotator.corpus.formats.records import MODEL, Losses, Record
from annotator.corpus.formats.registry import FORMATS
from annotator.corpus.formats.spool import Spool
from annotator.corpus.scheme import Scheme


def is_folder(format: str, by_annotator: bool) -> bool:
    return bool(FORMATS[format].folder) or (by_annotator and not FORMATS[format].holds_annotators)


def write(
    records: Iterable[Record], scheme: Scheme, format: str, out: Path, *, by_annotator: bool = False
) -> tuple[int, Losses]:
    """Returns how many contexts were written, and what the format could not hold."""
    entry, losses = FORMATS[format], Losses()
    if entry.omits_model_name:
        records = (replace(record, annotator="") if record.annotator == MODEL else record for record in records)
    if not entry.holds_suggestions:
        records = _counting_suggestions(records, losses)
    try:
        if is_folder(format, by_annotator) and out.is_file():
            kind = f"{format} by annotator" if by_annotator else format
            raise InputError(f"this is a file, and {kind} is written to a folder", str(out))
        if not is_folder(format, by_annotator) and out.is_dir():
            raise InputError(f"this is a folder, and {format} is written to a file", str(out))
        replaced = entry.folder.earlier_export(out) if entry.folder else []
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent, prefix=".export-") as scratch:
            draft = Path(scratch) / "draft"
            if not is_folder(format, by_annotator):
                written = _write_file(records, scheme, format, draft, losses)
                draft.replace(out)
                return written, losses
            draft.mkdir()
            if entry.folder:
                written = entry.folder.write(records, scheme, draft, losses)
            else:
                written = _write_file_each(records, scheme, format, draft, losses)
                if any(not (draft / path.name).exists() for path in out.glob(f"*{entry.export_suffix}")):
                    raise InputError("this folder holds other files of this kind; choose a new or empty one", str(out))
            for path in replaced:
                path.unlink()
            shutil.copytree(draft, out, dirs_exist_ok=True, copy_function=shutil.move)
    except OSError as error:
        raise InputError(f"this can't be written: {error.strerror}", str(out)) from error
    return written, losses


def count_unmarked(losses: Losses, format: str, count: int) -> None:
    if not FORMATS[format].holds_unmarked:
        losses.add("the difference between unmarked texts and those with nothing to mark", count)


def _counting_suggestions(records: Iterable[Record], losses: Losses) -> Iterator[Record]:
    for record in records:
        losses.add("the suggestions that people were shown", record.suggestion is not None)
        yield record


def _write_file(records: Iterable[Record], scheme: Scheme, format: str, path: Path, losses: Losses) -> int:
    if not (write_records := FORMATS[format].write):
        raise InputError(f"{format} can be imported, but not exported.")
    with path.open("w", encoding="utf-8", newline="") as file:
        return write_records(records, scheme, file, losses)


def _write_file_each(records: Iterable[Record], scheme: Scheme, format: str, folder: Path, losses: Losses) -> int:
    spool: Spool[Record] = Spool()
    work: defaultdict[str, list[int]] = defaultdict(list)
    for record in records:
        work[record.annotator].append(spool.append(record))
    written = 0
    used: set[str] = set()
    for name, theirs in work.items():
        path = folder / (unused_path(name.replace("/", "_") or "unmarked", used) + FORMATS[format].export_suffix)
        written += _write_file((spool[at] for at in theirs), scheme, format, path, losses)
    return written
