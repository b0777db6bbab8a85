"""On SQLite a long write commits in parts. Here it pauses at every chance, and we look on from another connection."""

import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.apps import apps
from django.db import connection
from msgspec.structs import replace

from annotator.actions import long_writes
from annotator.actions.assignments import NothingToDo, assign_next
from annotator.actions.backup.installation import back_up, restore
from annotator.actions.backup.project_deletion import delete_project
from annotator.actions.backup.project_export import export_project
from annotator.actions.backup.project_import import import_project
from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.corpus.errors import InputError
from annotator.corpus.formats import writing
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Markup, Span
from annotator.corpus.segmentation import segment
from annotator.jobs.runner import Work
from annotator.models import Assignment, Context, HiddenRange, Job, Mark, Project, Revision, User, write_lock
from annotator.models.visibility import Visible
from annotator.papers.actions.importing import PaperOptions, import_papers
from tests.backup.archives import Contents, everything
from tests.helpers import SCHEME, run_jobs, submit

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL takes a long write in one transaction"),
    pytest.mark.django_db(transaction=True),
]


class Pauses(list):
    """What `look` returned at each pause. It runs in a thread of its own, and so on another connection."""

    look = staticmethod(lambda: None)

    def happen(self):
        def elsewhere():
            with closing(connection):
                return self.look()

        if threading.current_thread() is threading.main_thread():
            with ThreadPoolExecutor(1) as thread:
                self.append(thread.submit(elsewhere).result(timeout=30))


@pytest.fixture
def pauses(monkeypatch):
    pauses = Pauses()
    monkeypatch.setattr(write_lock, "TURN_SECONDS", 0)
    monkeypatch.setattr(write_lock, "batches", in_two)
    monkeypatch.setattr(write_lock, "let_others_write", pauses.happen)
    return pauses


