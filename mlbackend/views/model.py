"""The lead's model page."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.actions.agreement import refresh_report
from annotator.actions.cached_counts import cached_count
from annotator.corpus.charts import Chart, DataPoint
from annotator.corpus.wording import counted, figure, interval
from annotator.models import Job, Project, Role
from annotator.queries.agreement import BLIND, scope_named
from annotator.views.forms import posted_id
from mlbackend.actions import current_model, job_requests, loop, pruning
from mlbackend.evaluation.figures import ModelRow, ReportFigures
from mlbackend.queries import learning as queries
from mlbackend.queries import loop_status
from mlbackend.queries.contexts import learning_counts
from mlbackend.selection.policy import STRATEGIES

_LISTED_MODELS = 60
_SIGNIFICANT = 0.05
_SHOWN_JOBS = ("train", "suggest", "export-model", "import-model")
_SHOWN_FOR = timedelta(hours=12)


def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    learning = queries.learning_of(project)
    if request.method == "POST":
        loop.queue_training(project, signed_in(request.user), learning.learner, learning.linker, only_if_better=True)
        return redirect("model", slug)
    model = queries.current_model(project)
    refresh_report(scope_named(project, BLIND))
    report, assessing = job_requests.refresh_report(project)
    figures = report.figures if report else None
    runs = {run["number"]: run for run in figures["runs"]} if figures else {}
    jobs = _jobs_to_show(project)
    parts = {
        "project": project,
        "model": model,
        "learning": learning,
        "order": STRATEGIES[learning.strategy],
        "outlook": loop_status.training_outlook(project),
        "suggesting": loop_status.suggesting(model, project) if model else None,
        "fits": model and model.fits(project),
        "kept": queries.kept_model(project),
        "is_latest": model == queries.latest_trained(project),
        "pruning_rule": pruning.RULE,
        "figures": figures,
        "curve": figures and _curve(figures),
        "models": [
            (one, runs.get(one.number), _reading(runs.get(one.number)), one.fits(project))
            for one in queries.models_of(project).select_related("scheme")[:_LISTED_MODELS]
        ],
        "jobs": jobs,
        "assessing": assessing,
        "busy": any(job.is_active for job in filter(None, [*jobs, assessing])),
        "training": any(job.is_active and job.kind == "train" for job in jobs),
        **cached_count(project, learning_counts),
    }
    return render(request, "model/model.html", parts)


def _jobs_to_show(project: Project) -> list[Job]:
    """The last job of each kind, unless it is old, is an automatic one that succeeded, or is out of date."""
    lasts = filter(None, (project.last_job(kind) for kind in _SHOWN_JOBS))
    recent = [job for job in lasts if not job.finished or timezone.now() - job.finished < _SHOWN_FOR]
    return [job for job in recent if job.state != Job.State.DONE or (job.author_id and _still_holds(job, project))]


def _still_holds(job: Job, project: Project) -> bool:
    if "model" not in job.result:
        return True
    model = project.models.filter(number=job.result["model"]).first()
    return model is not None and queries.model_state(model).items() <= job.result.items()


def _curve(figures: ReportFigures) -> Chart | None:
    series: dict[str, list[DataPoint]] = {}
    for run in sorted(figures["runs"], key=lambda run: (run["contexts"], run["number"])):
        if run["f1"] is not None and not run["imported"]:
            note = f"Model {run['number']}, {counted(run['contexts'], 'context')}: {figure(run['f1'])}"
            note += f" ({interval(run['interval'])})" if run["interval"] else ""
            series.setdefault(run["learner"], []).append(DataPoint(run["contexts"], run["f1"], run["interval"], note))
    human = figures["human"]
    level = None if human is None else (f"Two people agree at {figure(human)}", human)
    return (
        Chart("Span F1 of each model, by its training contexts", "Training contexts", series, level) if series else None
    )


def _reading(run: ModelRow | None) -> str:
    if not run or (p := run.get("p")) is None:
        return ""
    return "no clear difference" if p >= _SIGNIFICANT else "better" if run["lead"] > 0 else "worse"


@require_POST
def use_model(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    current_model.use_model(queries.require_model(project, posted_id(request, "model")))
    return redirect("model", slug)


@require_POST
def release_model(request: HttpRequest, slug: str) -> HttpResponse:
    current_model.change_learning(project_for(request.user, slug, Role.LEAD), pinned=False)
    return redirect("model", slug)


@require_POST
def export_model(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    job_requests.start_model_export(
        queries.require_model(project, posted_id(request, "model")), signed_in(request.user)
    )
    return redirect("model", slug)
