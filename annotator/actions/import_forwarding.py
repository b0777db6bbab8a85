"""The job behind an upload under Files. Papers, a project's archive and a model are handed on to where they belong."""

from contextlib import ExitStack
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from annotator.actions import paper_uploads, transfers
from annotator.actions.keeping import archive, project_import
from annotator.apps import plugs
from annotator.corpus.errors import InputError
from annotator.corpus.papers.choosing import DEFAULT_WINDOW
from annotator.corpus.papers.reading import are_papers
from annotator.corpus.wording import quoted
from annotator.jobs.runner import Attempt
from annotator.models import Project, User


def run_upload(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    paths = transfers.uploaded_paths(job)
    if job.author and not job.arguments["options"].get("format"):
        kind = archive.format_of(paths[0]) if len(paths) == 1 else ""
        if kind == archive.PROJECT:
            return _forward_archive(paths[0], job.author)
        if kind == archive.MODEL:
            return _forward_model(attempt.project, paths[0], job.author)
        if are_papers(paths):
            return _forward_papers(attempt.project, paths, job.author, job.arguments["options"])
    return transfers.run_import(attempt)


def _reopened(path: Path, stack: ExitStack) -> UploadedFile:
    return UploadedFile(stack.enter_context(path.open("rb")), path.name, size=path.stat().st_size)


def _forward_papers(project: Project, paths: list[Path], author: User, options: dict[str, Any]) -> dict[str, Any]:
    with ExitStack() as stack:
        files = [_reopened(path, stack) for path in paths]
        upload = paper_uploads.start_upload(project, files, "", DEFAULT_WINDOW, author, options.get("encoding", ""))
    lines = ["These are papers, so they went to a preview under Papers. Nothing is added until you confirm it there."]
    if options.get("split"):
        lines.append("The split that you chose doesn't hold there. `rubricator import --split` sets one for papers.")
    return {"paper_upload": upload.pk, "lines": lines}


def _forward_archive(path: Path, author: User) -> dict[str, Any]:
    with archive.reading(path, path.name, archive.PROJECT) as source:
        name = source.manifest.project
    what = f"the archive of a whole project, {quoted(name)}"
    if not author.is_superuser:
        raise InputError(f"this is {what}. Only the administrator can import one, from the list of projects", path.name)
    names = (name if number == 1 else f"{name[:90]} ({number})" for number in count(1))
    free = next(one for one in names if not Project.objects.filter(name__iexact=one).exists())
    with ExitStack() as stack:
        job = project_import.start_import(_reopened(path, stack), free, author)
    return {"project_import": job.pk, "lines": [f"This is {what}. It comes in as the new project {quoted(free)}."]}


def _forward_model(project: Project, path: Path, author: User) -> dict[str, Any]:
    if not (importer := next((plug.model_importer for plug in plugs() if plug.model_importer), "")):
        raise InputError("this is an exported model, and learning is switched off here", path.name)
    with ExitStack() as stack:
        job = resolve_name(importer)(project, _reopened(path, stack), author)
    return {"model_import": job.pk, "lines": ["This is an exported model, so it went on to the Model page."]}