def in_two(items):
    """Two batches, however quick the machine is."""
    for batch in filter(None, (items[: len(items) // 2], items[len(items) // 2 :])):
        write_lock.pause()
        yield batch


def corpus(path, numbers, token=0, label="SOLUTION"):
    records = []
    for number in numbers:
        text = segment(f"Parser {number} fails.")
        markup = None if token is None else Markup(spans=(Span("s0", label, (text.tokens[token],)),))
        records.append(Record(f"c{number}", f"source {number}", text, markup))
    scheme = SCHEME if label in SCHEME.label else with_label(label)
    writing.write(records, scheme, "doccano", path)
    return [path]


def with_label(name):
    return replace(SCHEME, labels=(*SCHEME.labels, replace(SCHEME.labels[0], name=name, key="")))


def seen():
    """All that the product reads of the tables that a long write fills. It fails if it can't have the write lock."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
    names = {table.__name__: table for table in apps.get_models() if isinstance(table._default_manager, Visible)}
    found = {name: list(table.objects.order_by("pk").values()) for name, table in names.items()}
    # The seats of work that is coming in are taken at once.
    del found["Assignment"]
    found["Context"] = [row | {"taken": 0, "queue": 0} for row in found["Context"]]
    return found | {
        "schemes": list(
            apps.get_model("annotator.SchemeVersion").objects.filter(project__in=Project.objects.all()).values()
        )
    }


@pytest.fixture
def older(project, tmp_path):
    """Contexts 0 and 1 have gold and an annotation, and 2 and 3 nothing."""
    import_files(project, corpus(tmp_path / "a.jsonl", range(4), None), ImportOptions(), Work())
    for options in (ImportOptions(annotator="earlier"), ImportOptions(gold=True)):
        import_files(project, corpus(tmp_path / "a.jsonl", range(2)), options, Work())
    return project


@pytest.mark.parametrize("owner", [{"gold": True}, {"annotator": "earlier"}, {"annotator": "newcomer"}], ids=str)
def test_an_import_shows_nothing_until_it_shows_all(older, owner, pauses, tmp_path):
    before, pauses.look = seen(), seen
    options = ImportOptions(**owner, split="dev", unknown="add")
    import_files(older, corpus(tmp_path / "b.jsonl", range(1, 6), 2, "FAULT"), options, Work())

    assert len(pauses) > 10 and all(one == before for one in pauses)
    assert not HiddenRange.objects.exists()
    marks = Mark.objects.filter(annotation__user__username=owner.get("annotator")).exclude(context__key="c0")
    assert sorted(marks.values_list("context__key", "name")) == [(f"c{at}", "FAULT") for at in range(1, 6)]
    for context in older.contexts.exclude(key="c0"):
        stored = (
            context.gold if "gold" in owner else context.annotations.get(user__username=owner["annotator"]).revision
        )
        assert (stored.markup.spans[0].label, stored.scheme.number, context.split) == ("FAULT", 2, "dev")
        assert context.taken == context.annotations.count()


def test_people_work_on_meanwhile_and_are_dealt_nothing_of_the_import(older, first, pauses, tmp_path):
    def work():
        try:
            submit(annotation := assign_next(Project.objects.get(), first))
        except NothingToDo:
            return None
        return annotation.context.key

    pauses.look = work
    import_files(older, corpus(tmp_path / "b.jsonl", range(4, 8), None), ImportOptions(), Work())
    assert sorted(filter(None, pauses)) == ["c2", "c3"]
    assert work() in ("c4", "c5", "c6", "c7")


def test_the_person_whose_work_is_coming_in_is_not_dealt_its_contexts(older, first, pauses, tmp_path):
    def ask():
        if has_both := Assignment.objects.filter(user=first).count() == 2:
            with pytest.raises(NothingToDo):
                assign_next(Project.objects.get(), first)
        return has_both

    pauses.look = ask
    import_files(older, corpus(tmp_path / "b.jsonl", range(2, 6)), ImportOptions(annotator=first.username), Work())
    assert any(pauses) and older.annotations.filter(user=first, state="submitted").count() == 4


def writes(project, folder):
    """Each kind of long write that adds rows."""
    export_project(project, folder / "p.zip", Work())
    (folder / "paper.txt").write_text("A title\n\nIntroduction\n\nThe parser fails on tweets. We add a lexicon.")
    files = corpus(folder / "b.jsonl", range(1, 6), 2)
    return {
        "work": lambda: import_files(project, files, ImportOptions(annotator="newcomer"), Work()),
        "new project": lambda: import_files("New", files, ImportOptions(gold=True), Work()),
        "papers": lambda: import_papers(project, [folder / "paper.txt"], PaperOptions(contexts="paragraphs"), Work()),
        "archive": lambda: import_project(folder / "p.zip", Work(), "Copy"),
    }


@pytest.mark.parametrize("kind", ["work", "new project", "papers", "archive"])
def test_a_write_that_fails_or_is_killed_leaves_nothing(older, kind, pauses, tmp_path, monkeypatch):
    write = writes(older, tmp_path)[kind]
    visible, stored = seen(), everything(but=["annotator.Job"])

    def stop(error):
        def look():
            if is_far_along() and not pauses.count("stopped"):
                pauses.append("stopped")
                raise error

        pauses.clear()
        pauses.look = look

    def is_far_along():
        table = Context if kind == "papers" else Mark
        return table._base_manager.count() > len(visible[table.__name__]) or (
            kind == "papers" and HiddenRange.objects.filter(table="annotator_paper").exists()
        )

    stop(InputError("Cancelled"))
    with pytest.raises(InputError, match="Cancelled"):
        write()
    assert everything(but=["annotator.Job"]) == stored

    # A process that is killed doesn't get to purge.
    stop(SystemExit())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(long_writes, "purge_hidden", lambda: None)
        write()
    assert HiddenRange.objects.exists() and seen() == visible
    for _ in range(2):
        long_writes.purge_if_abandoned()
    assert Job.objects.filter(kind="purge").count() == 1
    run_jobs()
    assert everything(but=["annotator.Job"]) == stored

    write()
    assert seen() != visible


def test_a_backup_or_archive_made_meanwhile_has_none_of_the_write(older, pauses, tmp_path):
    def keep():
        if Revision._base_manager.count() > 2 and not (tmp_path / "all.zip").exists():
            back_up(tmp_path / "all.zip", Work())
            export_project(older, tmp_path / "one.zip", Work())

    write, pauses.look = writes(older, tmp_path)["work"], keep
    write()
    for name in ("all.zip", "one.zip"):
        tables = Contents(tmp_path / name).tables
        counts = [len(tables[f"annotator.{table}"]) for table in ("Context", "Assignment", "Revision", "Membership")]
        assert counts == [4, 2, 2, 2]
    restore(tmp_path / "all.zip", Work(), replace=True)
    copy, _ = import_project(tmp_path / "one.zip", Work(), "Copy")
    for project in (older, copy):
        assert list(project.contexts.order_by("pk").values_list("taken", flat=True)) == [1, 1, 0, 0]


def test_a_deleted_project_is_gone_at_once_and_purged_even_after_a_kill(older, pauses, tmp_path):
    def look():
        if Context._base_manager.count() == 2:
            back_up(tmp_path / "all.zip", Work())
            sys.exit()
        return Context._base_manager.count(), Project.objects.count(), seen()["Membership"]

    pauses.look = look
    with pytest.raises(SystemExit):
        delete_project(older, Work())
    assert pauses[-1] == (4, 0, [])
    assert not any(
        Contents(tmp_path / "all.zip").tables[f"annotator.{name}"] for name in ("Project", "Context", "Mark")
    )

    pauses.look = lambda: None
    import_files(older.name, corpus(tmp_path / "b.jsonl", [9]), ImportOptions(), Work())
    assert list(Context._base_manager.values_list("key", flat=True)) == ["c9"]
    assert Project._base_manager.count() == 1 and User.objects.filter(username="earlier").exists()


def test_short_transactions_in_a_row_let_a_waiting_writer_in(monkeypatch):
    """With no gap between them, SQLite's busy handler would hardly ever find the lock free."""
    monkeypatch.setattr(write_lock, "TURN_SECONDS", 0)
    gaps = []

    def sleep(seconds):
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other, other:
            if len(gaps) < 2:
                other.execute("INSERT INTO annotator_hiddenrange VALUES (NULL, 'none', 0, 0)")
        gaps.append(seconds)

    monkeypatch.setattr(write_lock, "time", type("Clock", (), {"sleep": sleep, "monotonic": lambda: 0.0}))
    monkeypatch.setattr(write_lock, "_turn", write_lock._Turn())
    with Work().publishing():
        # It stayed away for as long as others wrote, and then for one more of their 100 ms retries.
        assert len(gaps) == 3 and min(gaps) > 0.1
