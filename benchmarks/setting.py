"""What the benchmarks share: a large project made from the real corpus, and a running server."""

import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.installation import Installation

# A benchmark's commands may train for an hour.
Installation.timeout = None


def repeated(source: Path, count: int, out: Path, *, name: str = "copy") -> Path:
    """An inline file's contexts, repeated under new ids until there are `count`."""
    blocks = source.read_text(encoding="utf-8").strip().split("\n\n")
    copies = (f"{name}{at // len(blocks)}-{blocks[at % len(blocks)]}\n\n" for at in range(count))
    out.write_text("".join(copies), encoding="utf-8")
    return out


@contextmanager
def new_installation() -> Iterator[tuple[Installation, Path]]:
    """With learning off, since the machine must be quiet."""
    with tempfile.TemporaryDirectory() as folder:
        yield Installation(Path(folder) / "home", RUBRICATOR_LEARNING="off"), Path(folder)


@contextmanager
def learning_installation(features: Path | None) -> Iterator[tuple[Installation, Path]]:
    """`features` is a folder in which encoded contexts outlive the benchmark."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        home.mkdir()
        if features:
            features.mkdir(parents=True, exist_ok=True)
            (home / "features").symlink_to(features.resolve())
        yield Installation(home), Path(folder)


def session_cookie(installation: Installation) -> str:
    """Of a new administrator called lead."""
    return installation.shell(
        "from django.test import Client\n"
        "user = User.objects.update_or_create(username='lead', defaults={'is_superuser': True})[0]\n"
        "client = Client(); client.force_login(user); print(client.session.session_key)"
    )


def spread(milliseconds: Sequence[float]) -> dict[str, float]:
    median, worst = statistics.median(milliseconds), max(milliseconds)
    return {"n": len(milliseconds), "median_ms": round(median, 1), "max_ms": round(worst, 1)}
