"""Which of a project's models is the current one, and how its loop runs. Nothing here loads torch."""

from typing import Any

from django.db import transaction
from django.db.models import Max

from annotator import audit
from annotator.actions.file_jobs import discard_unfinished
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted
from annotator.models import URGENT, Context, Project, Suggestion
from mlbackend.actions.loop import follow_settings
from mlbackend.learners.catalogue import default_learner, stored_options
from mlbackend.models import Learning, TrainedModel
from mlbackend.queries.learning import current_model, learning_of, models_of

VOUCHED_FOR = "A lead chose it."


def lock(project: Project) -> None:
    """Serialises changes to a project's models. `no_key` lets annotators' rows still reference the project."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


def kept_out_by(kept: TrainedModel) -> str:
    return f"A lead had chosen to keep model {kept.number}."


def add_model(model: TrainedModel, *, as_current: bool) -> None:
    """Number and store a new model. Call it inside a transaction."""
    lock(model.project)
    model.number = (models_of(model.project).aggregate(last=Max("number"))["last"] or 0) + 1
    model.was_current = as_current
    model.save()
    if as_current:
        _make_current(model, pinned=False)
    origin = f"from {model.imported_from}" if model.imported_from else f"on {counted(model.contexts, 'context')}"
    detail = f"Model {model.number} ({model.learner}) {origin}{', now the current one' if as_current else ''}"
    audit.record(model.project, "model.imported" if model.imported_from else "model.trained", detail)


def use_model(model: TrainedModel) -> None:
    """Makes a lead's choice the current model, and pins it. It suggests even if it had not earned that."""
    if not model.fits(model.project):
        raise InputError(f"Model {model.number} was trained before the scheme's rules changed, so it can't be used.")
    with transaction.atomic():
        lock(model.project)
        if not models_of(model.project).filter(pk=model.pk).exists():
            raise InputError(f"Model {model.number} has just been deleted, to make room for newer ones.")
        ousted, model.chosen = current_model(model.project), True
        if not model.suggests:
            model.suggests, model.standing = True, VOUCHED_FOR
        _make_current(model, pinned=True)
        audit.record(model.project, "model.chosen", f"Model {model.number}")
    # A newer model overwrites suggestions gradually. After a roll back, the ousted model's must go at once.
    if ousted and ousted.number > model.number:
        withdraw_suggestions(model.project)


@transaction.atomic
def change_learning(project: Project, blind_percent: int | None = None, **changes: Any) -> None:
    """`changes` are fields of `Learning` and options of learners. Everything else stays as it is."""
    if "strategy" in changes and changes["strategy"] != learning_of(project).strategy:
        _forget_order(project)
    lock(project)
    # Read under the lock, so that a change to another option at the same moment is not lost.
    learning, option_names = learning_of(project), stored_options()
    options = learning.options | {name: value for name, value in changes.items() if name in option_names}
    columns = {name: value for name, value in changes.items() if name not in option_names}
    columns["options"] = options
    Learning.objects.update_or_create(
        project=project, defaults=columns, create_defaults={"learner": learning.learner} | columns
    )
    follow_settings(project, before=learning)
    if changes.get("pinned"):
        models_of(project).filter(current=True).update(chosen=True)
    if blind_percent is not None:
        project.blind_percent = blind_percent
        project.save(update_fields=["blind_percent"])
    audit.record(project, "learning.changed", audit.describe_settings(**changes, blind_percent=blind_percent))


def withdraw_suggestions(project: Project) -> None:
    """Never call this under `lock`: a submission locks these rows before the project's, and would deadlock."""
    Suggestion.objects.filter(context__project=project).delete()
    _forget_order(project)


def discard_half_models() -> None:
    for project in Project.objects.all():
        discard_unfinished(f"models/{project.pk}/*", set(models_of(project).values_list("folder", flat=True)))


def _forget_order(project: Project) -> None:
    Context.objects.filter(project=project, priority__gte=0, priority__lt=URGENT).update(priority=-1)


def _make_current(model: TrainedModel, *, pinned: bool) -> None:
    models_of(model.project).filter(current=True).update(current=False)
    model.current = model.was_current = True
    model.save()
    at_first = {"pinned": pinned, "learner": default_learner(model.project.scheme)}
    Learning.objects.update_or_create(project=model.project, defaults={"pinned": pinned}, create_defaults=at_first)
