"""The agreement dashboard."""

import math
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import reselect, retarget

from annotator.access import project_for
from annotator.actions.agreement import refresh_report
from annotator.corpus.agreement import summary
from annotator.corpus.agreement.figures import Confusion, Count, Figures, LayerReport, PairKappa
from annotator.corpus.agreement.measures import MEASURES
from annotator.corpus.agreement.rows import MeasureRow, group_rows, label_rows, pair_rows
from annotator.corpus.charts import Axis, Chart, DataPoint, Frame
from annotator.corpus.wording import figure, interval, listed
from annotator.models import Role
from annotator.queries.agreement import BLIND, scope_named, scopes

_KAPPA_AXIS = Axis(0, 1, {0: "0", 0.667: "0.67", 0.8: "0.8", 1: "1"})
_TREND_FRAME = Frame("trend", (330, 135), left=40, right=320, top=10, bottom=110, dot_radius=4.5)
# Eight annotators make 28 pairs. With more, only the grid shows the pairs.
_MAX_PAIRS_LISTED = 28

# Groups of a table's rows, each with its heading.
_RowGroups = list[tuple[str, list[MeasureRow]]]


class _PairGrid(NamedTuple):
    columns: list[str]
    rows: list[tuple[str, list[PairKappa | None]]]


class _ShadedCount(Count):
    shade: int


class _ShownLayer(LayerReport):
    name: str
    table: _RowGroups
    label_table: _RowGroups
    label_measures: str
    grid: _PairGrid
    matrix: list[tuple[str, list[_ShadedCount]]]
    chart: Chart | None


def _shown_layer(name: str, layer: LayerReport, evidence_url: str) -> _ShownLayer:
    labels = layer["labels"] if len(layer["labels"]) > 1 and len(layer["cohen"]) <= _MAX_PAIRS_LISTED else {}
    further = [*(row.measure for row in group_rows(layer)[1:]), MEASURES["cohen"]]
    return {
        **layer,
        "name": name,
        "table": _measure_table(layer),
        "label_table": [(label, group_rows(one)[1:] + pair_rows(one)["cohen"]) for label, one in labels.items()],
        "label_measures": listed(measure.heading for measure in further),
        "grid": _pair_grid(layer["cohen"]),
        "matrix": _confusion_rows(layer["confusion"]),
        "chart": _trend_chart(layer, evidence_url),
    }


def _measure_table(layer: LayerReport) -> _RowGroups:
    groups = [("", group_rows(layer))]
    if len(layer["cohen"]) <= _MAX_PAIRS_LISTED:
        groups += [(f"{MEASURES[name].heading} for each pair", rows) for name, rows in pair_rows(layer).items()]
    if layer["annotators"] > 2:
        people = [
            MeasureRow(MEASURES["cohen"], one["kappa"], one["interval"], one, one["name"]) for one in layer["people"]
        ]
        groups.append(("Each person against the rest, Cohen's κ", people))
    if labels := label_rows(layer["labels"]):
        groups.append(("Each label against all else, Fleiss' κ", labels))
    return groups


def _pair_grid(kappas: list[PairKappa]) -> _PairGrid:
    pairs = {(pair["a"], pair["b"]): pair for pair in kappas}
    names = sorted({name for pair in pairs for name in pair})
    return _PairGrid(names[:-1], [(b, [pairs.get((a, b)) for a in names[:at]]) for at, b in enumerate(names) if at])


def _confusion_rows(matrix: Confusion) -> list[tuple[str, list[_ShadedCount]]]:
    """Disagreements are shaded against the largest of them, so that the huge diagonal doesn't wash them out."""
    worst = max((cell["count"] for row in matrix["cells"] for cell in row[:-1]), default=0) or 1
    return [
        (name, [{**cell, "shade": 0 if cell is row[-1] else math.ceil(4 * cell["count"] / worst)} for cell in row])
        for name, row in zip(matrix["categories"], matrix["cells"], strict=True)
    ]


def _trend_chart(layer: LayerReport, evidence_url: str) -> Chart | None:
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
    report, job = refresh_report(scope)
    parts: dict[str, Any] = {
        "project": project,
        "scope": scope,
        "scopes": scopes(project),
        "report": report,
        "job": job,
    }
    parts["stamp"] = f"{report.created.timestamp() if report else ''}"
    parts["behind"] = project.data_version - report.data_version if report else 0
    # If the polling page has this report already, send only the line that says how fresh it is.
    if request.GET.get("have") == parts["stamp"]:
        return render(request, "agreement/freshness.html", parts)
    if report:
        figures: Figures = report.figures
        evidence_url = f"{reverse('browse', args=[slug])}?scope={scope.key}&evidence="
        parts |= {
            "figures": figures,
            "behind_figure": evidence_url,
            "layers": [_shown_layer(name, layer, evidence_url) for name, layer in figures["layers"].items()],
            "overlaps": [*summary.overlap_rows(figures), *figures["spans"]["labels"].values()],
            "caveats": summary.caveats(figures),
            "most": max(kind["count"] for kind in figures["disagreements"]["kinds"]),
            "paragraph": summary.paragraph(figures) if scope.key == BLIND else "",
        }
    response = render(request, "agreement/dashboard.html", parts)
    return reselect(retarget(response, "#dashboard"), "#dashboard") if "have" in request.GET else response
