"""The lead's model page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.access import project_for, signed_in
from annotator.corpus.scores import score_rows
from annotator.models import Role, Split, Suggestion
from mlbackend import loop, queries
from mlbackend.learners.catalogue import LEARNERS
from mlbackend.models import TrainedModel


def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "POST":
        loop.start_training(project, signed_in(request.user))
        return redirect("model", slug)
    model = queries.current_model(project)
    parts = {
        "project": project,
        "model": model,
        "method": LEARNERS[model.learner].summary if model else "",
        "score_rows": score_rows(model.scores) if model and model.scores else [],
        "until_retraining": loop.changes_until_retraining(model, project) if model else None,
        "models": TrainedModel.objects.filter(project=project).order_by("-number")[:30],
        "job": project.jobs.filter(kind__in=("train", "suggest")).order_by("pk").last(),
        "marked": queries.training_contexts(project).count(),
        "first_after": loop.FIRST_MODEL_AFTER,
        "test_contexts": project.contexts.filter(split=Split.TEST).count(),
        "waiting": queries.waiting(project).count(),
        "suggested": Suggestion.objects.filter(context__in=queries.waiting(project)).count(),
    }
    return render(request, "model/model.html", parts)
