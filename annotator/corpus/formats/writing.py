"""From records to a file or folder, all at once or not at all."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats import bio, doccano, hf, inline, jsonl, spert, spreadsheet
from annotator.corpus.formats.brat import writer as brat_writer
from annotator.corpus.formats.brat.index import INDEX_NAME, StoredIndex
from annotator.corpus.formats.label_studio import writer as label_studio
from annotator.corpus.formats.records import MODEL, InputFile, Losses, Record
from annotator.corpus.formats.spool import Spool
from annotator.corpus.scheme import Scheme
from annotator.word_problems.formats import cogcomp, mawps

_FILE_WRITERS = {
    "inline": inline.write,
    "bio": bio.write,
    "conll": bio.write,
    "jsonl": jsonl.write,
    "doccano": doccano.write,
    "label-studio": label_studio.write,
    "hf": hf.write,
    "spert": spert.write,
    "mawps": mawps.write,
    "cogcomp": cogcomp.write,
    "csv": spreadsheet.write,
}
# The suffix of each format's download. A brat folder is zipped.
EXPORT_FORMATS = {
    "jsonl": ".jsonl",
    "bio": ".bio",
    "brat": ".zip",
    "inline": ".txt",
    "conll": ".conll",
    "doccano": ".jsonl",
    "label-studio": ".json",
    "hf": ".jsonl",
    "spert": ".json",
    "mawps": ".csv",
    "cogcomp": ".json",
    "csv": ".csv",
}
RELEASE_FORMATS = ("jsonl", "bio", "brat", "inline")
# One file of these can hold several people's marks on a context.
_NAMING_ANNOTATORS = ("jsonl", "label-studio", "csv")
# These tell a text that nobody has marked from one in which nothing was found.
KEEPING_UNMARKED = ("jsonl", "brat", "label-studio")


def is_folder(format: str, by_annotator: bool) -> bool:
    return format == "brat" or (by_annotator and format not in _NAMING_ANNOTATORS)


def write(
    records: Iterable[Record], scheme: Scheme, format: str, out: Path, *, by_annotator: bool = False
) -> tuple[int, Losses]:
    """Returns how many contexts were written, and what the format could not hold."""
    losses = Losses()
    if format in ("jsonl", "brat"):
        records = _without_the_models_name(records)
    if format != "jsonl":
        records = _counting_suggestions(records, losses)
    try:
        if is_folder(format, by_annotator) and out.is_file():
            raise InputError(
                f"this is a file, and {format}{' by annotator' * by_annotator} is written to a folder", str(out)
            )
        if not is_folder(format, by_annotator) and out.is_dir():
            raise InputError(f"this is a folder, and {format} is written to a file", str(out))
        replaced = _earlier_export(out) if format == "brat" else []
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent, prefix=".export-") as scratch:
            draft = Path(scratch) / "draft"
            if not is_folder(format, by_annotator):
                written = _write_file(records, scheme, format, draft, losses)
                draft.replace(out)
                return written, losses
            draft.mkdir()
            if format == "brat":
                written = brat_writer.write(records, scheme, draft, losses)
            else:
                written = _write_file_each(records, scheme, format, draft, losses)
                if any(not (draft / path.name).exists() for path in out.glob(f"*{EXPORT_FORMATS[format]}")):
                    raise InputError("this folder holds other files of this kind; choose a new or empty one", str(out))
            for path in replaced:
                path.unlink()
            shutil.copytree(draft, out, dirs_exist_ok=True, copy_function=shutil.move)
    except OSError as error:
        raise InputError(f"this can't be written: {error.strerror}", str(out)) from error
    return written, losses


def _without_the_models_name(records: Iterable[Record]) -> Iterator[Record]:
    """These formats give their names back on import, and importing a model's marks is to take them for one's own."""
    return (replace(record, annotator="") if record.annotator == MODEL else record for record in records)


def _counting_suggestions(records: Iterable[Record], losses: Losses) -> Iterator[Record]:
    for record in records:
        losses.add("the suggestions that people were shown", record.suggestion is not None)
        yield record


def _write_file(records: Iterable[Record], scheme: Scheme, format: str, path: Path, losses: Losses) -> int:
    with path.open("w", encoding="utf-8", newline="") as file:
        return _FILE_WRITERS[format](records, scheme, file, losses)


def _write_file_each(records: Iterable[Record], scheme: Scheme, format: str, folder: Path, losses: Losses) -> int:
    spool: Spool[Record] = Spool()
    work: defaultdict[str, list[int]] = defaultdict(list)
    for record in records:
        work[record.annotator].append(spool.append(record))
    written = 0
    used: set[str] = set()
    for name, theirs in work.items():
        path = folder / (brat_writer.unused_path(name.replace("/", "_") or "unmarked", used) + EXPORT_FORMATS[format])
        written += _write_file((spool[at] for at in theirs), scheme, format, path, losses)
    return written


def _earlier_export(folder: Path) -> list[Path]:
    """The documents that an earlier export left here, which a new one replaces. Other documents stop it."""
    index = folder / INDEX_NAME
    ours = StoredIndex(InputFile(index, str(index))).encoded if index.is_file() else {}
    documents = [path for path in folder.rglob("*") if path.suffix in (".txt", ".ann") and path.is_file()]
    if any(path.relative_to(folder).with_suffix(".txt").as_posix() not in ours for path in documents):
        raise InputError("this folder holds other .txt or .ann files; choose a new or empty one", str(folder))
    return documents
