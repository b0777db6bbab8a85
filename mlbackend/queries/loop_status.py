"""What the pages say of the loop, worked out from the rules that it runs by. Nothing here loads torch."""

from typing import NamedTuple

from annotator.corpus.wording import counted
from annotator.models import Job, Project, Suggestion
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import current_model
from mlbackend.queries.schedule import NextTraining, Obstacle, next_training
from mlbackend.selection.policy import FIRST_MODEL_AFTER


class Suggesting(NamedTuple):
    yes: bool
    reason: str


def suggesting(model: TrainedModel, project: Project) -> Suggesting:
    """Whether the current model suggests, and why."""
    if not model.fits(project):
        return Suggesting(False, "It was trained before the scheme's rules changed.")
    return Suggesting(model.is_suggesting(project), model.standing)


def training_outlook(project: Project) -> str:
    """A sentence that says when the next model will be trained."""
    return _outlook(project, next_training(project))


def _outlook(project: Project, upcoming: NextTraining) -> str:
    obstacle, left = upcoming
    match obstacle:
        case Obstacle.UNDER_WAY if project.jobs.filter(kind="train", state=Job.State.RUNNING).exists():
            return "A model is training now."
        case Obstacle.SWITCHED_OFF:
            return "Automatic training is switched off."
        case Obstacle.TOO_FEW_MARKED:
            marked = FIRST_MODEL_AFTER - left
            return f"A model trains by itself once {FIRST_MODEL_AFTER} training contexts are marked: {marked} so far."
        case Obstacle.TOO_FEW_CHANGES:
            return f"The next model trains after {counted(left, 'more submission')}."
        case Obstacle.CANCELLED | Obstacle.FAILED:
            ended = "was cancelled" if obstacle is Obstacle.CANCELLED else "failed"
            return f"The last training {ended}. The next starts by itself after {counted(left, 'more submission')}."
    return "A training is due, and starts once the worker is free."


def first_model_activity(project: Project) -> str:
    """What the workers are doing while everyone waits for the first suggestions."""
    if not (model := current_model(project)):
        return _first_training(project, next_training(project))
    doing = _progress(project, "suggest", f"Model {model.number} is making suggestions")
    return doing if doing and not Suggestion.objects.filter(context__project=project).exists() else ""


def _first_training(project: Project, upcoming: NextTraining) -> str:
    if upcoming.obstacle is Obstacle.UNDER_WAY:
        return _progress(project, "train", "The first model is on its way")
    # The demo's first page opens before its training is queued. It needs a banner already, to start polling.
    return "" if upcoming.obstacle else "The first model is about to train."


def note_for_annotators(project: Project, is_served: bool = False) -> str:
    """A note on the model for the editor. `is_served` means that the context has a suggestion or is submitted."""
    if not (model := current_model(project)):
        upcoming = next_training(project)
        if training := _first_training(project, upcoming):
            return f"{training} Its suggestions will appear once they save work."
        return "" if upcoming.obstacle is Obstacle.SWITCHED_OFF else _outlook(project, upcoming)
    if not model.fits(project):
        return "" if is_served else "The rules have changed, so suggestions wait for a new model."
    if not model.suggests:
        return "" if is_served else "The model is still learning. Its suggestions will appear once they save work."
    doing = "" if is_served else _progress(project, "suggest", f"Model {model.number} is making suggestions")
    return f"{doing} {model.fallback}".strip()


def _progress(project: Project, kind: str, title: str) -> str:
    active = project.jobs.filter(kind=kind, state__in=Job.ACTIVE)
    if not (job := active.values_list("state", "message", "progress").first()):
        return ""
    state, message, done = job
    stage = "Waiting for a worker" if state == Job.State.QUEUED else message or "Starting"
    return f"{title}. {stage}{f', {done:.0%}' if done else ''}."
