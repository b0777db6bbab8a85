"""The zip file that holds a backup or a project: a manifest, tables as JSON lines, and stored files."""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec
from django.core.files.storage import default_storage
from django.db.models import Model
from msgspec import Struct

from annotator.actions.backup import table_rows
from annotator.corpus.errors import InputError
from annotator.corpus.formats.archives import MODEL_MANIFEST
from annotator.corpus.wording import quoted

BACKUP, PROJECT = "rubricator-backup", "rubricator-project"
# The format of an exported model. It is recognised here because people upload it where they upload archives.
MODEL = "rubricator-model"
VERSION = 1
NEWER = "this was made by a later release of Rubricator. Upgrade, and try again"
_MANIFEST = "manifest.json"
_PIECE_BYTES, _MAX_MANIFEST_BYTES, _MAX_ROW_BYTES = 2**20, 64 * 2**20, 512 * 2**20
_DAMAGE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, msgspec.DecodeError)
NOT_A_CORPUS = {
    BACKUP: "this is a backup of a whole installation. `rubricator restore` reads it",
    PROJECT: "this is a whole project's archive. Upload it on its own, or use `rubricator import-project`",
    MODEL: "this is an exported model. Upload it on its own under Files, or use `rubricator import-model`",
}
_WRONG_FORMAT = {
    BACKUP: "this is a backup of a whole installation, not one project. `rubricator restore` reads it",
    PROJECT: "this is one project's archive, not a backup. `rubricator import-project` reads it",
}


class ManifestHeader(Struct):
    """The fields that the manifest has in every version of the format."""

    format: str
    version: int


class TableInfo(Struct):
    columns: list[str]
    rows: int
    sha256: str


class ArchiveManifest(ManifestHeader):
    created: datetime
    # The migrations that each app had applied.
    migrations: dict[str, list[str]]
    project: str = ""
    # By label, such as "annotator.Context".
    tables: dict[str, TableInfo] = {}
    # The SHA-256 of each file, by its name in storage.
    files: dict[str, str] = {}

    def count(self, label: str) -> int:
        return self.tables[label].rows if label in self.tables else 0


def is_safe_path(name: str) -> bool:
    """Whether this relative path stays inside one of storage's folders."""
    parts = name.split("/")
    return len(parts) > 1 and "\0" not in name and not {"", ".", ".."} & set(parts)


class ArchiveWriter:
    def __init__(self, zipped: zipfile.ZipFile, manifest: ArchiveManifest) -> None:
        self._zipped, self.manifest = zipped, manifest

    def add_table(self, table: type[Model], values: Iterable[table_rows.Row]) -> None:
        entry = TableInfo([str(field.column) for field in table_rows.columns_of(table)], 0, "")

        def counting() -> Iterator[bytes]:
            for piece in table_rows.as_lines(table, values):
                entry.rows += piece.count(b"\n")
                yield piece

        entry.sha256 = self._add(f"tables/{table._meta.label}.jsonl", counting())
        self.manifest.tables[table._meta.label] = entry

    def add_stored(self, name: str) -> bool:
        """Adds a stored file, or a folder with its contents. Returns False if it doesn't exist."""
        root, top = Path(default_storage.path("")), Path(default_storage.path(name))
        try:
            for path in sorted(filter(Path.is_file, top.rglob("*"))) if top.is_dir() else [top]:
                if (stored := path.relative_to(root).as_posix()) not in self.manifest.files:
                    with path.open("rb") as file:
                        pieces = iter(partial(file.read, _PIECE_BYTES), b"")
                        self.manifest.files[stored] = self._add(f"files/{stored}", pieces)
        except FileNotFoundError:
            return False
        return True

    def _add(self, name: str, pieces: Iterable[bytes]) -> str:
        digest = hashlib.sha256()
        with self._zipped.open(name, "w", force_zip64=True) as member:
            for piece in pieces:
                digest.update(piece)
                member.write(piece)
        return digest.hexdigest()


def format_of(path: Path) -> str:
    """BACKUP, PROJECT or MODEL, or empty for any other file."""
    try:
        with zipfile.ZipFile(path) as zipped:
            name, shape = (
                (_MANIFEST, ArchiveManifest) if _MANIFEST in zipped.namelist() else (MODEL_MANIFEST, ManifestHeader)
            )
            # Only these two methods decompress in bounded memory, which guards against zip bombs.
            if zipped.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return ""
            with zipped.open(name) as manifest:
                return msgspec.json.decode(manifest.read(_MAX_MANIFEST_BYTES), type=shape).format
    except (KeyError, *_DAMAGE_ERRORS):
        return ""


