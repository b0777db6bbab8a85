"""A project's archive: writing it, importing one, and deleting the project."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotator.access import project_for, signed_in
from annotator.actions.backup import project_deletion, project_export, project_import
from annotator.models import Job, Project, Role
from annotator.views.forms import bind_form, run_if_valid


class DeletionForm(forms.Form):
    confirm = forms.CharField(label="Type the project's name", widget=forms.TextInput({"autocomplete": "off"}))


class ArchiveForm(forms.Form):
    file = forms.FileField(label="Archive", widget=forms.FileInput({"accept": ".zip"}))
    name = forms.CharField(max_length=100, required=False, help_text="Leave empty to keep the name that it had.")


def _archive_page(request: HttpRequest, project: Project, form: DeletionForm) -> HttpResponse:
    job = project.last_job("export-project")
    parts = {"project": project, "job": job, "form": form, "losses": project_deletion.deletion_summary(project)}
    return render(request, "project_archive/archive.html", parts)


def archive(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "POST":
        project_export.start_export(project, signed_in(request.user))
        return redirect("archive", slug)
    return _archive_page(request, project, bind_form(DeletionForm, request))


@require_POST
def delete_project(request: HttpRequest, slug: str) -> HttpResponse:
    project, form = project_for(request.user, slug, Role.LEAD), bind_form(DeletionForm, request)
    if job := run_if_valid(
        form, lambda given: project_deletion.start_deletion(project, given["confirm"], signed_in(request.user))
    ):
        return redirect("deletion", job.pk)
    return _archive_page(request, project, form)


def deletion(request: HttpRequest, id: int) -> HttpResponse:
    """Open to the job's author, since nobody has a role in the project once it is deleted."""
    job = get_object_or_404(Job, pk=id, author=signed_in(request.user))
    if job.kind == project_deletion.KIND and job.state != Job.State.DONE:
        return render(request, "project_archive/deletion.html", {"job": job})
    if job.kind == project_deletion.KIND:
        messages.success(request, job.result["lines"][0])
    leaving = redirect("projects")
    return HttpResponseClientRedirect(leaving["Location"]) if "HX-Request" in request.headers else leaving


def import_project(request: HttpRequest) -> HttpResponse:
    author, form = project_import.require_administrator(signed_in(request.user)), bind_form(ArchiveForm, request)
    if run_if_valid(form, lambda given: project_import.start_import(given["file"], given["name"], author)):
        return redirect("import-project")
    jobs = Job.objects.filter(kind="import-project").order_by("-pk")[:5]
    parts = {"form": form, "jobs": jobs, "busy": any(job.is_active for job in jobs)}
    return render(request, "project_archive/import.html", parts)
