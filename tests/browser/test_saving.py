"""What the server has, what is only in the browser, and what the editor says of both."""

import json

from playwright.sync_api import expect

from tests.browser.driver import press_when
from tests.helpers import OPEN_SCHEME_FILE
from tests.installation import eventually, pausing

TEXT = "The parser fails on idioms for long tweets. We propose a new parser."


def lose_reply(route):
    route.fetch()
    route.abort()


def cut_off(page):
    """Until the next page. Playwright's offline mode would let through the save that a page sends as it goes."""
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")


def test_offline_work_is_sent_from_any_page_or_listed_there(edit):
    editor = edit(TEXT, TEXT + " Really.", TEXT + " Truly.").mark(s="fails")
    page, first = editor.page, editor.id
    editor.submit()
    address, notice = page.url, page.locator("#notice")

    page.context.set_offline(True)
    editor.mark(s="fails").press("Shift+Q").page.keyboard.type("Is it?\n")
    expect(notice).to_contain_text("The question was not sent")
    page.go_back()
    expect(notice).to_contain_text("You stay on this context")
    assert page.url == address
    page.context.set_offline(False)
    editor.expect_saved()
    page.go_back()
    expect(page.locator("#footer")).to_contain_text("Submitted")
    expect(editor.press("Shift+Q").page.get_by_role("textbox")).to_have_value("")
    editor.press("Escape").follow()
    assert editor.id == first

    def mark_offline(**marks):
        cut_off(page)
        expect(editor.mark(**marks).page.locator("#footer")).to_contain_text("kept in this browser")

    mark_offline(v="a new parser")
    page.goto(f"/projects/{editor.project}/my-work/")
    expect(page.get_by_role("status")).to_contain_text(f"Your changes to {editor.key} have now reached the server")
    expect(page.get_by_text("changes not submitted")).to_be_visible()
    assert len(editor.stored()["markup"]["spans"]) == 2

    page.get_by_role("status").get_by_role("link").click()
    editor.follow()
    mark_offline(r="The parser")
    stored = editor.stored()
    elsewhere = {"markup": {"spans": stored["markup"]["spans"][1:]}, "base_version": stored["version"]}
    editor.send("put", f"annotations/{first}/draft/", elsewhere)
    page.goto(address)
    page.get_by_role("link", name="Unsent changes in 1 other context").click()
    expect(page.get_by_role("alert")).to_contain_text("are only in this browser. It was also changed elsewhere")
    page.get_by_role("alert").get_by_role("link").click()
    editor.follow().press("ArrowRight")
    expect(page.locator("#problems")).to_contain_text("Lost: the Root link from “fails” to “The parser”")
    assert editor.spans() == [("ROOT", "The parser"), ("SOLUTION", "a new parser")]
    assert not [key for key in page.evaluate("Object.keys(localStorage)") if " work " in key]


def test_unsent_work_in_a_deleted_project_is_listed_with_that_project(edit, site):
    editor = edit(TEXT)
    cut_off(editor.page)
    expect(editor.mark(s="fails").page.locator("#footer")).to_contain_text("kept in this browser")
    site.installation.run("delete-project", editor.project, "--yes")
    editor.page.goto("/")
    alert = editor.page.get_by_role("alert")
    expect(alert).to_contain_text(f"Your changes to {editor.key} in {editor.project} are only in this browser")
    expect(alert).to_contain_text("Its project may have been deleted")


