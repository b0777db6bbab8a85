"""A project's archive, out and in, and deleting a project."""

import io
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import FileField

from annotator.actions.assignments import assign_next
from annotator.actions.backup import databases, inventory, project_deletion
from annotator.actions.backup.inventory import file_column, foreign_keys, inventories, label_of, project_tables, rows_of
from annotator.actions.backup.project_import import import_project
from annotator.actions.backup.table_rows import columns_of, tables_of
from annotator.corpus.errors import InputError
from annotator.essays.models import ModelMarks
from annotator.jobs import runner
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Work
from annotator.models import ApiToken, AuditEntry, Invitation, Job, Mark, Project, Revision, Role, User
from annotator.queries.activity import audit_entries
from mlbackend.models import Doubt
from mlbackend.queries.mistakes import mistake_queue
from tests.backup.archives import SECOND, Contents, everything, read_zip, stored_files, unpack_release
from tests.backup.releases.reports import reported
from tests.helpers import pool, run_jobs, submit
from tests.installation import Installation
from tests.papers import upload_papers

LOG = "annotator.AuditEntry"


def test_every_table_is_carried_or_left_behind():
    """If this fails, list the new table in its app's Inventory, and look for ids in its JSON."""
    listed = Counter(label for one in inventories() for label in (*one.carried, *one.left_behind, *one.passing))
    assert listed == Counter({label_of(table) for table in tables_of(apps)})
    for table in project_tables():
        assert {key.related_model for key in foreign_keys(table)} <= {*project_tables(), User}, table
    for table in tables_of(apps):
        named = {one.name for one in columns_of(table) if isinstance(one, FileField) or one.name == "folder"}
        assert named == set((file_column(table) or ())[:1]), table


def history(project):
    """Its rows, with each id replaced by its rank in its table, and each person by their name."""
    ranks = {User: dict(User.objects.values_list("pk", "username"))}
    for table in project_tables():
        ranks[table] = {
            id: at for at, id in enumerate(rows_of(project, table).order_by("pk").values_list("pk", flat=True))
        }
    found = {}
    for table in project_tables():
        targets = {key.attname: key.related_model for key in foreign_keys(table)} | {"id": table}
        if table is Doubt:
            targets |= {f"last_{name}": apps.get_model("annotator", name) for name in ("gold", "revision")}
        found[table._meta.label] = rows = list(rows_of(project, table).order_by("pk").values())
        for row in rows:
            row |= {name: row[name] and ranks[to][row[name]] for name, to in targets.items() if name in row}
            if column := file_column(table):
                row[column[0]] = row[column[0]].replace(f"{column[1]}/{project.pk}/", "")
    found["annotator.Project"][0] |= {"name": "", "slug": ""}
    marks = Mark.objects.filter(context__project=project)
    found["marks"] = Counter(marks.values_list("context__key", "annotation__user", "name", "start", "phrase"))
    stored = stored_files().items()
    found["files"] = {name.split("/", 2)[2]: body for name, body in stored if name.split("/")[1] == str(project.pk)}
    return found


@pytest.fixture
def archive(study, tmp_path):
    AuditEntry.objects.create(project=study, actor="administrator", channel="page", action="round.saved")
    marked = study.contexts.exclude(gold=None).first()
    ModelMarks.objects.create(context=marked, model_number=1, markup=marked.gold.markup)
    call_command("export-project", study.slug, "--out", tmp_path / "study.zip")
    return tmp_path / "study.zip"


def test_a_project_comes_back_twice_with_its_history(study, archive, tmp_path):
    before = history(study)
    assert {label for label, rows in before.items() if not rows} == set()
    secrets = [
        Invitation.objects.get().code,
        ApiToken.objects.get().digest,
        *User.objects.values_list("password", flat=True),
    ]
    assert not any(secret.encode() in b"".join(read_zip(archive).values()) for secret in secrets)
    with pytest.raises(CommandError, match="already"):
        call_command("import-project", archive)

    for name in ("Copy", "Another copy"):
        assert "Matched by name" in call_command("import-project", archive, "--name", name)
        after = history(copy := Project.objects.get(name=name))
        assert after | {LOG: []} == before | {LOG: []}
        assert after[LOG][:-1] == before[LOG][:-1] and after[LOG][-1]["action"] == "project.imported"
    assert history(study) == before
    assert reported(copy.slug, tmp_path) == reported(study.slug, tmp_path)
    assert mistake_queue(copy).count() == mistake_queue(study).count() > 0

    copy.role, before = Role.ANNOTATOR, history(study)
    submit(assign_next(copy, User.objects.get(username="second annotator")))
    assert history(study) == before


def test_the_installations_log_has_each_event_of_an_archive_once_and_in_its_place(study, archive, tmp_path):
    contents = Contents(archive)
    contents.tables[LOG].insert(0, contents.tables[LOG][0] | {"id": 0, "created": "2001-01-01T00:00:00Z"})
    project_deletion.delete_project(study, Work())
    copy, _ = import_project(contents.write(tmp_path / "older.zip"), Work())

    actions = [
        "project.imported",
        "project.deleted",
        "project.exported",
        "round.saved",
        "backup.restored",
        "round.saved",
    ]
    assert [entry.action for entry in audit_entries(None)] == actions
    assert [entry.action for entry in audit_entries(copy)] == ["project.imported", "round.saved", "round.saved"]


