"""Discards what would otherwise pile up in an installation that runs for years."""

import contextlib
import sqlite3
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError, connection
from django.db.models import Max
from django.utils import timezone

from annotator.models import Job, Worker

ROUTINE_JOB_LIFE, JOB_LIFE = timedelta(days=7), timedelta(days=365)


def discard_old_rows() -> None:
    now = timezone.now()
    # Keep the latest job of each kind, since pages and retraining read their state from it.
    earlier = Job.objects.exclude(pk__in=Job.objects.values("project", "kind").annotate(last=Max("pk")).values("last"))
    routine = earlier.filter(author=None, state=Job.State.DONE, finished__lt=now - ROUTINE_JOB_LIFE)
    for old in (routine, earlier.filter(finished__lt=now - JOB_LIFE)):
        Job.objects.filter(pk__in=list(old.values_list("pk", flat=True)[:5000])).delete()
    Worker.objects.filter(seen__lt=now - timedelta(days=1)).delete()
    SessionStore.clear_expired()


def discard_delivered_messages() -> None:
    """kombu's SQLite transport never deletes a delivered message, so we do."""
    if settings.EMBEDDED_BROKER:
        with contextlib.closing(sqlite3.connect(settings.EMBEDDED_BROKER, isolation_level=None)) as broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def shrink_write_ahead_log() -> None:
    """Frees the disk space that a rolled-back transaction used, if SQLite can."""
    if connection.vendor == "sqlite":
        with contextlib.suppress(OperationalError), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
