"""The actions behind the map's page and API. Nothing here loads torch."""

from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from annotator.actions.planning import request_annotation
from annotator.corpus.errors import InputError
from annotator.jobs.queue import enqueue, enqueue_sole
from annotator.models import Context, Job, Project, User
from annotator.papers.actions.importing import add_window
from annotator.papers.context_selection import DEFAULT_WINDOW
from annotator.papers.map.models import MapRow, MapState
from annotator.papers.map.rows import Filters, window_for
from annotator.papers.models import Paper
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import require_model

_SEARCHES_KEPT = timedelta(days=1)
_PAUSE_AFTER_FAILURE = timedelta(minutes=1)


def unmined(model: TrainedModel) -> QuerySet[Paper]:
    return Paper.objects.filter(project=model.project_id).exclude(mined__model_number=model.number).order_by("pk")


def model_to_mine_with(project: Project) -> TrainedModel:
    if not project.papers.exists():
        raise InputError(f"{project.name} has no papers. Import some first.")
    if not (model := require_model(project)).fits(project):
        raise InputError(f"Model {model.number} was trained before the scheme's rules changed. Train another first.")
    return model


@transaction.atomic
def start_mining(project: Project, author: User) -> Job:
    """Queue a job that marks the papers which the current model hasn't marked yet."""
    Project.objects.select_for_update().get(pk=project.pk)
    active = project.jobs.filter(kind="mine", state__in=Job.ACTIVE).order_by("pk").last()
    return active or enqueue(project, "mine", author, model=model_to_mine_with(project).number)


def refresh_people(project: Project) -> Job | None:
    """If the rows from people's annotations are stale, return the job that is updating them."""
    seen = MapState.objects.filter(project=project).values_list("data_version", flat=True).first() or 0
    if seen >= project.data_version or not project.papers.exists():
        return None
    last = project.last_job("map-people")
    if last and last.state == Job.State.FAILED and timezone.now() - last.created < _PAUSE_AFTER_FAILURE:
        return last
    return enqueue_sole(project, "map-people")


def search_by_meaning(project: Project, question: str, filters: Filters, author: User) -> Job:
    """Queue a search, or reuse the job of the same search on the same map. Its result has the ranked `rows`."""
    newest = project.map_rows.aggregate(last=Max("pk"))["last"]
    arguments = {"question": question, "filters": asdict(filters), "up_to": newest}
    searches = project.jobs.filter(kind="map-search")
    for job in searches.order_by("-pk")[:50]:
        is_stale_failure = (
            not job.is_active and job.state != Job.State.DONE and timezone.now() - job.created > _PAUSE_AFTER_FAILURE
        )
        if job.arguments == arguments and not is_stale_failure:
            return job
    searches.filter(finished__lt=timezone.now() - _SEARCHES_KEPT).delete()
    return enqueue(project, "map-search", author, **arguments)


@transaction.atomic
def send_for_annotation(row: MapRow) -> Context:
    """Put the row's context at the head of the queue. If it is already annotated, one more person gets it."""
    context = row.context or add_window(row.paper, range(*window_for(row, DEFAULT_WINDOW)))
    request_annotation(context)
    if row.model_number is not None:
        first, stop = context.metadata["sentences"]
        row.paper.map_rows.exclude(model_number=None).filter(sentence__gte=first, sentence__lt=stop).update(
            context=context
        )
    return context
