"""The SDK in Chromium: the guide's page on an origin of its own, and compressed streams."""

import re
import sys

import httpx
import pytest
from playwright.sync_api import expect

from tests.slow.browser.streams import check_compressed_streams
from tests.slow.browser.tables import game as sandbox_game
from tests.slow.browser.tables import sandbox
from tests.support.client import ok
from tests.support.manual import sample
from tests.support.servers import Process, free_port

# The first button is a card that fits while there is one, and then Play or Pass.
PRESS_ON = """() => setInterval(() => document.querySelector("button")?.click(), 10)"""
PLAY_AS_THE_GUIDE_DOES = """async () => {
  const bot = { kind: "bot" }, heard = [];
  const ann = await create("Ann", [bot, bot, bot], { rounds: 1, bot_delay_ms: 0 });
  setInterval(() => {
    const first = document.querySelector("button");
    if (first && !first.disabled) first.click(), (first.disabled = true);
  }, 10);
  const last = await follow(ann, (event) => heard.push(event));
  return [ann.game, heard, last, (await rematch(ann)).game];
}"""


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


@pytest.mark.samples
def test_the_guides_page_finishes_a_game_from_another_origin_across_a_restart(
    servers, redis, visit
):
    service, folder = servers.instance(redis), servers.folder("site")
    html = sample("front-ends.md", "A whole game in one page", "html")
    html = html.replace("http://127.0.0.1:8000", service.url)
    assert len(html.splitlines()) < 40
    (folder / "index.html").write_text(html)
    page = visit(servers.run(StaticSite(folder)).url).page
    news, first = page.locator("#news"), page.get_by_role("button").first

    expect(first).to_be_visible()
    before = news.inner_text()
    with page.expect_request("**/preview") as preview:
        first.click()
    expect(news).not_to_have_text(before)
    page.get_by_role("button", name="Take back").click()
    expect(news).to_have_text(before)

    service.stop()
    with page.expect_event("requestfailed", lambda request: request.method == "POST"):
        page.evaluate(PRESS_ON)
    service.start()

    expect(news).to_contain_text("Final scores", timeout=60_000)
    game = ok(service.api.get(preview.value.url.removesuffix("/preview")))
    assert game["status"] == "finished"
    scores = ", ".join(str(seat["score"]) for seat in game["seats"])
    expect(news).to_have_text(f"Final scores: {scores}")


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_the_client_in_an_earlier_releases_guide_finishes_a_game(
    request, servers, instance, visit, release
):
    guide = (request.getfixturevalue(release) / "docs/front-ends.md").read_text()
    script = "".join(re.findall(r"```js\n(.*?)```", guide, re.S))
    html = f"<!doctype html><meta charset=utf-8><body><script>{script}</script>"
    folder = servers.folder("site")
    (folder / "index.html").write_text(html.replace("http://127.0.0.1:8000", instance.url))
    page = visit(servers.run(StaticSite(folder)).url).page

    created, heard, last, rematch = page.evaluate(PLAY_AS_THE_GUIDE_DOES)
    assert last["status"] == "finished"
    query = {"after": created["version"], "limit": 1000}
    *events, announced = ok(instance.api.get(f"/v1/games/{last['id']}/events", params=query))[
        "events"
    ]
    assert (heard, announced["game_id"]) == (events, rematch["id"])


def test_the_page_in_the_guide_of_release_2_finishes_a_game(servers, instance, visit, release_2):
    html = re.search(r"```html\n(.*?)```", (release_2 / "docs/front-ends.md").read_text(), re.S)[1]
    folder = servers.folder("site")
    (folder / "index.html").write_text(html.replace("http://127.0.0.1:8000", instance.url))
    page = visit(servers.run(StaticSite(folder)).url).page
    page.evaluate(PRESS_ON)
    expect(page.locator("#news")).to_contain_text("Final scores", timeout=60_000)


def test_a_compressed_stream_holds_back_no_message_in_chromium(servers, redis, visit):
    check_compressed_streams(servers, redis, lambda url: visit(url).page.evaluate)


def test_a_redirect_does_not_turn_a_post_into_a_get_in_chromium(instance, visit):
    page = visit(instance.url).page
    page.route(
        "**/old/v1/games",
        lambda route: route.fulfill(status=301, headers={"Location": "/v1/games"}),
    )
    create = """async () => {
      const { Client } = await import("/sdk/rednines.js");
      const request = new Client("/old").request("POST", "/v1/games", { body: {} });
      return request.catch(({ code }) => code);
    }"""
    assert page.evaluate(create) == "redirected"


def test_a_proxys_404_does_not_cost_a_player_the_seat(api, sit):
    table = sandbox_game(api)
    ann = sit(table)
    ann.wait_for_turn()
    ann.page.route("**/events?*", lambda route: route.fulfill(status=404, body="No such route"))
    with ann.page.expect_response(lambda answer: answer.status == 404):
        sandbox(table, "disconnect")
    table.take_turn()
    ann.page.unroute("**/events?*")
    expect(ann.history).to_contain_text("You laid")
    assert [ticket["token"] for ticket in ann.tickets()] == [table.tokens[0]]
