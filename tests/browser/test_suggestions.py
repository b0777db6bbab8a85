import msgspec
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browser.driver import Editor, press_when
from tests.helpers import content_of, inline

RECORD = inline(
    "//The parser//RR //fails//S* //on tweets//CL and //it//RR is //slow//S .\nWe propose \\\\a new parser\\\\ ."
)
SUGGESTION = replace(
    RECORD.markup,
    spans=tuple(replace(span, origin="model", confidence=0.8) for span in RECORD.markup.spans),
    links=tuple(replace(link, origin="model", confidence=0.6) for link in RECORD.markup.links),
)


def suggest(site, project, model_number):
    """Store a suggestion as a model's job does."""
    site.installation.shell(
        "import msgspec; from annotator.corpus.markup import Markup\n"
        f"markup = msgspec.json.decode({msgspec.json.encode(SUGGESTION)!r}, type=Markup)\n"
        "Project.objects.update(blind_percent=0)\n"
        f"Suggestion.objects.update_or_create(context=Context.objects.get(project__slug={project!r}),"
        f" defaults=dict(markup=markup, model_number={model_number}))"
    )


@pytest.fixture
def editor(site, page):
    project = site.project({"a.txt": f"x S-1\n{RECORD.text.content}"})
    suggest(site, project, 1)
    return Editor(page, project).open()


def test_a_right_suggestion_takes_one_action(editor):
    expect(editor.page.locator(".mark.suggested")).to_have_count(6)
    expect(editor.page.locator(".tag").first).to_have_text("ROOT 1 · 80%")
    assert editor.spans() == []
    editor.submit("Shift+Enter")
    stored = editor.stored()
    assert (editor.actions, stored["state"]) == (1, "submitted")
    assert content_of(msgspec.convert(stored["markup"], type(SUGGESTION))) == content_of(SUGGESTION)
    assert {mark["origin"] for mark in stored["markup"]["spans"] + stored["markup"]["links"]} == {"accepted"}


def test_a_statement_a_span_and_a_correction(editor):
    editor.click("fails").press("Shift+A")
    assert len(editor.spans()) == 4 and ("solved-by", "fails", "a new parser") in editor.links()
    editor.press("a").press("Control+Shift+ArrowLeft")
    assert ("Root", "is slow", "it") in editor.links()
    assert [span.origin for span in editor.markup().spans] == ["accepted"] * 5 + ["corrected"]


def test_a_rejection_outlives_retraining(site, editor):
    editor.click("slow").press("Shift+X").click("tweets").press("x").expect_saved()
    suggest(site, editor.project, 2)
    editor.open()
    expect(editor.page.locator(".mark.suggested")).to_have_count(3)
    assert editor.press("y").spans() == [("ROOT", "The parser"), ("SIGNAL", "fails"), ("SOLUTION", "a new parser")]
    editor.click("fails").press("1")
    expect(editor.page.locator(".suggested")).to_have_count(0)


def test_submitting_with_nothing_accepted_asks_first(editor):
    expect(editor.press("Enter").page.locator("#notice")).to_contain_text("Nothing is accepted yet")
    editor.press("n").submit()
    assert editor.stored()["markup"]["spans"] == []


def test_a_double_enter_does_not_pass_the_warning_but_a_later_one_does(editor):
    press_when(editor.page, "#notice", "Enter")
    editor.press("Enter").page.wait_for_timeout(1000)
    expect(editor.page.locator("#notice")).to_contain_text("Nothing is accepted yet")
    assert editor.stored()["state"] != "submitted"
    editor.submit()
    assert editor.stored()["state"] == "submitted"


def test_suggestions_that_come_late_appear(site, page):
    editor = Editor(page, site.project({"a.txt": f"x S-1\n{RECORD.text.content}"})).open().mark(s="fails")
    suggest(site, editor.project, 1)
    expect(page.locator(".mark.suggested")).to_have_count(5)
    assert len(editor.press("y").links()) == 4
