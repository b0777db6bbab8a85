"""The two databases beside the live one: a snapshot of it to read from, and a scratch one to open an archive in."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from django.apps.registry import Apps
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.exceptions import InconsistentMigrationHistory
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.utils import ConnectionHandler

from annotator.actions.backup import table_rows
from annotator.actions.backup.archive import NEWER, ArchiveReader
from annotator.actions.backup.inventory import is_app_disabled, remove_path
from annotator.actions.file_jobs import new_folder
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work

Migrations = dict[str, list[str]]
SNAPSHOT, SCRATCH = "snapshot", "scratch"


@contextmanager
def snapshot() -> Iterator[None]:
    """Opens a consistent read-only view of the database under the alias SNAPSHOT. It doesn't block writers."""
    database = connections[DEFAULT_DB_ALIAS].copy(SNAPSHOT)
    if database.vendor == "sqlite":
        database.settings_dict["OPTIONS"]["transaction_mode"] = "DEFERRED"
    with _registered(database), transaction.atomic(SNAPSHOT):
        if database.vendor == "postgresql":
            with database.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def applied_migrations(alias: str) -> Migrations:
    applied = defaultdict(list)
    for app, name in sorted(MigrationRecorder(connections[alias]).applied_migrations()):
        applied[app].append(name)
    return dict(applied)


def tables_at(migrations: Migrations) -> Apps | None:
    """The historical models after those migrations, or None if one of the migrations is from a later release."""
    return _tables_at(tuple((app, name) for app in migrations if not is_app_disabled(app) for name in migrations[app]))


@lru_cache(4)
def _tables_at(nodes: tuple[tuple[str, str], ...]) -> Apps | None:
    graph = MigrationLoader(None, replace_migrations=False).graph
    if any(node not in graph.nodes for node in nodes):
        return None
    return graph.make_state(list(nodes)).apps


def apply_migrations(alias: str) -> None:
    executor = MigrationExecutor(connections[alias])
    executor.loader.check_consistent_history(connections[alias])
    if plan := executor.migration_plan(targets := executor.loader.graph.leaf_nodes()):
        executor.migrate(targets, plan)


@dataclass
class StagedArchive:
    """A verified archive. Its rows are in the SCRATCH database, migrated to this release."""

    files: Path
    placed: list[Path]

    def place(self, stored: str, name: str) -> None:
        """Moves a file or folder into storage. `staged` removes it again if the import or restore fails."""
        target = Path(default_storage.path(name))
        if target.is_dir():
            # An earlier attempt was killed and left this behind.
            shutil.rmtree(target)
        if not target.exists():
            self.placed.append(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        (self.files / stored).replace(target)


@contextmanager
def staged(archive: ArchiveReader, work: Work) -> Iterator[StagedArchive]:
    """Loads the rows into a scratch database with their own release's schema, and migrates that to this release."""
    if not (then := tables_at(archive.manifest.migrations)):
        raise InputError(NEWER, archive.name)
    # This is a temporary folder in storage, so the hourly clean-up removes it if we are killed.
    folder = Path(default_storage.path(new_folder()))
    folder.mkdir(mode=0o700, parents=True)
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"}
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "scratch.sqlite3", "OPTIONS": options}
    result = StagedArchive(folder / "files", [])
    try:
        archive.require_room(folder)
        with _registered(ConnectionHandler({DEFAULT_DB_ALIAS: {}, SCRATCH: settings}).create_connection(SCRATCH)):
            _load(archive, then, work)
            for done, stored in enumerate(archive.manifest.files):
                work.progress("Unpacking the files", done / len(archive.manifest.files))
                archive.unpack(stored, result.files)
            _migrate(archive)
            yield result
    except BaseException:
        for path in result.placed:
            remove_path(path)
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _load(archive: ArchiveReader, then: Apps, work: Work) -> None:
    tables = {table._meta.label: table for table in table_rows.tables_of(then)}
    present = [label for label in archive.manifest.tables if not is_app_disabled(label.split(".")[0])]
    if strange := [label for label in present if label not in tables]:
        raise archive.damaged(f"its release had no table {strange[0][:100]}")
    scratch = connections[SCRATCH]
    try:
        with scratch.schema_editor() as editor:
            for table in tables.values():
                if not table._meta.auto_created:
                    editor.create_model(table)
        with scratch.constraint_checks_disabled(), transaction.atomic(SCRATCH):
            for done, label in enumerate(present):
                work.progress("Checking the archive", done / len(present))
                table_rows.insert(tables[label], archive.rows(tables[label]), SCRATCH)
        scratch.check_constraints()
    except (DatabaseError, OverflowError) as error:
        if "disk is full" in str(error):
            raise InputError("the disk has no room to unpack this", archive.name) from error
        raise archive.damaged(str(error).rstrip(".")) from error


def _migrate(archive: ArchiveReader) -> None:
    scratch, live = connections[SCRATCH], connections[DEFAULT_DB_ALIAS]
    recorder = MigrationRecorder(scratch)
    recorder.ensure_schema()
    applied = ((app, name) for app, names in archive.manifest.migrations.items() for name in names)
    recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in applied)
    # Swap this thread's default connection, or a data migration that names no database would rewrite the live one.
    connections[DEFAULT_DB_ALIAS] = scratch
    try:
        apply_migrations(SCRATCH)
    except (DatabaseError, InconsistentMigrationHistory) as error:
        raise archive.damaged(f"it can't be brought up to this release ({error})") from error
    finally:
        connections[DEFAULT_DB_ALIAS] = live


@contextmanager
def _registered(database: BaseDatabaseWrapper) -> Iterator[None]:
    connections[database.alias] = database
    try:
        yield
    finally:
        database.close()
        del connections[database.alias]
