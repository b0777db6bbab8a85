"""The job behind an upload under Files. A project's archive, or a plugin's files, go on to where they belong."""

from itertools import count
from pathlib import Path
from typing import Any

from django.urls import reverse

from annotator.actions import file_jobs
from annotator.actions.backup import archive, project_import
from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.extensions import Button, importers
from annotator.jobs.runner import Attempt
from annotator.models import Project, User


def run_upload(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    if job.author and not job.arguments["options"].get("format"):
        for take in (_take_archive, *(importer.take_upload for importer in importers())):
            if taken := take(attempt.project, file_jobs.uploaded_paths(job), job.author):
                line, button = taken
                return {"lines": [line], "next_page": {"url": button.url, "title": button.title}}
    return file_jobs.run_import(attempt)


def _take_archive(project: Project, paths: list[Path], author: User) -> tuple[str, Button] | None:
    path, *others = paths
    if others or archive.format_of(path) != archive.PROJECT:
        return None
    with archive.reading(path, path.name, archive.PROJECT) as source:
        name = source.manifest.project
    what = f"the archive of a whole project, {quoted(name)}"
    if not author.is_superuser:
        raise InputError(f"this is {what}. Only the administrator can import one, from the list of projects", path.name)
    names = (name if number == 1 else f"{name[:90]} ({number})" for number in count(1))
    free = next(one for one in names if not Project.objects.filter(name__iexact=one).exists())
    with file_jobs.reopened(paths) as (file,):
        project_import.start_import(file, free, author)
    line = f"This is {what}. It comes in as the new project {quoted(free)}."
    return line, Button(reverse("import-project"), "Follow it")
