"""Working out the figures of the model page, in a worker."""

from dataclasses import replace
from typing import Any

from annotator.corpus.agreement.report import report as agreement_report
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.outdated_marks import without_outdated
from annotator.corpus.scheme_changes import may_affect_work
from annotator.corpus.scores import Score
from annotator.corpus.suggestion_outcomes import was_worked_from
from annotator.jobs.runner import Attempt, Work
from annotator.models import AgreementReport, Assignment, Project, Split
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.submissions import submitted
from mlbackend.actions import storage
from mlbackend.actions.pruning import LATEST_KEPT, worth_keeping
from mlbackend.actions.score_cache import outcomes_on
from mlbackend.evaluation.figures import ModelRow, ReportFigures
from mlbackend.evaluation.measures import MICRO, STATEMENTS, F1Measure, Run, all_measures
from mlbackend.evaluation.suggestion_use import Submitted, acceptance, effects
from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.models import ModelReport, TrainedModel
from mlbackend.queries.contexts import MarkedContext, earlier_rules, held_out_contexts, read_marked, reported_on
from mlbackend.queries.learning import learning_of, report_stamp, require_model
from mlbackend.selection.policy import RANDOM
from mlbackend.selection.stopping import Stage, advise

# These limits keep the job short, however old and large the project is.
MOST_CONTEXTS, LATEST_MODELS, LATEST_ANNOTATIONS = 300, LATEST_KEPT, 2000
_FEWEST_CONTEXTS = 5


def build_report(project: Project, work: Work) -> ModelReport:
    stamp, current = report_stamp(project), require_model(project)
    held_out = read_marked(project, held_out_contexts(project))
    basis, contexts = _reported_on(project) or ("held-out", held_out)
    models = [model for model in worth_keeping(project) if model.fits(project)]
    # A model from before contexts were held out may have learnt from them.
    unbiased = [model for model in models if model.held_out is not None]
    on_held_out = _runs(unbiased, held_out, work)
    runs = on_held_out if basis == "held-out" else _runs(models, contexts, work)
    human = _human_agreement(project)

    trained = [model for model in on_held_out if not model.imported_from]
    learner = max((model.learner for model in trained), key=[model.learner for model in trained].count, default="")
    stages = [Stage(one.contexts, on_held_out[one], one.number) for one in reversed(trained) if one.learner == learner]
    advice, (shown, assisted, blind) = advise(stages, human.get(MICRO.key)), _work_with_suggestions(project)
    figures: ReportFigures = {
        "basis": basis,
        "contexts": len(contexts),
        "current": current.number,
        "human": human.get(MICRO.key),
        "runs": [_run_row(model, run, runs.get(current), project) for model, run in runs.items()],
        "scores": [
            {**_score(measure, runs[current]), "title": measure.title, "human": human.get(measure.key)}
            for measure in all_measures(project.scheme)
            if current in runs and measure.of(runs[current]) is not None
        ],
        "advice": {
            "verdict": advice.verdict,
            "headline": advice.headline,
            "evidence": advice.evidence,
            "learner": learner,
            "model": stages[-1].number if stages else None,
        },
        "acceptance": acceptance(shown, project.scheme),
        "effects": effects(assisted, blind, project.scheme),
    }
    with work.publishing():
        return ModelReport.objects.update_or_create(project=project, defaults={"stamp": stamp, "figures": figures})[0]


@storage.showing_downloads
def run_report(attempt: Attempt) -> dict[str, Any]:
    build_report(attempt.project, attempt)
    return {}


def _reported_on(project: Project) -> tuple[str, list[MarkedContext]] | None:
    for split in (Split.TEST, Split.DEV):
        if len(contexts := reported_on(project, split, MOST_CONTEXTS)) >= _FEWEST_CONTEXTS:
            return split.value, contexts
    return None


