"""The contract's browser, the pages' headers, and a client on another origin."""

import json
import re
import sys

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.servers import ROOT, Process, free_port


class StaticSite(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__([sys.executable, "-m", "http.server", "-b", "127.0.0.1", port], folder)

    def answers(self):
        try:
            return httpx.get(self.url, trust_env=False).is_success
        except httpx.TransportError:
            return False


@pytest.fixture
def guide(servers, instance):
    """The address of a page, on an origin of its own, that holds the guide's snippets."""
    snippets = re.findall(r"```js\n(.*?)```", (ROOT / "docs/front-ends.md").read_text(), re.DOTALL)
    script = "\n".join(snippets).replace("http://127.0.0.1:8000", instance.url)
    folder = servers.folder("site")
    (folder / "index.html").write_text(f"<!doctype html><body><script>{script}</script>")
    return servers.run(StaticSite(folder)).url


def test_the_guides_client_plays_a_game_from_another_origin(api, guide, visit):
    page = visit(guide).page
    game_id = page.evaluate(
        """async () => {
            const bot = { kind: "bot", level: "easy" };
            window.ann = await create("Ann", [bot, bot, bot], { rounds: 1 });
            window.heard = [];
            window.ending = follow(ann, (event) => heard.push(event));
            return ann.game.id;
        }"""
    )
    poll = "etag => poll(ann.game.id, ann.token, etag)"
    first = page.evaluate(poll, None)
    assert first["etag"]
    assert page.evaluate(poll, first["etag"])["status"] == 304

    buttons, finished = page.get_by_role("button"), page.get_by_text("finished")
    while True:
        expect(buttons.first.or_(finished)).to_be_visible()
        if finished.is_visible():
            break
        tapped = buttons.first.element_handle()
        tapped.dispatch_event("click")
        tapped.wait_for_element_state("hidden")

    last = page.evaluate(poll, first["etag"])
    assert (last["status"], last["game"]["status"]) == (200, "finished")
    assert last["etag"] not in (None, first["etag"])
    query = {"after": first["game"]["version"], "limit": 1000}
    events = ok(api.get(f"/v1/games/{game_id}/events", params=query))["events"]
    assert page.evaluate("heard") == events

    offered, taken = page.evaluate(
        """async () => {
            const over = { ...ann, game: await ending };
            return Promise.all([rematchOffered(over), rematch(over)]);
        }"""
    )
    assert offered == taken["game"]["id"] != game_id


def test_the_guides_client_joins_and_learns_that_its_token_died(api, guide, visit):
    table = api.create([{}, {"kind": "open"}, {}, {}])
    page = visit(guide).page
    page.evaluate(
        """async (id) => {
            window.ending = follow(await join(id, "Bo"), () => {}).catch(({ code }) => code);
        }""",
        table.id,
    )
    expect(page.locator("body")).to_contain_text("playing:")
    assert table.view()["fairness"]["entropy"]
    ok(table.leave(1, auth=table.host), 204)
    assert page.evaluate("ending") == "unauthorized"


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
    game = ok(api.get(f"/v1/games/{created['game']['id']}", auth=created["host_token"]))
    assert game["fairness"] == created["game"]["fairness"]


@pytest.mark.parametrize("path", ["/", "/play", "/docs"])
def test_a_page_allows_nothing_inline_or_from_elsewhere(api, path):
    policy = api.get(path).headers["Content-Security-Policy"]
    sources = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert sources["default-src"] == sources["frame-ancestors"] == "'none'"
    assert sources["script-src"] == sources["style-src"] == sources["connect-src"] == "'self'"
    assert ("require-trusted-types-for" in sources) == (path != "/docs")
