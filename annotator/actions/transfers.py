"""Imports and exports as jobs, with their files in storage."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from annotator.actions.exporting import export
from annotator.actions.importing import ImportOptions, import_files
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.formats.writing import EXPORT_FORMATS
from annotator.corpus.wording import quoted
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt
from annotator.models import Job, Project, User
from annotator.queries.work import Selection

KEEP_DAYS = 7
_FOLDER = "transfers"


def _new_folder() -> str:
    return f"{_FOLDER}/{secrets.token_hex(12)}"


def start_import(project: Project, uploads: Sequence[UploadedFile], options: ImportOptions, author: User) -> Job:
    if sum(upload.size or 0 for upload in uploads) > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most.")
    names = [upload.name or "upload" for upload in uploads]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two files are called {quoted(repeated)}. Rename one, or upload their folders as a zip.")
    folder = _new_folder()
    target = Path(default_storage.path(folder))
    target.mkdir(parents=True)
    # Under their own names, which make the contexts' ids and pair each .ann with its .txt.
    for name, upload in zip(names, uploads, strict=True):
        if len(name.encode()) > 255 or "\0" in name:
            raise InputError(f"The file name {quoted(name)} is too long or not a name.")
        with (target / name).open("wb") as stored:
            shutil.copyfileobj(upload, stored)
    return enqueue(project, "import", author, folder=folder, names=names, options=asdict(options))


def run_import(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    paths = [Path(default_storage.path(job.arguments["folder"])) / name for name in job.arguments["names"]]
    return import_files(job.project, paths, ImportOptions(**job.arguments["options"]), attempt, job.author).as_json()


def start_export(selection: Selection, format: str, author: User) -> Job:
    return enqueue(selection.project, "export", author, format=format, origin=selection.origin, split=selection.split)


def run_export(attempt: Attempt) -> dict[str, Any]:
    job, format = attempt.job, attempt.job.arguments["format"]
    selection = Selection(job.project, job.arguments["origin"], job.arguments["split"])
    stem = "-".join(filter(None, [job.project.slug[:50], selection.split, format * (format in ("brat", "inline"))]))
    name = f"{_new_folder()}/{stem}{EXPORT_FORMATS[format]}"
    out = Path(default_storage.path(name))
    if format != "brat":
        report = export(selection, format, out, attempt)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            report = export(selection, format, Path(scratch) / "brat", attempt)
            out.parent.mkdir(parents=True)
            archives.pack(Path(scratch) / "brat", out)
    return {"file": name, "contexts": report.written, "lines": report.lines}


def exported_file(job: Job) -> Path | None:
    name = job.result.get("file")
    return Path(default_storage.path(name)) if name and default_storage.exists(name) else None


def discard_old_files() -> None:
    for folder in Path(default_storage.path(_FOLDER)).glob("*"):
        if time.time() - folder.stat().st_mtime > KEEP_DAYS * 86400:
            shutil.rmtree(folder, ignore_errors=True)