def _runs(models: list[TrainedModel], contexts: list[MarkedContext], work: Work) -> dict[TrainedModel, Run]:
    runs: dict[TrainedModel, Run] = {}
    # Trying to download from a hub that doesn't answer takes a minute, so a failed download is not tried again.
    unavailable: set[tuple[object, ...]] = set()
    for done, model in enumerate(models if contexts else ()):
        work.progress("Scoring the models", done / len(models))
        if (pretrained := (model.sentence_encoder, *sorted(model.options.items()))) not in unavailable:
            try:
                runs[model] = outcomes_on(model, contexts, work)
            except EncoderUnavailable:
                unavailable.add(pretrained)
    return runs


def _score(measure: F1Measure, run: Run) -> Score:
    return {**measure.score(run), "support": measure.support(run)}


def _run_row(model: TrainedModel, run: Run, current: Run | None, project: Project) -> ModelRow:
    row: ModelRow = {
        "number": model.number,
        "learner": model.learner,
        "contexts": model.contexts,
        **_score(MICRO, run),
        "imported": bool(model.imported_from),
        "statements": STATEMENTS.of(run) if project.scheme.roles else None,
    }
    if current is not None and current is not run and row["f1"] is not None:
        row["lead"], row["p"] = row["f1"] - (MICRO.of(current) or 0), MICRO.p_value([run], [current])
    return row


def _human_agreement(project: Project) -> dict[str, float | None]:
    """Mean pairwise F1 on blind work, under the keys of the measures."""
    report = AgreementReport.objects.filter(project=project, scope=BLIND).only("figures").first()
    if not report or not report.figures["contexts"]:
        return {}
    figures = _agreement_on_present_marks(project) if report.figures.get("rubric_changes") else report.figures
    spans, statements, links = (figures[part] for part in ("spans", "statements", "links"))
    return {
        MICRO.key: spans["exact_f1"],
        "statements": statements and statements["f1"],
        "links": links and links["end_to_end"]["f1"],
        **{f"label:{label}": row["f1"] for label, row in spans["labels"].items()},
    }


def _agreement_on_present_marks(project: Project) -> Any:
    """Models aren't scored on marks that the rubric has stopped allowing, so here people aren't either."""
    scope, earlier = scope_named(project, BLIND), earlier_rules(project)

    def trimmed(one: SharedContext) -> SharedContext:
        markups = {name: without_outdated(its, one.text, project.scheme, earlier) for name, its in one.markups.items()}
        return replace(one, markups=markups)

    return agreement_report(map(trimmed, scope.shared()), scope.names(), project.scheme).figures


def _work_with_suggestions(project: Project) -> tuple[list[Submitted], list[Submitted], list[Submitted]]:
    """All work that started from a suggestion, the part of it that is comparable with blind work, and blind work.

    Only work under the present rules counts, or a change of the rubric would look like an effect of suggestions.
    """
    present = [one for one in project.schemes.all() if not may_affect_work(one.definition, project.scheme)]
    work = submitted(project).filter(revision__scheme__in=present).order_by("-revision")
    work = work.exclude(suggestion__isnull=True, withheld__isnull=True)
    columns = ("revision__markup", "suggestion", "withheld", "active_seconds", "assignment__reason")
    rows = list(work.values_list(*columns, "context")[:LATEST_ANNOTATIONS])
    answered = project.contexts.filter(pk__in=[row[-1] for row in rows if row[0].answers])
    texts = {context.pk: context.text for context in answered}
    shown = [
        (Submitted(markup, seen, seconds, texts.get(id)), why)
        for markup, seen, _, seconds, why, id in rows
        if seen is not None and was_worked_from(seen, markup)
    ]
    blind = [Submitted(markup, withheld, seconds) for markup, _, withheld, seconds, *_ in rows if withheld is not None]
    # A context that was asked for, or opened before a model had scored it, could not have gone out blind.
    drawn = Assignment.Reason.RANDOM if learning_of(project).strategy == RANDOM else Assignment.Reason.UNCERTAINTY
    return [one for one, _ in shown], [one for one, why in shown if why == drawn], blind
