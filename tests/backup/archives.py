"""Looking into archives, and tampering with them."""

import hashlib
import json
import tarfile
import zipfile
from pathlib import Path

from django.apps import apps
from django.conf import settings

from annotator.actions.backup.table_rows import tables_of

RELEASES = Path(__file__).parent / "releases"
FIRST, SECOND, THIRD = "137afdf", "d83f99b", "df8e3b2"


def unpack_release(commit, home):
    """Returns what that release reported."""
    with tarfile.open(RELEASES / f"{commit}.tar.xz") as packed:
        packed.extractall(home, filter="data")
    return json.loads((home / "report.json").read_text())


class Contents:
    """An archive, read as docs/keeping.md describes it and without the product's code."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as zipped:
            self.manifest = json.loads(zipped.read("manifest.json"))
            self.files = {name: zipped.read(f"files/{name}") for name in self.manifest["files"]}
            self.tables = {
                label: [
                    dict(zip(table["columns"], json.loads(line), strict=True))
                    for line in zipped.read(f"tables/{label}.jsonl").splitlines()
                ]
                for label, table in self.manifest["tables"].items()
            }

    def write(self, path):
        """With counts and checksums that fit, as someone who forges one would."""
        members, tables = {f"files/{name}": body for name, body in self.files.items()}, {}
        for label, rows in self.tables.items():
            members[f"tables/{label}.jsonl"] = body = "".join(json.dumps([*row.values()]) + "\n" for row in rows)
            columns = list(rows[0]) if rows else self.manifest["tables"][label]["columns"]
            tables[label] = {"columns": columns, "rows": len(rows), "sha256": _sha256(body.encode())}
        manifest = self.manifest | {"tables": tables, "files": {name: _sha256(b) for name, b in self.files.items()}}
        return write_zip(path, members | {"manifest.json": json.dumps(manifest)})


def _sha256(body):
    return hashlib.sha256(body).hexdigest()


def read_zip(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as zipped:
        for name, body in members.items():
            zipped.writestr(name, body)
    return path


def stored_files():
    root = Path(settings.MEDIA_ROOT)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def everything(but=()):
    """The installation's rows, read through the models, and its files."""
    tables = (table for table in tables_of(apps) if table._meta.label not in but)
    rows = {table._meta.label: list(table._base_manager.order_by("pk").values()) for table in tables}
    return rows | {"files": stored_files()}
