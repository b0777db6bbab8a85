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
from annotator.corpus.charts import Axis, Chart, DataPoint, Frame
from annotator.corpus.wording import figure, interval
from annotator.models import Role
from annotator.queries.agreement import BLIND, scope_named, scopes

Figures = dict[str, Any]

_KAPPA_AXIS = Axis(0, 1, {0: "0", 0.667: "0.67", 0.8: "0.8", 1: "1"})
_TREND_FRAME = Frame("trend", (330, 135), left=40, right=320, top=10, bottom=110, dot_radius=4.5)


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


def _trend_chart(layer: Figures, evidence_url: str) -> Chart | None:
    points, days = [], []
    for number, batch in enumerate(layer["trend"], 1):
        if (kappa := batch["fleiss"]) is not None:
            note = f"Batch {number}: {figure(kappa)} ({interval(batch['interval'])})"
            url = f"{evidence_url}{batch['evidence']}"
            points.append(DataPoint(number - 0.5, kappa, batch["interval"], note, url))
            days.append(batch["until"][:10])
    if not points:
        return None
    end = len(layer["trend"])
    dates = Axis(0, end, {0: days[0], end: days[-1] if len(days) > 1 else ""})
    return Chart("Trend", "", {"": points}, y_title="", x_axis=dates, y_axis=_KAPPA_AXIS, frame=_TREND_FRAME)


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
        evidence_url = f"{reverse('browse', args=[slug])}?scope={scope.key}&evidence="
        parts |= {
            "figures": figures,
            "behind_figure": evidence_url,
            "layers": [
                layer
                | {
                    "name": name,
                    "grid": _pair_grid(layer),
                    "matrix": _confusion_rows(layer),
                    "chart": _trend_chart(layer, evidence_url),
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
