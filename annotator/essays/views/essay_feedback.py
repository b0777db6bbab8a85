"""The feedback on one essay: one of the project's, or one that was pasted."""

from itertools import islice, pairwise
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotator.access import context_for, project_for, signed_in
from annotator.corpus.markup import Span
from annotator.corpus.text import Text
from annotator.essays import queries
from annotator.essays.actions import feedback as actions
from annotator.essays.drawing.picture import PartStyle, picture
from annotator.essays.feedback import STATES, Finding, Ideal, Part
from annotator.essays.metadata import short_values, student_name
from annotator.models import Project, Role
from annotator.queries.submissions import MODEL
from annotator.views.comparison import full_rows
from annotator.views.forms import bind_form, run_if_valid
from annotator.views.highlighting import Piece, short_name

SIGNS = {"present": "✓", "missing": "", "reversed": "⇅", "extra": "+"}
# More extra links would make the graph unreadable. The list beside it has them all.
_EXTRA_LINKS_DRAWN = 12
_MENTIONS_QUOTED = 20


class PasteForm(forms.Form):
    text = forms.CharField(
        label="The essay",
        help_text=f"{actions.MAX_ESSAY_CHARACTERS:,} characters at most. It doesn't join the project, and no model "
        "learns from it. The project's adjudicators and leads can open it for a day, and then it is deleted.",
        widget=forms.Textarea({"rows": 14, "class": "reading", "dir": "auto", "autofocus": True}),
    )


def with_query(request: HttpRequest, **changes: str) -> str:
    query = request.GET.copy()
    for name, value in changes.items():
        query.setlist(name, [value] if value else [])
    return f"?{query.urlencode()}"


def _quoted(mentions: tuple[tuple[Span, ...], ...], text: Text, ideal: Ideal) -> list[tuple[int, list[Piece]]]:
    """Quote each mention, with the number of its sentence."""

    def piece(span: Span) -> Piece:
        return Piece(text.quote(span.fragments), ideal.labels[span.label], short_name(ideal.labels[span.label]))

    return [
        (text.sentence_at(first.start) + 1, [piece(first), *(one for to in rest for one in (Piece(" → "), piece(to)))])
        for first, *rest in mentions[:_MENTIONS_QUOTED]
    ]


def _shown(request: HttpRequest, project: Project, text: Text, marks: queries.Marks) -> dict[str, Any]:
    ideal = queries.ideal_of(project)
    feedback = ideal.feedback(marks.markup)
    chosen = next((one for one in feedback.findings if one.part.id == request.GET.get("part")), None)
    chain = set(pairwise(feedback.chain.concepts))

    def look(one: Finding) -> PartStyle:
        in_chain = one.state == "present" and (one.part.source, one.part.target) in chain
        state = f"{one.state}, and also reversed" if one.contrary else one.state
        return PartStyle(
            one.state + (" chosen" if one is chosen else "") + (" in-chain" if in_chain else ""),
            SIGNS[one.state] + (SIGNS["reversed"] if one.contrary else ""),
            f"{state}, in the longest chain" if in_chain else state,
            with_query(request, part="" if one is chosen else one.part.id),
            is_turned=one.state == "reversed",
        )

    def row(one: Finding) -> dict[str, Any]:
        said = one.part.turned if one.state == "reversed" else one.part
        return {"name": ideal.name(said), "ideal": ideal.name(one.part), "state": one.state, "look": look(one)}

    undrawn = {one.part for one in islice(feedback.those("extra", links=True), _EXTRA_LINKS_DRAWN, None)}
    looks = {part: PartStyle("outside") for part in map(Part, ideal.labels)}
    looks |= {one.part: look(one) for one in feedback.findings if one is chosen or one.part not in undrawn}
    focus = [fragment for spans in chosen.mentions for span in spans for fragment in span.fragments] if chosen else []
    parts = {
        "marks": marks,
        "ideal": ideal,
        "graph": picture(ideal, looks),
        "chain": feedback.chain,
        "ideal_chain": ideal.chain(),
        "concepts": {state: [row(one) for one in feedback.those(state, links=False)] for state in STATES},
        "links": {state: [row(one) for one in feedback.those(state, links=True)] for state in STATES},
        "rows": full_rows(text, {marks.name: marks.markup}, project.scheme, focus),
    }
    if chosen:
        quotes = {name: _quoted(getattr(chosen, name), text, ideal) for name in ("mentions", "contrary")}
        parts["chosen"] = row(chosen) | quotes | {"part": chosen.part}
    return parts


def essay_page(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    project = context.project
    if request.method == "POST":
        actions.start_marking_essay(context, signed_in(request.user))
        return redirect(f"{reverse('essay-feedback', args=[id])}?marks={MODEL}")
    if not project.scheme.ideal:
        return redirect("class-feedback", project.slug)
    versions = queries.versions_of(context)
    marks = queries.version_named(versions, request.GET.get("marks", ""))
    neighbours = project.contexts.order_by("pk").values_list("pk", flat=True)
    parts = {
        "project": project,
        "context": context,
        "student": (student := student_name(context.metadata)),
        "details": [(key, value) for key, value in short_values(context.metadata).items() if value != student],
        "names": dict.fromkeys([*(one.name for one in versions), MODEL]),
        "shown": marks.name if marks else MODEL,
        "model_status": queries.model_status_of(project),
        "job": actions.marking_of(context) if not marks or marks.name == MODEL else None,
        "earlier": neighbours.filter(pk__lt=id).last(),
        "later": neighbours.filter(pk__gt=id).first(),
    }
    parts |= _shown(request, project, context.text, marks) if marks else {}
    return render(request, "essays/essay.html", parts)


def paste(request: HttpRequest, slug: str) -> HttpResponse:
    project, form = project_for(request.user, slug, Role.ADJUDICATOR), bind_form(PasteForm, request)
    if not project.scheme.ideal:
        return redirect("class-feedback", slug)
    if job := run_if_valid(form, lambda given: actions.paste(project, given["text"], signed_in(request.user))):
        return redirect("pasted-essay", slug, job.pk)
    parts = {"project": project, "form": form, "model_status": queries.model_status_of(project)}
    return render(request, "essays/paste.html", parts)


def pasted(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    job = get_object_or_404(project.jobs, kind=actions.PASTED, pk=id)
    parts = {"project": project, "job": job, "model_status": queries.model_status_of(project)}
    if essay := actions.pasted_essay(job):
        parts |= _shown(request, project, essay.text, essay.marks)
    return render(request, "essays/essay.html", parts)
