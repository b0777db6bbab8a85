"""What a lead does in the pages, done by a script."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotator.actions import annotating
from annotator.actions.accounts import issue_token
from annotator.actions.members import invite
from annotator.actions.projects import create_project
from annotator.models import Annotation, Gold, Release, Revision, Role
from tests.helpers import OPEN_SCHEME_FILE, PARSER, SCHEME, corpus, load, plan, pool, run_jobs
from tests.papers import load_papers, upload_papers
from tests.routes import ROUTES


@pytest.fixture
def call(client, lead):
    """Paths are in the project, unless they start with a slash."""
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(lead, 'tests')}"

    def call(method, path, status=None, **body):
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/study/{path}"
        answer = getattr(client, method)(url, body, **({} if method == "get" else {"content_type": "application/json"}))
        assert answer.status_code == status if status else answer.status_code < 300, answer.content
        return answer.json() if answer.get("Content-Type") == "application/json" else answer.getvalue()

    return call


def ids(page):
    return [row["id"] for row in page["results"]]


def test_a_scheme_of_ones_own_and_its_changes(call, project):
    own = call("post", "/projects/", name="Own", toml=OPEN_SCHEME_FILE.read_text())["slug"]
    definition = call("get", f"/projects/{own}/schemes/1/")["definition"]
    twin = call("post", "/projects/", name="Twin", definition=definition)["slug"]
    assert call("get", f"/projects/{twin}/schemes/1/scheme.toml") == call(
        "get", f"/projects/{own}/schemes/1/scheme.toml"
    )
    assert "not a valid scheme" in call("post", "/projects/", 400, name="Bad", toml="name = 1")["detail"]

    load(project, corpus(PARSER), gold=True)
    stricter = call("get", "schemes/1/")["definition"]
    next(label for label in stricter["labels"] if label["name"] == "ROOT")["place"] = "last-sentence"
    impact = call("post", "schemes/impact/", definition=stricter)
    assert (impact["breaking"], impact["examples"][0]["id"]) == (1, "paper1 S-1")
    assert "would break" in call("post", "schemes/", 400, definition=stricter)["detail"]
    assert "latest version is 1" in call("post", "schemes/", 400, definition=stricter, based_on=7)["detail"]
    call("post", "schemes/", definition=stricter, accept_breaks=True, note="Stricter", based_on=1)
    assert [(one["number"], one["note"]) for one in call("get", "schemes/")["results"]] == [(2, "Stricter"), (1, "")]
    assert [one["scheme_version"] for one in call("get", "/projects/", name="stud")["results"]] == [2]


def test_people_settings_and_rounds(call, project, first, second):
    pool(project, 4)
    assert call("patch", "settings/", lease_hours=3) == {"test_percent": 0, "lease_hours": 3}
    assert "no field “lease”" in call("patch", "settings/", 400, lease=3)["detail"]
    assert call("patch", "settings/", 400, lease_hours=0)["detail"].startswith("lease_hours: Ensure")
    invitation = call("post", "invitations/", days=1)
    assert call("get", "invitations/")["results"] == [invitation]
    call("delete", f"invitations/{invitation['id']}/")
    assert call("get", "invitations/")["count"] == 0

    pilot = call("post", "rounds/", name="Pilot", kind="pilot", size=2, people=["First Annotator", second.username])
    changed = call("patch", f"rounds/{pilot['id']}/", size=3)
    assert changed == pilot | {"size": 3} and changed["people"] == [first.username, second.username]
    assert "has no pass_mark" in call("patch", f"rounds/{pilot['id']}/", 400, pass_mark=0.5)["detail"]
    assert [(one["name"], one["left"]) for one in call("get", "overview/")["rounds"]] == [("Pilot", 6), ("Main", 1)]
    call("patch", f"members/{second.pk}/", active=False)
    assert ids(call("get", "members/", active="false")) == [second.pk]
    assert call("get", f"rounds/{pilot['id']}/")["people"] == changed["people"]
    assert "has left" in call("post", "rounds/", 400, name="Again", kind="pilot", people=[second.username])["detail"]
    call("delete", f"rounds/{pilot['id']}/")
    assert call("get", "rounds/", kind="pilot")["count"] == 0


def test_from_a_disagreement_to_a_release(call, study):
    # The study's model has no files with which to mark it.
    study.project.jobs.filter(pk=study.ids["pasted"]).delete()
    call("get", "agreement/")
    run_jobs()
    people = {one["name"]: one for one in call("get", "overview/")["people"]}
    assert (people["author"]["submitted"], people["author"]["training"][0]["passed"]) == (2, True)
    assert ids(call("get", "contexts/", evidence=people["author"]["agreement"]["evidence"])) == ["paper1 S-1"]
    assert ids(call("get", "contexts/", person="annotator", label="SIGNAL", words="tweets")) == ["paper1 S-1"]
    assert call("get", "contexts/", person="annotator", label="CONDITION")["count"] == 0
    assert "no label" in call("get", "contexts/", 400, label="SIGNL")["detail"]
    readings = call("get", "concordance/", phrase="on tweets")["readings"]
    assert [(one["label"], len(one["lines"])) for one in readings] == [("CONDITION", 3), ("", 1)]
    (question,) = call("get", "questions/", answered="false")["results"]
    assert call("put", f"questions/{question['id']}/answer/", answer="Yes.")["answered_by"] == "lead"
    assert call("get", "questions/", answered="false")["count"] == 0

    (waiting,) = call("get", "adjudication/")["results"]
    assert (waiting["people"], waiting["disagreements"]) == (["author", "annotator"], {"missing": 1})
    context = f"/contexts/{waiting['number']}/"
    (dispute,) = call("get", f"{context}disputes/")["disputes"]
    case = call("delete", f"{context}disputes/{dispute['id']}/")
    assert "remaining 1" in call("post", f"{context}settle/", 400, revisions=case["revisions"])["detail"]
    case = call("put", f"{context}disputes/{dispute['id']}/", choice="reject", reason="Too vague.")
    assert call("post", f"{context}disputes/{dispute['id']}/example/", remark="It adds nothing.")["number"] == 4
    rubric = call("get", "schemes/4/scheme.toml")
    assert b"It adds nothing." in rubric and b"Too vague." not in rubric
    gold = call("post", f"{context}settle/", revisions=case["revisions"])
    assert (call("get", f"{context}gold/")["results"], gold["markup"]) == ([gold], case["merged"])
    (work,) = call("get", "work/", person="annotator", state="submitted")["results"]
    assert call("get", f"work/{work['id']}/revisions/")["results"] == [work["revision"]]

    call("post", "releases/", name="v2")
    run_jobs()
    (release,) = call("get", "releases/", name="v2")["results"]
    archive = zipfile.ZipFile(io.BytesIO(call("get", release["download"].removeprefix("/api/v1"))))
    assert archive.namelist()[0].startswith("study-v2/")


def test_every_list_costs_the_same_queries_for_one_row_as_for_all(client, study, project, lead):
    create_project("Third", SCHEME, lead)
    invite(project, Role.LEAD, lead)
    load(project, corpus(PARSER, first=50), annotator="administrator")
    load(project, corpus(PARSER, PARSER, first=50), annotator="author")
    load(project, corpus(PARSER, first=51), annotator="administrator")
    load_papers(project, {"c.txt": "The belt slips. We propose a chain."})
    upload_papers(project, lead, {"d.txt": "The gear grinds."})
    plan(project, people=[lead, study.people["author"]])
    annotating.ask(Annotation.objects.get(pk=study.ids["trained"]), "And this?", None)
    shared = {"markup": Revision.objects.first().markup, "scheme": project.scheme_version}
    Revision.objects.create(annotation_id=study.ids["submitted"], assisted=False, **shared)
    Gold.objects.bulk_create(
        Gold(context_id=study.ids["disputed"], method="imported", author=lead, **shared) for _ in "ab"
    )
    Release.objects.create(project=project, name="v0", summary={}, author=lead)
    (model := project.models.get()).pk, model.number, model.current = None, 2, False
    model.save()
    client.force_login(study.people["administrator"])

    def cost(route, size):
        with CaptureQueriesContext(connection) as queries:
            answer = client.get(route.url(study), {"page_size": size})
        page = answer.json() if answer.get("Content-Type") == "application/json" else {}
        return len(queries), page["count"] if "results" in page else 0

    # The first request may start a job.
    lists = [route for route in ROUTES if not route.api and route.name != "api-schema" and cost(route, 1)[1] > 1]
    assert [route.name for route in lists if cost(route, 1) != cost(route, 100)] == []
    assert len(lists) >= 17


def test_what_clients_send_by_habit_does_no_harm(call, client, first):
    toml = client.get("/api/v1/projects/study/schemes/1/scheme.toml", headers={"Accept": "application/toml"})
    assert toml.text.startswith('name = "problem-solving"')
    empty_form = {"CONTENT_TYPE": "application/x-www-form-urlencoded"}
    assert client.generic("PATCH", f"/api/v1/projects/study/members/{first.pk}/", **empty_form).json()["active"]
    assert "nothing here" in call("get", "no-such-route/", 404)["detail"]


def test_a_tokens_use_is_noted_without_a_write_each_time(call, lead):
    call("get", "/account/")
    with CaptureQueriesContext(connection) as queries:
        (token,) = call("get", "/tokens/")["results"]
    assert token["last_used"] and all(query["sql"].startswith("SELECT") for query in queries)
    lead.tokens.update(last_used=(earlier := timezone.now() - timedelta(hours=1)))
    made = call("post", "/tokens/", name="Another")
    assert lead.tokens.get(pk=token["id"]).last_used > earlier and len(made["token"]) > 40
    call("delete", f"/tokens/{token['id']}/")
    call("get", "/account/", 401)
