"""Migrates the database when a process starts, under a lock, since several may start at once."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from annotator import disk

_ADVISORY_LOCK = 0x5275_6272
_RETRY_FOR_SECONDS = 30


def migrate() -> None:
    _await_database()
    with _migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def _await_database() -> None:
    """Retries for a while, since after a reboot the database server may still be starting."""
    deadline = time.monotonic() + _RETRY_FOR_SECONDS
    while True:
        try:
            return connection.ensure_connection()
        except OperationalError as error:
            if settings.EMBEDDED_DATABASE or time.monotonic() > deadline:
                sys.exit(f"The database can't be opened: {disk.explain(error)}")
            time.sleep(0.5)


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