def test_a_hanging_or_unanswered_submission_is_told_as_it_is_and_changes_to_it_can_be_discarded(edit):
    editor = edit(TEXT).mark(s="fails")
    page, held = editor.page, []
    footer, notice = page.locator("#footer"), page.locator("#notice")
    page.route("**/submit/*", lambda route: held.append(route), times=1)
    editor.press("Enter", "Delete")
    expect(footer).to_contain_text("Submitting…")
    expect(notice).to_contain_text("Nothing can be changed until the server answers")
    eventually(lambda: held, pause=pausing(page))[0].abort()
    expect(notice).to_have_text("It was not submitted. Try again.")

    page.route("**/draft/", lambda route: route.abort())
    page.route("**/submit/*", lose_reply, times=1)
    editor.press("Enter")
    expect(footer).to_contain_text("has not said whether it was submitted")
    page.unroute("**/draft/")
    expect(notice).to_contain_text("It was submitted after all")
    expect(footer.locator(".status")).to_have_text("Submitted")

    assert editor.press("Delete").spans() == []
    page.reload()
    expect(footer).to_contain_text("count once you submit again")
    assert editor.button("Discard changes").spans() == [("SIGNAL", "fails")]
    expect(footer.locator(".status")).to_have_text("Submitted")

    # A span whose save got no reply, removed while the server is out of reach, must not come back.
    sent = []
    page.route("**/draft/", lambda route: route.abort() if sent else sent.append(lose_reply(route)))
    editor.mark(v="a new parser")
    eventually(lambda: sent, pause=pausing(page))
    cut_off(page)
    editor.press("Delete")
    page.unroute("**/draft/")
    assert len(editor.stored()["markup"]["spans"]) == 2
    page.reload()
    expect(notice).to_contain_text("are back")
    assert editor.spans() == [("SIGNAL", "fails")]


def test_a_second_enter_after_a_dialog_submits_nothing_and_a_skipped_context_says_so(edit):
    editor = edit(TEXT, TEXT + " Really.").mark(s="fails")
    page, skipped = editor.page, editor.id
    for key, sign, why in (
        ("Shift+N", "#inspector", "a double press"),
        ("Shift+Q", "#cards", "only just asked"),
        ("Shift+S", "#sheet", "only just opened"),
    ):
        editor.press(key).page.keyboard.type("Garbled")
        press_when(page, sign, "Enter")
        editor.press("Enter")
        expect(page.locator("#notice")).to_contain_text(why)
    assert editor.follow().id != skipped
    assert editor.stored()["state"] == "draft"
    editor.press("Shift+K")
    expect(page.locator("#footer")).to_contain_text("You skipped this: “Garbled”")

    editor.follow().press("Shift+J").page.wait_for_url(lambda url: not url.endswith(f"/{skipped}/"))
    page.route("**/skip/*", lose_reply)
    editor.follow().press("Shift+S").button("The text is garbled")
    expect(page.locator("#notice")).to_contain_text("It was skipped after all")


def test_a_label_that_is_renamed_meanwhile_is_flagged_and_loses_nothing(edit):
    editor = edit(*["Heat bleaches coral."] * 2, scheme=OPEN_SCHEME_FILE).mark(q="Heat")
    page = editor.page
    editor.expect_saved()
    renamed = OPEN_SCHEME_FILE.read_text().replace("CAUSE", "DRIVER")
    editor.send("post", f"projects/{editor.project}/schemes/", {"toml": renamed})
    editor.mark(c="Heat", e="coral")
    for _ in ("while it is open", "after a reload"):
        expect(page.locator("#problems")).to_contain_text("CAUSE “Heat” has a label which the rubric no longer has")
        expect(page.locator("#footer")).to_contain_text("Not saved until the errors")
        page.reload()
    editor.follow().press("Enter", "c")
    assert editor.spans() == [("CLAIM", "Heat bleaches coral."), ("DRIVER", "Heat"), ("EFFECT", "coral")]

    # As the release before this one kept it.
    context, base = editor.stored()["context"], {"markup": editor.stored()["markup"], "rejected": [], "unsure": False}
    names = json.dumps([context["id"], len(context["text"])], separators=(",", ":"))
    entry = [f"rubricator work 1 annotation {editor.id} {names} tab", {"base": base, "work": base | {"unsure": True}}]
    page.evaluate("([key, entry]) => localStorage.setItem(key, JSON.stringify(entry))", entry)
    page.reload()
    expect(page.locator("#notice")).to_contain_text("are back")
    editor.expect_saved()
    assert editor.stored()["unsure"]

    editor.send("post", f"projects/{editor.project}/schemes/", {"toml": renamed.replace("the tone", "its tone")})
    page.route("**/schemes/3/", lambda route: route.abort())
    editor.press("Enter")
    expect(page.locator("#finished")).to_contain_text("Submitted. The next context could not be opened.")
