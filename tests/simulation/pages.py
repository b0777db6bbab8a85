"""Reading the product's pages as a person would, from their HTML."""

import html
import re

from django.test import Client
from django.urls import reverse

from tests.routes import PATTERNS, ROUTES

_MARKED = re.compile(r'<span class="marked" [^>]*data-tag="([^"]*)" title="(\w+)[^"]*">([^<]*)</span>')
_HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
_WITH_AN_ID = ("context", "edit-gold", "round", "annotation", "feedback")


class Visitor:
    def __init__(self, user, project):
        self.user, self.slug, self.client = user, project.slug, Client()
        self.client.force_login(user)

    def url(self, route, *ids):
        return reverse(route, args=[self.slug, *ids] if "slug>" in PATTERNS[route][0] else ids)

    def read(self, route, *ids, **query):
        response = self.client.get(self.url(route, *ids), query, follow=True)
        assert response.status_code == 200, f"{route} gave {self.user} a {response.status_code}: {said(response.text)}"
        return response.text

    def press(self, route, *ids, **fields):
        """Whether the form was taken. One that is refused must say why."""
        response = self.client.post(self.url(route, *ids), fields)
        assert response.status_code in (200, 302, 400), f"{route} gave {self.user} a {response.status_code}"
        self.last = response
        return response.status_code == 302

    def call(self, method, route, *ids, **body):
        response = getattr(self.client, method)(self.url(route, *ids), body, content_type="application/json")
        assert response.status_code in (200, 201, 202, 204, 400), f"{route} gave a {response.status_code}"
        return response


def project_pages(lead):
    """Each role with each page of a project that it may see. A new route that needs no id joins by itself."""
    routes = [
        route
        for route in ROUTES
        if route.name in _WITH_AN_ID
        or (
            route.api
            and re.findall(r"(\w+)>", PATTERNS[route.name][0]) == ["slug"]
            and lead.client.get(lead.url(route.name)).status_code == 200
        )
    ]
    roles = {"lead": {"lead", "author"}, "adjudicator": {"adjudicator"}, "annotator": {"annotator", "author"}}
    return [(role, route.name) for route in routes for role, names in roles.items() if names & route.who]


def said(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.partition("<main")[2])).split())


def number_before(words, page):
    found = re.search(rf"([\d,]+) {words}", said(page))
    return int(found[1].replace(",", "")) if found else 0


def form_on(page, action):
    """The hidden fields of the form that posts there, and its HTML."""
    found = re.search(rf'<form [^>]*action="{re.escape(action)}[?"].*?</form>', page, re.DOTALL)
    fields = {}
    for name, value in _HIDDEN.findall(found[0] if found else ""):
        fields.setdefault(name, []).append(html.unescape(value))
    return fields, found[0] if found else ""


def tinted(page):
    """The marks in the text of a context's page, in the shape of `marks.as_read`."""
    section = page.partition('<section class="card versions')[2].partition("</section>")[0]
    spans = []
    for tag, label, words in _MARKED.findall(section):
        if tag:
            spans.append([label, "", "→" in tag])
        spans[-1][1] += html.unescape(words)
    return sorted(map(tuple, spans))


def listed_contexts(page):
    return set(re.findall(r'<a href="/contexts/\d+/[^"]*">\s*(paper\d+ S-1)\s*</a>', page))
