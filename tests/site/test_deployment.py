"""docker-compose.yml, with its commands run as plain processes, and the settings for a TLS proxy."""

import json
import os
import secrets
import subprocess

import pytest
import requests

from tests.client import Client, make_tokens
from tests.deployments import COMPOSE_FILE, OUTAGES, Team
from tests.helpers import DEMO
from tests.installation import Installation, eventually
from tests.services import program

SECRETS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "RUBRICATOR_SECRET_KEY")


def compose_config(names):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--file",
        COMPOSE_FILE,
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(command, env=dict.fromkeys(names, "secret"), capture_output=True, text=True, timeout=120)


@pytest.mark.team
def test_compose_accepts_the_file_and_refuses_to_go_without_a_secret():
    services = json.loads(compose_config(SECRETS).stdout)["services"]
    assert set(services) == {"web", "default", "ml", "postgres", "redis"}
    assert all(service["healthcheck"]["test"] and service["restart"] for service in services.values())
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]
    for missing in SECRETS:
        refused = compose_config(set(SECRETS) - {missing})
        assert refused.returncode and missing in refused.stderr


@pytest.mark.team
@pytest.mark.allow_log(*OUTAGES["broker"], *OUTAGES["database"])
def test_its_services_start_together_on_an_empty_database_share_the_work_and_tell_their_health(tmp_path):
    with Team(tmp_path, RUBRICATOR_SILENCE_SECONDS="5") as team:
        eventually(lambda: team.health().get("workers") == {"default": 2, "ml": 1}, 90)
        assert all(map(team.is_healthy, ("web", "default", "ml")))
        lead = Client(team.url, *make_tokens(team.installation, "", 0))
        lead.post("projects/", name="study")
        imports = [lead.start_import("study", DEMO / f"model-{name}.txt", annotator=name) for name in "abc"]
        assert (
            sum(lead.finish(job)["result"]["new"] for job in imports) == lead.get("projects/study/contexts/")["count"]
        )

        with team.without("ml"):
            eventually(lambda: team.health()["workers"] == {"default": 2, "ml": 0})
            assert not team.is_healthy("ml") and team.is_healthy("web")
        with team.without("broker"):
            eventually(lambda: team.health()["broker"] is False)
            export = lead.post("projects/study/exports/", format="bio", origin="a")
        assert b"\tB-SIGNAL\n" in lead.download(export)
        with team.without("database"):
            assert team.health("live/")["ok"] and team.health() == {"ok": False, "database": False}
            refused = lead.session.get(f"{team.url}/api/v1/projects/", timeout=60)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        team.await_health()


@pytest.mark.allow_log("other.example.org")
def test_behind_a_tls_proxy_the_deployment_checks_are_clean_and_plain_http_is_sent_away(tmp_path):
    public = {"RUBRICATOR_URL": "https://notes.example.org", "RUBRICATOR_SECRET_KEY": secrets.token_hex(32)}
    installation = Installation(tmp_path, **public)
    assert "no issues (0 silenced)" in installation.run("check", "--deploy", "--fail-level", "DEBUG")
    with installation.serving() as server:

        def get(path, **headers):
            return requests.get(server.url + path, headers=headers, allow_redirects=False, timeout=60)

        assert get("/welcome/").headers["Location"] == "https://notes.example.org/welcome/"
        assert get("/health/ready/").json()["ok"]
        proxied = get("/welcome/", **{"Host": "notes.example.org", "X-Forwarded-Proto": "https"})
        assert "Secure" in proxied.headers["Set-Cookie"] and "max-age" in proxied.headers["Strict-Transport-Security"]
        assert get("/welcome/", **{"Host": "other.example.org", "X-Forwarded-Proto": "https"}).status_code == 400


@pytest.mark.parametrize(("name", "value"), [("RUBRICATOR_URL", "notes.example.org"), ("RUBRICATOR_LOG_LEVEL", "loud")])
def test_a_wrong_setting_is_named(tmp_path, name, value):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        Installation(tmp_path, **{name: value}).run("health")
    assert f"{name} must be" in failure.value.stderr and "Traceback" not in failure.value.stderr
