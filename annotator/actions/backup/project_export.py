"""Exports one project, with its history, to an archive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.utils import timezone

from annotator import audit
from annotator.actions.backup import archive, databases, table_rows
from annotator.actions.backup.databases import SNAPSHOT
from annotator.actions.backup.inventory import (
    foreign_keys,
    is_app_disabled,
    project_tables,
    rows_of,
    stored_names,
    visible_rows,
)
from annotator.actions.file_jobs import new_folder
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, listed
from annotator.jobs.queue import enqueue_sole
from annotator.jobs.runner import Attempt, Work
from annotator.models import Job, Project, User


def start_export(project: Project, author: User) -> Job:
    return enqueue_sole(project, "export-project", author)


def run_export(attempt: Attempt) -> dict[str, Any]:
    project = attempt.project
    name = f"{new_folder()}/{project.slug[:50]}-{timezone.now():%Y-%m-%d}.rubricator.zip"
    return {"file": name, "lines": export_project(project, Path(default_storage.path(name)), attempt)}


def export_project(project: Project, out: Path, work: Work) -> list[str]:
    """Returns a report."""
    tables, notes = project_tables(), []
    with databases.snapshot():
        applied = databases.applied_migrations(SNAPSHOT)
        migrations = {app: names for app, names in applied.items() if not is_app_disabled(app)}
        if migrations != applied:
            notes.append("Learning is off, so any trained models and their settings are left out.")
        if not visible_rows(rows_of(project, Project, SNAPSHOT)).exists():
            raise InputError(f"{project.name} has been deleted.")
        manifest = archive.ArchiveManifest(archive.PROJECT, archive.VERSION, timezone.now(), migrations, project.name)
        with archive.writing(out, manifest) as to:
            for done, table in enumerate(tables):
                work.progress("Writing the archive", done / len(tables))
                theirs = visible_rows(rows_of(project, table, SNAPSHOT))
                to.add_table(table, table_rows.read(theirs))
                missing = [name for name in stored_names(theirs) if not to.add_stored(name)]
                notes += [f"Missing from storage, and so from the archive: {name}" for name in missing]
            to.add_table(User, _people(project))
    with work.publishing():
        audit.record(project, "project.exported", out.name)
    return [f"Archived {contents(manifest)}.", *notes]


def contents(manifest: archive.ArchiveManifest) -> str:
    nouns = {"annotator.Context": "context", "annotator.Revision": "submitted revision"}
    parts = [counted(manifest.count(label), noun) for label, noun in nouns.items()]
    return listed([*parts, counted(manifest.count("annotator.User"), "person", "people")])


def _people(project: Project) -> Iterator[table_rows.Row]:
    """A row for each user that the project refers to. It has their name, and no password or other details."""
    ids: set[int] = set()
    for table in project_tables():
        for key in foreign_keys(table):
            if key.related_model is User:
                ids |= set(
                    visible_rows(rows_of(project, table, SNAPSHOT)).values_list(key.attname, flat=True).distinct()
                )
    for id, name in table_rows.every_row(User, SNAPSHOT).order_by("pk").values_list("pk", "username"):
        if id in ids:
            blank = User(pk=id, username=name, password="!")
            values = ((field, getattr(blank, field.attname)) for field in table_rows.columns_of(User))
            yield [field.get_prep_value(value) for field, value in values]
