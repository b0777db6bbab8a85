"""Installed outside the checkout, from a wheel and from a git URL."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import requests

from tests.client import Client, make_tokens
from tests.helpers import DEMO
from tests.installation import Installation

CHECKOUT = Path(__file__).parents[2]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True, timeout=300)


def wheel(folder):
    pip("wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository with the files as they are now, committed or not."""
    git = ["git", "--git-dir", folder / "repository", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True, timeout=300)
    for step in (["add", "--all"], ["commit", "--quiet", "--message", "All"]):
        subprocess.run([*git, "--work-tree", CHECKOUT, *step], cwd=CHECKOUT, check=True, timeout=300)
    return f"git+{(folder / 'repository').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_does_the_main_job(source, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True, timeout=300)
    pip("--python", venv, "install", "--no-deps", source(tmp_path))
    # The libraries are borrowed, to spare gigabytes. A path added this way doesn't bring the checkout with it.
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.chdir(tmp_path)
    installation = Installation(tmp_path / "home", PYTHONPATH="")
    installation.command = venv / "bin" / "rubricator"
    places = installation.shell("import annotator, mlbackend, rubricator; print(annotator, mlbackend, rubricator)")
    assert places.count(str(venv)) == 3

    with installation.serving() as server, requests.Session() as browser:
        browser.get(f"{server.url}/welcome/", timeout=60)
        form = {"name": "lead", "password": "a long test phrase", "demo": "on"}
        overview = browser.post(
            f"{server.url}/welcome/", form | {"csrfmiddlewaretoken": browser.cookies["rubricator_csrf"]}, timeout=120
        )
        editor = browser.get(overview.url.replace("overview", "annotate"), timeout=60)
        static = set(re.findall(r'"(/static/[^"]+)"', overview.text + editor.text))
        assert "Demo" in overview.text and len(static) > 20
        assert all(browser.get(server.url + path, timeout=60).ok for path in static)

        lead = Client(server.url, *make_tokens(installation, "", 0))
        lead.post("projects/", name="study")
        lead.finish(lead.start_import("study", DEMO / "unmarked.txt"))
        held = lead.post("projects/study/next/")["next"]
        span = {"id": "s", "label": "SIGNAL", "fragments": held["context"]["tokens"][:1]}
        lead.post(f"annotations/{held['id']}/submit/", markup={"spans": [span]}, base_version=0)
        assert lead.download(lead.post("projects/study/exports/", format="bio")).count(b"\tB-SIGNAL\n") == 1
