"""The work behind feedback: summing up a class, and having the model mark essays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import msgspec
from django.utils import timezone

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.formats.spreadsheet import BYTE_ORDER_MARK, csv_lines
from annotator.corpus.markup import Markup
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import counted
from annotator.corpus.wrapping import unwrapped
from annotator.essays import queries
from annotator.essays.class_summary import ClassSummary, MarkedBy, summarize, table
from annotator.essays.feedback import Feedback, readable
from annotator.essays.models import FeedbackReport, ModelMarks
from annotator.extensions import model_backend
from annotator.jobs.queue import enqueue, enqueue_sole
from annotator.jobs.runner import Attempt, Work
from annotator.models import Context, Job, Project, User

SUM_UP, MARK_CLASS, MARK_ESSAY, PASTED = "sum-up-class", "mark-class", "mark-essay", "pasted-essay"
MAX_ESSAY_CHARACTERS = 20_000
# A project up to this size is summed up in the request, which is quicker than waiting for a worker.
SUMMED_UP_AT_ONCE = 200
_PASTED_KEPT = timedelta(days=1)
_PAUSE_AFTER_FAILURE = timedelta(minutes=1)
_BATCH = 16


def sum_up(project: Project, work: Work) -> FeedbackReport:
    """Compute the project's report, without saving it."""
    ideal, stamp, total = queries.ideal_of(project), queries.stamp_of(project), project.contexts.count()

    def essays() -> Iterator[tuple[int, MarkedBy, Feedback]]:
        for done, (id, by, markup) in enumerate(queries.counted_marks(project)):
            work.progress("Summing up the essays", min(done / max(total, 1), 1))
            yield id, by, ideal.feedback(markup)

    roll = summarize(essays())
    roll.entries.sort(key=lambda entry: entry.id)
    groups = queries.groups_of(project)
    return FeedbackReport(project=project, scheme=project.scheme_version, stamp=stamp, roll=roll, groups=groups)


def run_sum_up(attempt: Attempt) -> dict[str, Any]:
    report = sum_up(attempt.project, attempt)
    with attempt.publishing():
        report.save()
    return {}


def refresh_report(project: Project) -> tuple[FeedbackReport | None, Job | None]:
    """Return the latest report for the current scheme, and the job that is updating it if it is stale."""
    queries.ideal_of(project)
    if project.contexts.count() <= SUMMED_UP_AT_ONCE:
        return sum_up(project, Work()), None
    report = FeedbackReport.objects.filter(project=project, scheme=project.scheme_version).first()
    if report and report.stamp == queries.stamp_of(project):
        return report, None
    last = project.last_job(SUM_UP)
    if last and last.state == Job.State.FAILED and timezone.now() - last.created < _PAUSE_AFTER_FAILURE:
        return report, last
    return report, enqueue_sole(project, SUM_UP)


def table_lines(project: Project, roll: ClassSummary) -> Iterator[str]:
    yield BYTE_ORDER_MARK
    columns = queries.metadata_columns(roll.entries)
    yield from csv_lines(table(roll, queries.ideal_of(project), queries.named(roll.entries, columns), columns))


def _model_number(project: Project) -> int:
    if (status := queries.model_status_of(project)).number is None:
        raise InputError(status.obstacle)
    return status.number


def _marked(project: Project, texts: Iterable[Text]) -> Iterator[Markup]:
    backend = model_backend()
    assert backend, "These jobs exist only while learning is on."
    return (
        record.markup or Markup() for record in backend.mark_records(project, (Record("", "", text) for text in texts))
    )


def start_marking_class(project: Project, author: User) -> Job:
    queries.ideal_of(project)
    _model_number(project)
    return enqueue_sole(project, MARK_CLASS, author)


def marking_of(context: Context) -> Job | None:
    """Return the latest job that was started to mark this one essay."""
    return context.project.jobs.filter(kind=MARK_ESSAY, arguments={"context": context.pk}).order_by("pk").last()


def start_marking_essay(context: Context, author: User) -> Job:
    queries.ideal_of(context.project)
    _model_number(context.project)
    _check_length(context.content)
    if (job := marking_of(context)) and job.is_active:
        return job
    return enqueue(context.project, MARK_ESSAY, author, context=context.pk)


def mark_essays(project: Project, work: Work, only: int | None = None) -> int:
    """Have the model mark the essays that neither it nor a person has marked, or `only` one. Saves each batch."""
    number = _model_number(project)
    due = project.contexts.filter(pk=only) if only else queries.awaiting_model(project, number)
    ids = list(due.order_by("pk").values_list("pk", flat=True))
    batches = [ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH)]
    work.progress("Loading the model", 0)
    markups = _marked(project, (Context.objects.get(pk=id).text for id in ids))
    for done, batch in enumerate(batches):
        rows = [ModelMarks(context_id=id, model_number=number, markup=next(markups)) for id in batch]
        with work.publishing():
            ModelMarks.objects.filter(context__in=batch).delete()
            ModelMarks.objects.bulk_create(rows)
        work.progress("Marking essays", (done + 1) / len(batches))
    return len(ids)


def run_marking(attempt: Attempt) -> dict[str, Any]:
    marked = mark_essays(attempt.project, attempt, attempt.job.arguments.get("context"))
    return {"lines": [f"The model marked {counted(marked, 'essay')}."]}


def _check_length(content: str) -> None:
    if len(content) > MAX_ESSAY_CHARACTERS:
        limit = f"{MAX_ESSAY_CHARACTERS:,} characters at most"
        raise InputError(f"An essay that is marked while you wait may have {limit}. This has {len(content):,}.")


def paste(project: Project, content: str, author: User) -> Job:
    """Queue a job that marks a pasted essay. The essay is stored only in that job, and is deleted with it."""
    queries.ideal_of(project)
    content = content.replace("\r\n", "\n").strip()
    _check_length(content)
    if not any(map(str.isalnum, content)):
        raise InputError("There are no words in this. Paste the text of an essay.")
    _model_number(project)
    return enqueue(project, PASTED, author, text=unwrapped(content))


def run_pasted(attempt: Attempt) -> dict[str, Any]:
    project = attempt.project
    number, text = _model_number(project), segment(attempt.job.arguments["text"], lines_end_sentences=True)
    attempt.progress("The model is reading the essay", 0)
    markup = next(_marked(project, [text]))
    return msgspec.to_builtins({"model": number, "markup": markup, "sentences": text.sentences, "tokens": text.tokens})


@dataclass(frozen=True)
class Pasted:
    text: Text
    marks: queries.Marks


def pasted_essay(job: Job) -> Pasted | None:
    """Return the marked essay, or None until the job is done."""
    if job.state != Job.State.DONE or not job.project:
        return None
    sentences, tokens = (msgspec.convert(job.result[name], list[Range]) for name in ("sentences", "tokens"))
    markup = readable(msgspec.convert(job.result["markup"], Markup), job.project.scheme)
    return Pasted(Text(job.arguments["text"], sentences, tokens), queries.Marks("model", markup, job.result["model"]))


def discard_old_essays() -> None:
    old = Job.objects.filter(kind=PASTED, created__lt=timezone.now() - _PASTED_KEPT)
    if old.exists():
        old.delete()
