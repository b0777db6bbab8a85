"""Computes agreement, in a worker or on the command line, and stores the report for the dashboard."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from annotator.corpus.agreement.figures import Figures
from annotator.corpus.agreement.versions import SharedContext
from annotator.jobs.queue import enqueue_sole
from annotator.jobs.runner import Attempt, Work
from annotator.models import AgreementReport, Job, Project
from annotator.queries.agreement import Scope, is_current, scope_named


def compute_report(scope: Scope, work: Work) -> AgreementReport:
    from annotator.corpus.agreement.report import report  # numpy stays out of the web process.

    project = scope.project
    version = Project.objects.values_list("data_version", flat=True).get(pk=project.pk)
    names, total = scope.names(), len(scope.context_ids())

    def with_progress() -> Iterator[SharedContext]:
        for done, shared in enumerate(scope.shared()):
            work.progress("Comparing the annotations", min(done / max(total, 1), 1))
            yield shared

    found = report(with_progress(), names, project.scheme)
    figures: Figures = {
        "scope": scope.title,
        **found.figures,
        "left_out": scope.left_out(),
        "rubric_changes": scope.rubric_changes(),
    }
    values = {
        "data_version": version,
        "scheme": project.scheme_version,
        "created": timezone.now(),
        "figures": figures,
        "evidence": found.evidence,
    }
    with work.publishing():
        return AgreementReport.objects.update_or_create(project=project, scope=scope.key, defaults=values)[0]


def refresh_report(scope: Scope) -> tuple[AgreementReport | None, Job | None]:
    """Returns the latest report without waiting. If it is stale, queues a job to update it and returns that too."""
    project, report = scope.project, scope.latest_report()
    if report and is_current(report, project):
        return report, None
    arguments = {"scope": scope.key, "data_version": project.data_version, "scheme": project.scheme_version.number}
    last = project.last_job("agreement")
    just_failed = last and last.state == Job.State.FAILED and (timezone.now() - last.created).total_seconds() < 60
    # The dashboard polls, so without this pause it would queue a failing job again and again.
    if last and just_failed and last.arguments == arguments:
        return report, last
    return report, enqueue_sole(project, "agreement", None, **arguments)


def run_agreement(attempt: Attempt) -> dict[str, Any]:
    compute_report(scope_named(attempt.project, attempt.job.arguments["scope"]), attempt)
    return {}
