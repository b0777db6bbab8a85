"""Choosing the gold contexts that people practise on, in training rounds and as hidden checks."""

from collections.abc import Iterator
from itertools import chain, islice

from django.db.models import Exists, OuterRef, QuerySet

from annotator.corpus.examples import read_example
from annotator.corpus.scheme import Scheme
from annotator.models import Assignment, Context, Project, Qualification, Round, Split
from annotator.queries.trainees import TrainingStatus

# A shorter sentence, such as a heading, could occur in a rubric example by chance.
_MIN_QUOTE_LENGTH = 15


def practice_contexts(project: Project, contexts: QuerySet[Context]) -> Iterator[Context]:
    """Yields the gold contexts that can test someone, in the order of `draw`. Those that the rubric quotes can't."""
    examples = _normalized(" | ".join(_examples(project.scheme)))
    for context in contexts.filter(gold__isnull=False).exclude(split=Split.TEST).order_by("draw").iterator(20):
        sentences = (_normalized(context.content[start:end]) for start, end in context.sentences)
        if not any(len(sentence) >= _MIN_QUOTE_LENGTH and sentence in examples for sentence in sentences):
            yield context


def outside_training(project: Project) -> QuerySet[Context]:
    in_training = Round.gold_contexts.through.objects.filter(round__project=project).values("context")
    return project.contexts.exclude(pk__in=in_training)


def choose_training_contexts(round: Round) -> int:
    """Keeps the round's contexts that are still suitable, and adds others up to its size. Returns how many it has."""
    met_elsewhere = Assignment.objects.filter(context=OuterRef("pk"), user__in=round.people.all()).exclude(round=round)
    candidates = (
        practice_contexts(round.project, contexts.filter(~Exists(met_elsewhere)))
        for contexts in (round.gold_contexts.all(), outside_training(round.project))
    )
    round.gold_contexts.set(chosen := list(islice(chain.from_iterable(candidates), round.size)))
    return len(chosen)


def replace_revealed_contexts(project: Project) -> None:
    """Replaces training contexts that the rubric now quotes. A round shrinks if there is no other gold for it."""
    for round in project.rounds.filter(kind=Round.Kind.TRAINING):
        if (found := choose_training_contexts(round)) < round.size:
            Round.objects.filter(pk=round.pk).update(size=found)


def _examples(scheme: Scheme) -> Iterator[str]:
    examples = [pattern.example for pattern in scheme.patterns]
    examples += [example for label in scheme.labels for example in label.examples]
    examples += [example for link in scheme.links for example in link.examples]
    return ("".join(words for words, _ in read_example(example, scheme)) for example in examples)


def _normalized(text: str) -> str:
    """Removes the differences between a text and its copy in an example: spacing and the shape of brackets."""
    return "".join(text.split()).replace("[", "(").replace("]", ")")


def store_training_score(status: TrainingStatus) -> None:
    """Stores a finished trainee's result, so that a later change to the round or its gold can't take a pass away."""
    round, user, score = status.result.round, status.result.user_id, status.result.score
    result = {"score": score, "passed": status.passed}
    if not (status.remaining or score is None or round.qualifications.filter(user=user, **result).exists()):
        Qualification.objects.update_or_create(round=round, user_id=user, defaults=result)
