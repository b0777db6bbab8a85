"""Zip files in and out."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from annotator.corpus.errors import InputError

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_MEMBERS = 500_000


def unpack(archive: Path, name: str, folder: Path) -> Path:
    """Unpack into `folder`, and return where the files are: inside the one folder that holds them all, if one does."""
    folder.mkdir(parents=True)
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = zipped.infolist()
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                limits = f"{MAX_MEMBERS:,} files and {MAX_UNPACKED_BYTES // 2**30} GB"
                raise InputError(f"an archive may unpack to {limits} at most", name)
            for member in members:
                path = PurePosixPath(member.filename.replace("\\", "/"))
                if path.is_absolute() or ".." in path.parts:
                    raise InputError(f"its member {member.filename} points outside the archive", name)
            zipped.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, OSError) as error:
        raise InputError(f"this zip file can't be unpacked: {error}", name) from error
    top = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return top[0] if len(top) == 1 and top[0].is_dir() else folder


def pack(folder: Path, archive: Path) -> None:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(archive, "w") as zipped:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            member.file_size = path.stat().st_size
            with path.open("rb") as source, zipped.open(member, "w") as target:
                shutil.copyfileobj(source, target)
