"""Data as each release stored it, opened with today's code."""

import json

import pytest
from django.apps import apps

from annotator.actions.backup.project_import import import_project
from annotator.jobs.runner import Work
from tests.backup.archives import FIRST, RELEASES, SECOND, THIRD, Contents, unpack_release
from tests.backup.releases.reports import reported
from tests.installation import Installation

ASK = """
import hashlib, json, sys
from collections import Counter
from datetime import timedelta
from django.apps import apps
from django.conf import settings
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from annotator.corpus.release.splitting import read_splits
from annotator.models import *
sys.path.append({folder!r})
from reports import PASSWORD, reported

then = json.loads((settings.HOME / "report.json").read_text())
found = {{"rows": {{label: apps.get_model(label).objects.count() for label in then["rows"]}}}}
project, release, visitor = Project.objects.get(), Release.objects.get(), lambda: Client(SERVER_NAME="localhost")
found["reported"] = reported(project.slug, settings.HOME)

lead, annotator = visitor(), visitor()
# Sessions and invitations last for two weeks.
apps.get_model("sessions.Session").objects.update(expire_date=timezone.now() + timedelta(days=1))
Invitation.objects.update(expires=timezone.now() + timedelta(days=1))
lead.cookies[settings.SESSION_COOKIE_NAME] = then["session"]
annotator.post(reverse("sign-in"), {{"username": "first annotator", "password": PASSWORD}})
pages = "overview rubric agreement adjudicate browse concordance people plan papers files releases model map archive"
answers = {{page: lead.get(reverse(page, args=[project.slug])) for page in pages.split()}}
answers["deliberation"] = lead.get(reverse("context", args=[Deliberation.objects.get().pk]))
answers["my work"] = annotator.get(reverse("my-work", args=[project.slug]))
answers["invitation"] = visitor().get(reverse("join", args=[then["invitation"]]))
found["statuses"] = {{page: answer.status_code for page, answer in answers.items()}}
zipped = b"".join(lead.get(reverse("release-file", args=[project.slug, release.pk])).streaming_content)
found["imported names"] = [(one.is_imported, one.has_usable_password()) for one in User.objects.all()]
found["release is whole"] = hashlib.sha256(zipped).hexdigest() == release.sha256
found["released splits"] = dict(Counter(read_splits(release.archive.path).values())), release.summary["splits"]

theirs = Annotation.objects.filter(user__username="first annotator").order_by("pk")
found["states"] = [(one.state, one.revisions.count(), one.skip_reason) for one in theirs]
address, token = reverse("api-annotation", args=[theirs.last().pk]), {{"Authorization": "Bearer " + then["token"]}}
found["draft"] = [span["label"] for span in visitor().get(address, headers=token).json()["markup"]["spans"]]
found["questions"] = list(Question.objects.order_by("pk").values_list("text", "answer"))
found["reasons"] = [one["reason"] for one in Gold.objects.get(method="adjudicated").decisions.values()]
found["rounds"] = {{one.name: sorted(person.username for person in one.people.all()) for one in project.rounds.all()}}
if "Pair" in found["rounds"]:
    from annotator.actions.assignments import assign_next
    project.role = Role.ANNOTATOR
    dealt = [assign_next(project, User.objects.get(username=nth + " annotator")) for nth in ("second", "third")]
    found["dealt"] = [one.assignment.round.name for one in dealt]
found["schemes"] = list(project.schemes.order_by("number").values_list("note", flat=True))
print(json.dumps(found))
"""


def assert_within(then, now, place=""):
    """A later release may say more, but nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_within(value, now[key], f"{place}/{key}")
    elif isinstance(then, list):
        for at, pair in enumerate(zip(then, now, strict=True)):
            assert_within(*pair, f"{place}/{at}")
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then), place


@pytest.mark.parametrize("commit", sorted(path.name.split(".")[0] for path in RELEASES.glob("*.tar.xz")))
def test_all_that_a_release_stored_is_found(tmp_path, commit):
    then = unpack_release(commit, tmp_path)
    now = json.loads(Installation(tmp_path).shell(f"exec({ASK.format(folder=str(RELEASES))!r}, {{}})"))

    ours = {label: count for label, count in then["rows"].items() if label.startswith(("annotator.", "mlbackend."))}
    assert_within(ours, now["rows"])
    assert all(then["reported"].values())
    assert_within(then["reported"], now["reported"])
    assert now["statuses"] == dict.fromkeys(now["statuses"], 200)
    assert {tuple(one) for one in now["imported names"]} == {(True, False), (False, True)}
    assert now["release is whole"]
    read, settled = now["released splits"]
    assert any(settled.values()) and all(read.get(split, 0) >= size for split, size in settled.items())
    assert now["states"] == [["submitted", 2, ""], ["skipped", 0, "Not a problem"], ["draft", 0, ""]]
    assert now["draft"] == ["SOLUTION"]
    assert now["questions"] == [["Is this a solution? 🧪", "Yes."], ["Where does it end?", ""]]
    assert set(now["reasons"]) == {"By the rubric"}
    assert now["schemes"] == ["", "Shorter"]
    assert (now["rounds"]["Training"], now["rounds"]["Pilot"]) == (["second annotator"], ["first annotator"])
    if commit not in (FIRST, SECOND):
        assert now["rounds"]["Pair"] == ["second annotator", "third annotator"] and now["dealt"] == ["Pair", "Pair"]


def test_a_project_archive_that_a_release_wrote_opens_whole(transactional_db, tmp_path):
    then = unpack_release(THIRD, tmp_path)
    project, _ = import_project(tmp_path / "project.zip", Work())
    for label, rows in Contents(tmp_path / "project.zip").tables.items():
        assert apps.get_model(label).objects.count() >= len(rows), label
    assert_within(then["reported"], reported(project.slug, tmp_path))
