"""Fills a new home folder with a small study, and writes down what the release reports. See README.md."""

import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

import django

os.environ["RUBRICATOR_HOME"] = tempfile.mkdtemp()
os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
django.setup()

# ruff: noqa: E402
import msgspec
from django.apps import apps
from django.conf import settings
from django.core.management import call_command, get_commands
from django.db import connection
from django.test import Client

from annotator.access import project_for
from annotator.actions import accounts, adjudication, annotating, demo, members, planning, releases, schemes
from annotator.actions.assignments import assign_next
from annotator.corpus.adjudication import Decision
from annotator.corpus.markup import Markup, Span
from annotator.corpus.release.contents import ReleaseOptions
from annotator.jobs import runner
from annotator.jobs.queue import enqueue
from annotator.models import Project, Role, Round
from annotator.queries.adjudication import awaiting_gold, case_of
from annotator.schemes import FOLDER

sys.path.append(str(Path(__file__).parent))
from reports import PASSWORD, reported, run

work, scratch = runner.Work(), Path(tempfile.mkdtemp())
call_command("migrate", verbosity=0)
lead = accounts.create_first_account("administrator", PASSWORD)
project = demo.create_demo(lead)
invitation = members.invite(project, Role.ANNOTATOR, lead)
first, second = (members.join_as_newcomer(invitation, f"{nth} annotator", PASSWORD) for nth in ("first", "second"))
secrets = {"token": accounts.issue_token(first, "script"), "invitation": invitation.code}


def save(annotation, token):
    annotation.refresh_from_db()
    spans = (Span("s0", "SOLUTION", (annotation.context.tokens[token],)),)
    return annotating.Save(Markup(spans=spans), annotation.version, active_seconds=12.5)


training = Round(project=project, name="Training", kind=Round.Kind.TRAINING, size=1)
planning.save_round(training, [second])
practice = assign_next(project, second)
annotating.submit(practice, save(practice, -2))
planning.waive_training(training, second)
planning.save_round(Round(project=project, name="Pilot", kind=Round.Kind.PILOT, size=2, shared_percent=0), [first])

revised = assign_next(project, first)
annotating.submit(revised, save(revised, -2))
annotating.submit(revised, save(revised, -3))
annotating.answer(annotating.ask(revised, "Is this a solution? 🧪", (0, 4)), "Yes.", lead)
scheme = msgspec.structs.replace(project.scheme, description="A second version.")
schemes.change_scheme(project, scheme, lead, "Shorter")
project = project_for(lead, project.slug, Role.LEAD)
annotating.skip(assign_next(project, first), "Not a problem")
drafted = assign_next(project, first)
annotating.save_draft(drafted, save(drafted, -2))
annotating.ask(drafted, "Where does it end?", None)

settled, under_way = [one for one in awaiting_gold(project).order_by("pk") if case_of(one).merge.undecided][:2]
while undecided := case_of(settled).merge.undecided:
    adjudication.decide(settled, undecided[0].id, Decision(undecided[0].options[0].key, reason="By the rubric"))
adjudication.settle(settled, case_of(settled).revisions, lead)
adjudication.decide(under_way, case_of(under_way).merge.undecided[0].id, Decision("reject"))
adjudication.accept_unanimous(project, lead, work)

# Two named people share a pilot. One has marked a context and holds another, and the other has not come yet.
third = members.join_as_newcomer(invitation, "third annotator", PASSWORD)
planning.save_round(
    Round(project=project, name="Pair", kind=Round.Kind.PILOT, size=3, shared_percent=100), [second, third]
)
shared = assign_next(project, second)
annotating.submit(shared, save(shared, -2))
assign_next(project, second)

run("train", project.slug, "--learner", "crf")
runner.run(enqueue(project, "suggest", model=1, strategy="uncertainty", sample=True).pk)
if "mlbackend.Doubt" in {table._meta.label for table in apps.get_models()}:
    from annotator.papers.readers.reading import ANY_FORMAT

    passages = (FOLDER / "problem-solving" / "unmarked.txt").read_text().split("\n\n")[:3]
    prose = (" ".join(passage.split("\n")[1:]).replace(" .", ".").replace(" ,", ",") for passage in passages)
    (scratch / "paper.txt").write_text("Three problems\n\nIntroduction\n\n" + "\n\n".join(prose))
    run("import", project.slug, scratch / "paper.txt", "--format", ANY_FORMAT)
    run("map", project.slug)
    run("mistakes", project.slug, "--learner", "crf", "--linker", "logistic")
releases.make_release(Project.objects.get(), ReleaseOptions("v1.0"), lead, work)
assert not project.jobs.filter(state="failed").exists()

archives = [scratch / "project.zip"] if "export-project" in get_commands() else []
for path in archives:
    run("export-project", project.slug, "--out", path)

signed_in = Client()
signed_in.force_login(lead)
secrets["session"] = signed_in.session.session_key
report = {
    **secrets,
    "reported": reported(project.slug, scratch),
    "rows": {table._meta.label: table.objects.count() for table in apps.get_models(include_auto_created=True)},
}
print(report["rows"])
connection.close()
sqlite3.connect(settings.HOME / "rubricator.sqlite3").execute("VACUUM").connection.close()
(scratch / "report.json").write_text(json.dumps(report, indent=1))
with tarfile.open(sys.argv[1], "w:xz") as packed:
    for path in [
        scratch / "report.json",
        *archives,
        *(settings.HOME / name for name in ("rubricator.sqlite3", "secret-key", "files")),
    ]:
        packed.add(path, path.name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
