import csv
import json

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Editor, download, go, serious_faults, sign_up
from tests.browser.layout import PHONE, misfits
from tests.helpers import write_files, written
from tests.installation import Installation, eventually
from tests.word_problems import WORD_PROBLEM, problems

COAT = "A coat costs $1,200. The shop opens at 9. It is 25% off. What is taken off?"
APPLES = "A shop has 640 apples. A dog has 3 bones. It sells 15 apples. How many apples are left?"


def test_an_expression_is_clicked_together_and_the_text_marked_to_match(edit):
    editor = edit(COAT, scheme="word-problem")
    page = editor.page
    field, value, problems = (
        page.get_by_label("Which expression solves it?"),
        page.locator("output"),
        page.locator("#problems"),
    )
    editor.press("Shift+E").click("1,200").button("÷")
    page.keyboard.type("(9-9)")
    expect(value).to_have_text("It divides by zero.")
    expect(editor.press("Enter", "Enter").page.locator("#notice")).to_contain_text("The solution has no value")
    field.fill("9^9^9")
    expect(value).to_contain_text("That power is too large")

    field.fill("")
    page.locator(".number-name", has_text="NUM0").click()
    editor.button("×").button("NUM2 25%")
    expect(field).to_have_value("NUM0 * NUM2")
    expect(value).to_have_text("1,200 × 25% = 300")
    expect(problems).to_contain_text("“9” (NUM1) is not used in the solution, and not marked IRRELEVANT_NUMBER.")
    editor.press("Escape").mark(s="1,200")
    expect(problems).to_contain_text("“1,200” (NUM0) is marked IRRELEVANT_NUMBER, but the solution uses it.")
    assert not serious_faults(page)

    assert editor.press("Shift+M").spans() == [
        ("IRRELEVANT", "The shop opens at 9."),
        ("IRRELEVANT_NUMBER", "9"),
        ("QUANTITY", "1,200"),
        ("QUANTITY", "25%"),
        ("QUESTION", "What is taken off?"),
    ]
    expect(problems).to_be_empty()
    assert editor.press("Control+z").spans() == [("IRRELEVANT_NUMBER", "1,200")]

    field.fill("1200 * 25%")
    expect(page.get_by_text("The text's “1,200” is marked irrelevant, so yours is a constant.")).to_be_visible()
    editor.press("Escape").mark(u="1,200")
    expect(problems).to_contain_text("“1,200” can't be both QUANTITY and IRRELEVANT_NUMBER.")
    assert ("QUANTITY", "1,200") in editor.press("f").spans()
    expect(problems).to_be_empty()


@pytest.mark.team
def test_a_trained_models_expression_is_taken_in_the_editor_and_exported(new_page, tiny_generator, tmp_path):
    installation = Installation(tmp_path / "home", RUBRICATOR_GENERATOR=tiny_generator)
    files = write_files(tmp_path, {"solved.csv": written(problems(96), "mawps", WORD_PROBLEM)[0], "new.txt": APPLES})
    installation.run("import", "sums", files / "solved.csv", files / "new.txt", "--split", "train")
    installation.shell("Project.objects.update(blind_percent=0); Context.objects.update(blind=False)")
    with installation.serving() as server:
        page = new_page(server.url)
        page.goto("/")
        page.get_by_label("Add a demo project").uncheck()
        sign_up(page, "lead", "Create the account")
        page.wait_for_url(lambda url: "/projects/" in url or url.rstrip("/") == server.url)
        eventually(lambda: page.request.get("/api/v1/projects/sums/model-status/").json().get("suggested"), 300)

        editor = Editor(page, "sums").open()
        expect(page.locator(".proposal")).to_have_count(4)
        expect(page.locator(".proposal").first).to_contain_text("640 − 15 = 625")
        assert not serious_faults(page)
        editor.drag("dog").press("i", "Enter")
        expect(page.locator("#notice")).to_contain_text("There is no solution yet")
        editor.press("2")
        second = page.locator(".proposal").nth(1).get_attribute("title")
        expect(page.get_by_label("Which expression solves it?")).to_have_value(second)
        editor.press("1", "Shift+M")
        expect(page.locator("#problems")).to_be_empty()
        editor.submit()

        go(page, "Files")
        [exported] = map(json.loads, download(page, "jsonl", "lead").read_text(encoding="utf-8").splitlines())
        [row] = csv.DictReader(download(page, "mawps", "lead").read_text(encoding="utf-8").splitlines())

        # Only here does the Model page have the scores of a real training.
        go(page, "Model")
        expect(page.locator("#runs table")).to_be_visible()
        expect(page.locator("svg.chart").first).to_be_visible(timeout=120_000)
        page.set_viewport_size(PHONE)
        assert not misfits(page)
    assert (row["Equation"], row["Answer"]) == ("- number0 number2", "625.0")
    assert sorted((one["label"], APPLES[slice(*one["fragments"][0])]) for one in exported["markup"]["spans"]) == [
        ("IRRELEVANT", "A dog has 3 bones."),
        ("IRRELEVANT_NUMBER", "3"),
        ("QUANTITY", "15"),
        ("QUANTITY", "640"),
        ("QUESTION", "How many apples are left?"),
    ]
    answer = exported["markup"]["answers"]["solution"]
    assert (answer["value"], answer["origin"], "alternatives" in answer) == ("NUM0 - NUM2", "accepted", False)
