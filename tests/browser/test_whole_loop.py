"""From an empty installation to exports, with real workers and a real model."""

import zipfile

from playwright.sync_api import expect

from annotator.corpus.statements import statements
from tests.browser.driver import Editor, download, go, sign_up
from tests.helpers import DEMO, SCHEME, read_path
from tests.installation import Installation, eventually


def mark_like(editor, markup):
    editor.drag(next(span for span in markup.spans if span.label == "SOLUTION").fragments[0]).press("v")
    for statement in statements(markup, SCHEME):
        for span in (statement.anchor, *(part for _, part in statement.parts)):
            editor.drag(span.fragments[0]).press(SCHEME.label[span.label].key)
        editor.press("1")


def test_upload_annotate_train_accept_agree_and_export(new_page, tmp_path):
    gold = {record.text.content: record for record in read_path(DEMO / "gold.txt")}
    (tmp_path / "texts.txt").write_text("".join(f"{record.id}\n{text}\n\n" for text, record in gold.items()))
    with Installation(tmp_path / "home").serving() as server:
        lead = new_page(server.url)
        lead.goto("/")
        lead.get_by_label("Add a demo project").uncheck()
        sign_up(lead, "lead", "Create the account")
        lead.get_by_label("Name", exact=True).fill("Loop")
        lead.get_by_role("button", name="Create project").click()
        lead.get_by_label("Files", exact=True).set_input_files(tmp_path / "texts.txt")
        lead.get_by_role("button", name="Import").click()
        expect(lead.locator("#jobs")).to_contain_text("Imported 16 contexts", timeout=60_000)
        go(lead, "Plan")
        lead.get_by_role("link", name="Change Main").click()
        lead.get_by_label("Shared contexts (%)").fill("15")
        lead.get_by_role("button", name="Save the round").click()
        expect(lead.locator("main")).to_contain_text("a random 15% go to 2 people")
        go(lead, "Model")
        lead.get_by_role("link", name="Methods and settings").click()
        lead.get_by_label("Share without suggestions").fill("0")
        lead.get_by_role("button", name="Save").click()
        expect(lead.locator("main")).to_contain_text("settings are saved")
        go(lead, "People")
        lead.get_by_role("button", name="Make a link").click()
        invitation = lead.get_by_label("Annotator link").input_value()

        editors = []
        for name in ("first annotator", "second annotator"):
            page = new_page(server.url)
            page.goto(invitation)
            sign_up(page, name, "Join")
            page.get_by_role("link", name="Start annotating").click()
            editors.append(Editor(page, "loop").follow())
        marked = []
        for editor in editors * 5:
            mark_like(editor, gold[editor.text.content].markup)
            marked.append(gold[editor.text.content])
            editor.submit()

        # So few contexts may not earn a model its suggestions, and then the lead has to vouch for it.
        go(lead, "Model")
        expect(lead.locator("main")).to_contain_text("quick: a frozen transformer", timeout=300_000)
        if (anyway := lead.get_by_role("button", name="Suggest anyway")).count():
            anyway.click()
        editor = editors[0]
        while editor.stored()["blind"] or not eventually(lambda: editor.stored()["suggestion"], 300)["spans"]:
            mark_like(editor, gold[editor.text.content].markup)
            editor.submit()
        expect(editor.page.locator(".mark.suggested").first).to_be_visible()
        accepted = editor.press("y").markup()
        assert {span.origin for span in accepted.spans} == {"accepted"}
        words = editor.text.quote(accepted.spans[0].fragments)
        editor.submit()

        go(lead, "Agreement")
        expect(lead.get_by_role("link", name="Problem, Fleiss' κ 1.00")).to_be_visible(timeout=60_000)
        go(lead, "Files")
        bio = download(lead, "bio", "first annotator").read_text(encoding="utf-8")
        with zipfile.ZipFile(download(lead, "brat", "first annotator")) as archive:
            brat = "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".ann"))

    assert f"\t{words}\n" in brat
    for record in marked[::2]:
        for span in (span for span in record.markup.spans if span.label != "SOLUTION"):
            assert f"{span.label} {span.start} {span.end}\t{record.text.quote(span.fragments)}\n" in brat
            assert f"{record.text.quote(span.fragments).split()[0]}\tB-{span.label}" in bio
