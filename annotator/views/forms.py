"""What the pages' forms share."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst

from annotator.corpus.errors import InputError

F = TypeVar("F", bound=forms.BaseForm)
T = TypeVar("T")


class FormRenderer(TemplatesSetting):
    form_template_name = "form.html"


def bind_form(kind: type[F], request: HttpRequest, **options: Any) -> F:
    """The form with what was posted, or empty for a GET."""
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    return kind(*posted, label_suffix="", **options)  # type: ignore[misc]


def run_if_valid(form: forms.BaseForm, action: Callable[[dict[str, Any]], T]) -> T | None:
    """Run the action on a valid form. If it refuses, the form shows why and keeps what was typed."""
    if form.is_valid():
        try:
            return action(form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error) if error.file else capfirst(str(error)))
    return None


def percent_field(label: str, help_text: str = "", maximum: int = 100, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, min_value=0, max_value=maximum, **options)


def posted_id(request: HttpRequest, name: str) -> int:
    """Reads an id from a hidden field or button."""
    value = request.POST.get(name, "")
    if not value.isdecimal() or len(value) > 15:
        raise InputError("This form is incomplete. Reload the page and try again.")
    return int(value)


def referring_page(request: HttpRequest) -> str:
    """The URL that the request came from, or "" if that is not on this site."""
    url = request.headers.get("Referer", "")
    return url if url_has_allowed_host_and_scheme(url, {request.get_host()}) else ""
