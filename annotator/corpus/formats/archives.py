"""Zip files in and out."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_FOLDER_DEPTH
from annotator.corpus.wording import listed, quoted

# A zip with this file is an exported model.
MODEL_MANIFEST = "model.json"
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_MEMBERS = 500_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)


def unpack(archive: Path, name: str, folder: Path) -> Path:
    """Unpack into `folder`, and return where the files are: inside the one folder that holds them all, if one does."""
    folder.mkdir(parents=True)
    with _opened(archive, name) as zipped:
        _check_size(zipped.infolist(), name)
        _check_paths(zipped.infolist(), name)
        zipped.extractall(folder, zipped.infolist())
    top = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return top[0] if len(top) == 1 and top[0].is_dir() else folder


def check_together(archives: Sequence[Path]) -> None:
    """The limits hold for all the archives of an import as they do for one."""
    if len(archives) > 1:
        members = []
        for archive in archives:
            with _opened(archive, archive.name) as zipped:
                members += zipped.infolist()
        _check_size(members, listed(archive.name for archive in archives[:5]))


@contextmanager
def _opened(archive: Path, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as zipped:
            yield zipped
    except _DAMAGE as error:
        raise InputError(f"this zip file can't be unpacked: {error}", name) from error


def _check_size(members: Sequence[zipfile.ZipInfo], name: str) -> None:
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limits = f"{MAX_MEMBERS:,} files and {MAX_UNPACKED_BYTES // 2**30} GB"
        raise InputError(f"an archive may unpack to {limits} at most", name)
    # With any other method, a member can fill the memory whatever size it states.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError("this zip file is not compressed in the usual way; make it again with Deflate", name)


def _check_paths(members: Sequence[zipfile.ZipInfo], name: str) -> None:
    seen = set()
    for member in members:
        # Some Windows programs separate folders with backslashes.
        member.filename = member.filename.replace("\\", "/")
        path = PurePosixPath(member.filename)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"its member {member.filename} points outside the archive", name)
        if len(path.parts) > MAX_FOLDER_DEPTH + 1:
            raise InputError(f"folders may be nested {MAX_FOLDER_DEPTH} deep at most", name)
        if path in seen and not member.filename.endswith("/"):
            raise InputError(f"it has two files called {quoted(member.filename, 100)}, and one would be lost", name)
        seen.add(path)


def pack(folder: Path, archive: Path) -> None:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(archive, "w") as zipped:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            member.file_size = path.stat().st_size
            with path.open("rb") as source, zipped.open(member, "w") as target:
                shutil.copyfileobj(source, target)
