"""Every route, tried by everyone who must not get in."""

import pytest
from django.urls import URLResolver, get_resolver, reverse
from msgspec.structs import replace

from annotator.actions.handout import take_next
from annotator.actions.releases import make_release
from annotator.actions.schemes import add_version
from annotator.actions.transfers import start_export
from annotator.corpus.release.contents import Recipe
from annotator.corpus.scheme import IdealLink
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Work
from annotator.models import Role, User
from annotator.queries.work import Selection
from tests.helpers import PARSER, inline, plan, pool, run_jobs, submit
from tests.papers import load_papers, upload_papers

OPEN = {"first-account", "sign-in", "sign-out", "join", "api-schema"}
ONES_OWN = {"projects", "demo", "account", "change-password", "revoke-token", "api-projects"}
NEEDS = {
    "author": "annotation feedback api-annotation api-draft api-submit api-skip api-ask",
    "annotator": "project annotate my-work rubric rubric-version scheme-file "
    "api-project api-scheme api-next api-annotations",
    "adjudicator": "agreement adjudicate accept-unanimous browse concordance context decide settle edit-gold "
    "make-example toggle-view mistakes api-mistakes api-dismiss-mistake "
    "api-contexts api-context api-gold api-agreement "
    "class-feedback essay-feedback paste-essay pasted-essay api-class-feedback api-feedback-essays api-feedback-table "
    "api-mark-class api-paste-essay api-pasted-essay api-essay-feedback",
    "lead": "overview answer-question edit-scheme preview-scheme people invite withdraw-invitation update-member plan "
    "new-round round delete-round waive-training files export releases release-file cancel-job model "
    "api-invitations api-imports api-exports api-job api-job-cancel api-job-file api-models "
    "model-methods use-model release-model export-model api-use-model api-export-model api-import-model "
    "api-model-report api-learning "
    "papers choose-contexts paper paper-upload uploaded-paper leave-out-paper commit-papers discard-papers "
    "api-papers api-choose-contexts api-paper api-paper-uploads api-paper-upload api-commit-papers "
    "api-uploaded-papers api-uploaded-paper "
    "ideal api-ideal "
    "answer-import api-job-retry map send-row download-map api-map api-map-search api-send-row api-map-file",
}
BARRED = {
    "author": ["anonymous", "outsider", "leaver", "annotator", "adjudicator"],
    "annotator": ["anonymous", "outsider", "leaver"],
    "adjudicator": ["anonymous", "outsider", "leaver", "annotator"],
    "lead": ["anonymous", "outsider", "leaver", "annotator", "adjudicator"],
}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield pattern.name, prefix + str(pattern.pattern)


def test_the_table_has_every_route():
    assert {name for name, _ in routes()} == OPEN | ONES_OWN | {
        name for names in NEEDS.values() for name in names.split()
    }


@pytest.fixture
def url_of(project, lead, first):
    add_version(project, replace(project.scheme, ideal=(IdealLink("solved-by", "SIGNAL", "SOLUTION"),)), lead, "")
    pool(project, 1)
    plan(project, shared_percent=100)
    annotation = submit(take_next(project, first), inline(PARSER).markup)
    job = start_export(Selection(project), "jsonl", lead)
    upload = upload_papers(project, lead, {"a.txt": "It leaks."})
    run_jobs()
    load_papers(project, {"b.txt": "It is sealed."})
    ids = {
        "paper-uploads/": upload.pk,
        "map/": 1,
        "pasted/": enqueue(project, "pasted-essay", lead, text="It leaks.").pk,
        "papers/": project.papers.get().pk,
        "annotat": annotation.pk,
        "contexts/": annotation.context_id,
        "jobs/": job.pk,
        "plan/": project.rounds.get().pk,
        "releases/": make_release(project, Recipe("v1"), lead, Work()).pk,
    }

    def url_of(name):
        path = dict(routes())[name]
        id = next((id for word, id in ids.items() if word in path), None)
        values = {
            "slug": project.slug,
            "kind": "pilot",
            "extension": "csv",
            "id": id,
            "number": id if "contexts/" in path else 1,
        }
        values |= {"number": upload.files.get().pk} if "paper-uploads/" in path else {}
        return reverse(name, kwargs={key: value for key, value in values.items() if f":{key}>" in path})

    return url_of


@pytest.mark.parametrize("needed", NEEDS)
def test_only_the_right_people_get_in(client, url_of, project, enrol, lead, first, needed):
    cast = {
        "anonymous": None,
        "outsider": User.objects.create_user("outsider"),
        "leaver": enrol("leaver", Role.LEAD),
        "annotator": enrol("annotator"),
        "adjudicator": enrol("adjudicator", Role.ADJUDICATOR),
        "lead": lead,
        "author": first,
    }
    project.members.filter(user=cast["leaver"]).update(active=False)
    for who in BARRED[needed]:
        client.force_login(cast[who]) if cast[who] else client.logout()
        for name in NEEDS[needed].split():
            answers = [client.generic(method, url_of(name)) for method in ("GET", "POST", "PUT")]
            statuses = {"sign-in" if "/sign-in/" in one.get("Location", "") else one.status_code for one in answers} - {
                405
            }
            assert statuses and statuses <= {"sign-in", 401, 403, 404}, (who, name)

    # The same addresses do open for those who may, so the refusals above are not for want of an object.
    client.force_login(cast[needed])
    for name in set(NEEDS[needed].split()) - {"feedback"}:
        assert client.get(url_of(name)).status_code in (200, 302, 405), name


def test_a_blind_context_carries_nothing_of_anyone_elses(client, url_of, second):
    client.force_login(second)
    answer = client.post(url_of("api-next"))
    assert answer.json()["next"]["markup"]["spans"] == []
    assert b"first annotator" not in answer.content + client.get(url_of("my-work")).content
    assert client.get(url_of("api-annotations")).json()["count"] == 1


def test_an_annotator_cannot_create_projects(client, first):
    client.force_login(first)
    assert client.post(reverse("demo")).status_code == 403
    assert client.post(reverse("projects"), {"name": "Mine", "scheme": "problem-solving"}).status_code == 403
    assert client.post(reverse("api-projects"), {"name": "Mine"}, "application/json").status_code == 403
