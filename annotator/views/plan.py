"""Rounds and overlap."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.access import project_for
from annotator.actions import planning
from annotator.actions.projects import update_settings
from annotator.actions.summaries import summary
from annotator.models import Project, Role, Round, User
from annotator.queries.overview import rounds_in_order, sizes
from annotator.views.forms import attempt, bound, number, percent_field

_OVERLAP = ("shared_percent", "shared_among", "core_percent", "check_percent")
_FIELDS = {
    Round.Kind.TRAINING: ("name", "size", "pass_mark", "people", "scheme", "is_open"),
    Round.Kind.PILOT: ("name", "size", *_OVERLAP, "people", "scheme", "is_open"),
    Round.Kind.MAIN: ("name", *_OVERLAP, "people", "scheme", "is_open"),
}
_NEW_ROUNDS: dict[str, dict[str, Any]] = {
    Round.Kind.TRAINING: {"name": "Training", "size": 5},
    Round.Kind.PILOT: {"name": "Pilot", "size": 20, "core_percent": 100, "shared_percent": 0},
}


class RoundForm(forms.ModelForm):
    size = forms.IntegerField(label="Contexts", min_value=1, max_value=10**6, help_text="Drawn at random.")
    pass_mark = forms.FloatField(min_value=0, max_value=1, help_text="Exact span F1 against gold, from 0 to 1.")
    shared_percent = percent_field("Shared contexts (%)", "A random share, marked blind by several people.")
    shared_among = forms.IntegerField(label="People for each shared context", min_value=2, max_value=100)
    core_percent = percent_field("Core (%)", "A further random share, which everyone marks.")
    check_percent = percent_field("Hidden gold checks (%)", "How often a gold context is slipped in.", maximum=50)
    people = forms.ModelMultipleChoiceField(
        User.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With nobody ticked, everyone takes part. Named people get shared contexts in balanced pairs.",
    )
    is_open = forms.BooleanField(label="Open for work", required=False)

    class Meta:
        model = Round
        fields = ("name", "size", "pass_mark", *_OVERLAP, "people", "scheme", "is_open")
        labels = {"scheme": "Scheme version"}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        project = self.instance.project
        choices: dict[str, Any] = self.fields
        choices["people"].queryset = User.objects.filter(
            memberships__project=project, memberships__active=True
        ).order_by("username")
        choices["scheme"].queryset, choices["scheme"].empty_label = (
            project.schemes.order_by("-number"),
            "Always the latest",
        )
        self.fields = {name: self.fields[name] for name in _FIELDS[Round.Kind(self.instance.kind)]}


class SettingsForm(forms.Form):
    test_percent = percent_field(
        "Test set (%)",
        "Of newly imported texts, drawn by source. Models are scored on it and never learn from it.",
        maximum=50,
    )
    lease_hours = forms.IntegerField(
        label="Lease (hours)",
        min_value=1,
        max_value=10_000,
        help_text="An untouched context then goes to someone else.",
    )


def _save_settings(project: Project, given: dict[str, Any]) -> bool:
    update_settings(project, **given)
    return True


def plan(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    form = bound(
        SettingsForm, request, initial={"test_percent": project.test_percent, "lease_hours": project.lease_hours}
    )
    if attempt(form, lambda given: _save_settings(project, given)):
        messages.success(request, "The settings are saved.")
        return redirect("plan", slug)
    parts = {
        "project": project,
        "rounds": rounds_in_order(project, summary),
        "form": form,
        "members": project.members.filter(active=True).count(),
        "has_gold": summary(project, sizes)["gold"] > 0,
    }
    return render(request, "plan/rounds.html", parts)


def _edit(request: HttpRequest, project: Project, round: Round) -> HttpResponse:
    is_new = round.pk is None

    def save(given: dict[str, Any]) -> bool:
        planning.save_round(round, list(given["people"]))
        return True

    form = bound(RoundForm, request, instance=round)
    if attempt(form, save):
        messages.success(request, f"The round {round.name} is saved.")
        return redirect("plan", project.slug)
    return render(request, "plan/round.html", {"project": project, "round": round, "is_new": is_new, "form": form})


def new_round(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if kind not in _NEW_ROUNDS:
        raise Http404
    return _edit(request, project, Round(project=project, kind=kind, **_NEW_ROUNDS[kind]))


def edit_round(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    return _edit(request, project, get_object_or_404(project.rounds, pk=id))


@require_POST
def delete_round(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    planning.delete_round(get_object_or_404(project_for(request.user, slug, Role.LEAD).rounds, pk=id))
    return redirect("plan", slug)


@require_POST
def waive_training(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    member = get_object_or_404(project.members, pk=number(request, "member"))
    planning.waive_training(get_object_or_404(project.rounds, pk=id), member.user)
    return redirect("overview", slug)
