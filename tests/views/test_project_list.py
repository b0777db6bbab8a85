from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.actions import cached_counts, project_list
from annotator.actions.projects import create_project
from annotator.models import Job
from tests.helpers import SCHEME, pool


def test_the_list_costs_the_same_queries_for_more_projects_and_its_sizes_are_true(client, project, lead, monkeypatch):
    def visit():
        with CaptureQueriesContext(connection) as queries:
            listed = client.get(reverse("projects")).context["projects"]
        return [size for _, size in listed], len(queries)

    monkeypatch.setattr(project_list, "LARGE_FROM_CONTEXTS", 3)
    monkeypatch.setattr(cached_counts, "_is_large", lambda project: project.contexts.count() >= 3)
    client.force_login(lead)
    pool(project, 2)
    _, for_one = visit()
    large, _ = (create_project(name, SCHEME, lead) for name in ("Large", "Without texts"))
    pool(large, 3)
    assert visit()[0] == [3, 2, 0] and large.summaries.exists()
    assert visit() == ([3, 2, 0], for_one)
    pool(large, 1, first=4)
    assert visit()[0] == [4, 2, 0] and not Job.objects.filter(kind="summaries").exists()
