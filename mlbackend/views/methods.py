"""Where a lead sets up the loop, trains another method or brings in a model."""

from typing import Any, TypeVar

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.access import project_for, signed_in
from annotator.models import Role
from annotator.views.forms import attempt
from mlbackend.actions import current_model, job_requests, loop
from mlbackend.queries import learning as queries
from mlbackend.views.forms import LearningForm, MethodForm, ModelUploadForm

F = TypeVar("F", bound=Form)


def methods_page(request: HttpRequest, slug: str) -> HttpResponse:
    project, author = project_for(request.user, slug, Role.LEAD), signed_in(request.user)
    learning, model = queries.learning_of(project), queries.current_model(project)

    def form(kind: type[F], prefix: str, **options: Any) -> F:
        posted = (request.POST, request.FILES) if prefix in request.POST else ()
        return kind(*posted, prefix=prefix, label_suffix="", **options)  # type: ignore[misc]

    def save(given: dict[str, Any]) -> bool:
        if changes := settings.changes():
            current_model.change_learning(project, **changes)
        return True

    has_expression = bool(project.scheme.expression)
    initial = vars(learning) | {"blind_percent": project.blind_percent}
    settings = form(
        LearningForm,
        "loop",
        initial=initial,
        current=model and model.number,
        usual_generator="" if has_expression else None,
    )
    generator = learning.generator if has_expression else None
    another = {"learner": learning.learner if has_expression else "accurate"}
    once = form(MethodForm, "once", initial=another, usual_encoder=learning.encoder, usual_generator=generator)
    upload = form(ModelUploadForm, "upload")
    if attempt(settings, save):
        messages.success(request, "The loop's settings are saved.")
        return redirect("model", slug)
    if job := attempt(once, lambda given: loop.start_training(project, author, **given, only_if_better=True)):
        if any(job.arguments.get(name, "") != value for name, value in once.cleaned_data.items()):
            messages.error(request, "Another training is under way. Cancel it, or wait for it and ask again.")
        return redirect("model", slug)
    if attempt(upload, lambda given: job_requests.start_model_import(project, given["file"], author)):
        return redirect("model", slug)
    forms = {"settings": settings, "once": once, "upload": upload}
    return render(request, "model/methods.html", {"project": project, "kept": queries.kept_model(project), **forms})
