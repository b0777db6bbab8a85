from itertools import permutations

import msgspec
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from rest_framework.test import APIClient

from annotator.actions.accounts import issue_token, revoke_token
from annotator.models import Annotation, Question, Revision
from tests.helpers import PARSER, inline, markup, pool, run_jobs

MARKS = inline(PARSER).markup


class Api(APIClient):
    def __init__(self, user):
        super().__init__(enforce_csrf_checks=True)
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user, 'tests')}")

    def send(self, method, path, body=None):
        return self.generic(method, f"/api/v1/{path}", msgspec.json.encode(body or {}), "application/json")


@pytest.fixture
def api(first):
    return Api(first)


@pytest.fixture
def url(project, api):
    pool(project, 2)
    return f"annotations/{api.send('POST', 'projects/study/next/').json()['next']['id']}/"


def save(marks, base_version=0, **more):
    return {"markup": marks, "base_version": base_version, **more}


def test_a_draft_may_break_rules_and_a_submission_may_not(api, url):
    loose = save(markup(("ROOT", 0, 10)))
    assert api.send("PUT", f"{url}draft/", loose).json() == {"version": 1}
    refused = api.send("POST", f"{url}submit/", loose | {"base_version": 1})
    assert (refused.status_code, refused.json()["problems"][0]["rule"]) == (
        400,
        "Without a signal there is no problem statement.",
    )
    answer = api.send("POST", f"{url}submit/?next=true", save(markup(("SIGNAL", 11, 19)), 1)).json()
    assert ([hint["code"] for hint in answer["hints"]], answer["next"]["progress"]["done"]) == (
        ["closing-preposition"],
        1,
    )


@pytest.mark.parametrize(("method", "action"), [("PUT", "draft/"), ("POST", "submit/")])
def test_invalid_markup_has_each_problem_named(api, url, method, action):
    bad = markup(
        ("FAULT", 0, 3), ("SIGNAL", 11, 999), ("SOLUTION", 40, 52), ("ROOT", 0, 10), links=[("solved-by", 2, 3)]
    )
    answer = api.send(method, url + action, save(bad))
    assert answer.status_code == 400
    assert {"unknown-label", "bad-offsets", "link-ends"} <= {problem["code"] for problem in answer.json()["problems"]}
    assert Annotation.objects.get().version == 0


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[" * 100_000,
        b"\xff",
        b'{"markup": {"version": 2}, "base_version": 0}',
        b'{"markup": {}, "base_version": 0, "writer": "\\u0000"}',
        b'{"markup": {"spans": [{"id": "a", "label": "ROOT", "fragments": []}]}, "base_version": 0}',
        b'{"markup": {"spans": [{"id": "a", "label": "ROOT", "fragments": [[-1, 2]]}]}, "base_version": 0}',
        b'{"markup": {"spans": [{"id": "a", "label": "ROOT", "fragments": [[0, 2]], "origin": "model"}]},'
        b'"base_version": 0}',
    ],
    ids=range(8),
)
def test_a_malformed_save_is_refused(api, url, body):
    answer = api.generic("PUT", f"/api/v1/{url}draft/", body, "application/json")
    assert (answer.status_code, bool(answer.json()["detail"])) == (400, True)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_saves_that_arrive_shuffled_end_on_the_last(api, url, order):
    labels = ["ROOT", "SIGNAL", "ROOT"]
    for at in order:
        assert (
            api.send("PUT", f"{url}draft/", save(markup((labels[at], 0, 3)), writer="tab", sequence=at + 1)).status_code
            == 200
        )
    assert [span["label"] for span in api.send("GET", url).json()["markup"]["spans"]] == ["ROOT"]


@pytest.mark.parametrize("stamp", [{}, {"writer": "tab", "sequence": 1}])
def test_a_repeated_submission_makes_one_revision(api, url, stamp):
    assert [api.send("POST", f"{url}submit/", save(MARKS, **stamp)).status_code for _ in range(2)] == [200, 200]
    assert Revision.objects.count() == 1


