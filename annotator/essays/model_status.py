"""What the feedback pages say of the current model. Nothing here loads torch."""

from annotator.corpus.wording import counted, figure
from annotator.essays.queries import ModelStatus
from annotator.models import Job, Project
from mlbackend.queries.contexts import training_contexts
from mlbackend.queries.learning import current_model
from mlbackend.selection.policy import FIRST_MODEL_AFTER

# A rule of thumb for when to warn. It chooses nothing about a model.
_FAIR_F1, _FAIR_CONTEXTS = 0.5, 50


def model_status_of(project: Project) -> ModelStatus:
    if not (model := current_model(project)):
        if project.jobs.filter(kind="train", state__in=Job.ACTIVE).exists():
            return ModelStatus(obstacle="The first model is still training. Try again in a few minutes.")
        if training_contexts(project)[:FIRST_MODEL_AFTER].count() == FIRST_MODEL_AFTER:
            return ModelStatus(obstacle="There is no model yet. A lead can train one on the Model page.")
        return ModelStatus(obstacle=f"There is no model yet. One can learn once {FIRST_MODEL_AFTER} essays are marked.")
    if not model.fits(project):
        return ModelStatus(
            obstacle=f"The concepts or rules changed after model {model.number} learnt. It needs retraining."
        )
    evidence, f1s = f"It learnt from {counted(model.contexts, 'essay')}", []
    if scores := model.scores:
        f1s = [scores["spans"]["micro"]["f1"], scores["links"]["f1"]]
        tested = counted(scores["contexts"], "test essay")
        evidence += f". On {tested} its exact F1 is {figure(f1s[0])} for concepts and {figure(f1s[1])} for links"
    else:
        evidence += ", and has not been tested"
    is_weak = not model.suggests or model.contexts < _FAIR_CONTEXTS or any((f1 or 0) < _FAIR_F1 for f1 in f1s)
    return ModelStatus(model.number, "", is_weak, f"{evidence}.")
