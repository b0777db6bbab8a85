"""The lead's and the adjudicator's work."""

import re
import zipfile

from playwright.sync_api import expect

from tests.browser.driver import PASSWORD, Editor
from tests.browser.test_whole_loop import go, sign_up
from tests.helpers import PARSER, PLAIN, corpus, write_files


def test_from_the_link_kappa_to_a_release(site, page, data):
    for number in (1, 2, 3):
        file = data / f"problem-solving/dev/annotations/Annotator_{number}.txt"
        site.installation.run("import", "study", file, "--annotator", f"Real {number}")
    page.goto("/projects/study/agreement/")
    expect(page.locator("#dashboard")).to_contain_text("and up to date", timeout=60_000)
    published = {
        "problem": ["0.8744", "0.8744", "0.8777", "0.8619", "0.8836"],
        "solution": ["0.9851", "0.9851", "0.9777", "0.9832", "0.9945"],
        "link": ["0.6568", "0.6572", "0.7059", "0.6558", "0.6106"],
    }
    for number, figures in enumerate(published.values(), 1):
        assert page.locator(f"#layer-{number} .measures a").all_inner_texts()[:5] == figures

    page.get_by_role("link", name="Link, Fleiss' κ 0.66").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Disagreements on the link layer")
    page.get_by_role("link", name="W14-2102 S-5").click()
    current = page.locator(".dispute.current")
    expect(current).to_contain_text("Real 2 and Real 3")
    page.keyboard.press("h")
    expect(page.locator("main")).not_to_contain_text("Real 2")
    page.keyboard.press("h")
    # The shorter condition, which only the first annotator marked, is option 2.
    page.keyboard.press("2")
    decided = page.locator(".dispute-line.decided")
    expect(decided).to_have_count(1)
    page.keyboard.press("1")
    expect(decided).to_have_count(2)
    page.keyboard.press("u")
    expect(decided).to_have_count(1)
    while "link" not in current.locator(".chip").inner_text():
        count = decided.count()
        page.keyboard.press("1")
        expect(decided).to_have_count(count + 1)
    expect(current).to_contain_text("challenge solved-by")
    page.keyboard.press("r")
    page.keyboard.type("The corpus does not ease it.")
    for key in ("Enter", "x"):
        page.keyboard.press(key)
    expect(page.locator(".dispute-line", has_text="rejected")).to_have_count(1)
    while current.count():
        count = decided.count()
        page.keyboard.press("1")
        expect(decided).to_have_count(count + 1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("W14-2102 S-5 has its gold.")

    go(page, "Releases")
    page.get_by_role("button", name="Release").click()
    downloads = []
    for _ in range(2):
        with page.expect_download(timeout=60_000) as started:
            page.get_by_role("link", name="Download v1.0").click(timeout=60_000)
        downloads.append(started.value.path())
    assert downloads[0].read_bytes() == downloads[1].read_bytes()
    with zipfile.ZipFile(downloads[0]) as archive:
        (name,) = (name for name in archive.namelist() if "/gold/" in name and name.endswith(".ann"))
        brat, paragraph = archive.read(name).decode(), archive.read("study-v1.0/agreement.md").decode()
    assert "CONDITION 51 87\tin corpus - based discourse analysis\n" in brat
    assert "T2\tSIGNAL 41 50\tchallenge\n" in brat and "E1\tSIGNAL:T2" in brat
    assert "solved-by Arg1:E2" in brat and "solved-by Arg1:E1 " not in brat
    found = re.findall(r"κ was ([\d.]+) \(.*?N = ([\d,]+), n = (\d), k = (\d)\)", paragraph)
    assert found == [("0.87", "16,493", "8", "3"), ("0.99", "2,599", "2", "3"), ("0.66", "279", "2", "3")]


def test_editing_a_decision_making_it_an_example_and_accepting_the_unanimous(site, page):
    project = site.project(corpus(PARSER, PARSER), "--annotator", "A")
    other = write_files(site.folder / f"{project}-b", corpus(PARSER.replace("//The parser", "The //parser"), PARSER))
    site.installation.run("import", project, other, "--annotator", "B")
    page.goto(f"/projects/{project}/adjudicate/")
    page.get_by_role("button", name="Accept all unanimous").click()
    expect(page.locator("main")).to_contain_text("Accepted 1 unanimous context")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".dispute.current")).to_be_visible()
    page.keyboard.press("e")
    page.keyboard.type("COM")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".dispute-line")).to_contain_text("edited")
    page.keyboard.press("b")
    page.keyboard.type("It has the problem.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("an example of COMPLEMENT, in version 2")
    page.keyboard.press("o")
    page.wait_for_selector(".mark")
    for key in ("k", "Delete", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_contain_text("gold, adjudicated")
    expect(page.locator(".versions .marked")).to_have_text(["The", "parser", "fails", "on tweets"])
    go(page, "Rubric")
    expect(page.locator(".marked[data-tag=COMP]", has_text="The parser")).to_have_count(1)


def test_a_newcomer_trains_on_gold_and_is_let_through(site, page, new_page):
    project = site.project(corpus(PARSER), "--gold")
    site.installation.run(
        "import", project, write_files(site.folder / f"{project}-pool", corpus(PLAIN + " !", first=2))
    )
    page.goto(f"/projects/{project}/plan/new/training/")
    page.get_by_role("button", name="Save the round").click()
    expect(page.get_by_role("alert").first).to_contain_text("has 1 gold context")
    page.get_by_label("Contexts").fill("1")
    page.get_by_role("button", name="Save the round").click()
    expect(page.locator("main")).to_contain_text("Newcomers mark 1 gold context")
    go(page, "People")
    page.get_by_role("button", name="Make a link").click()
    theirs = new_page(site.url)
    theirs.goto(page.get_by_label("Annotator link").input_value())
    sign_up(theirs, "newcomer", "Join")
    theirs.get_by_role("link", name="Start annotating").click()
    Editor(theirs, project).follow().mark(s="fails").press("Enter")
    expect(theirs.locator("main")).to_contain_text("Your span F1 is 0.40")
    expect(theirs.locator(".dispute", has_text="a new parser")).to_contain_text("No span")
    theirs.keyboard.press("Enter")
    expect(theirs.locator("#finished")).to_contain_text("the pass mark is 0.70")
    go(page, "Overview")
    page.get_by_role("button", name="Let through").click()
    expect(page.locator(".chip.good")).to_have_text("let through")
    assert Editor(theirs, project).open().key == "paper2 S-1"


def test_the_scheme_is_edited_with_a_preview(site, page):
    page.goto(f"/projects/{site.project(corpus(PARSER), '--gold')}/rubric/edit/")
    source, preview = page.get_by_label("Scheme, as TOML"), page.locator("#preview")
    original = source.input_value()
    source.fill(original + "\n[[labels")
    expect(preview).to_contain_text("not a valid scheme")
    source.fill(original.replace("When, where or for whom", "In which case").replace('tag = "COND"', "retired = true"))
    expect(preview).to_contain_text("In which case the problem holds.")
    go(page, "Plan")
    page.go_back()
    expect(preview).to_contain_text("In which case the problem holds.")
    page.get_by_role("button", name="Check against earlier work").click()
    expect(preview).to_contain_text("1 gold context would break the new rules")
    page.get_by_label("Save even if").check()
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("version 2")
    go(page, "Browse")
    page.get_by_label("Words").fill("nowhere")
    expect(page.locator("#results")).to_contain_text("No context matches")


def test_a_page_that_has_gone_stale_says_so_and_signing_in_leads_back(site, page):
    project = site.project(corpus(PLAIN, PLAIN))
    page.goto(f"/projects/{project}/plan/new/pilot/")
    page.get_by_label("Contexts", exact=True).fill("1")
    page.get_by_role("button", name="Save the round").click()
    change = page.get_by_role("link", name="Change Pilot")
    expect(change).to_be_visible()
    site.installation.shell(f"Round.objects.filter(project__slug={project!r}, kind='pilot').delete()")
    change.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("There is nothing here")

    page.goto(f"/projects/{project}/people/")
    page.context.clear_cookies(name="rubricator_session")
    page.get_by_role("button", name="Make a link").click()
    page.get_by_label("Name").fill("lead")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("People")
