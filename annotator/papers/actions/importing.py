"""Importing papers into a project, and choosing more contexts from the papers that it has."""

import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from django.db import transaction

from annotator.actions.importing.pipeline import named_scheme
from annotator.actions.long_writes import long_write
from annotator.actions.overlap import replan
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, SENT, Record, Split
from annotator.corpus.wording import counted, quoted
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt, Work
from annotator.models import Context, Job, Project, Round, User
from annotator.papers import paper as values
from annotator.papers.actions.store import IncomingPaper, PaperReport, lock, records_of, store_contexts, store_papers
from annotator.papers.context_selection import (
    DEFAULT_WINDOW,
    FOCUS,
    ContextSelector,
    fits_a_context,
    method_named,
    record_of,
)
from annotator.papers.dedup import fingerprint
from annotator.papers.models import Paper
from annotator.papers.queries import context_selector, duplicate_index, stretches_of
from annotator.papers.readers import reading
from annotator.papers.readers.reading import PAPER_FORMATS
from annotator.schemes import focus_of
from annotator.schemes.lookup import AUTO

__all__ = ["PAPER_FORMATS", "PaperOptions", "PaperReport", "add_window", "import_papers"]


@dataclass(frozen=True)
class PaperOptions:
    format: str = ""
    scheme: str = ""
    # How contexts are chosen. By default by the scheme's focus, or as paragraphs where it has none.
    contexts: str = ""
    window: int = DEFAULT_WINDOW
    split: str = ""
    preview: bool = False
    # The encoding of plain text files. XML and PDF name their own.
    encoding: str = ""


@dataclass(frozen=True)
class Outcome:
    """The result of reading one file."""

    name: str
    paper: values.Paper | None = None
    fingerprint: Sequence[int] = ()
    same_as: str = ""
    failure: str = ""


def read_all(project: Project | None, findings: reading.FoundFiles, work: Work) -> Iterator[Outcome]:
    yield from (Outcome(error.file, failure=str(error)) for error in findings.failures)
    seen = duplicate_index(project)
    for at, (file, format) in enumerate(findings.files):
        work.progress("Reading", at / len(findings.files))
        try:
            paper = reading.read_paper(file, format)
        except InputError as error:
            yield Outcome(file.name, failure=str(error))
            continue
        hashes = fingerprint(paper.text)
        if not (original := seen.original_of(hashes)):
            seen.add(paper.name, hashes)
        yield Outcome(file.name, paper, hashes, original)


def import_papers(
    project: Project | str, paths: Sequence[Path], options: PaperOptions, work: Work, author: User | None = None
) -> PaperReport:
    """Given a name instead of a project, it creates the project. It fails only if no paper at all can be read.

    A paper that the project has already gives the contexts that are new by this method.
    """
    existing = None if isinstance(project, str) else project
    # Papers have no marks to build a scheme from.
    scheme = named_scheme(existing, "" if options.scheme == AUTO else options.scheme)
    selector = context_selector(existing, scheme, options.contexts, options.window)
    report = PaperReport(selector.describe(), existing, options.preview)
    arrivals = []
    with tempfile.TemporaryDirectory() as scratch:
        findings = reading.gather(paths, options.format, Path(scratch), options.encoding)
        report.passed_over = findings.passed_over
        for outcome in read_all(existing, findings, work):
            if outcome.paper is None:
                report.failures.append(outcome.failure)
            elif outcome.same_as:
                report.duplicates.append((outcome.name, outcome.same_as))
            else:
                records = records_of(outcome.paper, selector.choose(outcome.paper), selector.method, report)
                arrivals.append(IncomingPaper(outcome.paper, list(outcome.fingerprint), records))
    if not (arrivals or report.duplicates):
        raise InputError("\n".join(report.failures))
    originals = {original for _, original in report.duplicates} - {arrival.paper.name for arrival in arrivals}
    known = Paper.objects.filter(project=existing, source__name__in=originals)
    more = _further_records(known.select_related("source").iterator(20), selector, report, work)
    if options.preview:
        report.contexts = len(more) + sum(len(arrival.records) for arrival in arrivals)
        for arrival in arrivals:
            report.count_paper(arrival.paper, len(arrival.records))
            report.notes += _preview(arrival)
        return report
    work.progress("Storing", 1)
    with long_write(work):
        project = create_project(project, scheme, author) if isinstance(project, str) else project
        lock(project)
        records = more + store_papers(project, arrivals, report, options.split)
        store_contexts(project, records, cast(Split, options.split), report, work)
    return report


