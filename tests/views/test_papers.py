"""From an upload through the preview to the project, on the pages and through the API."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from annotator.corpus.errors import InputError
from annotator.jobs.queue import cancel
from annotator.papers.actions.uploads import choose_again, commit, discard, discard_old_uploads, leave_out
from annotator.papers.models import UploadedPaper
from tests.helpers import run_jobs
from tests.papers import PDF, TEI, TITLE, as_uploads, load_papers, upload_papers

MARKUP = '</script><b hx-get="/x">p<0.05</b> holds.'
FILES = {"a.xml": TEI, "same.pdf": PDF, "cut.pdf": PDF[:200], "b.txt": MARKUP}


def test_the_pages(client, project, lead):
    client.force_login(lead)
    papers = reverse("papers", args=[project.slug])
    given = {"upload-papers": as_uploads(FILES), "upload-method": "focus", "upload-window": 6}
    preview = client.post(papers, given)["Location"]
    assert "still being worked on" in client.post(f"{preview}commit/", follow=True).text
    run_jobs()
    page = client.get(preview).text
    assert all(words in page for words in ("2 papers, 1 context", "is damaged", "same.pdf is already there, as a.xml"))
    sound, marked = (UploadedPaper.objects.get(name=name).pk for name in ("a.xml", "b.txt"))
    assert client.get(f"{preview}files/{sound}/").text.count("<mark") == 6
    assert "&lt;/script&gt;&lt;b hx-get" in client.get(f"{preview}files/{marked}/").text

    client.post(f"{preview}leave-out/", {"leave": marked})
    client.post(preview, {"method": "paragraphs", "window": 6})
    run_jobs()
    assert "1 paper, 3 contexts" in client.get(preview).text and not project.contexts.exists()
    client.post(f"{preview}commit/")
    run_jobs()
    assert "Added 1 paper and 3 contexts." in client.get(preview, follow=True).text
    assert not UploadedPaper.objects.exists()

    paper = project.papers.get()
    client.post(f"{papers}choose/", {"method": "documents", "window": 6, "paper": paper.pk})
    run_jobs()
    assert "4 contexts" in client.get(f"{papers}{paper.pk}/").text


def test_the_api(client, project, lead):
    client.force_login(lead)
    uploads, papers = (reverse(name, args=[project.slug]) for name in ("api-paper-uploads", "api-papers"))
    assert client.post(uploads, {"files": as_uploads(FILES), "contexts": "chapters"}).status_code == 400
    upload = f"{uploads}{client.post(uploads, {'files': as_uploads(FILES)}).json()['id']}/"
    run_jobs()
    failed, sound, _, marked = client.get(f"{upload}files/").json()["results"]
    assert "damaged" in failed["failure"] and client.get(f"{upload}files/{sound['id']}/").json()["contexts"] == [[0, 6]]
    client.put(f"{upload}files/{marked['id']}/", {"left_out": True}, "application/json")
    client.put(upload, {"contexts": "windows", "window": 3}, "application/json")
    run_jobs()
    assert client.get(upload).json()["counts"] == {
        "papers": 1,
        "contexts": 3,
        "omitted": 1,
        "duplicates": 1,
        "failures": 1,
    }
    assert client.post(f"{upload}commit/?version=older").status_code == 400
    assert client.post(f"{upload}commit/?version={client.get(upload).json()['version']}").status_code == 202
    run_jobs()
    assert client.post(f"{upload}commit/").status_code == 400
    client.post(f"{papers}choose/", {"contexts": "problem-solution"}, "application/json")
    run_jobs()
    [paper] = client.get(papers).json()["results"]
    assert (paper["title"], paper["context_count"]) == (TITLE, 4)
    assert client.get(f"{papers}{paper['id']}/").json()["sections"] == [[0, "1 Introduction"], [7, "2 Method"]]


def test_a_paper_that_came_in_meanwhile_is_not_added_twice(project, lead):
    upload = upload_papers(project, lead, {"a.pdf": PDF})
    run_jobs()
    load_papers(project, {"b.xml": TEI})
    commit(upload, lead)
    run_jobs()
    upload.job.refresh_from_db()
    assert project.papers.count() == 1 and "a.pdf is already there, as b.xml." in upload.job.result["lines"]


def test_a_cancelled_upload_can_be_read_again_but_not_committed(project, lead):
    upload = upload_papers(project, lead, {"a.pdf": PDF})
    cancel(upload.job)
    with pytest.raises(InputError, match="didn't finish"):
        commit(upload, lead)
    choose_again(upload, "", 6, lead)
    run_jobs()
    assert upload.files.get().context_count == 1


def test_discarding_leaves_nothing_behind(project, lead):
    old, new = (upload_papers(project, lead, {"a.pdf": PDF}) for _ in range(2))
    discard(new)
    run_jobs()
    project.paper_uploads.update(created=timezone.now() - timedelta(days=8))
    discard_old_uploads()
    assert not (project.paper_uploads.exists() or UploadedPaper.objects.exists() or project.sources.exists())
    assert not any(default_storage.exists(upload.folder) for upload in (old, new))


def test_a_copy_takes_the_place_of_a_paper_that_is_left_out(project, lead):
    upload = upload_papers(project, lead, {"a.pdf": PDF, "a.xml": TEI})
    run_jobs()
    tei = upload.files.get(name="a.xml").pk
    for is_left_out, added in ((True, "a.pdf"), (False, "a.xml"), (True, "a.pdf")):
        leave_out(upload, tei, is_left_out=is_left_out)
        assert list(upload.files.filter(same_as="", left_out=False).values_list("name", "context_count")) == [
            (added, 1)
        ]
    commit(upload, lead)
    run_jobs()
    assert (project.papers.get().format, project.contexts.count()) == ("pdf", 1)


def test_only_what_the_preview_shows_is_added(client, project, lead):
    client.force_login(lead)
    upload = upload_papers(project, lead, {"a.xml": TEI, "b.txt": MARKUP, "c.txt": "It leaks."})
    preview = reverse("paper-upload", args=[project.slug, upload.pk])

    def shown():
        run_jobs()
        page = client.get(preview).context
        return {"version": page["version"], **page["form"].initial}

    def add(form):
        said = client.post(f"{preview}commit/", form, follow=True).text
        run_jobs()
        return said

    first = shown()
    assert "nothing is added yet" in add(first | {"method": "paragraphs"})
    # Another tab still has the first method.
    assert "The preview has changed" in add(first) and shown()["method"] == "paragraphs"
    before = shown()
    leave_out(upload, upload.files.get(name="c.txt").pk, is_left_out=True)
    assert "The preview has changed" in add(before) and not project.papers.exists()
    before = shown()
    load_papers(project, {"same.pdf": PDF})
    said = add(before)
    assert "a.xml is already there, as same.pdf" in said and "1 paper, 1 context" in said
    add(shown())
    assert sorted(project.papers.values_list("source__name", flat=True)) == ["b.txt", "same.pdf"]
