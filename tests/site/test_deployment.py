"""docker-compose.yml, with its commands run as plain processes, and the settings for a TLS proxy."""

import json
import re
import secrets
import shutil
import subprocess

import pytest
import requests

from tests.client import Client, make_tokens
from tests.deployments import COMPOSE_FILE, OUTAGES, Team
from tests.helpers import DEMO
from tests.installation import Installation, eventually
from tests.services import program

SECRETS = dict.fromkeys(("POSTGRES_PASSWORD", "REDIS_PASSWORD", "RUBRICATOR_SECRET_KEY"), "secret")


def compose_config(folder, settings):
    """Of a copy of the files, beside a .env with these settings."""
    for file in COMPOSE_FILE.parent.glob("docker-compose*.yml"):
        shutil.copy(file, folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, timeout=120)


def test_the_manuals_steps_for_starting_keep_the_passwords_and_settings_that_there_are(tmp_path):
    manual = (COMPOSE_FILE.parent / "docs" / "deployment.md").read_text(encoding="utf-8")
    steps = re.search(r"## Start\n\n```sh\n(.*?)^docker ", manual, re.DOTALL | re.MULTILINE)[1]
    (tmp_path / ".env").write_text("HF_TOKEN=mine")

    def start():
        subprocess.run(["sh", "-ec", steps], cwd=tmp_path, check=True, timeout=60)
        return [line.split("=") for line in (tmp_path / ".env").read_text().split()]

    assert (first := start()) == start()
    assert dict(first)["HF_TOKEN"] == "mine" and {len(dict(first)[name]) for name in SECRETS} == {64}


@pytest.mark.team
def test_the_settings_in_env_reach_rubricator_and_the_gpu_file_gives_training_a_gpu(tmp_path):
    given = {"HTTPS_PROXY": "http://proxy.example.org", "HF_TOKEN": "token", "RUBRICATOR_ALLOWED_HOSTS": "example.org"}
    files = {"COMPOSE_FILE": "docker-compose.yml:docker-compose.gpu.yml"}
    services = json.loads(compose_config(tmp_path, SECRETS | given | files).stdout)["services"]
    for role in ("web", "default", "ml"):
        assert given.items() <= services[role]["environment"].items()
        assert services[role]["build"]["args"]["HTTPS_PROXY"] == given["HTTPS_PROXY"]
    assert (
        services["ml"]["build"]["args"]["TORCH_INDEX"] == "" and "TORCH_INDEX" not in services["web"]["build"]["args"]
    )
    assert services["ml"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


@pytest.mark.team
def test_compose_accepts_the_file_and_refuses_to_go_without_a_secret(tmp_path):
    services = json.loads(compose_config(tmp_path, SECRETS).stdout)["services"]
    assert set(services) == {"web", "default", "ml", "postgres", "redis"}
    assert all(service["healthcheck"]["test"] and service["restart"] for service in services.values())
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]
    for missing in SECRETS:
        refused = compose_config(tmp_path, {name: value for name, value in SECRETS.items() if name != missing})
        assert refused.returncode and missing in refused.stderr


@pytest.mark.team
@pytest.mark.allow_log(*OUTAGES["broker"], *OUTAGES["database"])
def test_its_services_start_together_on_an_empty_database_share_the_work_and_tell_their_health(tmp_path):
    with Team(tmp_path, RUBRICATOR_SILENCE_SECONDS="5") as team:
        eventually(lambda: team.health().get("workers") == {"default": 2, "ml": 1}, 90)
        assert all(map(team.is_healthy, ("web", "default", "ml")))
        assert team.is_healthy("web", http_proxy=f"http://127.0.0.1:{team.broker.port}", no_proxy="")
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