@contextmanager
def writing(out: Path, manifest: ArchiveManifest) -> Iterator[ArchiveWriter]:
    """Writes atomically: `out` appears only once it is complete and synced. Only its owner can read it."""
    try:
        if out.exists() and not (out.is_file() and (not out.stat().st_size or format_of(out) == manifest.format)):
            raise InputError("this is there already, and is not an archive of this kind. Choose another name", str(out))
        out.parent.mkdir(parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(".partial", f".{out.name[:50]}.", out.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
                    yield ArchiveWriter(zipped, manifest)
                    zipped.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
                file.flush()
                os.fsync(descriptor)
            Path(temporary).replace(out)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"the archive can't be written: {error}", str(out)) from error


class ArchiveReader:
    """A member's checksum is verified at its end, so don't trust its rows until you have read them all."""

    def __init__(self, zipped: zipfile.ZipFile, name: str, format: str) -> None:
        self._zipped, self.name = zipped, name
        self.manifest = self._read_manifest(format)
        listed = {*(f"tables/{label}.jsonl" for label in self.manifest.tables)}
        listed |= {_MANIFEST, *(f"files/{stored}" for stored in self.manifest.files)}
        for stored in self.manifest.files:
            self.require_safe(stored)
        present = {member.filename for member in zipped.infolist() if not member.is_dir()}
        if odd := sorted(listed ^ present):
            raise self.damaged(f"{quoted(odd[0], 100)} is {'missing' if odd[0] in listed else 'not in its manifest'}")

    def damaged(self, cause: object) -> InputError:
        return InputError(f"this archive is damaged: {cause}. Nothing was changed", self.name)

    def require_safe(self, stored: str) -> None:
        if not is_safe_path(stored):
            raise self.damaged(f"the path {quoted(stored, 100)} points outside its folder")

    def require_room(self, folder: Path) -> None:
        needed, free = sum(one.file_size for one in self._zipped.infolist()), shutil.disk_usage(folder).free
        if needed > free:
            sizes = f"{needed // 2**20:,} MB, and the disk has {free // 2**20:,} MB free"
            raise InputError(f"this unpacks to {sizes}", self.name)

    def rows(self, table: type[Model]) -> Iterator[table_rows.Row]:
        label, count = table._meta.label, 0
        entry = self.manifest.tables[label]
        try:
            pieces = self._pieces(f"tables/{label}.jsonl", entry.sha256)
            for row in table_rows.from_lines(table, entry.columns, _whole_lines(pieces)):
                count += 1
                yield row
        except _DAMAGE_ERRORS as error:
            raise self.damaged(f"in {label}, {error}") from error
        if count != entry.rows:
            raise self.damaged(f"{label} has {count:,} rows, and should have {entry.rows:,}")

    def unpack(self, stored: str, folder: Path) -> None:
        try:
            (folder / stored).parent.mkdir(parents=True, exist_ok=True)
            with (folder / stored).open("wb") as file:
                file.writelines(self._pieces(f"files/{stored}", self.manifest.files[stored]))
                file.flush()
                os.fsync(file.fileno())
        except _DAMAGE_ERRORS as error:
            raise self.damaged(f"in {quoted(stored, 100)}, {error}") from error

    def _pieces(self, member: str, sha256: str) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with self._zipped.open(member) as file:
            while piece := file.read(_PIECE_BYTES):
                digest.update(piece)
                yield piece
        if digest.hexdigest() != sha256:
            raise ValueError("the checksum is wrong")

    def _read_manifest(self, format: str) -> ArchiveManifest:
        if _MANIFEST not in self._zipped.namelist():
            raise InputError(f"this is not an archive that Rubricator made: it has no {_MANIFEST}", self.name)
        # Only these two methods decompress in bounded memory, which guards against zip bombs.
        if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in self._zipped.infolist()):
            raise self.damaged("it is not compressed with Deflate")
        try:
            with self._zipped.open(_MANIFEST) as file:
                text = file.read(_MAX_MANIFEST_BYTES)
            heading = msgspec.json.decode(text, type=ManifestHeader)
            if heading.format != format:
                cause = _WRONG_FORMAT.get(heading.format, "this is not an archive that Rubricator made")
                raise InputError(cause, self.name)
            if heading.version > VERSION:
                raise InputError(NEWER, self.name)
            return msgspec.json.decode(text, type=ArchiveManifest)
        except _DAMAGE_ERRORS as error:
            raise self.damaged(f"in {_MANIFEST}, {error}") from error


@contextmanager
def reading(path: Path, name: str, format: str) -> Iterator[ArchiveReader]:
    try:
        try:
            zipped = zipfile.ZipFile(path)
        except _DAMAGE_ERRORS as error:
            raise InputError("this is cut short, or is not an archive that Rubricator made", name) from error
        with zipped:
            yield ArchiveReader(zipped, name, format)
    except OSError as error:
        raise InputError(f"this can't be read or unpacked: {error.strerror or error}", name) from error


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    begun = bytearray()
    for piece in pieces:
        if end := piece.rfind(b"\n") + 1:
            yield bytes(begun) + piece[:end]
            begun.clear()
        begun += piece[end:]
        if len(begun) > _MAX_ROW_BYTES:
            raise ValueError(f"a row has over {_MAX_ROW_BYTES // 2**20} MB")
    yield bytes(begun)
