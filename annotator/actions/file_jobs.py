"""Imports and exports as jobs, with their files in storage."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.actions.exporting import export
from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.formats.choices import AnswerNeeded
from annotator.corpus.formats.registry import FORMATS
from annotator.corpus.formats.writing import is_folder
from annotator.corpus.wording import quoted
from annotator.disk import removed_on_failure
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt
from annotator.models import Job, Project, User
from annotator.queries.submissions import Selection

KEEP_DAYS = 7
_UNFINISHED = ".unfinished"
_FOLDER = "transfers"


def new_folder() -> str:
    """A name for a temporary folder in storage. It is deleted after `KEEP_DAYS`."""
    return f"{_FOLDER}/{secrets.token_hex(12)}"


def start_import(project: Project, uploads: Sequence[UploadedFile], options: ImportOptions, author: User) -> Job:
    options.check()
    if sum(upload.size or 0 for upload in uploads) > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most.")
    names = [upload.name or "upload" for upload in uploads]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two files are called {quoted(repeated)}. Rename one, or upload their folders as a zip.")
    with removed_on_failure(new_folder()) as folder:
        target = Path(default_storage.path(folder))
        target.mkdir(parents=True)
        # Keep the files' names: they become the contexts' ids, and pair each .ann with its .txt.
        for name, upload in zip(names, uploads, strict=True):
            if len(name.encode()) > 255 or "\0" in name:
                raise InputError(f"The file name {quoted(name)} is too long or not a name.")
            with (target / name).open("wb") as stored:
                shutil.copyfileobj(upload, stored)
        return enqueue(project, "import", author, folder=folder, names=names, options=asdict(options))


def uploaded_paths(job: Job) -> list[Path]:
    return [Path(default_storage.path(job.arguments["folder"])) / name for name in job.arguments["names"]]


@contextmanager
def reopened(paths: list[Path]) -> Iterator[list[UploadedFile]]:
    """Opens stored files as uploads, to pass them to another job."""
    with ExitStack() as stack:
        yield [UploadedFile(stack.enter_context(one.open("rb")), one.name, size=one.stat().st_size) for one in paths]


def run_import(attempt: Attempt) -> dict[str, Any]:
    job, paths = attempt.job, uploaded_paths(attempt.job)
    try:
        report = import_files(attempt.project, paths, ImportOptions(**job.arguments["options"]), attempt, job.author)
    except AnswerNeeded as error:
        attempt.update(result={"question": error.question})
        raise
    return report.as_json()


@transaction.atomic
def retry_import(job: Job, changes: Mapping[str, Any], author: User) -> Job:
    """Imports a stopped job's files again. `changes` override its options, but extend `mapping`, `add` and `drop`."""
    if job.kind != "import" or job.state not in (Job.State.FAILED, Job.State.CANCELLED):
        raise InputError("Only an import that has failed or was cancelled can be tried again.")
    if not (folder := Path(default_storage.path(job.arguments["folder"]))).is_dir():
        raise InputError(f"Uploads are kept for {KEEP_DAYS} days, and this one is gone. Upload the files again.")
    folder.touch()
    before = ImportOptions(**job.arguments["options"])
    names = {option: [*getattr(before, option), *changes.get(option, ())] for option in ("add", "drop")}
    mapping = {**before.mapping, **changes.get("mapping", {})}
    options: dict[str, Any] = {**asdict(before), **changes, **names, "mapping": mapping}
    ImportOptions(**options).check()
    Job.objects.filter(pk=job.pk).update(result={"retried": True})
    return enqueue(job.project, "import", author, **job.arguments | {"options": options})


def start_export(selection: Selection, format: str, author: User, *, by_annotator: bool = False) -> Job:
    arguments = {"format": format, "origin": selection.origin, "split": selection.split, "by_annotator": by_annotator}
    return enqueue(selection.project, "export", author, **arguments, include_unmarked=selection.include_unmarked)


def run_export(attempt: Attempt) -> dict[str, Any]:
    job, format = attempt.job, attempt.job.arguments["format"]
    selection = Selection(attempt.project, job.arguments["origin"], job.arguments["split"])
    selection.include_unmarked = job.arguments.get("include_unmarked", False)
    by_annotator = job.arguments.get("by_annotator", False)
    suffix = ".zip" if is_folder(format, by_annotator) else FORMATS[format].export_suffix
    stem = "-".join(
        filter(None, [attempt.project.slug[:50], selection.split, "" if suffix == f".{format}" else format])
    )
    with removed_on_failure(new_folder()) as folder:
        name = f"{folder}/{stem}{suffix}"
        out = Path(default_storage.path(name))
        if suffix != ".zip":
            report = export(selection, format, out, attempt, by_annotator=by_annotator)
        else:
            with tempfile.TemporaryDirectory() as scratch:
                report = export(selection, format, Path(scratch) / format, attempt, by_annotator=by_annotator)
                out.parent.mkdir(parents=True)
                archives.pack(Path(scratch) / format, out)
    return {"file": name, "contexts": report.written, "lines": report.lines}


def exported_file(job: Job) -> Path | None:
    name = job.result.get("file")
    return Path(default_storage.path(name)) if name and default_storage.exists(name) else None


@contextmanager
def unfinished_folder(folder: Path) -> Iterator[None]:
    """Creates a folder with a marker file, which is removed on success. Save the folder's row inside this block."""
    folder.mkdir(parents=True)
    try:
        (folder / _UNFINISHED).touch()
        yield
    except BaseException:
        shutil.rmtree(folder)
        raise
    (folder / _UNFINISHED).unlink(missing_ok=True)


def discard_unfinished(pattern: str, claimed: Collection[str]) -> None:
    """Deletes old folders that killed workers left. Only those with a marker go: another database may own the rest."""
    root = Path(default_storage.path(""))
    for mark in root.glob(f"{pattern}/{_UNFINISHED}"):
        discard_unclaimed(mark.parent.relative_to(root).as_posix(), claimed)


def discard_unclaimed(pattern: str, claimed: Collection[str]) -> None:
    """Deletes the old folders that match and are not `claimed`. A young one may still be being written."""
    root = Path(default_storage.path(""))
    for folder in root.glob(pattern):
        if folder.relative_to(root).as_posix() not in claimed and _is_old(folder):
            shutil.rmtree(folder, ignore_errors=True)


def _is_old(folder: Path) -> bool:
    return time.time() - folder.stat().st_mtime > KEEP_DAYS * 86400


def discard_old_files() -> None:
    discard_unclaimed(f"{_FOLDER}/*", ())