def _preview(arrival: IncomingPaper) -> list[str]:
    paper = arrival.paper
    size = f"{counted(len(paper.text.sentences), 'sentence')}, {counted(len(arrival.records), 'context')}"
    lines = ["", f"{paper.name}: {paper.title} ({size})"]
    if paper.outline.sections:
        lines.append(f"  Sections: {'; '.join(heading for _, heading in paper.outline.sections)}")
    for record in arrival.records:
        last = record.text.content[record.text.sentences[-1][0] :]
        lines.append(f"  {record.id} ends in {quoted(last, 90)}")
    return lines


def _further_records(
    papers: Iterable[Paper], selector: ContextSelector, report: PaperReport, work: Work
) -> list[Record]:
    """List new contexts. Focus windows may not overlap earlier ones, or a new model would add near-duplicates."""
    records = []
    for paper in papers:
        work.progress("Choosing contexts", 0)
        earlier = stretches_of(paper.source.contexts.all()).get(paper.source_id, {})
        sought = [stretch for stretch, method in earlier.items() if method == selector.method == FOCUS]
        taken = {sentence for stretch in sought for sentence in range(*stretch)}
        chosen = selector.choose(paper.value)
        new = [stretch for stretch in chosen if stretch not in earlier and taken.isdisjoint(range(*stretch))]
        report.known_contexts += len(chosen) - len(new)
        records += records_of(paper.value, new, selector.method, report)
    return records


def checked_method(project: Project, method: str, window: int) -> str:
    return ContextSelector(method_named(method, focus_of(project.scheme)), window).method


def start_choosing(project: Project, method: str, window: int, author: User, papers: Sequence[int] = ()) -> Job:
    """Queue a job that chooses more contexts from the papers with these ids, or from all papers."""
    if not project.papers.exists():
        raise InputError("The project has no papers yet.")
    if unknown := set(papers) - set(project.papers.values_list("pk", flat=True)):
        raise InputError(f"The project has no paper {min(unknown)}.")
    method = checked_method(project, method, window)
    return enqueue(project, "choose-contexts", author, method=method, window=window, papers=list(papers))


def run_choosing(attempt: Attempt) -> dict[str, Any]:
    project, given = attempt.project, attempt.job.arguments
    selector = context_selector(project, project.scheme, given["method"], given["window"])
    report = PaperReport(selector.describe())
    ids = given["papers"] or list(project.papers.order_by("pk").values_list("pk", flat=True))
    papers = (project.papers.select_related("source").get(pk=id) for id in dict.fromkeys(ids))
    records = _further_records(papers, selector, report, attempt)
    with long_write(attempt):
        lock(project)
        store_contexts(project, records, "", report, attempt)
    return report.as_json()


def add_window(paper: Paper, sentences: range) -> Context:
    """Return the context of exactly these sentences, creating and planning it if it is new.

    It takes the split of the paper's other contexts. Since someone picked it, it is never drawn for the test set,
    and is the last to be shared for agreement.
    """
    stretch = (sentences.start, sentences.stop)
    if sentences.step != 1 or not 0 <= sentences.start < sentences.stop <= paper.sentence_count:
        raise InputError(f"Choose one stretch of the paper's {counted(paper.sentence_count, 'sentence')}.")
    if not fits_a_context(paper.text, stretch):
        raise InputError(f"A context may have {MAX_CONTEXT_CHARACTERS:,} characters at most.")
    project, record = paper.project, record_of(paper.value, stretch, SENT)
    with transaction.atomic():
        lock(project)
        if found := project.contexts.filter(key=record.id).first():
            return found
        if Context._base_manager.filter(project=project, key=record.id).exists():
            raise InputError("An import is adding this very context. Try again when it has finished.")
        context = Context.objects.create(
            project=project, source=paper.source, key=record.id, round=project.rounds.get(kind=Round.Kind.MAIN),
            content=record.text.content, sentences=tuple(record.text.sentences), tokens=tuple(record.text.tokens),
            before=record.before, after=record.after, metadata=record.metadata,
            draw=1 - random.random() / 1e9,
            split=paper.source.contexts.values_list("split", flat=True).first() or paper.split,
        )  # fmt: skip
        replan(project)
    context.refresh_from_db()
    return context
