"""What the contract makes Swagger UI do at /docs."""

import json

from playwright.sync_api import expect

from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.servers import KEY


def execute(page, operation_id):
    """Try an operation out as it is shown, and return the request that it sent."""
    operation = page.locator(f".opblock[id$='-{operation_id}']")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    # Before the click, so that no request can go to the contract's default address.
    expect(page.locator(".servers option")).to_have_text([page.url.partition("/docs")[0]])
    with page.expect_request("**/v1/**") as sent:
        operation.get_by_role("button", name="Execute").click()
    return sent.value


def test_the_one_box_for_a_credential_puts_it_in_requests(instance, visit):
    page = visit(instance.url).page
    page.get_by_role("link", name="Explore the API").click()
    expect(page.locator(".opblock")).to_have_count(len(OPERATIONS) + len(CONTRACT["webhooks"]))
    page.get_by_role("button", name="Authorize", exact=True).click()
    expect(page.locator(".auth-container li").first).to_contain_text("seat token")
    page.locator(".auth-container input").fill(KEY)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).click()
    request = execute(page, "listResults")
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.response().status == 200


def test_requests_keep_a_proxys_path_prefix_and_send_no_optional_example(instance, visit):
    def strip_the_prefix(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace("/cards/", "/")))

    page = visit("about:blank").page
    page.route("**/cards/**", strip_the_prefix)
    page.goto(f"{instance.url}/cards/docs")
    request = execute(page, "createGame")
    assert request.url == f"{instance.url}/cards/v1/games"
    assert "idempotency-key" not in request.headers
    answer = page.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text("201")
    assert (
        json.loads(answer.locator(".highlight-code pre").inner_text()) == request.response().json()
    )
