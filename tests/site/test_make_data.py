"""`make data`, against a git repository of the test's own."""

import tarfile
from dataclasses import replace

import pytest

from tests import corpora
from tests.corpora import Source, fetch, fetch_all, git

FILES = {"corpus/train/a.txt": "One\r\n", "corpus/train/b.txt": "Two\n", "corpus/test/a.txt": "Held back\n"}
WANTED = {"toy/train/a.txt": "One\r\n", "toy/train/b.txt": "Two\n"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def read(folder):
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in folder.rglob("*") if path.is_file()}


def commit(repository):
    git(repository, "add", "--all")
    git(repository, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--message", "All")
    return git(repository, "rev-parse", "HEAD")


@pytest.fixture
def source(tmp_path):
    """It is pinned to the first of two commits."""
    repository = write(tmp_path / "repository", FILES)
    with tarfile.open(repository / "all.tar.gz", "w:gz") as archive:
        archive.add(repository / "corpus", "corpus")
    git(repository, "init")
    git(repository, "config", "uploadpack.allowFilter", "true")
    pinned = commit(repository)
    commit(write(repository, {"corpus/train/a.txt": "Changed\n"}))
    source = Source(repository.as_uri(), pinned, "toy", ["train/*.txt"], "", under="corpus")
    return replace(source, sha256=source.checksum(write(tmp_path / "wanted", WANTED)))


def test_the_pinned_files_are_fetched_once_and_mended_if_they_change(source, tmp_path):
    data = tmp_path / "data"
    assert (fetch(source, data), read(data)) == (f"fetched from {source.revision}", WANTED)
    assert fetch(source, data) == "already here"
    write(data, {"toy/train/a.txt": "Edited", "toy/train/c.txt": "Added"})
    fetch(source, data)
    assert read(data) == WANTED


def test_other_files_are_not_even_downloaded(source, tmp_path):
    (clone := tmp_path / "clone").mkdir()
    corpora.check_out(source, clone)
    missing = git(clone, "rev-list", "--objects", "--missing=print", "HEAD").split()
    assert "?" + git(clone, "rev-parse", "HEAD:corpus/test/a.txt") in missing


def test_only_the_named_members_of_an_archive_are_unpacked(source, tmp_path):
    fetch(replace(source, under="", archive="all.tar.gz", files=["train/a.txt", "train/b.txt"]), tmp_path / "data")
    assert read(tmp_path / "data") == WANTED


def test_a_source_that_changed_or_is_gone_adds_nothing_and_stops_no_other(source, tmp_path, capsys):
    changed, gone = replace(source, revision="HEAD"), replace(source, repository=(tmp_path / "gone").as_uri())
    assert (fetch_all([changed, gone], tmp_path / "data"), read(tmp_path / "data")) == (2, {})
    assert "FAILED: the 2 files found at" in capsys.readouterr().out
    assert (fetch_all([gone, source], tmp_path / "data"), read(tmp_path / "data")) == (1, WANTED)


def test_the_checksums_are_those_of_the_files_that_the_tests_read(data):
    assert [source.into for source in corpora.sources() if source.checksum(data) != source.sha256] == []
