"""Updating the map's rows from people's work: a context's gold, or else its most central annotation."""

from typing import Any

from annotator.jobs.runner import Attempt, Work
from annotator.models import Project
from annotator.papers.map.findings import findings
from annotator.papers.map.models import MapRow, MapState
from annotator.papers.map.rows import new_row, supersede
from annotator.papers.models import Paper
from annotator.queries.submissions import best_markup
from mlbackend.queries.contexts import digest_of, marked


def update_people(project: Project, work: Work) -> None:
    version = Project.objects.values_list("data_version", flat=True).get(pk=project.pk)
    before = (MapState.objects.filter(project=project).first() or MapState()).digests
    contexts = marked(project).filter(source__paper__isnull=False)
    digests = {str(context.pk): digest_of(markup) for context, markup in best_markup(project, contexts)}
    changed = [int(id) for id in before.keys() | digests.keys() if before.get(id) != digests.get(id)]
    source_of = dict(project.contexts.filter(source__paper__isnull=False).values_list("pk", "source"))
    sources = {source_of[id] for id in changed if id in source_of}
    for done, source in enumerate(sources):
        work.progress("Reading people's marks", done / len(sources))
        _update_paper(project.papers.get(source=source), work)
    with work.publishing():
        MapState.objects.update_or_create(project=project, defaults={"data_version": version, "digests": digests})


def _update_paper(paper: Paper, work: Work) -> None:
    """If overlapping contexts share a statement, take it from the one that links it, or else from the first."""
    project, rows = paper.project, dict[tuple[str, int, int], MapRow]()
    for context, markup in best_markup(project, marked(project).filter(source=paper.source_id)):
        match context.metadata:
            case {"sentences": [int(first), int(stop)], "chosen_as": str()} if stop <= paper.sentence_count:
                for finding in findings(paper.text, (first, stop), markup, project.scheme):
                    key = (finding.head.label, finding.head.start, finding.head.end)
                    if key not in rows or (finding.linked and not rows[key].is_linked):
                        rows[key] = new_row(paper, finding, context=context.pk)
    with work.publishing():
        paper.map_rows.filter(model_number=None).delete()
        MapRow.objects.bulk_create(rows.values(), batch_size=500)
        supersede(paper)


def run_update(attempt: Attempt) -> dict[str, Any]:
    update_people(attempt.project, attempt)
    return {}
