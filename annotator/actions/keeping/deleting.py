"""Deleting a project: its rows in one transaction, and then its files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, IntegrityError, OperationalError, connection, models, transaction
from django.db.models import Model

from annotator import audit
from annotator.actions.accounts import let_leads_replace
from annotator.actions.keeping import archive, databases, rows
from annotator.actions.keeping.inventory import foreign_keys, inventories, path_to_project, rows_of, stored_names
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, listed, quoted
from annotator.jobs.queue import cancel, enqueue_sole
from annotator.jobs.runner import Attempt, Work
from annotator.models import Annotation, Context, Job, Project, User

KIND = "delete-project"
_TRIES = 5


def losses(project: Project) -> list[str]:
    """What the project has, in words."""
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
    # Now, so that the deletion doesn't wait behind them.
    _stop_jobs(project)
    return enqueue_sole(project, KIND, author, names=[project.name])


def run_deletion(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job

    def outlive(stored: list[str]) -> None:
        attempt.update(project=None, arguments=job.arguments | {"stored": stored})

    if job.project:
        delete_project(job.project, attempt, outlive)
    else:
        # An earlier attempt deleted the rows, and died before it had removed the files.
        _remove_files(job.arguments["stored"])
    return {"lines": [f"Deleted {quoted(job.arguments['names'][0], 100)}."]}


def delete_project(project: Project, work: Work, before_rows: Callable[[list[str]], None] | None = None) -> None:
    """`before_rows` is told the project's files, inside the transaction."""
    _stop_jobs(project)
    work.progress("Deleting", 0)
    for tries_left in reversed(range(_TRIES)):
        try:
            with work.publishing():
                _lock(project)
                stored = _files_of(project)
                if before_rows:
                    before_rows(stored)
                audit.record(project, "project.deleted", f"It had {listed(losses(project))}.")
                let_leads_replace(project)
                _delete_rows(project)
            break
        except (IntegrityError, OperationalError):
            # On PostgreSQL, someone's save added a row behind us or locked one ahead.
            if not tries_left:
                raise
    _remove_files(stored)


def _stop_jobs(project: Project) -> None:
    for job in project.jobs.filter(state__in=Job.ACTIVE).exclude(kind=KIND):
        cancel(job)


def _lock(project: Project) -> None:
    """In the order in which a submission does, or each one that came meanwhile would deadlock with us."""
    for table in (Annotation, Context, Project):
        found = list(rows_of(project, table).select_for_update(of=["self"]).values_list("pk", flat=True))
    if not found:
        raise InputError(f"{project.name} has been deleted already.")


def _owned() -> list[type[Model]]:
    """Each table before those by which its rows are found."""
    paths = {table: path for table in rows.tables_of(apps) if (path := path_to_project(table)) is not None}
    return sorted(paths, key=lambda table: -len(paths[table]))


def _delete_rows(project: Project) -> None:
    """A statement a table. Django's own delete would first load every row into memory."""
    owned = _owned()
    _delete_switched_off(project, {table._meta.db_table: table for table in owned})
    for table in rows.tables_of(apps):
        for key in foreign_keys(table):
            if table not in owned and key.related_model in owned and key.remote_field.on_delete is models.SET_NULL:
                pointing = {f"{key.name}__in": rows_of(project, key.target_field.model)}
                rows.every_row(table, DEFAULT_DB_ALIAS).filter(**pointing).update(**{key.name: None})
    for table in owned:
        rows_of(project, table)._raw_delete(DEFAULT_DB_ALIAS)


def _delete_switched_off(project: Project, owned: dict[str, type[Model]]) -> None:
    """With learning off, its tables have no models. The database still knows where they point."""
    known, quote = {table._meta.db_table for table in rows.tables_of(apps)}, connection.ops.quote_name
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names(cursor):
            if name not in known and databases.is_switched_off(name.split("_")[0]):
                for column, (_, target) in connection.introspection.get_relations(cursor, name).items():
                    if target in owned:
                        ids, values = rows_of(project, owned[target]).values("pk").query.sql_with_params()
                        cursor.execute(f"DELETE FROM {quote(name)} WHERE {quote(column)} IN ({ids})", values)


def _files_of(project: Project) -> list[str]:
    """Those that its rows name, and all else in its own folders, such as models/7 while learning is off."""
    root = Path(default_storage.path(""))
    named = {name for table in _owned() for name in stored_names(rows_of(project, table))}
    return sorted(named | {path.relative_to(root).as_posix() for path in root.glob(f"*/{project.pk}/*")})


def _remove_files(stored: list[str]) -> None:
    for name in filter(archive.is_safe, stored):
        databases.remove(Path(default_storage.path(name)))
