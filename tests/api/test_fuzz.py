"""schemathesis over the whole schema, and awkward values in otherwise valid requests.

RUBRICATOR_FUZZ_EXAMPLES sets how many examples each operation gets.
"""

import os
from collections import Counter, defaultdict

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from django.urls import reverse
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode, checks

from annotator.actions.accounts import issue_token
from tests.routes import PATTERNS, ROUTES, Files
from tests.study import undone

EXAMPLES = int(os.environ.get("RUBRICATOR_FUZZ_EXAMPLES", "4"))
AWKWARD = [
    "a\0b",
    "\ud800",
    "NaN",
    "9999-12-31T23:59:59-12:00",
    "x" * 5000,
    2**31,
    2**64,
    -1,
    None,
    [2**64],
    {"a": "\0"},
]
NAMES = {
    path.replace("<str:", "{").replace("<int:", "{").replace(">", "}"): name for name, (path, _) in PATTERNS.items()
}
ROWS = {route.name: route for route in ROUTES}


@pytest.fixture
def schema(db):
    # As Django's test client does, or each request would close the test's connection.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi(
        reverse("api-schema"), get_wsgi_application(), headers={"Accept": "application/json"}
    )
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def authorise(study):
    """As the lead, unless the route is for someone else."""
    tokens = {who: issue_token(study.people[who], "fuzzing") for who in ("lead", "author", "administrator")}

    def authorise(route):
        return {"Authorization": f"Bearer {next(tokens[who] for who in tokens if not route or who in route.who)}"}

    return authorise


def operations_of(schema):
    for result in schema.get_all_operations():
        operation = result.ok()
        yield operation, ROWS.get(NAMES[operation.path.removeprefix("/")])


def test_schemathesis_finds_no_server_error_and_no_answer_unlike_the_schema(schema, study, authorise):
    conformance = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    statuses, faults = defaultdict(list), {}

    def call(case, route):
        case.path_parameters |= study.arguments(case.path, **(route.ids if route else {}))
        case.headers.pop("Authorization", None)
        with undone():
            response = case.call(headers=authorise(route))
        statuses[case.operation.label].append(response.status_code)
        try:
            case.validate_response(response, checks=conformance)
        except schemathesis.errors.FailureGroup as failures:
            faults[case.operation.label, failures.exceptions[0].title] = failures.message[:1500]

    for operation, route in operations_of(schema):
        method = operation.method.upper()
        ids = study.arguments(operation.path, **(route.ids if route else {}))
        # A random body seldom gets past the checks to the answer that matters, and the table's does.
        if route and not any(isinstance(value, Files) for value in route.bodies.get(method, {}).values()):
            body = {"body": route.body(study, method), "media_type": "application/json"} if operation.body else {}
            call(operation.Case(path_parameters=ids, query=route.query, **body), route)
        if not operation.body and not operation.query:
            continue
        for mode in GenerationMode:

            @settings(max_examples=EXAMPLES, phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode, path_parameters=ids))
            def run(case):
                call(case, route)  # noqa: B023

            run()

    assert not faults, "\n\n".join(f"{where}: {what}" for where, what in faults.items())
    reached = [label for label, seen in statuses.items() if min(seen) < 300]
    answers = Counter(status for seen in statuses.values() for status in seen)
    print(f"{len(reached)} of {len(statuses)} operations answered 2xx. Answers: {sorted(answers.items())}")
    assert len(reached) > 0.9 * len(statuses) > 80, set(statuses) - set(reached)
    assert sum(count for status, count in answers.items() if status < 300) > 0.3 * answers.total()


def test_awkward_values_are_refused_or_stored_but_never_crash(schema, study, authorise, client):
    client.raise_request_exception, crashes = False, []

    def send(route, method, url=None, **changed):
        client.defaults["HTTP_AUTHORIZATION"] = authorise(route)["Authorization"]
        with undone():
            if (response := route.send(client, study, method, url, **changed)).status_code >= 500:
                crashes.append((route.name, method, ascii(url or changed)[:90], ascii(response.exc_info[1])[:90]))

    for operation, route in operations_of(schema):
        if not route:
            continue
        method = operation.method.upper()
        for name, usual in study.arguments(operation.path, **route.ids).items():
            send(route, method, route.url(study, **{name: 2**64 if isinstance(usual, int) else "a\0b"}))
        for parameter in operation.query:
            for value in ("a%00b", "%ED%A0%80", "NaN", "9999-12-31T23:59:59-12:00", 2**64):
                if parameter.name not in ("page", "page_size") or value == 2**64:
                    send(route, method, f"{route.url(study).partition('?')[0]}?{parameter.name}={value}")
        if not any(isinstance(value, Files) for value in route.bodies.get(method, {}).values()):
            for name in route.bodies.get(method, {}):
                for value in AWKWARD:
                    send(route, method, **{name: value})
    assert not crashes, "\n".join(map(str, crashes))
