"""From a causal model drawn in the browser to the feedback on an essay."""

import json

from playwright.sync_api import expect

from tests.browser.driver import Editor, go, serious_faults
from tests.installation import eventually, pausing

ESSAY = "The sun brings melting heat. The sea rises so the ice goes."


def draw_model(page):
    def concept(name):
        return page.get_by_role("button", name=name, exact=True)

    def expect_changes(count):
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"with {count} unsaved")

    page.get_by_role("link", name="Draw the ideal explanation").click()
    page.get_by_role("button", name="Start afresh").click()
    expect(page.get_by_text("Draw the topic's causal model")).to_be_visible()
    for name in ("Sunshine", "Heat", "Ice melts", "Oceans rise", "Rain"):
        page.get_by_label("A new concept").fill(name)
        page.keyboard.press("Enter")
        expect(concept(name)).to_be_visible()
    for done, (cause, effect) in enumerate([("Sunshine", "Heat"), ("Heat", "Ice melts"), ("Oceans rise", "Rain")], 7):
        concept(cause).drag_to(concept(effect))
        expect_changes(done)
    page.get_by_role("button", name="Reverse Oceans rise → Rain").click()
    expect_changes(10)
    page.get_by_label("From", exact=True).select_option("Ice melts")
    page.get_by_label("To", exact=True).select_option("Oceans rise")
    page.get_by_role("button", name="Link", exact=True).press("Enter")
    expect_changes(11)
    concept("Rain").press("Enter")
    page.get_by_label("Name", exact=True).fill("More rain")
    assert not serious_faults(page)
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()


def test_from_a_causal_model_to_feedback(site, page):
    project = site.project(
        {"essays.jsonl": json.dumps({"id": "first", "text": ESSAY})}, "--scheme", "causal-explanation"
    )
    page.goto(f"/projects/{project}/rubric/")
    draw_model(page)

    editor = Editor(page, project).open()
    editor.mark(s="The sun", h="melting heat", o="The sea rises", i="the ice goes")
    editor.drag("melting").press("/")
    page.keyboard.type("ice")
    editor.press("Enter")
    expect(page.locator("#sheet .tag.focus")).to_have_text("MELTS 2")
    editor.click("sun").press("l").click("heat")
    editor.click("melting").press("l").click("heat").press("Shift+L")
    editor.click("sea").press("l").click("goes")
    assert editor.links() == [
        ("causes", "The sea rises", "the ice goes"),
        ("causes", "The sun", "melting heat"),
        ("causes", "melting heat", "melting"),
    ]
    editor.submit()

    go(page, "Feedback")
    assert not serious_faults(page)
    graph = page.get_by_role("region", name="The causal model")
    graph.get_by_role("link", name="Heat: present in 1, missing in 0 of 1 essay", exact=True).click()
    expect(page.get_by_role("link", name="Present in 1", exact=True)).to_be_visible()
    page.get_by_role("link", name="first").click()
    expect(page.locator("#chain")).to_have_text("Sunshine → Heat → Ice melts")
    assert graph.get_by_role("link").evaluate_all(
        "parts => parts.map(part => part.querySelector('title').textContent)"
    ) == [
        "Sunshine → Heat: present, in the longest chain",
        "Heat → Ice melts: present, in the longest chain",
        "More rain → Oceans rise: missing",
        "Ice melts → Oceans rise: reversed",
        *(f"{name}: present" for name in ("Sunshine", "Heat", "Ice melts", "Oceans rise")),
        "More rain: missing",
    ]
    graph.get_by_role("link", name="reversed").press("Enter")
    expect(page.get_by_role("region", name="The chosen part")).to_contain_text("The sea rises → the ice goes")
    assert not serious_faults(page)

    page.goto(f"/projects/{project}/feedback/paste/")
    expect(page.get_by_text("Learning is switched off here")).to_be_visible()


def test_typing_outruns_a_slow_server(site, page):
    project = site.project({"essays.txt": ESSAY}, "--scheme", "causal-explanation")
    page.goto(f"/projects/{project}/rubric/")
    page.get_by_role("link", name="Draw the ideal explanation").click()
    page.get_by_role("button", name="Start afresh").click()
    expect(page.get_by_text("Draw the topic's causal model")).to_be_visible()
    held, field = [], page.get_by_label("A new concept")
    page.route("**/ideal/", lambda route: held.append(route) if route.request.method == "POST" else route.continue_())

    def reply(times=1, how="continue_"):
        for _ in range(times):
            eventually(lambda: held, 15, pausing(page))
            getattr(held.pop(0), how)()

    field.press_sequentially("Sun\nsun\nHeat\nIce m")
    reply(3)
    expect(page.get_by_role("heading", level=1)).to_contain_text("with 3 unsaved")
    expect(page.get_by_role("alert")).to_have_text("There is a concept “Sun” already.")
    page.keyboard.type("elts\nRain\n")
    reply()
    reply(how="abort")
    expect(page.get_by_text("Not added: Rain.")).to_be_visible()

    page.get_by_role("button", name="Heat", exact=True).click()
    reply()
    page.get_by_label("Name", exact=True).fill("Warmth")
    page.keyboard.press("Enter")
    page.get_by_label("Description").fill("Typed meanwhile.")
    page.get_by_role("button", name="Save as a new version").dblclick()
    reply(2)
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    page.get_by_role("button", name="Warmth Typed meanwhile.").click()
    reply()
    expect(page.get_by_label("Description")).to_have_value("Typed meanwhile.")
    concepts = page.locator("[data-concept]").evaluate_all("all => all.map(one => one.dataset.concept)")
    assert sorted(concepts) == ["Ice melts", "Sun", "Warmth"]
