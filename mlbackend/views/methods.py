"""Where a lead sets up the loop, trains another method or brings in a model."""

from typing import Any, TypeVar

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.access import project_for, signed_in
from annotator.models import Role
from annotator.views.forms import run_if_valid
from mlbackend.actions import job_requests, loop
from mlbackend.actions.current_model import change_learning
from mlbackend.learners.catalogue import stored_options
from mlbackend.queries.learning import current_model, kept_model, learning_of, loop_settings
from mlbackend.views.forms import LearningForm, MethodForm, ModelUploadForm

F = TypeVar("F", bound=Form)


def methods_page(request: HttpRequest, slug: str) -> HttpResponse:
    project, author = project_for(request.user, slug, Role.LEAD), signed_in(request.user)
    learning, model = learning_of(project), current_model(project)

    def form(kind: type[F], prefix: str, **options: Any) -> F:
        posted = (request.POST, request.FILES) if prefix in request.POST else ()
        return kind(*posted, prefix=prefix, label_suffix="", **options)  # type: ignore[misc]

    def save(given: dict[str, Any]) -> bool:
        if changes := settings.changes():
            change_learning(project, **changes)
        return True

    # A blank option is the installation's in the loop's settings, and the project's in a single training.
    installed = {f"usual_{name}": "" for name in stored_options(project.scheme)}
    own = {f"usual_{name}": learning.options.get(name, "") for name in stored_options(project.scheme)}
    initial = loop_settings(project)
    settings = form(LearningForm, "loop", initial=initial, current=model and model.number, **installed)
    another = {"learner": learning.learner if project.scheme.learnt_field else "accurate"}
    once = form(MethodForm, "once", initial=another, **own)
    upload = form(ModelUploadForm, "upload")
    if run_if_valid(settings, save):
        messages.success(request, "The loop's settings are saved.")
        return redirect("model", slug)
    if job := run_if_valid(once, lambda given: loop.queue_training(project, author, **given, only_if_better=True)):
        if not loop.trains_with(job, once.cleaned_data):
            messages.error(request, "Another training is under way. Cancel it, or wait for it and ask again.")
        return redirect("model", slug)
    if run_if_valid(upload, lambda given: job_requests.start_model_import(project, given["file"], author)):
        return redirect("model", slug)
    forms = {"settings": settings, "once": once, "upload": upload}
    return render(request, "model/methods.html", {"project": project, "kept": kept_model(project), **forms})
