"""The agreement dashboard."""

import math
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import reselect, retarget

from annotator.access import project_for
from annotator.actions.agreement import refresh
from annotator.corpus.agreement import summary
from annotator.models import Role
from annotator.queries.agreement import BLIND, scope_named, scopes

Figures = dict[str, Any]


def _pair_grid(layer: Figures) -> dict[str, Any]:
    pairs = {(pair["a"], pair["b"]): pair for pair in layer["cohen"]}
    names = sorted({name for pair in pairs for name in pair})
    return {
        "columns": names[:-1],
        "rows": [(b, [pairs.get((a, b)) for a in names[:at]]) for at, b in enumerate(names) if at],
    }


def _confusion_rows(layer: Figures) -> list[tuple[str, list[Figures]]]:
    """Disagreements are shaded against the largest of them, so that the huge diagonal doesn't wash them out."""
    matrix = layer["confusion"]
    worst = max((cell["count"] for row in matrix["cells"] for cell in row[:-1]), default=0) or 1
    return [
        (name, [cell | {"shade": 0 if cell is row[-1] else math.ceil(4 * cell["count"] / worst)} for cell in row])
        for name, row in zip(matrix["categories"], matrix["cells"], strict=True)
    ]


def _trend_points(layer: Figures) -> list[Figures]:
    def height(value: float) -> float:
        return round(110 - 100 * max(value, 0), 1)

    points = layer["trend"]
    return [
        point | {
            "x": round(40 + 280 * (at + 0.5) / len(points), 1),
            "y": height(point["fleiss"]),
            "bounds": [height(bound) for bound in point["interval"] or []],
            "batch": at + 1,
            "day": point["until"][:10],
        }
        for at, point in enumerate(points)
        if point["fleiss"] is not None
    ]  # fmt: skip


def dashboard(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    scope = scope_named(project, request.GET.get("scope", BLIND))
    report, job = refresh(scope)
    parts: dict[str, Any] = {
        "project": project,
        "scope": scope,
        "scopes": scopes(project),
        "report": report,
        "job": job,
    }
    parts["stamp"] = f"{report.created.timestamp() if report else ''}"
    parts["behind"] = project.data_version - report.data_version if report else 0
    # A poll gets only the line on freshness, until there is a new report to show.
    if request.GET.get("have") == parts["stamp"]:
        return render(request, "agreement/freshness.html", parts)
    if report:
        figures = report.figures
        parts |= {
            "figures": figures,
            "behind_figure": f"{reverse('browse', args=[slug])}?scope={scope.key}&evidence=",
            "layers": [
                layer
                | {
                    "name": name,
                    "grid": _pair_grid(layer),
                    "matrix": _confusion_rows(layer),
                    "points": _trend_points(layer),
                }
                for name, layer in figures["layers"].items()
            ],
            "overlaps": [*summary.overlap_rows(figures), *figures["spans"]["labels"].values()],
            "caveats": summary.caveats(figures),
            "most": max(kind["count"] for kind in figures["disagreements"]["kinds"]),
            "paragraph": summary.paragraph(figures) if scope.key == BLIND else "",
        }
    response = render(request, "agreement/dashboard.html", parts)
    return reselect(retarget(response, "#dashboard"), "#dashboard") if "have" in request.GET else response
