"""The Model page and the queue of probable mistakes, served from the test's own process."""

import pytest
from django.conf import settings
from django.urls import reverse
from playwright.sync_api import expect

from annotator.jobs.runner import Work
from mlbackend.actions import loop, mistakes, training
from tests.helpers import corpus, load
from tests.mlbackend.projects import varied_bodies


@pytest.fixture
def page(live_server, new_page, client, lead):
    client.force_login(lead)
    page, name = new_page(live_server.url), settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_server.url}])
    yield page
    page.close()


def test_a_refresh_keeps_the_readers_place_and_a_double_click_dismisses_one_doubt(page, project):
    bodies = [body.replace("//The ", "The //") if at % 8 == 0 else body for at, body in enumerate(varied_bodies(24))]
    load(project, corpus(*bodies), gold=True)
    training.train(project, Work(), "hmm", "most-frequent")
    mistakes.find_mistakes(project, Work(), "hmm", "most-frequent")

    page.set_viewport_size({"width": 500, "height": 400})
    page.goto(reverse("model", args=[project.slug]))
    page.locator("#export-1").focus()
    page.locator("#runs h2").evaluate("(heading) => getSelection().selectAllChildren(heading)")
    page.locator("#runs .scrolls").evaluate("(box) => (box.scrollLeft = 30)")
    place = "[String(getSelection()), document.activeElement.id, document.querySelector('#runs .scrolls').scrollLeft]"
    before = page.evaluate(place)
    loop.queue_training(project)
    expect(page.locator("#tiles")).to_contain_text("starts once the worker is free")
    assert page.evaluate(place) == before and before[:2] == ["All models", "export-1"]
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job.cancelled")).to_be_visible()

    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(reverse("mistakes", args=[project.slug]))
    place = page.get_by_role("button", name="Keep the marks").first.bounding_box()
    # The second click comes after the answer to the first, as it does on a quick server.
    for _ in range(2):
        page.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
        expect(page.get_by_text("Marks kept")).to_have_count(1)
    assert project.doubts.filter(dismissed=True).count() == 1
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Marks kept")).to_have_count(0)
    assert not project.doubts.filter(dismissed=True).exists()
    page.get_by_role("link", name="Adjudicate").nth(1).click()
    page.get_by_role("link", name="Open in the editor").click()
    page.locator(".sentence p").first.click()
    expect(page.get_by_text("A model that never saw this context has doubts.")).to_be_visible()
