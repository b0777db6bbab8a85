"""Freezing a named version of the dataset."""

import secrets
import tempfile
from collections import Counter, defaultdict
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from annotator import audit
from annotator.actions.file_jobs import discard_unfinished, unfinished_folder
from annotator.corpus.agreement.figures import left_out_lines
from annotator.corpus.agreement.summary import as_latex, as_markdown, paragraph
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Markup
from annotator.corpus.release.contents import Dataset, ReleaseOptions, sha256, write_release
from annotator.corpus.release.splitting import ReleasedSplits, read_splits
from annotator.corpus.wording import counted, quoted
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt, Work
from annotator.models import Gold, Job, Project, Release, Revision, User
from annotator.queries.adjudication import outdated_gold
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.submissions import record_of, submitted, with_submissions

_GOLD_ORIGINS = {
    Gold.Method.IMPORTED.value: "imported as gold",
    Gold.Method.UNANIMOUS.value: "marked alike by all their annotators",
    Gold.Method.ADJUDICATED.value: "settled by an adjudicator",
}


def _require_new(project: Project, recipe: ReleaseOptions) -> None:
    recipe.check()
    if project.releases.filter(name__iexact=recipe.name).exists():
        raise InputError(
            f"There is a release {quoted(recipe.name)} already, and a release never changes. Choose another name."
        )


def start_release(project: Project, recipe: ReleaseOptions, author: User) -> Job:
    _require_new(project, recipe)
    return enqueue(project, "release", author, **asdict(recipe))


