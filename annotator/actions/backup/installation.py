"""Backs up and restores a whole installation."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from annotator import audit
from annotator.actions.backup import archive, databases, project_deletion, table_rows
from annotator.actions.backup.cascade_delete import remove_files
from annotator.actions.backup.databases import SCRATCH, SNAPSHOT, Migrations
from annotator.actions.backup.inventory import (
    backed_up,
    is_app_disabled,
    label_of,
    project_tables,
    stored_names,
    visible_rows,
)
from annotator.actions.overlap import recount_seats
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted
from annotator.jobs.queue import cancel, requeue_interrupted
from annotator.jobs.runner import Work
from annotator.models import Context, HiddenRange, Job, Project, User, bulk


def back_up(out: Path, work: Work) -> list[str]:
    """Backs up the database without migrating it, so that this can run just before an upgrade. Returns a report."""
    lasting, missing = {label_of(table) for table in project_tables()}, []
    with databases.snapshot():
        migrations = databases.applied_migrations(SNAPSHOT)
        if not migrations:
            raise InputError("There is no installation to back up. Check RUBRICATOR_HOME and DATABASE_URL.")
        _require_learning(migrations)
        if not (registry := databases.tables_at(migrations)):
            raise InputError("A later release of Rubricator has migrated this database. Back it up with that one.")
        tables = {table: table_rows.every_row(table, SNAPSHOT) for table in backed_up(registry)}
        if HiddenRange._meta.label in {table._meta.label for table in table_rows.tables_of(registry)}:
            tables = {table: visible_rows(theirs) for table, theirs in tables.items()}
        with archive.writing(
            out, archive.ArchiveManifest(archive.BACKUP, archive.VERSION, timezone.now(), migrations)
        ) as to:
            # Copy the files first: the snapshot covers only the database, so they could be deleted meanwhile.
            for table in tables:
                for name in stored_names(tables[table]):
                    work.progress("Copying the files", 0)
                    if not to.add_stored(name) and label_of(table) in lasting:
                        missing.append(name)
            for done, table in enumerate(tables):
                work.progress("Copying the tables", done / len(tables))
                to.add_table(table, table_rows.read(tables[table]))
    # An earlier release's database has no audit log.
    with suppress(DatabaseError):
        audit.record(None, "backup.made", out.name)
    return [
        f"Backed up {_contents(to.manifest)} to {out}.",
        "It holds everyone's work and password hashes, and is not encrypted. Keep it private.",
        *(f"Missing from storage, and so from the backup: {name}" for name in missing),
    ]


def is_empty() -> bool:
    present = connection.introspection.table_names()
    found = [table._base_manager.all() for table in (User, Project) if table._meta.db_table in present]
    return not any((visible_rows(rows) if HiddenRange._meta.db_table in present else rows).exists() for rows in found)


def restore(path: Path, work: Work, *, replace: bool = False) -> list[str]:
    """Restores everything, or changes nothing if it fails. Returns a report."""
    with archive.reading(path, str(path), archive.BACKUP) as source, _server_stopped(needed=replace):
        present = databases.applied_migrations(DEFAULT_DB_ALIAS)
        _require_learning(source.manifest.migrations | present)
        if not databases.tables_at(present):
            raise InputError("A later release of Rubricator has migrated this database. Restore with that one.")
        _require_empty(unless=replace)
        with databases.staged(source, work) as staged:
            for name in (kept := _files_in(SCRATCH)):
                source.require_safe(name)
            work.progress("Preparing the database", 0)
            with FileLock(settings.HOME / "migrate.lock"):
                databases.apply_migrations(DEFAULT_DB_ALIAS)
            with transaction.atomic():
                _require_empty(unless=replace)
                outdated = _files_in(DEFAULT_DB_ALIAS) - kept
                _replace_rows(source, work)
                audit.record(None, "backup.restored", f"{path.name}, of {_when(source.manifest)}")
                for name in source.manifest.files:
                    staged.place(name, name)
    restored = source.manifest.files
    remove_files([name for name in outdated if not any(f"{one}/".startswith(f"{name}/") for one in restored)])
    return [
        f"Restored {_contents(source.manifest)}, as they were on {_when(source.manifest)}.",
        "Everyone signs in again. Passwords and API tokens are those of the backup.",
    ]


def _replace_rows(source: archive.ArchiveReader, work: Work) -> None:
    everything, tables = table_rows.tables_of(apps), backed_up(apps)
    emptying = connection.ops.sql_flush(no_style(), [table._meta.db_table for table in everything])
    connection.ops.execute_sql_flush(emptying)
    for done, table in enumerate(tables):
        work.progress("Restoring the tables", done / len(tables))
        try:
            table_rows.insert(table, table_rows.read(table_rows.every_row(table, SCRATCH)), DEFAULT_DB_ALIAS)
        except (DatabaseError, ValueError) as error:
            cause = f"this database refuses a row of {table._meta.label}, so nothing was restored: {error}"
            raise InputError(cause.strip(), source.name) from error
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    bulk.analyse(*tables)
    # A backup made during an import leaves out that import's assignments, but `taken` has counted them.
    recount_seats(Context.objects.filter(taken__gt=0))
    requeue_interrupted()
    # Someone may be restoring in order to undo a deletion, so don't let a queued one run again.
    for job in Job.objects.filter(kind=project_deletion.KIND, state=Job.State.QUEUED, project__isnull=False):
        cancel(job)


def _files_in(alias: str) -> set[str]:
    return {name for table in backed_up(apps) for name in stored_names(table_rows.every_row(table, alias))}


def _require_empty(*, unless: bool) -> None:
    if not unless and not is_empty():
        raise InputError(
            "This installation has accounts or projects already. Restore into a new one, or give --replace."
        )


def _require_learning(migrations: Migrations) -> None:
    if any(map(is_app_disabled, migrations)):
        raise InputError("The trained models would be lost. Run this with RUBRICATOR_LEARNING=on.")


@contextmanager
def _server_stopped(*, needed: bool) -> Iterator[None]:
    """Refuses if a server is running, and holds the lock that stops one from starting on this machine."""
    if not needed:
        yield
        return
    refusal = InputError("Rubricator is running. Stop the server and its workers before you replace its data.")
    try:
        lock = FileLock(settings.HOME / "serve.lock", timeout=0).acquire()
    except Timeout:
        raise refusal from None
    with lock:
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
                    "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
                )
                if cursor.fetchone():
                    raise InputError(f"{refusal} Something else is connected to the database.")
        yield


def _contents(manifest: archive.ArchiveManifest) -> str:
    projects, people = manifest.count("annotator.Project"), manifest.count("annotator.User")
    total = counted(sum(table.rows for table in manifest.tables.values()), "row")
    files = counted(len(manifest.files), "file")
    return f"{counted(projects, 'project')} and {counted(people, 'account')} ({total} and {files})"


def _when(manifest: archive.ArchiveManifest) -> str:
    return f"{manifest.created:%Y-%m-%d at %H:%M} UTC"
