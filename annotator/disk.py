"""Recognises errors that a full disk causes, and removes half-written folders."""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files.storage import default_storage

from annotator.corpus.errors import InputError

FULL = "The server's disk is full. Saved work is safe. Nothing more can be stored until someone makes room."
_MIN_FREE_BYTES = 2**20
_POSTGRESQL_DISK_FULL = "53100"


def has_room() -> bool:
    return shutil.disk_usage(settings.HOME).free >= _MIN_FREE_BYTES


def is_full_error(error: BaseException | None) -> bool:
    """Whether a full disk or quota caused this error, or one that it is chained to."""
    while error:
        if _says_full(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def _says_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # When SQLite has no room for its -wal or -shm file, it reports only a general I/O error.
        is_vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        return code == sqlite3.SQLITE_FULL or (is_vague and not has_room())
    if getattr(error, "pgcode", None) == _POSTGRESQL_DISK_FULL:
        return True
    # Libraries such as safetensors keep only the OS's message. An InputError could merely be quoting those words.
    return not isinstance(error, InputError) and os.strerror(errno.ENOSPC) in str(error)


def explain(error: BaseException) -> str:
    """The error in one line, for the log or a terminal. For a full disk it says how much room there is, and where."""
    cause = " ".join(str(error).split())
    if not is_full_error(error):
        return cause
    folders = (settings.HOME, tempfile.gettempdir())
    room = ", and ".join(f"{folder} has {shutil.disk_usage(folder).free // 2**20:,} MB free" for folder in folders)
    return f"The disk is full ({cause}). Now {room}."


@contextmanager
def removed_on_failure(folder: str) -> Iterator[str]:
    """Removes this folder from storage if the block fails. Save the folder's row inside the block."""
    try:
        yield folder
    except BaseException:
        shutil.rmtree(default_storage.path(folder), ignore_errors=True)
        raise
