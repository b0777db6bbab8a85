from playwright.sync_api import expect

from tests.helpers import PARSER, corpus, write_files


def test_a_double_enter_settles_one_context_and_a_stale_editor_is_refused(site, page, new_page):
    project = site.project(corpus(PARSER, PARSER), "--annotator", "A")
    other = write_files(site.folder / f"{project}-b", corpus(PARSER.replace("//on tweets//CL", "on tweets"), PARSER))
    site.installation.run("import", project, other, "--annotator", "B")
    page.goto(f"/projects/{project}/adjudicate/")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".dispute.current")).to_be_visible()
    first = page.url
    page.keyboard.press("1")
    expect(page.get_by_role("button", name="Make it gold")).to_be_enabled()
    # Both presses in one turn of the page, so that the second comes while the first is under way.
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}));"
    page.evaluate(press + press)
    expect(page.get_by_role("status")).to_have_text("paper1 S-1 has its gold.")
    page.wait_for_load_state("networkidle")
    page.reload()
    expect(page.locator("aside")).to_contain_text("All agree.")
    expect(page.get_by_role("heading", level=1)).to_contain_text("paper2 S-1")

    editor = new_page(site.url, storage_state=site.session)
    editor.goto(first.replace("/?", "/edit/?"))
    editor.wait_for_selector(".mark")
    page.goto(first)
    page.locator(".dispute-line").click()
    page.get_by_role("button", name="No span").click()
    expect(page.locator("#gold-changes")).to_contain_text("on tweets")
    editor.get_by_role("button", name="Save as gold").click()
    expect(editor.locator("#notice")).to_contain_text("changed meanwhile")
    page.get_by_role("button", name="Discard the pending decisions").click()
    expect(page.locator("aside")).to_contain_text("Settled by lead")
