from playwright.sync_api import expect

from tests.browser.driver import serious_faults


def test_the_api_reference_can_be_tried_under_the_strict_policy(site, page):
    errors, addresses = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/account/")
    page.get_by_role("link", name="API reference").click()
    operation = page.locator(".opblock", has_text="Make a token")
    # Writing the schema and drawing it take a few seconds of processor time.
    operation.get_by_text("Make a token").click(timeout=90_000)
    operation.get_by_role("button", name="Try it out").click()
    operation.locator("textarea").fill('{"name": "From the reference"}')
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
    assert (errors, [url for url in addresses if not url.startswith(site.url)]) == ([], [])
    assert serious_faults(page) == []