def test_an_earlier_releases_archive_opens_and_gives_nobody_a_password(study, archive, tmp_path):
    contents = Contents(archive)
    contents.manifest["migrations"] |= {"annotator": ["0001_initial"], "mlbackend": ["0001_initial"]}
    then = {table._meta.label: table for table in tables_of(databases.tables_at(contents.manifest["migrations"]))}
    contents.tables = {
        label: [{one.column: row[one.column] for one in columns_of(then[label])} for row in rows]
        for label, rows in contents.tables.items()
        if label in then
    }
    assert "requested" not in contents.tables["annotator.Context"][0]
    hashed = User.objects.get(is_superuser=True).password
    for person in contents.tables["annotator.User"]:
        person |= {"username": f"{person['username']} 2", "password": hashed, "is_superuser": True}

    copy, report = import_project(contents.write(tmp_path / "old.zip"), Work(), "Copy")
    assert copy.contexts.filter(requested=0).count() == study.contexts.count()
    assert "without a password until they are given one: administrator 2, " in report[1]
    people = User.objects.filter(memberships__project=copy)
    assert [(one.has_usable_password(), one.is_superuser) for one in people] == [(False, False)] * 6


def test_a_forged_archive_is_refused_and_leaves_nothing(study, archive, old_backup, tmp_path):
    before = everything()
    for label, changes, cause in [
        ("annotator.Release", {"archive": "../secret-key"}, "points outside"),
        ("mlbackend.TrainedModel", {"folder": "models/1/a/.."}, "points outside"),
        ("mlbackend.TrainedModel", {"learner": "os:system"}, "does not both have"),
        ("annotator.Revision", {"markup": '{"spans": 1}'}, "Revision.markup"),
        ("annotator.Membership", {"role": "owner"}, "Membership.role"),
        ("annotator.Context", {"project_id": 999}, "invalid foreign key"),
        ("annotator.User", {"username": "First Annotator"}, "would both be"),
    ]:
        contents = Contents(archive)
        contents.tables[label][0] |= changes
        with pytest.raises(InputError, match=cause):
            import_project(contents.write(tmp_path / "bad.zip"), Work(), "Copy")
    with pytest.raises(InputError, match="rubricator restore"):
        import_project(old_backup, Work())
    assert everything() == before


def test_deleting_takes_all_of_one_project_and_nothing_of_another(study, archive, monkeypatch):
    lead, before = User.objects.get(is_superuser=True), everything(but=[LOG, "annotator.Job"])
    copy, _ = import_project(archive, Work(), "Copy")
    upload_papers(copy, lead, {"a.txt": "It leaks."})
    default_storage.save(f"models/{copy.pk}/half-trained/weights", io.BytesIO(b"0"))
    training = enqueue(copy, "train", lead)
    Job.objects.filter(pk=training.pk).update(state="running")

    monkeypatch.setattr("sys.stdin", io.StringIO("copy\n"))
    with pytest.raises(CommandError, match="Nothing was deleted"):
        call_command("delete-project", "Copy")
    job = project_deletion.start_deletion(copy, "Copy", lead)
    with pytest.raises(runner.Superseded):
        runner.Attempt(training).progress("Training", 0.5)

    # Its worker dies between the rows and the files, and the job is run again.
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(inventory, "remove_path", sys.exit)
        run_jobs()
    assert list(Project.objects.all()) == [study] and stored_files() != before["files"]
    Job.objects.filter(pk=job.pk).update(state="queued")
    run_jobs()
    assert Job.objects.get(pk=job.pk).state == "done"
    assert everything(but=[LOG, "annotator.Job"]) == before
    last = AuditEntry.objects.latest("pk")
    assert (last.action, last.project, last.project_name) == ("project.deleted", None, "Copy")
    assert "1 paper, 1 release and 1 trained model" in last.detail


@pytest.mark.team
def test_a_submission_that_comes_meanwhile_does_not_stop_a_deletion(transactional_db, project, first):
    pool(project, 1)
    annotation, submissions = assign_next(project, first), []

    def try_to_submit():
        with closing(connection):
            submit(annotation)

    def meanwhile(stored):
        submissions.append(threads.submit(try_to_submit))
        # For longer than PostgreSQL waits before it looks for a deadlock.
        assert not wait(submissions, timeout=1.5).done

    with ThreadPoolExecutor(1) as threads:
        project_deletion.delete_project(project, Work(), meanwhile)
    assert len(submissions) == 1 and submissions[0].exception()
    assert not Project.objects.exists() and not Revision.objects.exists()


def test_with_learning_off_nothing_is_dropped_or_left_in_silence(archive, tmp_path):
    unpack_release(SECOND, home := tmp_path / "home")
    said = Installation(home, RUBRICATOR_LEARNING="off").shell(f"""
from django.core.management import call_command
from django.db import connection
call_command("export-project", "demo-problems-and-solutions", "--out", {str(tmp_path / "without.zip")!r})
call_command("import-project", {str(archive)!r}, "--name", "Copy")
call_command("delete-project", "demo-problems-and-solutions", "--yes")
tables = [name for name in connection.introspection.table_names() if name.startswith("mlbackend_")]
print(len(tables) > 5, sum(len(connection.cursor().execute("SELECT * FROM " + name).fetchall()) for name in tables))
""")
    assert "Learning is off, so any trained models" in said and "Learning is off here" in said
    assert said.endswith("True 0") and not list(home.glob("files/models/*"))
