"""Reading the rubric, and editing the scheme."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.actions.schemes import change_scheme, impact_of
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import read_scheme, write_scheme
from annotator.extensions import Button, plugins
from annotator.models import Project, Role, SchemeVersion
from annotator.views.forms import bind_form, run_if_valid


class SchemeForm(forms.Form):
    toml = forms.CharField(
        label="Scheme, as TOML",
        strip=False,
        widget=forms.Textarea({"spellcheck": "false", "class": "code", "rows": 28}),
    )
    note = forms.CharField(label="What has changed", max_length=300, required=False)
    based_on = forms.IntegerField(widget=forms.HiddenInput)
    accept_breaks = forms.BooleanField(
        label="Save even if earlier work breaks the new rules. It is kept, and flagged.", required=False
    )


def _rubric_parts(scheme: Scheme) -> dict[str, Any]:
    rules = dict.fromkeys(filter(None, [*scheme.rules.values(), *(hint.rule for hint in scheme.hints)]))
    return {"scheme": scheme, "rules": list(rules)}


def rubric(request: HttpRequest, slug: str, number: int | None = None) -> HttpResponse:
    project = project_for(request.user, slug, Role.ANNOTATOR)
    version = project.scheme_version if number is None else get_object_or_404(project.schemes, number=number)
    versions = project.schemes.defer("definition").select_related("author").order_by("-number")
    buttons = [button for plugin in plugins() for button in plugin.rubric_buttons(project, version.definition)]
    edit = Button(reverse("edit-scheme", args=[slug]), "Edit", not any(button.is_primary for button in buttons))
    parts = {"project": project, "version": version, "versions": versions, "buttons": [edit, *buttons]}
    return render(request, "rubric/rubric.html", parts | _rubric_parts(version.definition))


def download_scheme(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    version = get_object_or_404(project_for(request.user, slug, Role.ANNOTATOR).schemes, number=number)
    disposition = content_disposition_header(True, f"{slug}-scheme-{number}.toml") or ""
    return HttpResponse(
        write_scheme(version.definition), "application/toml", headers={"Content-Disposition": disposition}
    )


def _preview_parts(project: Project, toml: str, *, check_work: bool) -> dict[str, Any]:
    try:
        scheme = read_scheme(toml)
    except InputError as error:
        return {"fault": error}
    return {"impact": impact_of(project, scheme) if check_work else None, **_rubric_parts(scheme)}


def edit_scheme(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    latest = project.scheme_version

    def save(given: dict[str, Any]) -> SchemeVersion:
        author = signed_in(request.user)
        return change_scheme(
            project,
            read_scheme(given["toml"]),
            author,
            given["note"],
            accept_breaks=given["accept_breaks"],
            based_on=given["based_on"],
        )

    form = bind_form(SchemeForm, request, initial={"toml": write_scheme(latest.definition), "based_on": latest.number})
    form.fields["toml"].widget.attrs["data-keep"] = f"scheme {latest.pk}"
    if version := run_if_valid(form, save):
        messages.success(request, f"Saved as version {version.number}.")
        return redirect("rubric", slug)
    parts = _preview_parts(project, form["toml"].value() or "", check_work=form.is_bound)
    return render(request, "rubric/edit.html", {"project": project, "form": form, **parts})


@require_POST
def preview_scheme(request: HttpRequest, slug: str) -> HttpResponse:
    """Checking all stored work takes a while in a large project, so it waits until it is asked for."""
    project = project_for(request.user, slug, Role.LEAD)
    parts = _preview_parts(project, request.POST.get("toml", ""), check_work="check" in request.POST)
    return render(request, "rubric/preview.html", {"project": project, **parts})
