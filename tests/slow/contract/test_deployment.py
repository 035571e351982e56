"""`make contract`, and with it schemathesis, on a service that has other people's games too."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from tests.slow.contract.fuzzing import fuzz
from tests.slow.contract.tools import run
from tests.support.client import HUMAN, OPEN, ok
from tests.support.contract import OPERATIONS
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, ROOT, SANDBOX_KEY, TENANTS, free_port

pytestmark = pytest.mark.timeout(900)

KEYS = {"apiKey", "manageKey", "readKey"}
SANDBOX = {name for name, (*_, one) in OPERATIONS.items() if one["tags"] == ["Sandbox"]}


def check(url, key="", status=0):
    command = sys.executable, "-m", "tests.slow.contract.deployment"
    return run(*command, cwd=ROOT, status=status, URL=url, KEY=key)


@pytest.fixture(scope="module")
def checked(shared_servers):
    redis = shared_servers.redis(appendfsync="no")
    instance = shared_servers.instance(redis, rate_limits="on")
    api, seats = instance.api, [HUMAN, OPEN, OPEN, OPEN]
    bystanders = [api.create(seats, key, {"listed": True}) for key in (None, KEY)]
    # These ids are the contract's example and values that schemathesis likes to try.
    players = [{"external_id": one} for one in ("u42", "0", "00", "A")]
    bystanders.append(api.create(players, KEY, LONG_CLOCK))
    views = [table.view() for table in bystanders]
    output = check(instance.url, KEY)
    return SimpleNamespace(output=output, api=api, bystanders=bystanders, views=views)


def figures(output, caller):
    line = re.search(rf"^ok +schemathesis {caller}: (.*)$", output, re.M)[1]
    return SimpleNamespace(**{word: int(n) for n, word in re.findall(r"(\d+) (\w+)", line)})


def test_without_credentials_plays_reach_real_games_and_none_is_accepted(checked):
    happened = figures(checked.output, "without credentials")
    assert happened.requests > 1000
    assert happened.linked > 0
    assert happened.accepted == 0


@pytest.mark.parametrize("caller", ["with tokens", "with a tenant's key"])
def test_with_credentials_the_links_lead_to_accepted_plays(checked, caller):
    happened = figures(checked.output, caller)
    assert happened.requests > 1000
    assert happened.accepted > 0


def test_each_operation_succeeds_for_the_callers_that_may_use_it(checked):
    for_keys_only = [one for *_, one in OPERATIONS.values() if {*one["x-callers"]} <= KEYS]
    open_to_it = len(OPERATIONS.keys() - {"getMetrics"} - SANDBOX)
    assert figures(checked.output, "with a tenant's key").operations == open_to_it
    assert figures(checked.output, "with tokens").operations == open_to_it - len(for_keys_only)


def test_every_check_ran_and_the_key_is_not_shown(checked):
    skipped, *lines = checked.output.splitlines()
    assert skipped.startswith("skipped /metrics")
    assert [line.split()[0] for line in lines] == ["ok"] * 7
    assert KEY not in checked.output


def test_other_games_are_untouched_and_its_own_are_gone(checked):
    assert [table.view() for table in checked.bystanders] == checked.views
    listed = [ok(checked.api.get("/v1/games", auth=key))["games"] for key in (None, KEY)]
    assert {game["id"] for games in listed for game in games} == {
        table.id for table in checked.bystanders
    }


def test_the_sandbox_keeps_to_the_contract(servers):
    instance = servers.instance(servers.redis(appendfsync="no"), tenants=TENANTS)
    phases = "--phases=examples,coverage,fuzzing"
    result = fuzz(instance.url, "key", SANDBOX_KEY, ["--include-tag=Sandbox", phases])
    assert result.passed, result.output
    assert result.succeeded == SANDBOX


def test_a_wrong_url_or_key_gets_one_line(instance):
    assert check("", status=2).startswith("Usage: make contract URL=")
    assert check(instance.url, "wrong", status=2) == "The service does not know that KEY.\n"
    (line,) = check(f"http://127.0.0.1:{free_port()}", status=2).splitlines()
    assert line.startswith("No Red Nines service answers at")


class _Leaky(BaseHTTPRequestHandler):
    """Fits the published schema, but adds a field with the caller's credential."""

    def do_GET(self):
        body = json.dumps({"status": "ok", "echo": self.headers["Authorization"]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Request-Id", "1")
        self.end_headers()
        self.wfile.write(body)


def test_an_undocumented_field_fails_the_run_and_the_report_hides_the_key():
    with HTTPServer(("127.0.0.1", 0), _Leaky) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        result = fuzz(url, "key", KEY, ["--include-path=/healthz", "--phases=fuzzing"])
        server.shutdown()
    assert not result.passed
    assert "'echo' was unexpected" in result.output
    assert KEY not in result.output
