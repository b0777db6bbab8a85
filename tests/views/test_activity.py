from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from annotator.actions import cached_counts
from annotator.actions.accounts import issue_token
from annotator.actions.assignments import assign_next
from annotator.jobs.queue import enqueue
from annotator.models import Job, Summary, Worker
from tests.helpers import enlist, pool, run_jobs, submit


def test_the_pages_and_the_health_route_say_when_no_worker_is_alive(client, project, lead):
    client.force_login(lead)
    enqueue(project, "export", lead, format="bio")
    Job.objects.update(created=timezone.now() - timedelta(minutes=1))
    enlist("default", seen=timezone.now() - timedelta(minutes=5)), enlist("ml")
    for page in ("jobs", "files"):
        assert "No default worker is alive" in client.get(reverse(page, args=[project.slug])).text
    health = client.get(reverse("health"))
    assert (health.status_code, health.json()["workers"]) == (503, {"default": 0, "ml": 1})
    assert client.get(reverse("health-ready")).status_code == 200

    Worker.objects.update(seen=timezone.now(), reaches_broker=False)
    assert "reach the broker" in client.get(reverse("jobs", args=[project.slug])).text
    Worker.objects.update(reaches_broker=True)
    assert "Waiting for a worker" in client.get(reverse("jobs", args=[project.slug])).text
    assert client.get(reverse("health")).status_code == 200


def test_the_audit_log_tells_who_acted_and_by_which_way(client, project, lead):
    pool(project, 1)
    submit(assign_next(project, lead))
    token = {"Authorization": f"Bearer {issue_token(lead, 'script')}"}
    client.post(reverse("api-exports", args=[project.slug]), {"format": "bio"}, "application/json", headers=token)
    client.post(reverse("api-job-cancel", args=[enqueue(project, "reindex").pk]), headers=token)
    run_jobs()
    client.force_login(lead)
    client.post(reverse("plan", args=[project.slug]), {"test_percent": 7, "lease_hours": 9})
    assert list(project.audit.order_by("pk").values_list("action", "actor", "channel")) == [
        ("project.created", "", "command"),
        ("files.imported", "", "command"),
        ("job.cancelled", "lead", "api"),
        ("data.exported", "lead", "job"),
        ("settings.changed", "lead", "page"),
    ]
    page = client.get(reverse("audit", args=[project.slug]), {"words": "lease", "actor": "LEAD"}).text
    assert "test percent: 7, lease hours: 9" in page and "Files imported" not in page
    listed = client.get(reverse("api-audit", args=[project.slug]), {"action": "data"}).json()["results"]
    assert [entry["actor"] for entry in listed] == ["lead"]


def test_a_large_projects_counts_are_kept_renewed_by_a_worker_and_dropped_by_an_import(
    client, project, lead, first, monkeypatch
):
    def to_go():
        return client.get(reverse("overview", args=[project.slug])).context["overview"].left

    client.force_login(lead)
    pool(project, 3)
    assert to_go() == 3 and not Summary.objects.exists()
    monkeypatch.setattr(cached_counts, "_is_large", lambda project: True)
    assert to_go() == 3
    submit(assign_next(project, first))
    Summary.objects.update(counted=timezone.now() - timedelta(minutes=1))
    assert to_go() == 3 and "are from a minute ago" in client.get(reverse("plan", args=[project.slug])).text
    run_jobs()
    assert to_go() == 2
    pool(project, 2, first=4)
    assert to_go() == 4
    for page in ("model", "mistakes", "concordance", "adjudicate") * 2:
        assert client.get(reverse(page, args=[project.slug])).status_code == 200


def test_a_long_list_is_counted_only_some_way_ahead(client, project, lead):
    client.force_login(lead)
    pool(project, 1030)
    browse = reverse("browse", args=[project.slug])
    assert "1,030 contexts" in client.get(browse).text
    assert "More than 1,000 contexts" in client.get(browse, {"words": "parser"}).text
    last = client.get(browse, {"words": "parser", "page": 99}).text
    assert "1,030 contexts" in last and "Page 42 of 42" in last
