"""Real Chromium against a real `rubricator serve`."""

import itertools
import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import PASSWORD, QUIET, Editor
from tests.helpers import write_files
from tests.installation import Installation

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser():
    names = [os.environ.get("RUBRICATOR_TEST_BROWSER", ""), "chromium", "chromium-browser", "google-chrome"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, names)), None), args=QUIET)


@pytest.fixture
def new_page(browser):
    """Each has its own profile. A script error, or a breach of the content security policy, fails the test."""
    profiles, trouble = [], []

    def watch(page):
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message.text))

    def new_page(url, **options):
        profiles.append(browser.new_context(base_url=url, viewport={"width": 1366, "height": 768}, **options))
        profiles[-1].set_default_timeout(15_000)
        profiles[-1].on("page", watch)
        return profiles[-1].new_page()

    yield new_page
    for profile in profiles:
        profile.close()
    assert not trouble


class Site:
    """A running installation with its administrator signed in."""

    def __init__(self, installation, url, browser, folder):
        self.installation, self.url, self.folder, self.numbers = installation, url, folder, itertools.count(1)
        page = browser.new_page(base_url=url)
        page.goto("/")
        page.get_by_label("Your name").fill("lead")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create the account").click()
        page.wait_for_url("**/overview/")
        self.session = page.context.storage_state()
        page.close()

    def project(self, files, *options):
        """With a split given, none of its contexts is held out for testing."""
        name = f"p{next(self.numbers)}"
        self.installation.run("import", name, write_files(self.folder / name, files), "--split", "train", *options)
        return name


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    """Without the learning app, so that no training competes for the processor."""
    installation = Installation(tmp_path_factory.mktemp("home"), RUBRICATOR_LEARNING="off")
    with installation.serving() as server:
        yield Site(installation, server.url, browser, tmp_path_factory.mktemp("files"))


@pytest.fixture
def page(site, new_page):
    return new_page(site.url, storage_state=site.session)


@pytest.fixture
def edit(site, page):
    """Opens the editor on a new project with these texts. The guide is off unless asked for."""

    def edit(*texts, scheme=None, guide=False):
        lines = "".join(json.dumps(text if isinstance(text, dict) else {"text": text}) + "\n" for text in texts)
        project = site.project({"texts.jsonl": lines}, *(["--scheme", scheme] if scheme else []))
        if not guide:
            page.add_init_script("if (location.host) localStorage.setItem('rubricator guide', 'off')")
        return Editor(page, project).open()

    return edit
