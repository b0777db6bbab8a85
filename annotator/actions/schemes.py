"""Changing a project's scheme. A change is a new version, and says first what it would do to stored work."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from django.db import transaction
from msgspec.structs import replace

from annotator import audit
from annotator.actions.cached_counts import clear_cached_counts
from annotator.actions.flags import enqueue_reindex
from annotator.actions.practice import replace_revealed_contexts
from annotator.actions.search_index import is_flagged, reindex
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.outdated_marks import without_breaks
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import may_affect_work, removes_names
from annotator.corpus.validation import faults, validate
from annotator.corpus.violations import Violation, one_of_each_rule
from annotator.corpus.wording import counted, listed
from annotator.jobs.runner import Attempt
from annotator.models import Annotation, Context, Project, Revision, Round, SchemeVersion, Suggestion, User

_EXAMPLES_OF_A_RULE = 3


class SchemeConflict(InputError):
    """Someone else has saved a new version since this edit was begun."""


@dataclass
class Impact:
    """The annotations and gold that a scheme could not read at all, and those that would newly break a rule."""

    unreadable: int = 0
    breaking: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    examples: list[tuple[Context, str]] = field(default_factory=list)
    # How many of `breaking` are gold, and how many contexts Browse would then flag, including those flagged now.
    gold: int = 0
    flagged: int = 0

    @property
    def summary(self) -> str:
        counts = {"annotation": self.breaking - self.gold, "gold context": self.gold}
        return listed(counted(count, noun) for noun, count in counts.items() if count)


def impact_of(project: Project, scheme: Scheme) -> Impact:
    impact = Impact()
    if not may_affect_work(project.scheme, scheme):
        return impact
    flagged = set()
    examples: defaultdict[str, dict[Context, str]] = defaultdict(dict)
    for context, markup, kind in _stored_work(project):
        if found := faults(markup, context.text, scheme):
            impact.unreadable += 1
        elif kind == "aside":
            continue
        else:
            found = validate(markup, context.text, scheme)
            if (kind == "gold" or not context.gold_id) and is_flagged(markup, context.text, scheme, found):
                flagged.add(context.pk)
            if found:
                known = {_identity(problem) for problem in validate(markup, context.text, project.scheme)}
                found = [problem for problem in found if _identity(problem) not in known]
            impact.breaking += bool(found)
            impact.gold += bool(found) and kind == "gold"
        impact.causes.update(problem.code for problem in found)
        for problem in one_of_each_rule(found):
            if len(examples[problem.code]) < _EXAMPLES_OF_A_RULE:
                examples[problem.code].setdefault(context, problem.message)
    impact.examples = [example for of_a_rule in examples.values() for example in of_a_rule.items()]
    impact.flagged = len(flagged)
    return impact


def _identity(problem: Violation) -> tuple[object, ...]:
    """A key for comparing violations. One without spans, such as an unanswered field, is known by its message."""
    return problem.code, problem.spans or problem.message


def _stored_work(project: Project) -> Iterator[tuple[Context, Markup, Literal["gold", "annotation", "aside"]]]:
    """Drafts, practice and old revisions are "aside": they must stay readable, but needn't follow the rules."""
    for context in project.contexts.filter(gold__isnull=False).select_related("gold").iterator(500):
        if context.gold:
            yield context, context.gold.markup, "gold"
    for annotation in project.annotations.filter(draft__isnull=False).select_related("context").iterator(500):
        if annotation.draft:
            yield annotation.context, annotation.draft, "aside"
    revisions = Revision.objects.filter(annotation__project=project).select_related("annotation__context")
    for revision in revisions.iterator(500):
        counts = revision.pk == revision.annotation.revision_id and not revision.annotation.practice
        yield revision.annotation.context, revision.markup, "annotation" if counts else "aside"


def change_scheme(
    project: Project,
    scheme: Scheme,
    author: User,
    note: str,
    *,
    accept_breaks: bool = False,
    based_on: int | None = None,
) -> SchemeVersion:
    """`based_on` is the version that was edited. The change is refused unless that is still the latest."""
    _require_latest(based_on, project.scheme_version.number)
    if scheme == project.scheme:
        raise InputError("Nothing has changed.")
    impact = impact_of(project, scheme)
    if impact.unreadable:
        work = counted(impact.unreadable, "annotation")
        raise InputError(
            f"This removes something that is used in {work}. Keep it; a label can be set to retired = true."
        )
    if impact.breaking and not accept_breaks:
        raise InputError(f"{impact.summary} would break the new rules. Confirm that to go on.")
    with transaction.atomic():
        version = add_version(project, scheme, author, note)
        _require_latest(based_on, version.number - 1)
    return version


def _require_latest(based_on: int | None, latest: int) -> None:
    if based_on not in (None, latest):
        raise SchemeConflict(
            f"The latest version is {latest}, which was saved meanwhile. Make your changes to that one."
        )


@transaction.atomic
def add_version(project: Project, scheme: Scheme, author: User | None, note: str) -> SchemeVersion:
    """Rounds that are tied to an older version stay on it, unless it has names that the new one lacks."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    latest = project.schemes.latest("number")
    project.scheme_version = SchemeVersion.objects.create(
        project=project, number=latest.number + 1, definition=scheme, author=author, note=note
    )
    if removes_names(latest.definition, scheme):
        Round.objects.filter(project=project).update(scheme=None)
        project.annotations.filter(suggestion__isnull=False, state=Annotation.State.DRAFT).update(suggestion=Markup())
    if may_affect_work(latest.definition, scheme):
        Suggestion.objects.filter(context__project=project).delete()
        _trim_shown_suggestions(project, scheme)
        if project.contexts.exists():
            enqueue_reindex(project, author)
    replace_revealed_contexts(project)
    project.annotations.filter(assignment__round__scheme=None).update(scheme=project.scheme_version)
    audit.record(project, "scheme.changed", f"{project.scheme_version}{f': {note}' if note else ''}")
    return project.scheme_version


def _trim_shown_suggestions(project: Project, scheme: Scheme) -> None:
    """Stops unfinished contexts from offering marks that could no longer be submitted."""
    unfinished = project.annotations.exclude(state=Annotation.State.SUBMITTED).filter(assignment__round__scheme=None)
    for annotation in unfinished.filter(suggestion__isnull=False).select_related("context"):
        if annotation.suggestion:
            annotation.suggestion = without_breaks(annotation.suggestion, annotation.context.text, scheme)
            annotation.save(update_fields=["suggestion"])


def add_example(project: Project, name: str, example: str, author: User) -> SchemeVersion:
    """Add an example to the label or link type of this name."""
    scheme = project.scheme
    if name not in scheme.label and name not in scheme.link:
        raise InputError("The scheme has no such label or link.")
    labels, links = (
        tuple(replace(one, examples=(*one.examples, example)) if one.name == name else one for one in parts)
        for parts in (scheme.labels, scheme.links)
    )
    note = f"An example of {name}, from adjudication"
    return add_version(project, replace(scheme, labels=labels, links=links), author, note)


def run_reindex(attempt: Attempt) -> dict[str, Any]:
    reindex(attempt.project)
    clear_cached_counts(attempt.project)
    return {}
