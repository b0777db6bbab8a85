"""The models of a project, and the contexts that they learn from and suggest for. Nothing here loads torch."""

import hashlib
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import SENT
from annotator.corpus.markup import Markup
from annotator.corpus.text import Range
from annotator.models import Context, Gold, Project, Queue, Split, Suggestion
from annotator.models.prepared import first, prepared
from annotator.queries.submissions import best_markup, submitted
from mlbackend.learners.catalogue import usual_learner
from mlbackend.learners.contract import Example
from mlbackend.models import Doubt, Learning, TrainedModel
from mlbackend.selection.policy import SAMPLE as SAMPLE

_learning = prepared(lambda project: Learning.objects.filter(project=project))
_current = prepared(lambda project: TrainedModel.objects.filter(project=project, current=True))


class Marked(NamedTuple):
    id: int
    source: str
    example: Example
    # Its sentences in its paper, and whether someone picked them.
    stretch: Range | None = None
    is_picked: bool = False

    @property
    def digest(self) -> str:
        return digest_of(self.example.markup)


def digest_of(markup: Markup) -> str:
    """It changes when a span, link or answer does, and not with ids, order, origins or notes."""
    spans = markup.spans_by_id()
    links = sorted((link.type, spans[link.source].key, spans[link.target].key) for link in markup.links)
    answers = sorted((name, answer.value) for name, answer in markup.answers.items())
    return hashlib.sha256(repr((sorted(span.key for span in markup.spans), links, *answers)).encode()).hexdigest()[:32]


def learning_of(project: Project) -> Learning:
    return first(_learning(project.pk)) or Learning(project=project, learner=usual_learner(project.scheme))


def models_of(project: Project) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(project=project).order_by("-number")


def current_model(project: Project) -> TrainedModel | None:
    return first(_current(project.pk))


def require_model(project: Project, number: int | None = None) -> TrainedModel:
    """The current one, unless a number is given."""
    if number is None and (model := current_model(project)):
        return model
    if number is None:
        raise InputError(f"{project.name} has no model yet. Train one first.")
    if not (0 <= number < 2**31 and (model := models_of(project).filter(number=number).first())):
        raise InputError(f"{project.name} has no model {number}.")
    return model


def model_state(model: TrainedModel) -> dict[str, int | bool]:
    """For a job's result. What the job says of the model is true for as long as this stays the same."""
    return {"model": model.number, "current": model.current, "suggesting": model.is_suggesting(model.project)}


def marked(project: Project) -> QuerySet[Context]:
    return project.contexts.filter(Q(gold__isnull=False) | Exists(submitted(project).filter(context=OuterRef("pk"))))


def training_contexts(project: Project) -> QuerySet[Context]:
    return marked(project).filter(split__in=("", Split.TRAIN))


def held_out_contexts(project: Project) -> QuerySet[Context]:
    return training_contexts(project).filter(placement__held_out=True)


def read_marked(project: Project, contexts: QuerySet[Context]) -> list[Marked]:
    return [_described(*found) for found in best_markup(project, contexts.select_related("source"))]


def _described(context: Context, markup: Markup) -> Marked:
    plain = Marked(context.pk, context.source.name, Example(context.text, markup))
    match context.metadata:
        case {"sentences": [int(first), int(stop)], "chosen_as": str(method)}:
            return plain._replace(stretch=(first, stop), is_picked=method == SENT)
    return plain


def reported_on(project: Project, split: str, most: int | None = None) -> list[Marked]:
    """A split's marked contexts, or a random few. Those picked from the map would flatter a model, so they are out."""
    contexts = marked(project).filter(split=split)
    if most:
        contexts = project.contexts.filter(pk__in=list(contexts.order_by("draw").values_list("pk", flat=True)[:most]))
    return [context for context in read_marked(project, contexts) if not context.is_picked]


def marked_split(project: Project, split: str) -> list[Marked]:
    if not (found := reported_on(project, split)):
        raise InputError(f"No context of the {split} split is marked.")
    return found


def waiting(project: Project) -> QuerySet[Context]:
    """Contexts that may be handed out with a suggestion."""
    return Context.objects.filter(round__in=list(project.rounds.filter(is_open=True)), queue=Queue.ORDINARY)


def learning_counts(project: Project) -> dict[str, int]:
    return {
        "marked": training_contexts(project).count(),
        "waiting": waiting(project).count(),
        "suggested": Suggestion.objects.filter(context__in=waiting(project)).count(),
        "ranked": project.doubts.count(),
    }


def open_doubts(project: Project, dismissed: bool = False) -> QuerySet[Doubt]:
    """The most probable mistake first, leaving out contexts with new gold or work. Or those that were `dismissed`."""
    later_gold = Gold.objects.filter(context=OuterRef("context"), pk__gt=OuterRef("last_gold"))
    later_work = submitted(project).filter(context=OuterRef("context"), revision__gt=OuterRef("last_revision"))
    doubts = Doubt.objects.filter(~Exists(later_gold), ~Exists(later_work), project=project, dismissed=dismissed)
    return doubts.filter(score__gt=0).select_related("context").order_by("-score", "pk")


def doubts_about(context: Context) -> list[str]:
    doubt = open_doubts(context.project).filter(context=context).first()
    return doubt.sentences if doubt else []
