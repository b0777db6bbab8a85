"""Storing papers and their contexts, and reporting on it. The caller must have opened a long write."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from annotator import audit
from annotator.actions.importing.staging import Incoming, Staging
from annotator.actions.importing.store import ImportStore, take_turn
from annotator.corpus.formats.choices import some
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, Record, Split
from annotator.corpus.text import Range
from annotator.corpus.wording import counted
from annotator.jobs.runner import Work
from annotator.models import Project, Source, write_lock
from annotator.papers import paper as values
from annotator.papers.context_selection import context_id, fits_a_context, record_of
from annotator.papers.models import Paper
from annotator.papers.queries import duplicate_index

# This leaves room in a context's id for the sentence numbers.
_NAME_CHARACTERS = 260
_some = partial(some, limit=5)


@dataclass
class PaperReport:
    description: str
    project: Project | None = None
    is_preview: bool = False
    papers: int = 0
    contexts: int = 0
    known_contexts: int = 0
    held_out: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    # The name of each repeated paper, and of its original.
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    without_contexts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count_paper(self, paper: values.Paper, contexts: int) -> None:
        self.papers += 1
        self.dropped.update({kind: len(passages) for kind, passages in paper.dropped.items()})
        self.notes += [f"{paper.name}: {warning}" for warning in paper.warnings]
        if not contexts:
            self.without_contexts.append(paper.name)

    def lines(self) -> list[str]:
        papers = f"{counted(self.papers, 'paper')} and " if self.papers or self.duplicates or self.failures else ""
        verb = "Nothing was stored. This would add" if self.is_preview else "Added"
        lines = [f"{verb} {papers}{counted(self.contexts, 'context')}.", self.description]
        if self.known_contexts:
            lines.append(f"The project had {counted(self.known_contexts, 'more context')} of those already.")
        if self.held_out:
            lines.append(f"Held out {counted(self.held_out, 'context')}, by paper, to test models on.")
        if self.dropped:
            lines.append(f"Passages dropped: {', '.join(f'{kind} ({n:,})' for kind, n in self.dropped.items())}.")
        if self.without_contexts:
            lines.append(f"No context was chosen from {_some(self.without_contexts)}. Another method may find some.")
        if self.passed_over:
            lines.append(f"Passed over {counted(len(self.passed_over), 'other file')}: {_some(self.passed_over)}.")
        lines += [f"{name} is already there, as {original}." for name, original in self.duplicates]
        return lines + [f"Not read: {failure}." for failure in self.failures] + self.notes

    def as_json(self) -> dict[str, Any]:
        counts = {"papers": self.papers, "contexts": self.contexts}
        return counts | {"duplicates": len(self.duplicates), "failures": len(self.failures), "lines": self.lines()}


@dataclass(frozen=True)
class IncomingPaper:
    paper: values.Paper
    fingerprint: list[int]
    records: list[Record]


def records_of(paper: values.Paper, chosen: Iterable[Range], method: str, report: PaperReport) -> list[Record]:
    records = []
    for sentences in chosen:
        if fits_a_context(paper.text, sentences):
            records.append(record_of(paper, sentences, method))
        else:
            limit = f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most"
            report.notes.append(f"{context_id(paper.name, sentences)} was not made, since {limit}.")
    return records


def lock(project: Project) -> None:
    take_turn(project)


def store_papers(
    project: Project, arrivals: Iterable[IncomingPaper], report: PaperReport, split: str = ""
) -> list[Record]:
    """Store the new papers. Return their contexts' records, under the source names that the papers were given."""
    seen, taken = duplicate_index(project), set(project.sources.values_list("name", flat=True))
    records = []
    for arrival in arrivals:
        write_lock.pause()
        paper = arrival.paper
        # Another import may have added this paper since we read it.
        if original := seen.original_of(arrival.fingerprint):
            report.duplicates.append((paper.name, original))
            continue
        stem = paper.name[-_NAME_CHARACTERS:]
        name = next(name for at in count(1) if (name := stem if at == 1 else f"{stem}~{at}") not in taken)
        taken.add(name)
        if name != paper.name:
            report.notes.append(f"{paper.name} goes by {name}, since its own name is taken or too long.")
        Paper.objects.create(
            project=project, source=Source.objects.create(project=project, name=name), title=paper.title,
            format=paper.format, content=paper.text.content, sentences=tuple(paper.text.sentences),
            tokens=tuple(paper.text.tokens), sentence_count=len(paper.text.sentences), outline=paper.outline,
            dropped=paper.dropped, warnings=paper.warnings, fingerprint=arrival.fingerprint, split=split,
        )  # fmt: skip
        report.count_paper(paper, len(arrival.records))
        records += [
            replace(record, id=context_id(name, record.metadata["sentences"]), source=name)
            for record in arrival.records
        ]
    return records


def store_contexts(
    project: Project, records: Sequence[Record], split: Split, report: PaperReport, work: Work | None = None
) -> None:
    """A paper's later contexts go to the split of its earlier ones."""
    earlier = project.contexts.filter(source__paper__isnull=False)
    sides: dict[str, Any] = dict(project.papers.exclude(split="").values_list("source__name", "split"))
    sides |= dict(earlier.values_list("source__name", "split").distinct())

    def incoming() -> Iterator[Incoming]:
        for record in records:
            write_lock.pause()
            yield Incoming(replace(record, split=sides.get(record.source, split)), [])

    store = ImportStore(project, "", work)
    with store.adding():
        store.add_contexts(Staging(project.scheme, incoming()))
    report.project, report.contexts, report.held_out = project, store.new, store.held_out
    report.known_contexts += len(records) - store.new
    if report.papers or store.new:
        audit.record(project, "papers.added", report.lines()[0])
