"""Follows docs/tutorial.md in a new installation, checks the figures that it quotes, and retakes its pictures.

python -m docs.tutorial.retake_pictures
"""

import shutil
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.setting import learning_installation
from tests.browser.driver import QUIET, Editor, go, sign_up

HERE = Path(__file__).parent
# What each annotator marks in each context: the key to press and the words, in order.
FIRST = [
    {"s": "fails", "r": "Our parser", "d": "on tweets", "v": "a new tokeniser"},
    {"s": "slow", "r": "Beam search", "d": "on long inputs", "v": "a pruning rule"},
    {"s": "struggles", "r": "The tagger", "c": "rare words", "v": "character features"},
]
SECOND = [FIRST[0], FIRST[1] | {"s": "very slow"}, FIRST[2] | {"s": "often struggles"}]


def take_picture(page: Page, name: str, height: int) -> None:
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=HERE / f"{name}.png", clip={"x": 0, "y": 0, "width": 1200, "height": height})


def open_window(browser: Browser, url: str) -> Page:
    profile = browser.new_context(base_url=url, viewport={"width": 1200, "height": 640})
    profile.set_default_timeout(120_000)
    page = profile.new_page()
    page.goto(url)
    return page


def set_up_project(page: Page) -> None:
    page.get_by_label("Add a demo project").uncheck()
    sign_up(page, "first", "Create the account")
    page.get_by_label("Name", exact=True).fill("Tutorial")
    page.get_by_role("button", name="Create project").click()
    page.get_by_label("Files", exact=True).set_input_files(HERE / "texts.txt")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#jobs")).to_contain_text("Imported 3 contexts")
    take_picture(page, "import", 340)
    go(page, "Plan")
    page.get_by_role("link", name="Change Main").click()
    page.get_by_label("Shared contexts (%)").fill("100")
    page.get_by_role("button", name="Save the round").click()
    expect(page.locator("main")).to_contain_text("all go to 2 people")


def annotate(page: Page, table: list[dict[str, str]]) -> None:
    editor = Editor(page, "tutorial").follow()
    for _ in table:
        marks = next(marks for marks in table if marks["r"] in editor.text.content)
        editor.mark(**marks).press("1").expect_saved()
        if table is FIRST and marks is FIRST[0]:
            take_picture(page, "editor", 640)
        editor.submit()


def main() -> None:
    expect.set_options(timeout=120_000)
    with learning_installation(None) as (site, _), site.serving() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        first = open_window(browser, server.url)
        set_up_project(first)
        go(first, "Annotate")
        annotate(first, FIRST)

        first.goto("/projects/tutorial/people/")
        first.get_by_role("button", name="Make a link").click()
        second = open_window(browser, first.get_by_label("Annotator link").input_value())
        sign_up(second, "second", "Join")
        second.get_by_role("link", name="Start annotating").click()
        annotate(second, SECOND)

        go(first, "Agreement")
        expect(first.locator("#dashboard")).to_contain_text("and up to date")
        take_picture(first, "agreement", 640)
        for figure in ("Problem, Fleiss' κ 0.92", "Solution, Fleiss' κ 1.00", "Link, Fleiss' κ undefined"):
            expect(first.get_by_role("link", name=figure)).to_be_visible()
        print(site.run("agreement", "tutorial"))


if __name__ == "__main__":
    main()
