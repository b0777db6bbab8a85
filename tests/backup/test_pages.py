"""Archiving, importing and deleting, by page and by API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.models import Job, Project, User
from tests.backup.archives import stored_files
from tests.helpers import PARSER, corpus, load, run_jobs


@pytest.fixture
def marked(transactional_db, project):
    load(project, corpus(PARSER, PARSER), gold=True)
    return project


def download(client, job):
    answer = client.get(reverse("api-job-file", args=[job]))
    return SimpleUploadedFile("study.zip", b"".join(answer.streaming_content))


def test_a_lead_archives_and_deletes_and_the_administrator_brings_it_back(client, marked, lead):
    page, delete = (reverse(name, args=[marked.slug]) for name in ("archive", "delete-project"))
    client.force_login(lead)
    assert "<li>2 contexts</li>" in client.post(page, follow=True).text
    assert "still being written" in client.post(delete, {"confirm": "Study"}).text
    run_jobs()
    assert "Archived 2 contexts" in client.get(page).text
    archive = download(client, Job.objects.get().pk)

    assert "Nothing was deleted" in client.post(delete, {"confirm": "study"}).text
    waiting = client.post(delete, {"confirm": "Study"})["Location"]
    assert "Deleting Study" in client.get(waiting).text
    run_jobs()
    assert "Deleted “Study”." in client.get(waiting, follow=True).text
    assert client.get(page).status_code == 404 and not stored_files()

    client.force_login(User.objects.get(is_superuser=True))
    client.post(reverse("import-project"), {"file": archive})
    run_jobs()
    assert "Imported “Study”, with 2 contexts" in client.get(reverse("import-project")).text
    client.force_login(lead)
    assert "<li>2 versions of gold</li>" in client.get(page).text


def test_the_same_by_api(client, marked):
    client.force_login(User.objects.get(is_superuser=True))
    started = client.post(reverse("api-archives", args=[marked.slug])).json()
    run_jobs()
    imports = reverse("api-import-project")
    assert client.post(imports, {"file": download(client, started["id"]), "name": "study"}).status_code == 400
    job = client.post(imports, {"file": download(client, started["id"]), "name": "Copy"}).json()["id"]
    run_jobs()
    # As after a worker that died just before it could say that it had finished.
    Job.objects.filter(pk=job).update(state="queued")
    run_jobs()
    done = client.get(reverse("api-job", args=[job])).json()
    assert (done["state"], done["result"]["project"], Project.objects.count()) == ("done", "copy", 2)

    for confirm, status in [({}, 400), ({"confirm": "Study"}, 400), ({"confirm": "Copy"}, 202)]:
        assert (
            client.post(reverse("api-delete-project", args=["copy"]), confirm, "application/json").status_code == status
        )
    run_jobs()
    assert list(Project.objects.all()) == [marked]


def test_only_the_administrator_imports(client, project, lead):
    client.force_login(lead)
    for name in ("import-project", "api-import-project"):
        assert client.post(reverse(name), {"file": SimpleUploadedFile("a.zip", b"PK")}).status_code == 403
    assert client.get(reverse("import-project")).status_code == 403 and not Job.objects.exists()
