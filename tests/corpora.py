"""`make data`: fetches the public corpora of corpora.toml into data/, where the tests find them.

It needs only git and the standard library.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
FOLDER = CHECKOUT / "data"


class FetchError(Exception):
    pass


@dataclass(frozen=True)
class Source:
    """One entry of corpora.toml, which explains the fields."""

    repository: str
    revision: str
    into: str
    files: list[str]
    sha256: str
    under: str = ""
    archive: str = ""
    rename: dict[str, str] = field(default_factory=dict)

    def files_in(self, data):
        patterns = (self.rename.get(pattern, pattern) for pattern in self.files)
        return sorted(path.relative_to(data) for pattern in patterns for path in (data / self.into).glob(pattern))

    def checksum(self, data):
        lines = (f"{path} {hashlib.sha256((data / path).read_bytes()).hexdigest()}\n" for path in self.files_in(data))
        return hashlib.sha256("".join(lines).encode()).hexdigest()


def sources():
    return [Source(**entry) for entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["source"]]


def find_folder():
    if named := os.environ.get("RUBRICATOR_TEST_DATA"):
        return Path(named)
    shared = CHECKOUT.parent / "shared" / "data"
    return shared if shared.is_dir() else FOLDER


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "core.autocrlf=false", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GIT_TERMINAL_PROMPT": "0"})
    if ended.returncode:
        raise FetchError(ended.stderr.strip())
    return ended.stdout.strip()


def check_out(source, clone):
    """A sparse, partial clone, which downloads the named files and no others. Returns the commit."""
    wanted = [source.archive] if source.archive else [Path(source.under, pattern) for pattern in source.files]
    git(clone, "init")
    git(clone, "remote", "add", "origin", source.repository)
    git(clone, "sparse-checkout", "set", "--no-cone", *(f"/{path}" for path in wanted))
    git(clone, "fetch", "--depth=1", "--filter=blob:none", "origin", source.revision)
    git(clone, "checkout", "FETCH_HEAD")
    return git(clone, "rev-parse", "HEAD")


def contents(source, clone):
    """Yields each wanted file's name and bytes. The rest of an archive is never unpacked."""
    if source.archive and (clone / source.archive).is_file():
        with tarfile.open(clone / source.archive) as archive:
            for member in archive:
                for name in source.files:
                    if f"/{member.name}".endswith(f"/{name}"):
                        yield name, archive.extractfile(member).read()
        return
    for pattern in source.files:
        for path in (clone / source.under).glob(pattern):
            yield path.relative_to(clone / source.under).as_posix(), path.read_bytes()


def fetch(source, data):
    """Adds the source's files to `data` only if they are the ones that the tests were written for."""
    if source.checksum(data) == source.sha256:
        return "already here"
    with tempfile.TemporaryDirectory() as clone, tempfile.TemporaryDirectory() as staged:
        commit = check_out(source, clone)
        for name, content in contents(source, Path(clone)):
            path = Path(staged, source.into, source.rename.get(name, name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        count, checksum = len(source.files_in(Path(staged))), source.checksum(Path(staged))
        if checksum != source.sha256:
            raise FetchError(f"the {count} files found at {commit} have the checksum {checksum}, not {source.sha256}")
        for stale in source.files_in(data):
            (data / stale).unlink()
        shutil.copytree(staged, data, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return f"fetched from {commit}"


def fetch_all(wanted, data):
    """Returns how many failed. One that fails doesn't stop the others."""
    failed = 0
    for source in wanted:
        try:
            outcome = fetch(source, data)
        except FetchError as error:
            outcome, failed = f"FAILED: {error}", failed + 1
        print(f"{source.into} ({source.repository}): {outcome}", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(1 if fetch_all(sources(), FOLDER) else 0)
