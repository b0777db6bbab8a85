"""The report of an import: its counts, and notes on whatever was changed, flagged or left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from annotator.actions.importing.staging import Incoming, Staging, staged
from annotator.actions.importing.store import ImportStore
from annotator.corpus.formats.annotator_folders import folders_with_same_texts
from annotator.corpus.formats.choices import some
from annotator.corpus.formats.reading import CorpusReader
from annotator.corpus.wording import counted
from annotator.models import Project

_NAMED_IN_A_NOTE = 5


@dataclass
class ImportReport:
    project: Project
    contexts: int
    new: int
    tokens: int
    spans: dict[str, int]
    links: int
    pairs: int
    notes: list[str] = field(default_factory=list)
    # How many statements, attributes, notes and outside references there are.
    details: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)

    def lines(self) -> list[str]:
        lines = [
            f"Imported {counted(self.contexts, 'context')} ({self.new:,} new) with {counted(self.tokens, 'token')}."
        ]
        if self.spans:
            each = ", ".join(f"{count:,} {label}" for label, count in self.spans.items())
            lines.append(f"{counted(sum(self.spans.values()), 'span')}: {each}.")
        if self.pairs or self.links:
            lines.append(f"{counted(self.links, 'link')} among {counted(self.pairs, 'pair')} that could be linked.")
        if self.details:
            lines.append(f"{some([counted(count, noun) for noun, count in self.details.items()])}.")
        return lines + self.notes

    def as_json(self) -> dict[str, Any]:
        names = ("contexts", "new", "tokens", "spans", "links", "pairs", "details", "left_out")
        return {name: getattr(self, name) for name in names} | {"lines": self.lines()}

    def note(self, cases: Sequence[str], noun: str, message: str, separator: str = ", ", total: int = 0) -> None:
        """Adds a note that lists the first few cases. Their count replaces the {} in `message`."""
        if total := total or len(cases):
            more = f"{separator}and {total - _NAMED_IN_A_NOTE:,} more" if total > _NAMED_IN_A_NOTE else ""
            self.notes.append(
                f"{message.format(counted(total, noun))}: {separator.join(cases[:_NAMED_IN_A_NOTE])}{more}"
            )


def report_on(
    project: Project, incoming: Staging | list[Incoming], store: ImportStore, intake: CorpusReader, *, has_owner: bool
) -> ImportReport:
    """`has_owner` says that the marks were declared gold or one annotator's."""
    staging = staged(project.scheme, incoming)
    records, tokens = staging.outlines, staging.tokens
    report = ImportReport(
        project, len(tokens), store.new, sum(tokens.values()), dict(+staging.spans), staging.links, staging.pairs,
        details=dict(+staging.details),
    )  # fmt: skip
    marked = [record for record in records if record.has_markup]
    if people := Counter(record.annotator for record in marked if record.annotator):
        each = [f"{name} ({counted(count, 'context')})" for name, count in people.items()]
        report.notes.append(f"Stored as the work of {some(each)}.")
    if report.spans and not has_owner and any(not record.annotator for record in marked):
        which = "other marks" if people else "marks"
        report.notes.append(f"The {which} were stored as gold, since no annotator was named.")
    unowned = ((record.id, record.digest) for record in marked if not record.annotator)
    if not has_owner and (folders := folders_with_same_texts(unowned)):
        advice = "If each is one person's work, import them by annotator into another project."
        report.notes.append(f"The folders {some(folders)} have texts in common, kept as separate contexts. {advice}")
    if store.unchanged:
        noun = "annotation" if people else "context"
        report.notes.append(f"The same marks were already there for {counted(store.unchanged, noun)}.")
    if store.held_out:
        report.notes.append(f"Put {counted(store.held_out, 'context')} in the test set, which is drawn by source.")
    if store.moved:
        report.notes.append(f"Moved {counted(store.moved, 'context')} from one split to another.")
    if has_owner or report.spans:
        started = {record.id for record in marked}
        unstarted = dict.fromkeys(record.id for record in records if record.id not in started)
        report.note([*unstarted], "context", "Left {} unstarted, for lack of markup")
    aligned = [*dict.fromkeys(store.aligned)]
    report.note(aligned, "context", "Aligned {} by token, since their text differs from the stored one")
    broken = "Kept and flagged {} that the scheme doesn't allow"
    report.note(staging.first_broken, "mark", broken, separator=" ", total=staging.broken)
    report.notes += intake.ledger.lines()
    report.left_out = dict(intake.ledger.left_out)
    report.note(intake.passed_over, "file", "Passed over {}")
    return report
