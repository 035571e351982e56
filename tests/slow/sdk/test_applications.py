"""The packed SDK in Chromium, in an application that Vite serves and proxies for."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import PEOPLE, RUN_DEAL, game, turns_of
from tests.slow.contract.tools import Node, run
from tests.support.client import BOT
from tests.support.manual import sample
from tests.support.metrics import metric, wait_for_readers
from tests.support.programs import require
from tests.support.servers import TENANTS, Process, free_port
from tests.support.topologies import Certificates

# The first button is a card that fits while there is one, and then the end of the turn.
PRESS_ON = """() => setInterval(() => document.querySelector("button:enabled")?.click(), 10)"""
FOLLOW_ALL = """(seats) => {
  // A play that waited for a connection would time out, and get no second attempt.
  const client = new Client("/api", { retrySeconds: 0 });
  window.tables = seats.map(({ id, token }) => client.table(id, { token }));
  for (const table of tables) table.follow();
}"""
ARE_AT = "(versions) => tables.every(({ game }, at) => game?.version === versions[at])"

pytestmark = pytest.mark.samples


class Vite(Process):
    """The development server, since only React's development build runs StrictMode's checks."""

    def __init__(self, app, folder, service, **variables):
        port = free_port()
        self.url = f"{'https' if variables else 'http'}://127.0.0.1:{port}"
        command = [app / "node_modules/.bin/vite", app, "--port", port]
        super().__init__(command, folder, os.environ | variables | {"SERVICE": service.url})

    def answers(self):
        return "ready in" in self.log


@pytest.fixture(scope="module")
def app(package, tmp_path_factory):
    npm, folder = require("npm"), tmp_path_factory.mktemp("app")
    shutil.copytree(Path(__file__).with_name("app"), folder, dirs_exist_ok=True)
    (folder / "ReactGame.tsx").write_text(sample("front-ends.md", "React", "tsx"))
    (folder / "VueGame.vue").write_text(sample("front-ends.md", "Vue", "vue"))
    run(npm, "install", "--prefer-offline", package, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def service(module_servers, redis):
    """A separate instance, so that every open stream or poll that it counts is this page's."""
    return module_servers.instance(redis, tenants=TENANTS)


@pytest.fixture
def page(servers, visit, app, service):
    """Only one Vite server can serve a project at a time, so each test starts and stops its own."""
    return visit(servers.run(Vite(app, servers.folder("vite"), service)).url).page


def first_seat(table):
    return {"id": table.id, "token": table.tokens[0]}


def test_the_recipes_have_strict_types(app):
    Node(app).run("vue-tsc")


@pytest.mark.parametrize("framework", ["React", "Vue"])
def test_a_recipe_leaves_nothing_open_when_it_unmounts_and_finishes_a_game(
    page, service, framework
):
    table = game(service.api, [PEOPLE[0], BOT, BOT, BOT], RUN_DEAL, rounds=1)
    mount = f"(seat) => void (window.unmount = mount.{framework}(seat))"
    page.evaluate(mount, first_seat(table))
    expect(page.get_by_role("button").first).to_be_enabled()
    wait_for_readers(service.api, 1)
    page.evaluate("unmount()")
    wait_for_readers(service.api, 0)

    page.evaluate(mount, first_seat(table))
    page.evaluate(PRESS_ON)
    expect(page.locator("main")).to_contain_text("Final scores")
    scores = ", ".join(str(seat["score"]) for seat in table.view()["seats"])
    expect(page.locator("main")).to_have_text(f"Final scores: {scores}")
    assert table.view()["status"] == "finished"
    wait_for_readers(service.api, 0)


def test_a_client_a_table_and_a_draft_work_in_vues_state(page, service):
    table = game(service.api, deal=RUN_DEAL)
    assert page.evaluate("(seat) => playThroughVuesProxies(seat)", first_seat(table))
    assert turns_of(table) == ["AS"]


def check_twelve_tables(page, api, streams):
    tables = [game(api, deal=RUN_DEAL) for _ in range(12)]
    page.evaluate(FOLLOW_ALL, [first_seat(table) for table in tables])
    page.wait_for_function(ARE_AT, arg=[table.view()["version"] for table in tables])
    wait_for_readers(api, streams)
    play = "Promise.all(tables.map((table) => table.play(table.game.you.suggested)))"
    assert page.evaluate(play) == [True] * 12
    page.wait_for_function(ARE_AT, arg=[table.take_turn()["version"] for table in tables])
    assert metric(api, "open_readers") == streams


def test_twelve_tables_over_http_1_are_all_followed_and_leave_room_for_plays(page, service):
    check_twelve_tables(page, service.api, streams=3)


def test_twelve_tables_over_http_2_all_stream(browser, servers, app, service):
    folder = servers.folder("vite")
    files = Certificates(folder)
    site = servers.run(Vite(app, folder, service, CERT=files.cert, KEY=files.key))
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(site.url)
        check_twelve_tables(page, service.api, streams=12)
