"""Times the editor in Chromium against a real server, and weighs its page.

python -m benchmarks.editor CORPUS [--contexts 10000] [--beside COMMAND]
"""

import argparse
import gzip
import json
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Response, sync_playwright

from annotator.corpus.formats import inline
from annotator.corpus.formats.records import InputFile
from annotator.schemes import built_in
from benchmarks.setting import new_installation, repeated, session_cookie, spread
from tests.browser.driver import QUIET, Editor

SUBMISSIONS = 30
# From the next event of this kind until the frame after the one in which `selector` shows something else.
_UNTIL_CHANGED = """([event, selector]) => {
    const read = () => [...document.querySelectorAll(selector)].map((each) => each.outerHTML).join();
    const before = read();
    window.timing = new Promise((resolve) => document.addEventListener(event, ({ timeStamp }) => {
        const done = () => resolve(performance.now() - timeStamp);
        const look = () => requestAnimationFrame(read() === before ? look : done);
        look();
    }, { once: true, capture: true }));
}"""
_UNTIL_MARKS_SHOW = """window.opened = new Promise((resolve) => {
    const done = () => resolve(performance.now());
    const look = () => requestAnimationFrame(document.querySelector(".mark") ? done : look);
    look();
})"""


def cold_page(browser: Browser, url: str, cookie: str) -> Page:
    profile = browser.new_context(base_url=url, viewport={"width": 1440, "height": 900})
    profile.add_cookies([{"name": "rubricator_session", "value": cookie, "url": url}])
    return profile.new_page()


def time_submissions(page: Page) -> dict[str, Any]:
    responses: list[Response] = []
    page.on("response", lambda response: responses.append(response))
    editor = Editor(page, "big").open()
    page.wait_for_timeout(1000)
    bodies = [response.body() for response in responses]
    weight = {
        "requests": len(bodies),
        "bytes": sum(map(len, bodies)),
        "bytes_sent": sum(response.request.sizes()["responseBodySize"] for response in responses),
        "bytes_gzipped": sum(len(gzip.compress(body)) for body in bodies),
    }
    times = []
    for _ in range(SUBMISSIONS):
        editor.drag(tuple(editor.text.tokens[0])).press("s")
        page.evaluate(_UNTIL_CHANGED, ["click", "#sheet .sentence"])
        editor.button("Submit")
        times.append(page.evaluate("window.timing"))
        page.wait_for_timeout(700)
        editor.follow()
    return {"cold_page": weight, "submit_to_next_text": spread(times)}


def time_long_text(page: Page, annotation: str) -> dict[str, Any]:
    page.add_init_script(_UNTIL_MARKS_SHOW)
    page.goto(f"/projects/long/annotate/{annotation}/")
    first_visit = page.evaluate("window.opened")
    page.goto("/projects/long/my-work/")
    page.get_by_role("link", name="long S-1").click()
    page.wait_for_url("**/annotate/*/")
    opened, editor, times = page.evaluate("window.opened"), Editor(page, "long").follow(), []
    # A new statement near the top renumbers all the others, which is the most that an edit can change.
    for start, _ in editor.text.sentences[:10]:
        editor.drag((start, start + 3))
        page.evaluate(_UNTIL_CHANGED, ["keydown", ".mark"])
        editor.press("s")
        times.append(page.evaluate("window.timing"))
        page.wait_for_timeout(500)
    return {
        "words": len(editor.text.tokens),
        "open_ms_empty_cache": round(first_visit),
        "open_ms": round(opened),
        "edit": spread(times),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the problem-solving corpus's folder")
    parser.add_argument("--contexts", type=int, default=10_000, help="how many are annotated already")
    parser.add_argument(
        "--beside", metavar="COMMAND", help="another tool's benchmark, whose JSON goes into the results"
    )
    options = parser.parse_args()
    train = options.corpus / "train" / "training_docs.txt"

    with new_installation() as (installation, scratch), sync_playwright() as playwright:
        installation.run(
            "import", "big", repeated(train, options.contexts, scratch / "a.txt"), "--annotator", "earlier"
        )
        records = inline.read(InputFile(train, train.name), built_in("problem-solving"))
        (scratch / "b.txt").write_text(
            "".join(f"{one.id}\n{one.text.content}\n\n" for one in records), encoding="utf-8"
        )
        installation.run("import", "big", scratch / "b.txt")
        sentence = "The old parser //fails//S on most of the long tweets that we have tried it on so far today ."
        (scratch / "c.txt").write_text("long S-1\n" + "\n".join([sentence] * 500), encoding="utf-8")
        installation.run("import", "long", scratch / "c.txt", "--annotator", "lead")
        annotation, cookie = (
            installation.shell("print(Annotation.objects.latest('pk').pk)"),
            session_cookie(installation),
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        with installation.serving() as server:
            results = time_submissions(cold_page(browser, server.url, cookie))
            results["long_text"] = time_long_text(cold_page(browser, server.url, cookie), annotation)
    if options.beside:
        results["beside"] = json.loads(subprocess.check_output(shlex.split(options.beside)))
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
