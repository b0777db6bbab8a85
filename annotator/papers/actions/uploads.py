"""Uploaded papers wait in a preview: one job reads them and chooses contexts, and another adds them to the project."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from annotator.actions.file_jobs import KEEP_DAYS
from annotator.actions.long_writes import long_write
from annotator.corpus.errors import InputError
from annotator.corpus.formats.encodings import codec_named
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS
from annotator.corpus.wording import quoted
from annotator.disk import removed_on_failure
from annotator.jobs.queue import cancel, enqueue
from annotator.jobs.runner import Attempt, Superseded
from annotator.models import Project, User, write_lock
from annotator.papers.actions.importing import checked_method, read_all
from annotator.papers.actions.store import IncomingPaper, PaperReport, lock, records_of, store_contexts, store_papers
from annotator.papers.context_selection import fits_a_context
from annotator.papers.dedup import DuplicateIndex
from annotator.papers.models import PaperUpload, UploadedPaper
from annotator.papers.queries import NEW, context_selector, duplicate_index, preview_version
from annotator.papers.readers import reading

_State = PaperUpload.State


def start_upload(
    project: Project, files: Sequence[UploadedFile], method: str, window: int, author: User, encoding: str = ""
) -> PaperUpload:
    method = checked_method(project, method, window)
    codec_named(encoding)
    if sum(file.size or 0 for file in files) > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most.")
    names = [file.name or "upload" for file in files]
    if unfit := [name for name in names if len(name.encode()) > 255 or "\0" in name]:
        raise InputError(f"The file name {quoted(unfit[0])} is too long or not a name.")
    upload = PaperUpload(project=project, folder=f"papers/{secrets.token_hex(12)}", names=names)
    upload.method, upload.window, upload.encoding = method, window, encoding
    with removed_on_failure(upload.folder):
        for path, file in zip(_paths(upload), files, strict=True):
            path.parent.mkdir(parents=True)
            with path.open("wb") as stored:
                shutil.copyfileobj(file, stored)
        with transaction.atomic():
            upload.save()
            _start(upload, "read-papers", author)
    return upload


def _paths(upload: PaperUpload) -> list[Path]:
    """Each file has a folder of its own, since different papers often have the same file name."""
    return [Path(default_storage.path(upload.folder)) / str(at) / name for at, name in enumerate(upload.names)]


def _start(upload: PaperUpload, kind: str, author: User) -> None:
    upload.job = enqueue(upload.project, kind, author, upload=upload.pk, names=upload.names[:10])
    upload.save()


def _hold(upload: PaperUpload) -> None:
    """Lock the upload, and check that it can still be changed."""
    try:
        upload.refresh_from_db(from_queryset=PaperUpload.objects.select_for_update())
    except PaperUpload.DoesNotExist:
        raise InputError("These papers have been discarded.") from None
    if upload.state == _State.ADDED:
        raise InputError("These papers have been added already.")
    if upload.is_busy:
        raise InputError("These papers are still being worked on. Wait for that, or cancel it.")


@transaction.atomic
def choose_again(upload: PaperUpload, method: str, window: int, author: User) -> None:
    _hold(upload)
    upload.method, upload.window, upload.state = checked_method(upload.project, method, window), window, _State.READING
    _start(upload, "read-papers", author)


def leave_out(upload: PaperUpload, id: int, *, is_left_out: bool) -> None:
    """If the upload has another copy of that paper, the copy takes its place."""
    seen = duplicate_index(upload.project)
    with transaction.atomic():
        _hold(upload)
        if not upload.files.filter(pk=id).update(left_out=is_left_out):
            raise InputError("The upload has no such paper.")
        _mark_duplicates(upload, seen)


def _mark_duplicates(upload: PaperUpload, seen: DuplicateIndex) -> None:
    """Mark the files that repeat a paper of the project, or an earlier file that is not left out."""
    files = list(upload.files.filter(failure="").order_by("pk").only("name", "fingerprint", "left_out", "same_as"))
    originals = {file.pk: seen.original_of(file.fingerprint) for file in files if file.left_out}
    for file in files:
        if not file.left_out:
            originals[file.pk] = seen.original_of(file.fingerprint)
            if not originals[file.pk]:
                seen.add(file.name, file.fingerprint)
        if file.same_as != originals[file.pk]:
            upload.files.filter(pk=file.pk).update(same_as=originals[file.pk])


def commit(upload: PaperUpload, author: User, version: str = "") -> None:
    """Queue the job that adds the papers. Refuse if the preview has changed since the author saw `version`."""
    if version:
        # Another upload may have added some of these papers since the preview was made.
        seen = duplicate_index(upload.project)
        with transaction.atomic():
            _hold(upload)
            _mark_duplicates(upload, seen)
    with transaction.atomic():
        _hold(upload)
        if upload.state != _State.READY:
            raise InputError("Reading these papers didn't finish. Choose the contexts again, or discard them.")
        if version and version != preview_version(upload):
            raise InputError("The preview has changed since you saw it, so nothing was added. Look at it again.")
        if not upload.files.filter(NEW, left_out=False).exists():
            raise InputError("There is no new paper to add.")
        _start(upload, "add-papers", author)


def discard(upload: PaperUpload) -> None:
    with transaction.atomic():
        if upload.job:
            cancel(upload.job)
        # Leave the ready state first, so that nobody can add a half-deleted upload.
        PaperUpload.objects.filter(pk=upload.pk, state=_State.READY).update(state=_State.READING)
    _delete_read_papers(upload)
    upload.delete()
    _delete_files(upload)


def discard_old_uploads() -> None:
    for upload in PaperUpload.objects.filter(created__lt=timezone.now() - timedelta(days=KEEP_DAYS)):
        if not upload.is_busy:
            discard(upload)


def _delete_read_papers(upload: PaperUpload) -> None:
    with write_lock.in_parts():
        for ids in write_lock.batches(list(upload.files.values_list("pk", flat=True))):
            upload.files.filter(pk__in=ids).only("pk").delete()


def _delete_files(upload: PaperUpload) -> None:
    shutil.rmtree(default_storage.path(upload.folder), ignore_errors=True)


def _upload_of(attempt: Attempt) -> PaperUpload:
    if not (upload := PaperUpload.objects.filter(job=attempt.job).first()):
        raise Superseded
    return upload


def run_reading(attempt: Attempt) -> dict[str, Any]:
    upload = _upload_of(attempt)
    if not upload.is_read:
        _read(upload, attempt)
    selector = context_selector(upload.project, upload.project.scheme, upload.method, upload.window)
    # Choose contexts for duplicates too, since each replaces its original if that is left out.
    ids = list(upload.files.filter(failure="").order_by("pk").values_list("pk", flat=True))
    for at, id in enumerate(ids):
        attempt.progress("Choosing contexts", at / len(ids))
        file = upload.files.filter(pk=id)
        if paper := file.values_list("paper", flat=True).first():
            chosen = selector.choose(paper)
            fitting = tuple(stretch for stretch in chosen if fits_a_context(paper.text, stretch))
            too_long = f"A stretch of over {MAX_CONTEXT_CHARACTERS:,} characters is too long to be a context."
            warnings = [*paper.warnings, too_long] if len(fitting) < len(chosen) else list(paper.warnings)
            with attempt.publishing():
                file.update(chosen=fitting, context_count=len(fitting), warnings=warnings)
    seen = duplicate_index(upload.project)
    with attempt.publishing():
        _mark_duplicates(upload, seen)
        upload.state, upload.description = _State.READY, selector.describe()
        upload.save(update_fields=["state", "description"])
    return {"upload": upload.pk}


def _read(upload: PaperUpload, attempt: Attempt) -> None:
    # Delete what an interrupted attempt left behind.
    _delete_read_papers(upload)
    with tempfile.TemporaryDirectory() as scratch:
        findings = reading.gather(_paths(upload), "", Path(scratch), upload.encoding)
        for outcome in read_all(upload.project, findings, attempt):
            with attempt.publishing():
                UploadedPaper.objects.create(
                    upload=upload, name=outcome.name, title=outcome.paper.title if outcome.paper else "",
                    paper=outcome.paper, fingerprint=outcome.fingerprint, same_as=outcome.same_as,
                    failure=outcome.failure,
                )  # fmt: skip
    with attempt.publishing():
        upload.is_read, upload.passed_over = True, findings.passed_over
        upload.save(update_fields=["is_read", "passed_over"])
    _delete_files(upload)


def run_commit(attempt: Attempt) -> dict[str, Any]:
    upload = _upload_of(attempt)
    if upload.state == _State.ADDED:
        return {"lines": ["The papers were added."]}
    report = PaperReport(upload.description, passed_over=upload.passed_over)
    arrivals = []
    ids = list(upload.files.filter(left_out=False).order_by("pk").values_list("pk", flat=True))
    for at, id in enumerate(ids):
        attempt.progress("Adding", at / len(ids))
        if not (file := upload.files.filter(pk=id).first()):
            raise Superseded
        if file.paper is None:
            report.failures.append(file.failure)
        elif file.same_as:
            report.duplicates.append((file.name, file.same_as))
        else:
            records = records_of(file.paper, file.chosen, upload.method, report)
            arrivals.append(IncomingPaper(file.paper, file.fingerprint, records))
    with long_write(attempt):
        lock(upload.project)
        store_contexts(upload.project, store_papers(upload.project, arrivals, report), "", report, attempt)
        upload.state = _State.ADDED
        upload.save(update_fields=["state"])
    _delete_read_papers(upload)
    return report.as_json()
