import io
import json
import math
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from filelock import FileLock

from annotator.actions.assignments import assign_next
from annotator.actions.backup import databases, project_deletion
from annotator.actions.backup.installation import back_up, restore
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Context, Job, Project, Revision, User, bulk
from mlbackend.models import TrainedModel
from tests.backup.archives import FIRST, Contents, everything, read_zip, stored_files, unpack_release, write_zip
from tests.helpers import SCHEME, pool, submit
from tests.installation import Installation

LOG = "annotator.AuditEntry"


def test_a_backup_brings_back_every_row_and_file(study, old_backup, tmp_path, client):
    assert stored_files() == Contents(old_backup).files and TrainedModel.objects.count() == 1
    client.force_login(User.objects.get(is_superuser=True))
    Context.objects.filter(pk=study.contexts.first().pk).update(priority=math.inf, before='"\\\n\u2028🧪')
    default_storage.save("transfers/a/in.txt", io.BytesIO(b"It leaks."))
    running = Job.objects.create(project=study, kind="import", arguments={"folder": "transfers/a"})
    deletion = Job.objects.create(project=study, kind=project_deletion.KIND)
    before = everything(but=[LOG, "sessions.Session"])
    Job.objects.filter(pk=running.pk).update(state="running", attempt=1, progress=0.5, sent=running.created)

    report = back_up(out := tmp_path / "new" / "backup.zip", Work())
    assert "1 project and 6 accounts" in report[0] and "password hashes" in report[1]
    assert stat.S_IMODE(out.stat().st_mode) == 0o600 and list(out.parent.iterdir()) == [out]
    for secret in (client.session.session_key, settings.SECRET_KEY):
        assert secret.encode() not in b"".join(read_zip(out).values())

    default_storage.delete("transfers/a/in.txt")
    default_storage.save("transfers/b/out.txt", io.BytesIO(b"Later."))
    Job.objects.create(project=create_project("Later", SCHEME), kind="export", result={"file": "transfers/b/out.txt"})
    restore(out, Work(), replace=True)
    assert Job.objects.filter(pk=deletion.pk, state="cancelled").update(state="queued", finished=None)
    assert everything(but=[LOG]) == before | {"sessions.Session": []}
    assert create_project("Next", SCHEME).pk > study.pk


def test_saves_go_on_during_a_backup_and_it_holds_none_of_them(transactional_db, project, first, tmp_path):
    pool(project, 100)
    submit(assign_next(project, first))

    def save():
        submit(assign_next(project, first))
        connection.close()

    class Saving(Work):
        def progress(self, doing, done):
            threads.submit(save).result(timeout=20)

    with ThreadPoolExecutor(1) as threads:
        back_up(tmp_path / "backup.zip", Saving())
    tables = Contents(tmp_path / "backup.zip").tables
    assert Revision.objects.count() > 30
    assert [len(tables[f"annotator.{name}"]) for name in ("Assignment", "Annotation", "Revision")] == [1, 1, 1]
    assert sum(context["taken"] for context in tables["annotator.Context"]) == 1


def test_a_backup_spares_other_files_and_names_what_is_missing(study, tmp_path):
    class Interrupted(Work):
        def progress(self, doing, done):
            raise KeyboardInterrupt

    (out := tmp_path / "out").mkdir()
    (out / "thesis.tex").write_text("Years of work")
    with pytest.raises(InputError, match="is not an archive"):
        back_up(out / "thesis.tex", Work())
    with pytest.raises(InputError, match="is not an archive of this kind"):
        back_up(Path(shutil.make_archive(tmp_path / "thesis", "zip", out)), Work())
    with pytest.raises(KeyboardInterrupt):
        back_up(out / "backup.zip", Interrupted())
    assert [path.read_text() for path in out.iterdir()] == ["Years of work"]

    shutil.rmtree(default_storage.path(folder := TrainedModel.objects.get().folder))
    assert back_up(out / "backup.zip", Work())[-1] == f"Missing from storage, and so from the backup: {folder}"


