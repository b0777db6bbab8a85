"""A home folder on a disk that is full, or read-only."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest
import requests
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import ConnectionHandler, connection
from django.urls import reverse

from annotator import disk
from annotator.actions.file_jobs import start_import
from annotator.actions.importing.pipeline import ImportOptions
from annotator.corpus.errors import InputError
from annotator.models import Job, User
from annotator.site.home import sqlite_settings
from tests.client import Client, make_tokens
from tests.helpers import PARSER, corpus, run_jobs, write_files
from tests.installation import Installation, eventually

pytestmark = pytest.mark.allow_log("The disk is full")
LARGE = corpus(*[PARSER] * 3000)


def mount(*arguments):
    return subprocess.run(["mount", *arguments], capture_output=True, text=True, timeout=60)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if not shutil.which("mount") or mount("-t", "tmpfs", "-o", "size=24m", "tmpfs", folder).returncode:
        pytest.skip("a tmpfs can't be mounted; run as root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True, timeout=60)


@contextmanager
def filled(folder, but=0):
    with (folder / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while filler.write(bytes(2**16)):
                pass
        filler.truncate(filler.tell() - but)
    yield
    (folder / "filler").unlink()


def refusal(installation, *arguments):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        installation.run(*arguments)
    assert "Traceback" not in failure.value.stderr
    return failure.value.stderr


@pytest.mark.parametrize("route", ["api-imports", "api-paper-uploads", "api-import-model", "api-import-project"])
def test_an_upload_that_does_not_fit_names_the_disk_and_is_removed(client, project, settings, small_disk, route):
    settings.MEDIA_ROOT, client.raise_request_exception = small_disk / "files", False
    client.force_login(User.objects.get(is_superuser=True))
    url = reverse(route, args=[] if route == "api-import-project" else [project.slug])
    with filled(small_disk, but=2**16):
        upload = {name: SimpleUploadedFile("a.txt", bytes(2**18)) for name in ("file", "files")}
        response = client.post(url, upload)
    assert (response.status_code, response.json()) == (507, {"detail": disk.FULL})
    assert not [*small_disk.glob("files/*/*")] and not Job.objects.exists()


def test_a_job_that_fills_the_database_fails_at_once_and_names_the_disk(transactional_db, project, lead):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite can be given a size")
    job = start_import(project, [SimpleUploadedFile("a.txt", LARGE["corpus.txt"].encode())], ImportOptions(), lead)
    with closing(connection), connection.cursor() as cursor:
        free = cursor.execute("VACUUM").execute("PRAGMA page_count").fetchone()[0]
        cursor.execute(f"PRAGMA max_page_count = {free + 20}")
        run_jobs()
    job.refresh_from_db()
    assert (job.state, job.attempt, job.message, project.contexts.count()) == ("failed", 1, disk.FULL, 0)


def test_a_text_about_full_disks_is_not_one():
    assert not disk.is_full_error(InputError("the span “No space left on device” has no label"))


@pytest.mark.team
def test_on_a_full_disk_everything_says_so_and_goes_on_once_there_is_room(small_disk, tmp_path):
    installation = Installation(small_disk / "home", RUBRICATOR_SILENCE_SECONDS="5")
    large = write_files(tmp_path, LARGE) / "corpus.txt"
    installation.run("import", "p", write_files(tmp_path, {"a.txt": "It fails."}) / "a.txt", "--split", "train")
    (token,) = make_tokens(installation, "", 0)
    with filled(small_disk):
        for command in (["import", "p", large], ["serve", "--port", "0"], ["backup", tmp_path / "all.zip"]):
            assert "The disk is full" in refusal(installation, *command)
    with filled(small_disk, but=2**18):
        assert f"{installation.home} has 0 MB free" in refusal(installation, "import", "p", large)

    with installation.serving() as server:
        lead = Client(server.url, token)
        draft = f"annotations/{lead.post('projects/p/next/')['next']['id']}/"

        def health(route=""):
            return requests.get(f"{server.url}/health/{route}", timeout=60)

        def save():
            span = {"id": "s", "label": "SIGNAL", "fragments": [[0, 3]], "note": os.urandom(500).hex()}
            body = {"markup": {"spans": [span]}, "base_version": lead.get(draft)["version"]}
            return lead.session.put(f"{server.url}/api/v1/{draft}draft/", json=body, timeout=60)

        eventually(lambda: health().ok)
        with filled(small_disk):
            eventually(lambda: save().json() == {"detail": disk.FULL})
            assert health().json()["detail"] == health("ready/").json()["detail"] == disk.FULL and health("live/").ok
            assert lead.get("projects/p/workers/")["troubles"] == [disk.FULL]
            eventually(lambda: "will be tried again: The disk is full" in installation.log.text())
        assert save().ok and eventually(lambda: health().ok)

        with filled(small_disk, but=large.stat().st_size + 2**20):
            job = lead.follow(lead.start_import("p", large, gold=True))
            assert (job["state"], job["message"]) == ("failed", disk.FULL)
            assert save().ok and lead.get("projects/p/contexts/")["count"] == 1
        assert lead.finish(lead.start_import("p", large, gold=True))["result"]["new"] == 3000


@pytest.mark.parametrize(
    "side_files", [(), *(pytest.param(one, marks=pytest.mark.team) for one in [("wal",), ("wal", "shm")])]
)
def test_a_read_only_home_is_backed_up_whole_and_not_served(small_disk, tmp_path, side_files):
    """The side files are what `kill -9` leaves. The latest work is then only in the write-ahead log."""
    live, installation = Installation(tmp_path / "live"), Installation(small_disk)
    live.shell("User.objects.create(username='lead')")
    with closing(sqlite3.connect(live.home / "rubricator.sqlite3")) as keeping_the_log:
        keeping_the_log.execute("SELECT * FROM django_migrations").fetchall()
        if side_files:
            live.shell("User.objects.create(username='first annotator')")
        for suffix in ("", *(f"-{name}" for name in side_files)):
            shutil.copy(live.home / f"rubricator.sqlite3{suffix}", small_disk)
    shutil.copy(live.home / "secret-key", small_disk)
    assert not mount("-o", "remount,ro", small_disk).returncode
    assert f"and {'2 accounts' if side_files else '1 account'} " in installation.run("backup", tmp_path / "all.zip")
    assert f"{small_disk} is read-only" in refusal(installation, "serve", "--port", "0")


def test_the_write_ahead_log_shrinks_after_a_large_transaction(tmp_path):
    database = ConnectionHandler({"default": {}, "own": sqlite_settings(tmp_path)})["own"]
    log = tmp_path / "rubricator.sqlite3-wal"
    with closing(database.get_new_connection(database.get_connection_params())) as opened:
        opened.execute("CREATE TABLE large AS SELECT zeroblob(30000000)")
        largest = log.stat().st_size
        opened.execute("CREATE TABLE small (one)")
        assert largest > 16 * 2**20 >= log.stat().st_size
