"""From PDFs to a searchable map, starting with another project's model, with real workers."""

from playwright.sync_api import expect

from tests.browser.driver import Editor, go, serious_faults, sign_up
from tests.helpers import DEMO
from tests.installation import Installation
from tests.papers import PDF, column, pdf

TAGGING = (
    "Taggers are used in many systems. They learn from treebanks. Most work is on English. "
    "However, annotated corpora are scarce for small languages. Building them is expensive. "
    "A tagger can learn from parallel text too. It is tested on nine languages."
)


def test_upload_pdfs_annotate_a_chosen_context_and_search_the_map(new_page, tmp_path):
    installation = Installation(tmp_path / "home")
    installation.run("import", "old", DEMO / "gold.txt", DEMO / "model-a.txt", "--gold", "--split", "train")
    installation.run("train", "old", "--learner", "crf")
    installation.run("export-model", "old", "--out", tmp_path / "model.zip")
    (tmp_path / "pumps.pdf").write_bytes(PDF)
    (tmp_path / "tagging.pdf").write_bytes(pdf(column("Tagging without treebanks", top=60, size=16) + column(TAGGING)))
    with installation.serving() as server:
        page = new_page(server.url)
        page.goto("/")
        page.get_by_label("Add a demo project").uncheck()
        sign_up(page, "lead", "Create the account")
        page.get_by_label("Name", exact=True).fill("Survey")
        page.get_by_role("button", name="Create project").click()
        go(page, "Papers")
        page.locator("input[type=file]").set_input_files([tmp_path / "pumps.pdf", tmp_path / "tagging.pdf"])
        page.get_by_role("button", name="Read and preview").click()
        expect(page.locator("main")).to_contain_text("Sealing pumps with resin", timeout=60_000)
        page.get_by_role("button", name="Add to the project").click()
        expect(page.locator("main")).to_contain_text("Added 2 papers and 1 context", timeout=60_000)

        Editor(page, "survey").open().mark(s="difficult", r="a worn seal").submit()

        page.goto("/projects/survey/model/methods/")
        faults = serious_faults(page)
        page.get_by_label("An exported model").set_input_files(tmp_path / "model.zip")
        page.get_by_role("button", name="Import").click()
        expect(page.locator("main")).to_contain_text("Imported a crf model", timeout=90_000)
        go(page, "Map")
        page.get_by_role("button", name="Mark 2 papers with model 1").click()
        expect(page.locator(".finding", has_text="Model 1").first).to_be_visible(timeout=90_000)
        expect(page.locator(".job")).to_have_count(0, timeout=90_000)
        expect(page.locator(".finding", has_text="a worn seal")).to_contain_text("People")

        page.get_by_label("Search").fill("who tackled a lack of labelled data?")
        page.get_by_label("By", exact=True).select_option("meaning")
        expect(page.locator("#results")).to_contain_text("closest in meaning", timeout=90_000)
        found = page.locator(".finding").first
        expect(found).to_contain_text("Tagging without treebanks")
        expect(found).to_contain_text("Model 1")
        expect(found.locator("[title=SIGNAL]")).to_have_text("scarce")
        faults += serious_faults(page)
        for path in ("old/model", "old/mistakes"):
            page.goto(f"/projects/{path}/")
            if "model" in path:
                expect(page.locator("svg.chart")).to_be_visible(timeout=60_000)
            faults += serious_faults(page)
    assert not faults, "\n".join(map(str, faults))
