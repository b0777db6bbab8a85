"""Works the editor with a real mouse and keyboard, and counts the actions."""

import re
from pathlib import Path

import msgspec
from playwright.sync_api import expect

from annotator.corpus.markup import Markup
from annotator.corpus.text import Text

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
PASSWORD = "a long test phrase"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

BOX_OF_CHARACTER = """([sentence, offset]) => {
    const node = document.querySelectorAll("#sheet .sentence p")[sentence].firstChild;
    const characters = [...node.data];
    const at = characters.slice(0, offset).join("").length;
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + characters[offset].length);
    const desk = document.getElementById("desk").getBoundingClientRect();
    const seen = range.getBoundingClientRect();
    if (seen.top < desk.top || seen.bottom > desk.bottom) node.parentElement.scrollIntoView({ block: "center" });
    return range.getBoundingClientRect().toJSON();
}"""


class Editor:
    def __init__(self, page, project):
        self.page, self.project, self.actions = page, project, 0

    def open(self):
        self.page.goto(f"/projects/{self.project}/annotate/")
        return self.follow()

    def follow(self):
        """Catch up with the context that the page has open."""
        self.page.wait_for_url(re.compile(r"/annotate/\d+/$"))
        self.page.wait_for_selector("#sheet .sentence")
        self.page.evaluate("document.fonts.ready.then(() => {})")
        self.id = self.page.url.split("/")[-2]
        context = self.stored()["context"]
        self.key, self.text = context["id"], Text(context["text"], context["sentences"], context["tokens"])
        return self

    def stored(self):
        return self.page.request.get(f"/api/v1/annotations/{self.id}/").json()

    def send(self, method, path, body):
        """As another client of the same person would."""
        token = next(cookie["value"] for cookie in self.page.context.cookies() if "csrf" in cookie["name"])
        answer = getattr(self.page.request, method)(f"/api/v1/{path}", data=body, headers={"X-CSRFToken": token})
        assert answer.ok, answer.text()

    def expect_saved(self):
        expect(self.page.locator("[data-status=saved]")).to_be_visible()

    def markup(self):
        """As the server has it, once the page says that it is saved."""
        self.expect_saved()
        return msgspec.convert(self.stored()["markup"], Markup)

    def spans(self):
        return sorted((span.label, self.text.quote(span.fragments)) for span in self.markup().spans)

    def links(self):
        markup = self.markup()
        words = {span.id: self.text.quote(span.fragments) for span in markup.spans}
        return sorted((link.type, words[link.source], words[link.target]) for link in markup.links)

    def find(self, words):
        return words if isinstance(words, tuple) else (start := self.text.content.index(words), start + len(words))

    def box(self, offset):
        sentence = self.text.sentence_at(offset)
        return self.page.evaluate(BOX_OF_CHARACTER, [sentence, offset - self.text.sentences[sentence][0]])

    def point(self, offset, across=0.5):
        box = self.box(offset)
        return box["x"] + across * box["width"], box["y"] + box["height"] / 2

    def drag(self, words):
        start, end = self.find(words)
        self.actions += 1
        self.box(end - 1)
        self.page.mouse.move(*self.point(start, 0.1))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end - 1, 0.9), steps=2)
        self.page.mouse.up()
        return self

    def click(self, words, shift=False):
        self.actions += 1
        if shift:
            self.page.keyboard.down("Shift")
        self.page.mouse.click(*self.point(self.find(words)[0]))
        self.page.keyboard.up("Shift")
        return self

    def press(self, *keys):
        for key in keys:
            self.actions += 1
            self.page.keyboard.press(key)
        return self

    def button(self, name, within="body"):
        self.actions += 1
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()
        return self

    def mark(self, **words_by_key):
        for key, words in words_by_key.items():
            self.drag(words).press(key)
        return self

    def submit(self, key="Enter"):
        """Returns whether there is another context."""
        before = self.page.url
        self.press(key)
        self.page.wait_for_url(lambda url: url != before)
        return not self.page.url.endswith("/annotate/") and bool(self.follow())


def press_when(page, selector, key):
    """Pressed from inside the page at the moment that this part changes, so that a slow machine can't be late."""
    script = """([selector, key]) => new MutationObserver((_, watcher) => {
        watcher.disconnect();
        setTimeout(() => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
    }).observe(document.querySelector(selector), { childList: true })"""
    page.evaluate(script, [selector, key])


def sign_up(page, name, button):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name=button).click()


def go(page, tab):
    page.get_by_role("navigation", name="Project").get_by_role("link", name=tab).click()
    expect(page.locator("nav [aria-current=page]")).to_have_text(tab)


def serious_faults(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run().then((result) => result.violations)")
    serious = (one for one in violations if one["impact"] in ("serious", "critical"))
    return [
        (page.url, one["id"], node["html"][:120], node["failureSummary"][:250])
        for one in serious
        for node in one["nodes"][:3]
    ]


def download(page, format, whose):
    page.locator("#id_export-format").select_option(format)
    page.locator("#id_export-origin").select_option(whose)
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as started:
        page.locator(".job", has_text=f"as {format}.").get_by_role("link", name="Download").click()
    return started.value.path()
