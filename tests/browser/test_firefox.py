"""The editor in Firefox, through Marionette, since Playwright drives only its own build."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.driver import BOX_OF_CHARACTER, PASSWORD
from tests.helpers import json_lines

pytestmark = pytest.mark.team

SENTENCES = ["🧪 The parser fails on idioms.", "BERT نموذج بطيء جدا.", "We propose a new parser 🇯🇵🇫🇷."]
# Marionette's own profile turns off updates and telemetry. Without DNS nothing else can leave the machine either.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}


class Firefox:
    def __init__(self, client):
        self.client = client

    def until(self, script):
        return Wait(self.client, timeout=30).until(lambda _: self.evaluate(script), message=script)

    def evaluate(self, script, *arguments):
        return self.client.execute_script(f"return {script}", arguments, sandbox=None)

    def shows(self, selector, words):
        self.until(f"document.querySelector({selector!r})?.textContent.includes({words!r})")

    def point(self, sentence, offset, across):
        box = self.evaluate(f"({BOX_OF_CHARACTER})(arguments[0])", [sentence, offset])
        return round(box["x"] + across * box["width"]), round(box["y"] + box["height"] / 2)

    def drag(self, sentence, words):
        """A single word is clicked."""
        start = SENTENCES[sentence].index(words)
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*self.point(sentence, start, 0.3)).pointer_down()
        if " " in words:
            mouse.pointer_move(*self.point(sentence, start + len(words) - 1, 0.7), duration=50)
        mouse.pointer_up().perform()
        return self

    def press(self, *together):
        keys = self.client.actions.sequence("key", "keyboard")
        for key in together:
            keys.key_down(key)
        for key in reversed(together):
            keys.key_up(key)
        keys.perform()
        return self


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    assert binary, "Firefox is not installed."
    # Only with this set does a released Firefox follow the preference that stops it fetching remote settings.
    monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
    options = {"gecko_log": str(tmp_path / "firefox.log"), "workspace": str(tmp_path), "prefs": PREFERENCES}
    client = Marionette(bin=binary, app="fxdesktop", port=0, headless=True, socket_timeout=90, **options)
    try:
        client.start_session()
        client.set_window_rect(width=1366, height=850)
        yield Firefox(client)
    finally:
        client.cleanup()


def test_marking_saving_and_submitting(site, page, firefox):
    project, client = site.project({"texts.jsonl": json_lines({"text": " ".join(SENTENCES)})}), firefox.client
    client.navigate(f"{site.url}/projects/{project}/annotate/")
    client.find_element(By.NAME, "username").send_keys("lead")
    client.find_element(By.NAME, "password").send_keys(PASSWORD + Keys.ENTER)
    firefox.shows("#sheet", "The parser")
    firefox.until("document.fonts.status === 'loaded'")
    url = f"/api/v1/annotations/{client.get_url().split('/')[-2]}/"

    def stored(part):
        annotation = page.request.get(url).json()
        text, markup = annotation["context"]["text"], annotation[part]
        spans = [(span["label"], text[slice(*span["fragments"][0])]) for span in markup["spans"]]
        return spans, [link["type"] for link in markup["links"]]

    firefox.drag(2, "a new parser").press(Keys.ALT, Keys.SHIFT, Keys.ARROW_RIGHT).press("v")
    firefox.drag(0, "fails").press("s").drag(0, "The parser").press("r").press("1")
    firefox.drag(1, "نموذج").press(Keys.ARROW_LEFT).press(Keys.SHIFT, Keys.ARROW_LEFT).press("s")
    spans = [("SOLUTION", "a new parser 🇯🇵"), ("SIGNAL", "fails"), ("ROOT", "The parser"), ("SIGNAL", "بطيء جدا")]
    firefox.shows(".status", "Saved")
    assert stored("markup") == (spans, ["Root", "solved-by"])
    mark = firefox.evaluate("document.querySelector('.mark[data-label=ROOT]').getBoundingClientRect().x")
    assert mark == pytest.approx(firefox.point(0, 2, 0)[0], abs=1)

    firefox.evaluate("void (window.fetch = () => Promise.reject(new TypeError()))")
    firefox.drag(0, "idioms").press("c").shows(".status", "kept in this browser")
    client.refresh()
    firefox.shows("#notice", "are back")
    firefox.press(Keys.SHIFT, "Q").until("document.activeElement.matches('textarea')")
    firefox.press("?").press(Keys.ENTER).shows("#cards", "has not answered yet")
    firefox.press(Keys.SHIFT, "U").press(Keys.ENTER).shows("#finished", "nothing left")
    assert stored("submitted") == ([*spans, ("COMPLEMENT", "idioms")], ["Root", "solved-by", "Complement"])
