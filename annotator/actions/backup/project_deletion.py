"""Deleting a project: it is gone for everyone at once, and then its rows and files are purged."""

from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.db import IntegrityError, OperationalError, connection, transaction

from annotator import audit
from annotator.actions.accounts import allow_replacement
from annotator.actions.backup.cascade_delete import delete_rows, files_of, purge_hidden, remove_files
from annotator.actions.backup.inventory import inventories, rows_of
from annotator.actions.long_writes import long_write_lock
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, listed, quoted
from annotator.jobs.queue import cancel, enqueue_sole
from annotator.jobs.runner import Attempt, Work
from annotator.models import Annotation, Context, HiddenRange, Job, Project, User

KIND = "delete-project"
_TRIES = 5


def deletion_summary(project: Project) -> list[str]:
    """What deleting the project would remove, such as "3 contexts"."""
    nouns = {label: noun for inventory in inventories() for label, noun in inventory.nouns.items()}
    counts = {noun: rows_of(project, apps.get_model(label)).count() for label, noun in nouns.items()}
    return [counted(count, *noun.split(",")) for noun, count in counts.items() if count]


def require_confirmed(project: Project, typed: str) -> None:
    if " ".join(typed.split()) != project.name:
        raise InputError(f"That is not the project's name, {quoted(project.name, 100)}. Nothing was deleted.")


@transaction.atomic
def start_deletion(project: Project, typed: str, author: User) -> Job:
    require_confirmed(project, typed)
    if project.jobs.filter(kind="export-project", state__in=Job.ACTIVE).exists():
        raise InputError("The project's archive is still being written. Download it first, or cancel it.")
    # Cancel its jobs now, so that the deletion doesn't wait in the queue behind them.
    _stop_jobs(project)
    return enqueue_sole(project, KIND, author, names=[project.name])


def run_deletion(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job

    def outlive(stored: list[str]) -> None:
        attempt.update(project=None, arguments=job.arguments | {"stored": stored})

    if job.project:
        delete_project(job.project, attempt, outlive)
    else:
        # An earlier attempt died after hiding the project. Taking the lock purges its rows.
        with long_write_lock(attempt):
            remove_files(job.arguments["stored"])
    return {"lines": [f"Deleted {quoted(job.arguments['names'][0], 100)}."]}


def delete_project(project: Project, work: Work, before_rows: Callable[[list[str]], None] | None = None) -> None:
    """`before_rows` is called with the project's files, inside the transaction that removes its rows."""
    _stop_jobs(project)
    work.progress("Deleting", 0)
    with long_write_lock(work):
        stored = _delete_or_hide(project, work, before_rows)
        purge_hidden()
    remove_files(stored)


def _delete_or_hide(project: Project, work: Work, before_rows: Callable[[list[str]], None] | None) -> list[str]:
    """Deletes the project in one transaction, or on SQLite only hides it. Returns its files."""
    tries_left = _TRIES
    while True:
        try:
            with work.publishing():
                _lock(project)
                stored = files_of(project)
                if before_rows:
                    before_rows(stored)
                audit.record(project, "project.deleted", f"It had {listed(deletion_summary(project))}.")
                allow_replacement(project)
                if connection.vendor == "sqlite":
                    _hide(project)
                else:
                    delete_rows(Project, [project.pk])
            return stored
        except (IntegrityError, OperationalError):
            # On PostgreSQL, a concurrent save can add a row that we missed, or deadlock with us.
            if not (tries_left := tries_left - 1):
                raise


def _hide(project: Project) -> None:
    """Makes the project unreachable, and frees its name. The new name has a tab, so nobody can choose it."""
    for rows in (project.members, project.invitations, project.jobs):
        rows.all().delete()
    project.audit.update(project=None)
    Project.objects.filter(pk=project.pk).update(name=f"\t{project.pk}", slug=f"\t{project.pk}")
    HiddenRange.objects.create(table=Project._meta.db_table, first=project.pk, last=project.pk)


def _stop_jobs(project: Project) -> None:
    for job in project.jobs.filter(state__in=Job.ACTIVE).exclude(kind=KIND):
        cancel(job)


def _lock(project: Project) -> None:
    """Locks the rows in the same order as a submission does, so that the two can't deadlock."""
    if connection.features.has_select_for_update:
        for table in (Annotation, Context):
            list(rows_of(project, table).select_for_update(of=["self"]).values_list("pk", flat=True))
    if not Project.objects.select_for_update().filter(pk=project.pk).values_list("pk"):
        raise InputError(f"{project.name} has been deleted already.")