def bad_backups(good, path):
    """Each is written in turn, and what its refusal should say is yielded."""
    whole, members = good.read_bytes(), read_zip(good)
    for body, cause in [
        (whole[:-30], "cut short"),
        (b"", "cut short"),
        (whole[:900] + b"?" * 9 + whole[909:], "damaged"),
    ]:
        path.write_bytes(body)
        yield cause
    revisions = "tables/annotator.Revision.jsonl"
    for changed, cause in [
        ({"a.txt": b""}, "has no manifest.json"),
        (members | {"manifest.json": b"{"}, "damaged: in manifest.json"),
        (members | {"manifest.json": json.dumps({"format": "rubricator-backup", "version": 2})}, "later release"),
        (members | {"manifest.json": json.dumps({"format": "rubricator-project", "version": 1})}, "import-project"),
        (members | {"../outside": b""}, "not in its manifest"),
        ({name: body for name, body in members.items() if name != revisions}, "Revision.jsonl” is missing"),
        (members | {revisions: members[revisions].replace(b"ROOT", b"TOOR")}, "Revision, the checksum is wrong"),
    ]:
        write_zip(path, changed)
        yield cause
    for forge, cause in [
        (lambda it: it.manifest["migrations"]["annotator"].append("9999_later"), "later release"),
        (lambda it: it.files.update({"models/../../outside": b""}), "points outside"),
        (lambda it: it.files.update({f"{path.parent}/outside": b""}), "points outside"),
        (lambda it: it.tables["mlbackend.TrainedModel"][0].update(folder="."), "points outside"),
        (lambda it: it.tables["annotator.Source"].pop(), "invalid foreign key"),
        (lambda it: it.tables["annotator.Round"][0].update(is_open="yes"), "Round, Expected `bool`"),
    ]:
        forge(contents := Contents(good))
        contents.write(path)
        yield cause
    path.unlink()
    yield "No such file"


def test_a_restore_that_is_refused_or_fails_changes_nothing(study, tmp_path, monkeypatch):
    back_up(good := tmp_path / "good.zip", Work())
    create_project("Later", SCHEME)
    before = everything()
    for cause in bad_backups(good, tmp_path / "bad.zip"):
        with pytest.raises(InputError, match=cause):
            restore(tmp_path / "bad.zip", Work(), replace=True)
    with pytest.raises(CommandError, match="has accounts or projects already"):
        call_command("restore", good)
    with FileLock(settings.HOME / "serve.lock"), pytest.raises(CommandError, match="Rubricator is running"):
        call_command("restore", good, "--replace", "--yes")
    for typed in ("no\n", ""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(CommandError, match=r"othing was changed"):
            call_command("restore", good, "--replace")
    monkeypatch.setattr(bulk, "analyse", lambda *tables: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        restore(good, Work(), replace=True)

    def careless_migration(alias):
        Project.objects.update(test_percent=99)
        raise DatabaseError("It failed")

    monkeypatch.setattr(databases, "apply_migrations", careless_migration)
    with pytest.raises(InputError, match="can't be brought up to this release"):
        restore(good, Work(), replace=True)
    assert everything() == before and not (tmp_path / "outside").exists()


def test_the_first_releases_data_restores_into_this_ones_tables(transactional_db, tmp_path):
    then = unpack_release(FIRST, tmp_path / "old")
    Installation(tmp_path / "old").run("backup", out := tmp_path / "backup.zip")
    assert Contents(out).manifest["migrations"]["annotator"] == ["0001_initial"]
    restore(out, Work())
    now, ours = everything(), [label for label in then["rows"] if label.startswith(("annotator.", "mlbackend."))]
    assert {label: len(now[label]) for label in ours} == {label: then["rows"][label] for label in ours}
    assert Project.objects.get().blind_percent == 10