def test_a_late_draft_does_not_undo_a_submission(api, url):
    api.send("POST", f"{url}submit/", save(MARKS, writer="tab", sequence=2))
    api.send("PUT", f"{url}draft/", save(markup(), writer="tab", sequence=1))
    assert Annotation.objects.get().markup == MARKS


def test_another_tab_is_told_and_gets_the_draft(api, url):
    api.send("PUT", f"{url}draft/", save(MARKS, writer="one", sequence=1))
    answer = api.send("PUT", f"{url}draft/", save(markup(), writer="two", sequence=1))
    assert (answer.status_code, answer.json()["draft"]["version"], len(answer.json()["draft"]["markup"]["spans"])) == (
        409,
        1,
        4,
    )


def test_revising_appends_and_counts_only_once_submitted(api, url):
    api.send("POST", f"{url}submit/", save(MARKS))
    api.send("PUT", f"{url}draft/", save(markup(), 1))
    assert Annotation.objects.get().revision.markup == MARKS
    api.send("POST", f"{url}submit/", save(markup(), 2))
    assert [len(revision.markup.spans) for revision in Revision.objects.order_by("pk")] == [4, 0]
    assert api.send("POST", f"{url}skip/").status_code == 400


def test_changes_are_discarded_by_saving_what_was_submitted(api, url):
    assert api.send("GET", f"{url}draft/").json()["submitted"] is None
    api.send("POST", f"{url}submit/", save(MARKS))
    api.send("PUT", f"{url}draft/", save(markup(), 1, writer="tab", sequence=1))
    draft = api.send("GET", f"{url}draft/").json()
    assert (draft["writer"], len(draft["markup"]["spans"]), len(draft["submitted"]["spans"])) == ("tab", 0, 4)
    api.send("PUT", f"{url}draft/", save(draft["submitted"], draft["version"]))
    assert Annotation.objects.get().draft is None


def test_a_repeated_question_is_one_until_it_is_answered(api, url):
    def ask(**about):
        return api.send("POST", f"{url}questions/", {"text": "Why?", **about}).json()["id"]

    assert ask() == ask() != ask(about=[0, 3])
    Question.objects.update(answer="Because.")
    ask()
    api.send("GET", f"{url}draft/")
    assert (Question.objects.count(), Question.objects.filter(answer_seen=True).count()) == (3, 0)


def test_a_revoked_token_is_refused(api, url, first):
    revoke_token(first, first.tokens.get().pk)
    assert api.send("GET", url).status_code == 401


def test_a_lead_can_script_a_project_from_import_to_export(lead, project):
    api = Api(lead)
    base = f"projects/{api.send('POST', 'projects/', {'name': 'Scripted'}).json()['slug']}/"
    for name in "AB":
        upload = SimpleUploadedFile("a.txt", f"x S-1\n{PARSER}".encode())
        assert api.post(f"/api/v1/{base}imports/", {"files": [upload], "annotator": name}).status_code == 202
    run_jobs()
    assert api.send("GET", f"{base}agreement/").json()["job"]["state"] == "queued"
    number = api.send("GET", f"{base}contexts/").json()["results"][0]["number"]
    revisions = [one["revision"] for one in api.send("GET", f"contexts/{number}/").json()["annotations"]]
    assert api.send("PUT", f"contexts/{number}/gold/", {"markup": MARKS, "revisions": revisions}).status_code == 204
    job = api.send("POST", f"{base}exports/", {"format": "bio"}).json()
    run_jobs()
    assert api.send("GET", f"{base}agreement/").json()["figures"]["layers"]["problem"]["fleiss"] == 1
    download = api.get(api.send("GET", f"jobs/{job['id']}/").json()["download"])
    assert download.getvalue().startswith(b"The\tB-ROOT-RIGHT\n")
    assert "not a valid choice" in api.send("POST", f"{base}exports/", {"format": "doc"}).json()["format"][0]


def test_the_openapi_schema_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/annotations/{id}/draft/" in (tmp_path / "schema.yaml").read_text()
