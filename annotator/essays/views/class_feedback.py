"""The feedback on a class: how many essays have each part of the ideal explanation."""

from collections import Counter
from statistics import median
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode

from annotator.access import project_for, signed_in
from annotator.corpus.wording import counted
from annotator.essays import queries
from annotator.essays.actions import feedback as actions
from annotator.essays.class_summary import ClassSummary, Count
from annotator.essays.drawing.picture import PartStyle, picture
from annotator.essays.feedback import Ideal, Part, State
from annotator.essays.ideal import may_have_ideal
from annotator.essays.metadata import student_name
from annotator.essays.views.essay_feedback import SIGNS, with_query
from annotator.jobs.queue import cancel
from annotator.models import Job, Role, Split

_PAGE, _EXTRA_LINKS_DRAWN, _EXTRAS_LISTED, _SHADES = 10, 3, 12, 5


class FilterForm(forms.Form):
    marks = forms.ChoiceField(
        label="Marked by", required=False, choices=[(key, title) for key, (title, _) in queries.MARKS.items()]
    )
    group = forms.ChoiceField()
    split = forms.ChoiceField(required=False, choices=[("", "All"), *Split.choices])

    def __init__(self, request: HttpRequest, groups: list[str]) -> None:
        super().__init__(request.GET, label_suffix="")
        choices = [("", "All"), *((name, name) for name in groups)]
        self.fields["group"] = forms.ChoiceField(label="Class or group", required=False, choices=choices)


def class_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    marking = project.last_job(actions.MARK_CLASS)
    if request.method == "POST":
        if "cancel" not in request.POST:
            actions.start_marking_class(project, signed_in(request.user))
        elif marking:
            cancel(marking)
        return redirect(request.get_full_path())
    parts: dict[str, Any] = {"project": project, "may_draw": may_have_ideal(project.scheme)}
    if not project.scheme.ideal:
        return render(request, "essays/class.html", parts)
    report, summing = actions.refresh_report(project)
    form, model_status = FilterForm(request, report.groups if report else []), queries.model_status_of(project)
    form.is_valid()
    filters = queries.Filters(**form.cleaned_data)
    parts |= {
        "form": form,
        "model_status": model_status,
        "summing": summing,
        "marking": marking if marking and marking.state not in (Job.State.DONE, Job.State.CANCELLED) else None,
        "busy": any(job and job.is_active for job in (summing, marking)),
        "has_essays": project.contexts.exists(),
        "unmarked": queries.unmarked(project).filter(model_marks=None).count(),
        "due": queries.awaiting_model(project, model_status.number).count() if model_status.number else 0,
        "table_query": urlencode(
            {name: value for name, value in form.cleaned_data.items() if value} | {"may_lag": "true"}
        ),
    }
    if report and (roll := filters.narrowed(project, report.roll)).entries:
        parts |= _shown(request, roll, queries.ideal_of(project))
    return render(request, "essays/class.html", parts)


def _shown(request: HttpRequest, roll: ClassSummary, ideal: Ideal) -> dict[str, Any]:
    size, counts = len(roll.entries), roll.counts(ideal)
    chosen = next((one for one in counts if one.part.id == request.GET.get("part")), None)

    def states(count: Count) -> list[State]:
        if count.extra:
            return ["extra"]
        return ["present", "missing", "reversed"] if count.part.is_link else ["present", "missing"]

    def row(count: Count) -> dict[str, Any]:
        cells = [
            (state, getattr(count, state), with_query(request, part=count.part.id, state=state, page=""))
            for state in states(count)
        ]
        return {"name": ideal.name(count.part), "cells": cells, "share": (count.present + count.extra) / size}

    def look(count: Count) -> PartStyle:
        had = count.present + count.extra
        shade = "extra" if count.extra else f"shade-{-(-had * _SHADES // size)}"
        turned = f" {SIGNS['reversed']}{count.reversed:,}" if count.reversed else ""
        return PartStyle(
            f"{shade} chosen" if count is chosen else shade,
            f"{SIGNS['extra'] if count.extra else ''}{had:,}{turned}",
            ", ".join(f"{state} in {getattr(count, state):,}" for state in states(count))
            + f" of {counted(size, 'essay')}",
            with_query(request, part="" if count is chosen else count.part.id, state="", page=""),
        )

    extras = [one for one in counts if one.extra]
    undrawn = {one.part for one in [one for one in extras if one.part.is_link][_EXTRA_LINKS_DRAWN:]}
    looks = {part: PartStyle("outside") for part in map(Part, ideal.labels)}
    looks |= {one.part: look(one) for one in counts if one is chosen or one.part not in undrawn}
    state = (
        next((one for one in states(chosen) if one == request.GET.get("state")), states(chosen)[0]) if chosen else None
    )
    entries = roll.having(chosen.part, state) if chosen and state else roll.entries
    page = Paginator(entries, _PAGE).get_page(request.GET.get("page"))
    chains = Counter(map(roll.chain_links, roll.entries))
    return {
        "size": size,
        "by_model": sum(entry.by == "model" for entry in roll.entries),
        "ideal": ideal,
        "graph": picture(ideal, looks),
        "means": {
            kind: sum(one.present for one in counts if one.part.is_link == (kind == "links")) / size
            for kind in ("concepts", "links")
        },
        "median_chain": median(chains.elements()),
        "ideal_chain": ideal.chain(),
        "chosen": chosen and row(chosen) | {"part": chosen.part, "state": state},
        "page": page,
        "essays": [
            (entry, student_name(essay.metadata) or essay.key, roll.totals(entry))
            for entry, essay in queries.essays_of(page.object_list)  # type: ignore[arg-type]
        ],
        "concepts": [row(one) for one in counts if not one.extra and not one.part.is_link],
        "links": [row(one) for one in counts if not one.extra and one.part.is_link],
        "extras": [row(one) for one in extras[:_EXTRAS_LISTED]],
        "more_extras": max(len(extras) - _EXTRAS_LISTED, 0),
    }
