"""The contract's browser, and the pages' headers."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.contract import CONTRACT, OPERATIONS


def test_the_docs_render_and_try_it_out_works(api, instance, visit):
    page = visit(instance.url).page
    page.get_by_role("link", name="Explore the API").click()
    expect(page.locator(".opblock")).to_have_count(len(OPERATIONS) + len(CONTRACT["webhooks"]))

    operation = page.locator(".opblock[id$='-createGame']")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    answer = operation.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text("201")
    created = json.loads(answer.locator(".highlight-code pre").inner_text())
    view = ok(api.get(f"/v1/games/{created['game']['id']}", auth=created["host_token"]))
    assert view["fairness"] == created["game"]["fairness"]


@pytest.mark.parametrize("path", ["/", "/play", "/docs"])
def test_a_page_allows_nothing_inline_or_from_elsewhere(api, path):
    policy = api.get(path).headers["Content-Security-Policy"]
    sources = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert sources["default-src"] == sources["frame-ancestors"] == "'none'"
    assert sources["script-src"] == sources["style-src"] == sources["connect-src"] == "'self'"
    assert ("require-trusted-types-for" in sources) == (path != "/docs")


@pytest.mark.parametrize(
    ("path", "page"),
    [("/play/", "/play"), ("/play).", "/play"), ("/PLAY%20", "/play"), ("/docs/)", "/docs")],
)
def test_a_pasted_address_leads_to_its_page_under_any_prefix(api, path, page):
    location = api.get(path).headers["Location"]
    assert httpx.URL(f"https://host/prefix{path}").join(location).path == f"/prefix{page}"
