import pytest
from playwright.sync_api import expect

from tests.browser.driver import Editor, press_when, serious_faults
from tests.browser.test_suggestions import RECORD, suggest

DEMO = "/projects/demo-problems-and-solutions"


def test_going_back_to_revise_with_progress_and_active_time(edit):
    editor = edit("It fails.", "It fails too.").mark(s="fails").press("Shift+U")
    editor.page.wait_for_timeout(300)
    first = editor.id
    editor.submit()
    expect(editor.page.locator("#footer")).to_contain_text("1 done, 1 left")
    editor.press("Shift+K").page.wait_for_url(f"**/{first}/")
    editor.follow().mark(r="It").submit()
    editor.id = first
    stored = editor.stored()
    assert (len(stored["markup"]["spans"]), stored["unsure"], stored["active_seconds"] >= 0.3) == (2, True, True)
    editor.page.goto(f"/projects/{editor.project}/my-work/?show=unsure")
    expect(editor.page.locator(".context-id")).to_have_count(1)


def test_a_key_pressed_twice_does_not_submit_the_next_context(edit):
    editor = edit("It fails.", "It fails too.").mark(s="fails")
    press_when(editor.page, "#sheet", "Enter")
    editor.submit()
    expect(editor.page.locator("#notice")).to_contain_text("only just opened")
    assert editor.stored()["state"] == "draft"


def test_asking_the_lead_and_reading_around(edit):
    editor = edit({"text": "It fails.", "before": "What came before.", "after": "What follows."})
    expect(editor.press("Shift+T").page.locator("#before")).to_have_text("What came before.")
    editor.mark(s="fails").press("Shift+Q").page.get_by_role("textbox").fill("Is this enough?")
    expect(editor.press("Enter").page.locator("#cards")).to_contain_text("has not answered yet")
    lead = editor.page.context.new_page()
    lead.goto(f"/projects/{editor.project}/overview/")
    expect(lead.locator("main")).to_contain_text("fails: Is this enough?")
    lead.get_by_label("Your answer").fill("Yes, it is.")
    lead.get_by_role("button", name="Answer").click()
    expect(editor.page.locator("#cards")).to_contain_text("Yes, it is.")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(site, new_page, theme):
    page = new_page(site.url, storage_state=site.session, color_scheme=theme)
    project = site.project({"a.txt": f"x S-1\n{RECORD.text.content}"})
    suggest(site, project, 1)
    editor = Editor(page, project).open()
    found = serious_faults(page)
    editor.click("fails").press("Shift+A").click("tweets").press("s").click("fails")
    found += serious_faults(page)
    for key in ("l", "?", "t", "Shift+R", "Shift+S"):
        editor.press(key)
        found += serious_faults(page)
        editor.press("Escape")
    names = "overview my-work rubric rubric/edit agreement adjudicate browse concordance"
    names += " people plan plan/new/pilot files releases"
    names += " papers"
    for path in ["/", "/account/", "/contexts/1/", *(f"{DEMO}/{name}/" for name in names.split())]:
        page.goto(path)
        if "agreement" in path:
            page.wait_for_selector(".tile")
        found += serious_faults(page)
    assert not found, "\n".join(map(str, found))
