"""The folder that holds an installation's database, files and secret key."""

import os
import secrets
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

DATABASE_FILE = "rubricator.sqlite3"
_WAL_BYTES = 16 * 2**20


def home_folder() -> Path:
    home = Path(os.environ.get("RUBRICATOR_HOME") or user_data_path("rubricator")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"The folder {home} can't be made: {error.strerror}. Set RUBRICATOR_HOME.") from None
    return home


def is_read_only(home: Path) -> bool:
    return any(path.exists() and not os.access(path, os.W_OK) for path in (home, home / DATABASE_FILE))


def stored_secret_key(home: Path) -> str:
    """Reads the secret key, and generates it on first use."""
    path = home / "secret-key"
    try:
        if is_read_only(home):
            return path.read_text(encoding="ascii") if path.exists() else secrets.token_urlsafe(64)
        with FileLock(home / "secret-key.lock"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(64), encoding="ascii")
            return path.read_text(encoding="ascii")
    except OSError as error:
        raise ImproperlyConfigured(f"The secret key {path} can't be read or made: {error.strerror}.") from None


def sqlite_settings(home: Path) -> dict[str, Any]:
    writable = {
        "NAME": home / DATABASE_FILE,
        "OPTIONS": {
            # A deferred transaction that starts to write fails at once if another writer is busy; this kind waits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # Without the limit, the write-ahead log would keep the size of the largest transaction ever made.
            "init_command": f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit={_WAL_BYTES}",
        },
    }
    shared = {"ENGINE": "django.db.backends.sqlite3", "CONN_MAX_AGE": None, "TEST": {"NAME": home / "test.sqlite3"}}
    return shared | (_read_only_sqlite(home / DATABASE_FILE) if is_read_only(home) else writable)


def _read_only_sqlite(path: Path) -> dict[str, Any]:
    """Opens SQLite in a read-only folder, where it can't create the -shm index of its WAL. See sqlite.org/wal.html."""
    uri = f"{path.as_uri()}?mode=ro"
    if not Path(f"{path}-wal").exists():
        return {"NAME": f"{uri}&immutable=1"}
    if Path(f"{path}-shm").exists():
        return {"NAME": uri}
    # Exclusive mode keeps the index in memory, and `unix-none` skips the file lock, which needs write access.
    return {"NAME": f"{uri}&vfs=unix-none", "OPTIONS": {"init_command": "PRAGMA locking_mode=EXCLUSIVE"}}
