"""Every page of tests/routes.py, on a phone. They are rendered in this process, and only laid out by the browser."""

from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.contrib.staticfiles import finders
from django.db.models import Value
from django.db.models.functions import Concat
from django.urls import reverse

from annotator.actions.demo import create_demo
from annotator.models import Context, Job, Project, Round, User
from tests.browser.layout import PHONE, misfits
from tests.helpers import run_jobs
from tests.routes import ROUTES

URL = "http://testserver"


def lengthen_names():
    User.objects.update(username=Concat("username", Value(" with.a.long.address@department.example.org")))
    Project.objects.update(name=Concat("name", Value(" of problems and solutions in abstracts")))
    Round.objects.update(name=Concat("name", Value(" for those who joined in the autumn")))
    Context.objects.update(key=Concat(Value("collected/in_the_second_autumn/by_hand_and_by_script/"), "key"))


def pages_of(client, study):
    """By their addresses. The demo fills the pages that the study leaves nearly empty."""
    # The study's waiting jobs only stand in for real ones.
    Job.objects.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING)
    demo = create_demo(study.people["lead"], "causal-explanation")
    lengthen_names()
    client.force_login(study.people["administrator"])
    # The first visit has the agreement worked out.
    client.get(reverse("agreement", args=[demo.slug]))
    run_jobs()
    visits = [
        (route.url(study), "author" if "author" in route.who else "administrator") for route in ROUTES if route.api
    ]
    essay = demo.contexts.exclude(gold=None).first().pk
    fuller = [
        reverse(name, args=[demo.slug])
        for name in ("overview", "agreement", "class-feedback", "ideal", "rubric", "concordance")
    ]
    fuller += [reverse("concordance", args=[demo.slug], query={"phrase": "trade winds"})]
    fuller += [
        reverse("essay-feedback", args=[essay]),
        reverse("context", args=[demo.contexts.filter(gold=None).first().pk]),
    ]
    pages = {}
    for address, who in [*visits, *((address, "administrator") for address in fuller)]:
        client.force_login(study.people[who])
        if (response := client.get(address)).status_code == 200 and "html" in response["Content-Type"]:
            pages[address] = response.content
    return pages


def draft_of(client, study):
    """What the editor asks the API for."""
    client.force_login(study.people["author"])
    address = reverse("api-annotation", args=[study.ids["draft"]])
    return {address: client.get(address).content}


@pytest.mark.team
def test_no_page_overflows_or_cuts_its_text(client, study, new_page):
    pages, page, found = pages_of(client, study), new_page(URL), {}
    drafts = draft_of(client, study)
    assert len(pages) > 40

    def answer(route):
        path = urlsplit(route.request.url).path
        if route.request.is_navigation_request():
            route.fulfill(body=pages[route.request.url.removeprefix(URL)], content_type="text/html")
        elif path.startswith(settings.STATIC_URL):
            route.fulfill(path=finders.find(path.removeprefix(settings.STATIC_URL)))
        elif path in drafts:
            route.fulfill(body=drafts[path], content_type="application/json")
        else:
            route.abort()

    page.route("**/*", answer)
    page.set_viewport_size(PHONE)
    for address in pages:
        page.goto(address)
        if address == reverse("annotation", args=[study.project.slug, study.ids["draft"]]):
            page.wait_for_selector("#sheet .sentence")
        found[address] = misfits(page)
    assert not {address: faults for address, faults in found.items() if faults}
