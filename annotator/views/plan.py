"""Rounds and overlap."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.access import project_for
from annotator.actions import planning
from annotator.actions.cached_counts import cached_count
from annotator.actions.projects import update_settings
from annotator.models import Project, Role, Round, User
from annotator.queries.overview import rounds_in_order, sizes
from annotator.queries.trainees import newcomers
from annotator.queries.workload import Workload
from annotator.views.forms import bind_form, percent_field, posted_id, run_if_valid

_TRAINEES = (
    "With nobody ticked, it is for annotators who have not opened a real context. Tick people to have them train."
)


def _number(name: str, label: str, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, **planning.LIMITS[name])


class RoundForm(forms.ModelForm):
    size = _number("size", "Contexts", "Drawn at random.")
    pass_mark = forms.FloatField(help_text="Exact span F1 against gold, from 0 to 1.", **planning.LIMITS["pass_mark"])
    shared_percent = _number("shared_percent", "Shared contexts (%)", "A random share, marked blind by several people.")
    shared_among = _number("shared_among", "People for each shared context")
    core_percent = _number("core_percent", "Core (%)", "A further random share, which everyone marks.")
    check_percent = _number("check_percent", "Hidden gold checks (%)", "How often a gold context is slipped in.")
    people = forms.ModelMultipleChoiceField(
        User.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With nobody ticked, everyone takes part. Named people get shared contexts in balanced pairs.",
    )
    is_open = forms.BooleanField(label="Open for work", required=False)

    class Meta:
        model = Round
        fields = ("name", *planning.LIMITS, "people", "scheme", "is_open")
        labels = {"scheme": "Scheme version"}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        round, project = self.instance, self.instance.project
        choices: dict[str, Any] = self.fields
        people = User.objects.filter(pk__in=[user.pk for user in planning.eligible_people(round)])
        leavers = set(project.members.filter(active=False).values_list("user", flat=True))
        choices["people"].queryset = people.order_by("username")
        choices["people"].label_from_instance = lambda user: f"{user} (left)" if user.pk in leavers else str(user)
        choices["scheme"].queryset = project.schemes.defer("definition").order_by("-number")
        choices["scheme"].empty_label = "Always the latest"
        if round.kind == Round.Kind.TRAINING:
            choices["people"].help_text = _TRAINEES
        elif round.kind == Round.Kind.PILOT:
            choices["is_open"].help_text = "When it closes, the contexts that nobody has started go to the main round."
        shown = ("name", *planning.SETTINGS[round.kind], "people", "scheme", "is_open")
        self.fields = {name: self.fields[name] for name in shown}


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


def plan(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    form = bind_form(
        SettingsForm, request, initial={"test_percent": project.test_percent, "lease_hours": project.lease_hours}
    )
    if form.is_valid():
        update_settings(project, **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("plan", slug)
    workload = Workload(project)
    parts = {
        "project": project,
        "rounds": rounds_in_order(project, cached_count),
        "held_back": [
            (round, person)
            for round in workload.rounds
            if round.is_open
            for person in round.people.filter(pk__in=workload.held_back(round)).order_by("username")
        ],
        "form": form,
        "newcomers": newcomers(project.pk).order_by("user__username").values_list("user__username", flat=True),
        "leavers": set(project.members.filter(active=False).values_list("user", flat=True)),
        "has_gold": cached_count(project, sizes)["gold"] > 0,
    }
    return render(request, "plan/rounds.html", parts)


def _edit(request: HttpRequest, project: Project, round: Round) -> HttpResponse:
    is_new = round.pk is None

    def save(given: dict[str, Any]) -> bool:
        planning.save_round(round, list(given["people"]))
        return True

    form = bind_form(RoundForm, request, instance=round)
    if run_if_valid(form, save):
        messages.success(request, f"The round {round.name} is saved.")
        return redirect("plan", project.slug)
    parts = {"round": round, "is_new": is_new, "may_delete": not is_new and planning.may_delete(round), "form": form}
    return render(request, "plan/round.html", {"project": project, **parts})


def new_round(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if kind not in planning.NEW_ROUNDS:
        raise Http404
    return _edit(request, project, planning.new_round(project, kind))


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
    member = get_object_or_404(project.members, pk=posted_id(request, "member"))
    planning.waive_training(get_object_or_404(project.rounds, pk=id), member.user)
    return redirect("overview", slug)
