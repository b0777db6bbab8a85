"""Getting a pretrained model onto the disk. Once it is there, the hub is never asked about it again.

A child process downloads it, because a thread that waits on a silent connection can't be stopped.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from huggingface_hub import constants, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from mlbackend.learners import hub_client
from mlbackend.learners.contract import Progress
from mlbackend.learners.hub_client import CONFIG, VOCABULARIES, WEIGHTS, WEIGHTS_INDEX, shards_in

_POLL_SECONDS = 0.2
_progress: ContextVar[Progress] = ContextVar("download_progress", default=lambda doing, done: None)


class Unusable(Exception):
    """Why a pretrained model can't be used, as the rest of a sentence that starts with its name."""


class _Report(msgspec.Struct):
    done: int = 0
    total: int = 0
    finished: bool = False
    error: str = ""


@contextmanager
def reporting_downloads(progress: Progress) -> Iterator[None]:
    """Sends the progress of any download inside the block to `progress`, which saves passing it to every step."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def local_folder(name: str) -> Path:
    """`name` is a folder, or a model on the hub."""
    if os.path.isdir(name):  # noqa: PTH112  Unlike Path's, it does not raise for a name that is too long.
        return Path(name)
    try:
        if not (folder := _cached(name)) or missing_from(folder):
            with _sole_download(name):
                _download(name)
            _progress.get()(f"Loading {name}", 0)
    except HFValidationError as error:
        raise Unusable(hub_client.NO_SUCH_MODEL) from error
    except OSError as error:
        raise Unusable(f"could not be downloaded to {constants.HF_HUB_CACHE} ({error.strerror})") from error
    if not (folder := _cached(name)):
        raise Unusable("could not be downloaded (it is not in the cache afterwards)")
    return folder


def missing_from(folder: Path) -> str:
    """Says what the folder lacks to be a whole model. Blank if it lacks nothing."""
    if not (folder / CONFIG).is_file():
        return f"has no {CONFIG}"
    if not any((folder / file).is_file() for file in VOCABULARIES):
        return "has no tokenizer files, such as tokenizer.json or vocab.txt"
    if (folder / WEIGHTS).is_file():
        return ""
    if not (folder / WEIGHTS_INDEX).is_file():
        return hub_client.NO_SAFETENSORS
    return next((f"lacks {shard}" for shard in shards_in(folder / WEIGHTS_INDEX) if not (folder / shard).is_file()), "")


def _cached(name: str) -> Path | None:
    config = try_to_load_from_cache(name, CONFIG, cache_dir=constants.HF_HUB_CACHE)
    return Path(config).parent if isinstance(config, str) else None


@contextmanager
def _sole_download(name: str) -> Iterator[None]:
    """One process downloads at a time. A wait on the library's own lock would be mistaken for a stalled hub."""
    lock = FileLock(Path(constants.HF_HUB_CACHE, ".locks", f"rubricator--{name.replace('/', '--')}.lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_POLL_SECONDS)
        except Timeout:
            _progress.get()(f"Waiting for another worker to download {name}", 0)
    try:
        yield
    finally:
        lock.release()


def _download(name: str) -> None:
    patience, latest, heard = _timeout_seconds(), _Report(), time.monotonic()
    command = [sys.executable, "-P", hub_client.__file__, name, constants.HF_HUB_CACHE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:

        def listen() -> None:
            nonlocal latest, heard
            for line in child.stdout or ():
                with suppress(msgspec.DecodeError):
                    latest, heard = msgspec.json.decode(line, type=_Report), time.monotonic()

        (listener := threading.Thread(target=listen, daemon=True)).start()
        try:
            while listener.is_alive():
                if time.monotonic() - heard > patience:
                    raise Unusable(f"could not be downloaded (the hub sent nothing for {patience:g} s)")
                if not (latest.finished or latest.error):
                    _progress.get()(*_described(name, latest))
                listener.join(_POLL_SECONDS)
        finally:
            child.terminate()
            listener.join(2)
            child.kill()
    if not latest.finished:
        raise Unusable(latest.error or "could not be downloaded (its process was stopped)")


def _described(name: str, report: _Report) -> tuple[str, float]:
    if not report.total:
        return f"Asking the model hub for {name}", 0
    # Only the fraction changes and not the message, so that frequent reports don't each print a line.
    return f"Downloading {name} ({max(report.total / 1e6, 1):,.0f} MB)", min(report.done / report.total, 1)


def _timeout_seconds() -> float:
    given = os.environ.get("RUBRICATOR_DOWNLOAD_TIMEOUT") or "60"
    with suppress(ValueError):
        if float(given) > 0:
            return float(given)
    raise InputError(f"RUBRICATOR_DOWNLOAD_TIMEOUT is {quoted(given)}. Give a number of seconds.")
