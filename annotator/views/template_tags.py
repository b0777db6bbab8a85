"""Template tags and filters, available in every template."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html_join

from annotator.corpus import wording
from annotator.corpus.examples import read_example
from annotator.corpus.scheme import Scheme
from annotator.extensions import Button, adjudication_queues, plugins, rubric_figure
from annotator.models import Context, Job, Project
from annotator.queries.health import health
from annotator.views.highlighting import Piece, short_name

register = template.Library()
register.filter("figure", wording.figure)
register.filter("interval", wording.interval)
register.filter("listed", wording.listed)
register.filter("short_name", short_name)
register.simple_tag(rubric_figure)


@register.filter
def counted(number: int, noun: str) -> str:
    return wording.counted(number or 0, *noun.split(","))


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}".replace(".0%", "%")


@register.filter
def whole_percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


@register.filter
def signed(value: float, places: int = 2) -> str:
    return ("+" if round(value, places) > 0 else "") + wording.figure(value, places)


@register.filter
def on_scale(value: float) -> str:
    """Where a figure lies on an axis from 0 to 1, as an SVG length."""
    return f"{100 * min(max(value, 0), 1):.1f}%"


@register.filter
def heat(value: float | None) -> str:
    return "" if value is None else f"heat-{sum(value >= step for step in (0.4, 0.55, 2 / 3, 0.8, 0.9))}"


@register.inclusion_tag("pieces.html")
def example(source: str, scheme: Scheme) -> dict[str, Any]:
    pieces = [(words, scheme.label.get(label)) for words, label in read_example(source, scheme)]
    return {"pieces": [Piece(words, label, short_name(label) if label else "") for words, label in pieces]}


@register.filter
def hold_up(job: Job) -> str:
    return health().hold_up(job) if job.is_overdue else ""


@register.simple_tag
def banners(project: Project) -> str:
    return format_html_join("", "{}", ([plugin.page_banner(project)] for plugin in plugins()))


@register.simple_tag
def other_queues(project: Project) -> str:
    links = ((reverse(route, args=[project.slug]), title) for route, title in adjudication_queues().items())
    return format_html_join(" ", '<a class="button" href="{}">{}</a>', links)


@register.simple_tag
def context_buttons(context: Context) -> list[Button]:
    return [button for plugin in plugins() for button in plugin.context_buttons(context)]


@register.inclusion_tag("navigation.html")
def navigation(project: Project, current: str) -> dict[str, Any]:
    tabs = sorted(tab for plugin in plugins() for tab in plugin.tabs(project) if project.role.includes(tab.role))
    links = [(tab.route, reverse(tab.route, args=[project.slug]), tab.title) for tab in tabs]
    return {"links": links, "current": current}
