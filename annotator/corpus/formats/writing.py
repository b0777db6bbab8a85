"""From records to a file or folder, all at once or not at all."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats import bio, inline, jsonl
from annotator.corpus.formats.brat import writer as brat_writer
from annotator.corpus.formats.brat.index import INDEX_NAME, read_index
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.scheme import Scheme

_FILE_WRITERS = {"inline": inline.write, "bio": bio.write, "jsonl": jsonl.write}
# The suffix of each format's download. A brat folder is zipped.
EXPORT_FORMATS = {"jsonl": ".jsonl", "bio": ".bio", "brat": ".zip", "inline": ".txt"}


def write(records: Iterable[Record], scheme: Scheme, format: str, out: Path) -> tuple[int, Losses]:
    """Returns how many contexts were written, and what the format could not hold."""
    losses = Losses()
    try:
        replaced = _earlier_export(out) if format == "brat" else []
        if format != "brat" and out.is_dir():
            raise InputError(f"this is a folder, and {format} is written to a file", str(out))
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent, prefix=".export-") as scratch:
            draft = Path(scratch) / "draft"
            if format == "brat":
                draft.mkdir()
                written = brat_writer.write(records, scheme, draft, losses)
                for path in replaced:
                    path.unlink()
                shutil.copytree(draft, out, dirs_exist_ok=True, copy_function=shutil.move)
            else:
                with draft.open("w", encoding="utf-8", newline="") as file:
                    written = _FILE_WRITERS[format](records, scheme, file, losses)
                draft.replace(out)
    except OSError as error:
        raise InputError(f"this can't be written: {error.strerror}", str(out)) from error
    return written, losses


def _earlier_export(folder: Path) -> list[Path]:
    """The documents that an earlier export left here, which a new one replaces. Other documents stop it."""
    if folder.is_file():
        raise InputError("this is a file, and brat is written to a folder", str(folder))
    index = folder / INDEX_NAME
    ours = set(read_index(InputFile(index, str(index))).contexts) if index.is_file() else set()
    documents = [path for path in folder.rglob("*") if path.suffix in (".txt", ".ann") and path.is_file()]
    if any(path.relative_to(folder).with_suffix(".txt").as_posix() not in ours for path in documents):
        raise InputError("this folder holds other .txt or .ann files; choose a new or empty one", str(folder))
    return documents
