"""Every route of tests/routes.py, tried by everyone."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils.encoding import force_str

from annotator.actions.assignments import assign_next
from tests.helpers import PARSER, inline, plan, pool, submit
from tests.routes import ALL_PATTERNS, ANYONE, PATTERNS, ROUTES, Id, NoApi
from tests.study import undone

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


def api_methods(name):
    """None for a page, whose view doesn't tell."""
    view = getattr(PATTERNS[name][1], "cls", None)
    return view and set(view().allowed_methods) - {"OPTIONS", "HEAD"}


def test_the_table_has_every_route_once_and_every_method_of_the_api():
    assert sorted(route.name for route in ROUTES) == sorted(name for name, _ in ALL_PATTERNS)
    for route in ROUTES:
        if methods := api_methods(route.name):
            assert set(route.bodies) == methods - {"GET"}, route.name


def test_a_script_can_do_what_each_page_does():
    rows = {route.name: route for route in ROUTES}
    for page in (route for route in ROUTES if not api_methods(route.name) and not isinstance(route.api, NoApi)):
        twins = [rows[name] for name in page.api.split()]
        assert twins and all(api_methods(twin.name) for twin in twins), f"{page.name} has no API route"
        assert any(twin.who >= page.who for twin in twins), f"The API of {page.name} is open to fewer people"
        if page.bodies:
            writers = [twin.allowed("POST") for twin in twins if twin.bodies]
            assert page.allowed("POST") in writers, f"The API lacks the change that {page.name} makes"


@contextmanager
def noting_writes():
    writes = []

    def watch(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        sql = force_str(sql)
        if sql.startswith("INSERT") or (sql.startswith(("UPDATE", "DELETE")) and context["cursor"].rowcount):
            writes.append(sql[:60])
        return result

    with undone(), connection.execute_wrapper(watch):
        yield writes


def stored_files():
    return set(Path(settings.MEDIA_ROOT).rglob("*"))


class Visitors:
    """Each request starts from the same study and the same sign-in."""

    def __init__(self, study):
        self.study, self.client, self.cookies = study, Client(), {"anonymous": ""}
        for who, user in study.people.items():
            self.client.cookies.clear()
            self.client.force_login(user)
            self.cookies[who] = self.client.cookies[settings.SESSION_COOKIE_NAME].value

    def send(self, who, route, method, url=None):
        """The status, which is 401 too for being sent to sign in, and what was written."""
        self.client.cookies.clear()
        self.client.cookies[settings.SESSION_COOKIE_NAME] = self.cookies[who]
        with noting_writes() as writes:
            response = route.send(self.client, self.study, method, url)
            response.getvalue()
        assert response["Content-Security-Policy"] == POLICY, (route.name, who)
        to_sign_in = response.get("Location", "").startswith(f"{reverse('sign-in')}?next=")
        return 401 if to_sign_in else response.status_code, writes


@pytest.fixture
def visitors(study):
    return Visitors(study)


def tried_methods(route):
    return sorted(api_methods(route.name) or {"GET", "POST"})


def refusals_for(who, route):
    if route.refusal or who == "anonymous":
        return {route.refusal or 401}
    # Nobody outside a project learns that it exists.
    is_in_a_project = any(
        part in PATTERNS[route.name][0] for part in ("slug>", "contexts/<", "jobs/<", "annotations/<")
    )
    return {404} if who in ("outsider", "leaver") and is_in_a_project else {403, 404}


def test_everyone_else_is_refused_and_changes_nothing(visitors):
    faults, files = [], stored_files()
    for route in ROUTES:
        for method in tried_methods(route):
            for who in sorted(ANYONE - route.allowed(method)):
                status, writes = visitors.send(who, route, method)
                is_unused_method = status == 405 and method not in route.bodies
                if writes or not (status in refusals_for(who, route) or is_unused_method):
                    faults.append((route.name, method, who, status, writes))
    assert (faults, stored_files()) == ([], files)


def test_the_same_requests_succeed_for_those_who_may(visitors):
    """So the refusals are for want neither of an object nor of a valid body."""
    faults = []
    for route in ROUTES:
        for method in ["GET"] * ("GET" in tried_methods(route)) + list(route.bodies):
            for who in sorted(route.allowed(method)):
                status, writes = visitors.send(who, route, method)
                if status == 405 and method == "GET" and route.bodies:
                    break
                if status >= 400 or (method != "GET" and route.stores and not writes):
                    faults.append((route.name, method, who, status, writes))
    assert faults == []


def test_a_page_that_takes_a_post_has_its_body_in_the_table(visitors):
    """A page that only shows something answers a POST as it does a GET."""
    for route in (route for route in ROUTES if route.api and not route.bodies):
        got, posted = (visitors.send(max(route.who), route, method) for method in ("GET", "POST"))
        assert posted in (got, (405, [])), route.name


def test_leading_one_project_opens_nothing_of_another(visitors):
    """The study's ids, under the address of the outsider's own project."""
    faults, tried = [], 0
    for route in (route for route in ROUTES if "slug>" in PATTERNS[route.name][0]):
        for method in tried_methods(route):
            if "<int:" in PATTERNS[route.name][0] or Id in map(type, route.bodies.get(method, {}).values()):
                status, writes = visitors.send("outsider", route, method, route.url(visitors.study, slug="elsewhere"))
                tried += 1
                if writes or (status < 400 and route.name not in ("edit-scheme", "ideal")):
                    faults.append((route.name, method, status, writes))
    assert faults == [] and tried > 50


def test_a_blind_context_carries_nothing_of_anyone_elses(client, project, first, second):
    pool(project, 1)
    plan(project, shared_percent=100)
    submit(assign_next(project, first), inline(PARSER).markup)
    client.force_login(second)
    answer = client.post(reverse("api-next", args=["study"]))
    assert answer.json()["next"]["markup"]["spans"] == []
    assert b"first annotator" not in answer.content + client.get(reverse("my-work", args=["study"])).content
    assert client.get(reverse("api-annotations", args=["study"])).json()["count"] == 1