def run_release(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    # An earlier attempt of this job may have published it and died before saying so.
    since = attempt.project.releases.filter(created__gte=job.created)
    earlier = next((release for release in since if release.summary["recipe"] == job.arguments), None)
    release = earlier or make_release(attempt.project, ReleaseOptions(**job.arguments), job.author, attempt)
    lines = [f"Released {release.name}.", release.summary.get("split_warning")]
    return {"release": release.name, "lines": [line for line in lines if line]}


def make_release(project: Project, recipe: ReleaseOptions, author: User | None, work: Work) -> Release:
    _require_new(project, recipe)
    dataset = _gather(project, work)
    dataset.kept, dataset.previous = _earlier_splits(project, recipe)
    stem = f"{project.slug[:50]}-{recipe.name}"
    name = f"releases/{project.pk}/{secrets.token_hex(8)}/{stem}.zip"
    archive = Path(default_storage.path(name))
    with unfinished_folder(archive.parent):
        with tempfile.TemporaryDirectory() as scratch:
            (Path(scratch) / stem).mkdir()
            sizes = write_release(dataset, recipe, Path(scratch) / stem, work.progress)
            archives.pack(Path(scratch), archive)
        summary = {
            "recipe": asdict(recipe),
            "splits": sizes,
            "split_warning": dataset.split_warning(recipe),
            "left_out": [f"{counted(count, 'context')} {why}" for why, count in dataset.left_out.items()],
            "paragraph": paragraph(dataset.agreement),
            "markdown": as_markdown(dataset.agreement),
            "latex": as_latex(dataset.agreement),
        }
        release = Release(
            project=project, name=recipe.name, archive=name, sha256=sha256(archive), summary=summary, author=author
        )
        with work.publishing():
            _require_new(project, recipe)
            release.save()
            audit.record(project, "release.made", recipe.name)
    return release


def _earlier_splits(project: Project, recipe: ReleaseOptions) -> tuple[ReleasedSplits | None, ReleasedSplits | None]:
    """Returns the splits of the latest release with the same seed and shares, and those of the latest release."""
    earlier = [one for one in project.releases.order_by("-pk") if default_storage.exists(one.archive.name)]
    drawn_by = itemgetter("seed", "dev_percent", "test_percent")
    alike = [one for one in earlier if drawn_by(one.summary["recipe"]) == drawn_by(asdict(recipe))]

    def latest(releases: list[Release]) -> ReleasedSplits | None:
        return ReleasedSplits(releases[0].name, read_splits(Path(releases[0].archive.path))) if releases else None

    return latest(alike), latest(earlier)


def discard_unfinished_releases() -> None:
    for project in Project.objects.all():
        archives = project.releases.values_list("archive", flat=True)
        discard_unfinished(f"releases/{project.pk}/*", {name.rpartition("/")[0] for name in archives})


@transaction.atomic
def _pseudonyms(project: Project) -> dict[str, str]:
    """Numbers are given in random order, and stay the same from one release to the next."""
    members = list(project.members.select_for_update().filter(user__in=submitted(project).values("user")))
    unnumbered = [member for member in members if member.pseudonym is None]
    secrets.SystemRandom().shuffle(unnumbered)
    for number, member in enumerate(unnumbered, len(members) - len(unnumbered) + 1):
        member.pseudonym = number
        member.save(update_fields=["pseudonym"])
    return {member.user.username: f"annotator-{member.pseudonym}" for member in members}


def _without_notes(markup: Markup) -> Markup:
    """Notes are left out of releases, since people name each other in them."""
    spans, links = (replace(span, note="") for span in markup.spans), (replace(link, note="") for link in markup.links)
    answers = {name: replace(answer, note="") for name, answer in markup.answers.items()}
    return replace(markup, spans=tuple(spans), links=tuple(links), answers=answers)


def _gather(project: Project, work: Work) -> Dataset:
    """Reads the project once, so that the files and the agreement figures describe the same work."""
    from annotator.corpus.agreement.report import report  # numpy stays out of the web process.

    pseudonyms, outdated = _pseudonyms(project), set(outdated_gold(project).values_list("pk", flat=True))
    records: list[Record] = []
    annotations: defaultdict[str, list[Record]] = defaultdict(list)
    scope = scope_named(project, BLIND)
    shared: list[SharedContext] = []
    made_by, assisted, left_out, alone = dict[str, str](), dict[str, list[str]](), Counter[str](), 0
    gold_schemes, single_revisions = Counter[int](), set[int]()
    theirs = submitted(project).filter(user__username__in=list(pseudonyms))
    for context, submissions in with_submissions(project.contexts.select_related("source", "gold"), theirs):
        work.progress("Gathering the work", 0)
        markups = {pseudonyms[one.name]: _without_notes(one.markup) for one in submissions}
        for name, markup in markups.items():
            annotations[name].append(record_of(context, markup))
        blind = {pseudonyms[one.name]: one for one in submissions if not one.assisted}
        assisted[context.key] = sorted(markups.keys() - blind.keys())
        alone += len(blind) == 1
        if len(blind) > 1:
            shared.append(scope.to_compare(context, blind))
        if context.gold:
            changed = ", before an annotation was revised or added" if context.pk in outdated else ""
            made_by[context.key] = _GOLD_ORIGINS[context.gold.method] + changed
            gold_schemes[context.gold.scheme_id] += 1
            records.append(
                record_of(context, _without_notes(context.gold.markup) if submissions else context.gold.markup)
            )
        elif len(submissions) == 1:
            made_by[context.key] = f"marked by one annotator, {'without' if blind else 'with'} a model's suggestions"
            single_revisions.add(submissions[0].revision)
            records.append(record_of(context, *markups.values()))
        elif submissions:
            left_out["with several annotations and no gold yet"] += 1
            records.append(record_of(context, None))
        else:
            left_out["that nobody has submitted"] += 1
    if not made_by:
        raise InputError("There is nothing to release: no context has gold, or exactly one annotation.")
    work.progress("Measuring agreement", 0)
    agreement = report(shared, sorted({name for one in shared for name in one.markups}), project.scheme).figures
    agreement["rubric_changes"] = scope.rubric_changes()
    agreement["left_out"] = left_out_lines(alone, sum(map(len, assisted.values())))
    return Dataset(
        project.name, f"{timezone.now():%Y-%m-%d}", project.scheme, project.scheme_version.number,
        records, dict(sorted(annotations.items())), Counter(made_by.values()), left_out, agreement,
        _marked_under(project, gold_schemes, single_revisions), made_by, assisted,
    )  # fmt: skip


def _marked_under(project: Project, gold_schemes: Counter[int], revisions: set[int]) -> dict[int, int]:
    """For each version number of the scheme, how many of the golds and revisions were made under it."""
    stored = Revision.objects.filter(annotation__project=project).values_list("pk", "scheme").iterator()
    counts = gold_schemes + Counter(scheme for id, scheme in stored if id in revisions)
    return {number: counts[id] for id, number in project.schemes.values_list("pk", "number") if id in counts}
