"""When the loop trains next. The loop acts on these answers, and the pages report them."""

from enum import Enum, auto
from typing import NamedTuple

from annotator.models import Job, Project
from mlbackend.models import TrainedModel
from mlbackend.queries.contexts import training_contexts
from mlbackend.queries.learning import last_training, latest_trained, learning_of
from mlbackend.selection.policy import FIRST_MODEL_AFTER, MIN_CHANGES, changes_between_trainings


class Obstacle(Enum):
    UNDER_WAY = auto()
    SWITCHED_OFF = auto()
    TOO_FEW_MARKED = auto()
    TOO_FEW_CHANGES = auto()
    # The last training was cancelled or failed, so the loop waits for new data before it tries again.
    CANCELLED = auto()
    FAILED = auto()


class NextTraining(NamedTuple):
    """What keeps the loop from training now, if anything, and how many more submissions would clear it."""

    obstacle: Obstacle | None
    submissions: int = 0


def changes_until_retraining(model: TrainedModel, project: Project) -> int:
    return max(model.data_version + changes_between_trainings(model.contexts) - project.data_version, 0)


def next_training(project: Project) -> NextTraining:
    """The one rule for when to train. Both the loop and the pages call it."""
    last = last_training(project)
    if last and last.is_active:
        return NextTraining(Obstacle.UNDER_WAY)
    if not learning_of(project).automatic:
        return NextTraining(Obstacle.SWITCHED_OFF)
    waits = []
    if last and last.state != Job.State.DONE:
        ending = Obstacle.CANCELLED if last.state == Job.State.CANCELLED else Obstacle.FAILED
        waits.append(NextTraining(ending, last.arguments["data_version"] + MIN_CHANGES - project.data_version))
    if (latest := latest_trained(project)) and latest.fits(project):
        waits.append(NextTraining(Obstacle.TOO_FEW_CHANGES, changes_until_retraining(latest, project)))
    marked = training_contexts(project)[:FIRST_MODEL_AFTER].count()
    waits.append(NextTraining(Obstacle.TOO_FEW_MARKED, FIRST_MODEL_AFTER - marked))
    longest = max(waits, key=lambda wait: wait.submissions)
    return longest if longest.submissions > 0 else NextTraining(None)


def submissions_until_retraining(project: Project) -> int | None:
    obstacle, submissions = next_training(project)
    return submissions if obstacle is not Obstacle.SWITCHED_OFF and latest_trained(project) else None
