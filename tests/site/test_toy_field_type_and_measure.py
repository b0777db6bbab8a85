"""Another package adds a field type and an agreement measure, each by one entry point."""

import html
import json

import pytest
import requests

from tests.client import Client, make_tokens
from tests.extensions import install_package
from tests.installation import Installation

TOY = """
from annotator.corpus.agreement.measures import Measure
from annotator.corpus.errors import InputError
from annotator.corpus.field_types import FieldType


class Word(FieldType):
    help = "Copy one word of the text."
    compared_by = "its letters in any case"

    def normalize(self, answer, text):
        if answer.lower() not in [word.lower() for word in text.words]:
            raise InputError("It is no word of the text.")
        return answer.lower()


WORD = Word()
RAW = Measure("Raw agreement", lambda totals: 1 - totals.differing / totals.pairs, layers=["answers"])
"""
ENTRY_POINTS = "[rubricator.field_types]\nword = toy:WORD\n[rubricator.agreement_measures]\nraw = toy:RAW\n"
SCHEME = 'name = "keywords"\n[[labels]]\nname = "THING"\n[[fields]]\nname = "keyword"\ntype = "word"\n'
TEXTS = ["Parsers fail.", "Taggers work.", "Models learn.", "People agree."]
# They agree on three of the four, if case doesn't count.
ANSWERS = {"ann": ["Parsers", "work", "models", "agree"], "bo": ["PARSERS", "Work", "learn", "agree"]}


@pytest.fixture
def site(tmp_path, monkeypatch):
    install_package(tmp_path / "package", monkeypatch, TOY, ENTRY_POINTS)
    site = Installation(tmp_path / "home")
    (scheme := tmp_path / "scheme.toml").write_text(SCHEME)
    lines = [
        {"id": at, "text": text, "annotator": name, "markup": {"answers": {"keyword": {"value": answers[at]}}}}
        for name, answers in ANSWERS.items()
        for at, text in enumerate(TEXTS)
    ]
    (file := tmp_path / "work.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (unmarked := tmp_path / "more.jsonl").write_text(json.dumps({"id": "more", "text": "Rubrics help."}))
    site.run("import", "toy", file, "--scheme", scheme)
    site.run("import", "toy", unmarked)
    return site


def test_a_toy_field_type_and_measure_work_throughout(site):
    layers = json.loads(site.run("agreement", "toy", "--json"))["layers"]
    low, high = layers["answers"]["raw_interval"]
    assert low < layers["answers"]["raw"] == 0.75 < high
    assert "raw" not in layers["spans"]
    printed = site.run("agreement", "toy")
    assert "the keyword of every context, by its letters in any case" in printed
    assert f"Raw agreement 0.7500 {low:.4f} to {high:.4f}" in " ".join(printed.split())

    lead_token, annotator_token = make_tokens(site, "toy", 1)
    session = site.shell(
        "from django.test import Client\n"
        "(client := Client()).force_login(User.objects.get(username='lead'))\n"
        "print(*(f'{name}={cookie.value}' for name, cookie in client.cookies.items()))"
    )
    with site.serving() as server, requests.Session() as browser:
        browser.trust_env, browser.headers["Cookie"] = False, session

        def page(path):
            return html.unescape(browser.get(f"{server.url}/projects/toy/{path}", timeout=120).text)

        after_the_title = page("agreement/").partition("Raw agreement")[2].partition("</tr>")[0]
        assert "0.7500" in after_the_title and f"{low:.2f} to {high:.2f}" in after_the_title
        assert "Copy one word of the text." in page("rubric/")

        lead, annotator = Client(server.url, lead_token), Client(server.url, annotator_token)
        disputes = [lead.get(f"contexts/{number}/disputes/")["disputes"] for number in range(1, 5)]
        assert list(map(len, disputes)) == [0, 0, 1, 0]
        assert [option["answer"] for option in disputes[2][0]["options"]] == ["models", "learn"]

        url = f"annotations/{annotator.post('projects/toy/next/')['next']['id']}/submit/"
        with pytest.raises(AssertionError, match=r"400 .*It is no word of the text"):
            annotator.post(url, markup={"answers": {"keyword": {"value": "zebra"}}}, base_version=0)
        annotator.post(url, markup={"answers": {"keyword": {"value": "RUBRICS"}}}, base_version=0)
