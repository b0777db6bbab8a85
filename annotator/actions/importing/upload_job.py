"""The job for an upload on the Files page. It passes on a project's archive or a plugin's files, and imports others."""

from itertools import count
from typing import Any

from django.urls import reverse

from annotator.actions import file_jobs
from annotator.actions.backup import archive, project_import
from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.extensions import Button, Upload, model_backend, plugins
from annotator.jobs.runner import Attempt
from annotator.models import Project


def run_upload(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    if job.author and not job.arguments["options"].get("format"):
        upload = Upload(attempt.project, file_jobs.uploaded_paths(job), job.author, job.arguments["options"])
        for take in (_take_archive, *(plugin.take_upload for plugin in plugins())):
            if taken := take(upload):
                lines, button = taken
                return {"lines": lines, "next_page": {"url": button.url, "title": button.title}}
    return file_jobs.run_import(attempt)


def _take_archive(upload: Upload) -> tuple[list[str], Button] | None:
    path, *others = upload.paths
    kind = "" if others else archive.format_of(path)
    if kind == archive.MODEL and not model_backend():
        raise InputError("this is an exported model, and learning is switched off here", path.name)
    if kind != archive.PROJECT:
        return None
    with archive.reading(path, path.name, archive.PROJECT) as source:
        name = source.manifest.project
    what = f"the archive of a whole project, {quoted(name)}"
    if not upload.author.is_superuser:
        raise InputError(f"this is {what}. Only the administrator can import one, from the list of projects", path.name)
    names = (name if number == 1 else f"{name[:90]} ({number})" for number in count(1))
    free = next(one for one in names if not Project.objects.filter(name__iexact=one).exists())
    with file_jobs.reopened([path]) as (file,):
        project_import.start_import(file, free, upload.author)
    line = f"This is {what}. It comes in as the new project {quoted(free)}."
    return [line], Button(reverse("import-project"), "Follow it")
