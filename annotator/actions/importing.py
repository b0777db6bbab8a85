"""Files into a project: read and check everything first, then store it in one transaction."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from annotator.actions.import_store import ImportStore, Incoming
from annotator.actions.people import annotator_named
from annotator.actions.planning import replan
from annotator.actions.projects import create_project
from annotator.actions.schemes import add_version
from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading
from annotator.corpus.formats.records import InputFile, Split
from annotator.corpus.markup import Markup, as_accepted
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.scores import count_linkable_pairs
from annotator.corpus.statements import relations
from annotator.corpus.validation import validate
from annotator.corpus.wording import counted, listed, quoted
from annotator.jobs.runner import Work
from annotator.models import Gold, Project, User
from annotator.schemes import DEFAULT_SCHEME, built_in, built_in_names

AUTO = "auto"
_NAMED_IN_A_NOTE = 5


@dataclass(frozen=True)
class ImportOptions:
    format: str = ""
    scheme: str = ""
    annotator: str = ""
    gold: bool = False
    split: str = ""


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

    def lines(self) -> list[str]:
        lines = [
            f"Imported {counted(self.contexts, 'context')} ({self.new:,} new) with {counted(self.tokens, 'token')}."
        ]
        if self.spans:
            each = ", ".join(f"{count:,} {label}" for label, count in self.spans.items())
            lines.append(f"{counted(sum(self.spans.values()), 'span')}: {each}.")
        if self.pairs or self.links:
            lines.append(f"{counted(self.links, 'link')} among {counted(self.pairs, 'pair')} that could be linked.")
        return lines + self.notes

    def as_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("contexts", "new", "tokens", "spans", "links", "pairs")}
        return counts | {"lines": self.lines()}


def import_files(
    project: Project | str, paths: Sequence[Path], options: ImportOptions, work: Work, author: User | None = None
) -> ImportReport:
    """Given a name instead of a project, it creates the project."""
    if options.gold and options.annotator:
        raise InputError("Marks are either gold or one annotator's, not both.")
    work.progress("Reading", 0)
    with tempfile.TemporaryDirectory() as scratch:
        intake = reading.gather(paths, options.format, Path(scratch))
        scheme = _scheme_for(project, options.scheme, intake)
        incoming = []
        for record in intake.records(scheme):
            work.progress("Reading", 0)
            if record.markup:
                record = replace(record, markup=as_accepted(record.markup))
            incoming.append(Incoming(record, validate(record.markup, record.text, scheme) if record.markup else []))

    marked_files = {item.record.file for item in incoming if item.record.markup and not item.record.markup.is_empty}
    has_marks = bool(marked_files)
    if not (options.gold or options.annotator):
        # Nobody vouches that a file without a single mark was read, so it is work to do, not empty gold.
        incoming = [
            item if item.record.file in marked_files else Incoming(replace(item.record, markup=None), [])
            for item in incoming
        ]
    work.progress("Storing", 0)
    with work.publishing():
        if isinstance(project, str):
            project = create_project(project, scheme, author)
        elif scheme != project.scheme:
            add_version(project, scheme, author, "Built from imported files")
        # Imports of one project take turns.
        Project.objects.select_for_update().get(pk=project.pk)
        store = ImportStore(project, cast(Split, options.split))
        store.add_contexts(incoming)
        if options.annotator:
            may_enrol = author is None or author.is_superuser
            store.add_annotations(annotator_named(project, options.annotator, may_enrol=may_enrol))
        elif options.gold or has_marks:
            store.add_gold(author, may_replace=options.gold)
        replan(project)
    return _report(project, incoming, store, intake.passed_over, options)


def _scheme_for(project: Project | str, choice: str, intake: reading.Intake) -> Scheme:
    if not isinstance(project, str) and (not choice or (choice == AUTO and _has_marks(project))):
        return project.scheme
    if choice == AUTO:
        found, usual = intake.scheme(), built_in(DEFAULT_SCHEME) if isinstance(project, str) else project.scheme
        # Files from a project like this one get its whole scheme, with the roles and rubric that they can't tell of.
        return usual if found is None or (found.links and not removes_names(found, usual)) else found
    if choice and choice not in built_in_names() and Path(choice).is_file():
        scheme = read_scheme(InputFile(Path(choice), choice).read(), choice)
    elif choice and choice not in built_in_names():
        raise InputError(f"{quoted(choice)} is neither a scheme file nor {listed([*built_in_names(), AUTO], 'or')}.")
    else:
        scheme = built_in(choice or DEFAULT_SCHEME)
    if isinstance(project, str):
        return scheme
    if scheme != project.scheme and scheme != project.schemes.earliest("number").definition:
        raise InputError(
            f"{project.name} has another scheme. Leave the scheme out, or change it on the project's Rubric page."
        )
    return project.scheme


def _has_marks(project: Project) -> bool:
    return project.annotations.exists() or Gold.objects.filter(context__project=project).exists()


def _report(
    project: Project, incoming: list[Incoming], store: ImportStore, passed_over: list[str], options: ImportOptions
) -> ImportReport:
    scheme, records = project.scheme, [item.record for item in incoming]
    spans = dict.fromkeys(scheme.label, 0)
    links = pairs = 0
    for record in records:
        markup = record.markup or Markup()
        for span in markup.spans:
            spans[span.label] += 1
        links += len(relations(markup, scheme))
        pairs += sum(count_linkable_pairs(markup.spans, kind, record.text) for kind in scheme.relations.values())
    tokens = sum(len(record.text.tokens) for record in records)
    spans = {label: count for label, count in spans.items() if count}
    report = ImportReport(project, len(records), store.new, tokens, spans, links, pairs)

    def note(cases: Sequence[str], noun: str, message: str, separator: str = ", ") -> None:
        if cases:
            more = f"{separator}and {len(cases) - _NAMED_IN_A_NOTE:,} more" if len(cases) > _NAMED_IN_A_NOTE else ""
            report.notes.append(
                f"{message.format(counted(len(cases), noun))}: {separator.join(cases[:_NAMED_IN_A_NOTE])}{more}"
            )

    if spans and not (options.gold or options.annotator):
        report.notes.append("The marks were stored as gold, since no annotator was named.")
    if store.unchanged:
        report.notes.append(f"The same marks were already there for {counted(store.unchanged, 'context')}.")
    if store.held_out:
        report.notes.append(f"Put {counted(store.held_out, 'context')} in the test set, which is drawn by source.")
    if store.moved:
        report.notes.append(f"Moved {counted(store.moved, 'context')} from one split to another.")
    if options.gold or options.annotator or spans:
        note(
            [record.id for record in records if record.markup is None],
            "context",
            "Left {} unstarted, for lack of markup",
        )
    note(store.aligned, "context", "Aligned {} by token, since their text differs from the stored one")
    broken = [f"{item.record.id}: {problem.message}" for item in incoming for problem in item.problems]
    note(broken, "mark", "Kept and flagged {} that the scheme doesn't allow", separator=" ")
    note(passed_over, "file", "Passed over {}")
    return report
