"""The example platform ends with every result exactly once, whatever fails on the way."""

import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from itertools import count, cycle
from threading import Event

import httpx
import pytest

from tests.support.client import BOT, HUMAN, ok
from tests.support.matches import quick_game, quick_table
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.receiver import new_secret, webhooks
from tests.support.servers import KEY, ROOT, Process, environment, free_port
from tests.support.waiting import wait_until

A_MINUTE_SLOW = """
import time

seconds, nanoseconds = time.time, time.time_ns
time.time = lambda: seconds() - 60
time.time_ns = lambda: nanoseconds() - 60 * 10**9
"""
PLAYERS = ("ann", "bo", "cy", "di")
GO_OUT = ("POST", "/plays?seat=0", {"cards": cards_to_lay(OUT_IN_ONE)})
# The requests that end a match, and what each player then gains.
OUTCOMES = [
    ([("POST", "/abort", None)], (0, 0, 0, 0)),
    ([GO_OUT], (15, -5, -5, -5)),
    # Ann's bot goes out, but she has left, and Cy has the lowest total of the others.
    ([("DELETE", "/seats/0", None)], (-5, -5, 15, -5)),
    # Everyone leaves, and Ann goes last.
    ([("DELETE", f"/seats/{seat}", None) for seat in (1, 2, 3, 0)], (15, -5, -5, -5)),
]


class Platform(Process):
    """The example's listener, and its database."""

    def __init__(self, folder, release=ROOT):
        self.port, secret = free_port(), new_secret()
        self.endpoint = {"tenant": "acme", "url": f"http://127.0.0.1:{self.port}", "secret": secret}
        self._script = [sys.executable, release / "openapi/examples/settle.py", folder / "db"]
        env = environment(key=KEY) | {"WEBHOOK_SECRET": secret, "no_proxy": "127.0.0.1"}
        super().__init__([*self._script, "listen", self.port], folder, env)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def reconcile(self, instance):
        command = [*self._script, "reconcile", instance.url]
        subprocess.run(command, env=self.env, check=True, timeout=60)

    def rows(self, query):
        with closing(sqlite3.connect(self.folder / "db", timeout=30)) as db:
            return sorted(db.execute(query))

    def sources(self):
        return dict(self.rows("SELECT match_id, source FROM results"))


class Matches:
    """Plays matches as a platform would: each request is repeated until an instance answers."""

    def __init__(self):
        self.game_ids, self.ledger = {}, []
        self._numbers = count()

    def play(self, *instances):
        """Matches end in turn in each of the ways in OUTCOMES."""
        number = next(self._numbers)
        match, apis = str(number), cycle(one.api for one in instances)

        def post(path, body=None, method="POST"):
            def answer():
                with suppress(httpx.TransportError):
                    once = {"Idempotency-Key": f"{match}{path}"}
                    response = next(apis).request(method, path, json=body, auth=KEY, headers=once)
                    return response.status_code != 503 and response.raise_for_status()

            return wait_until(answer, "an instance to answer", seconds=90)

        game = {
            "seats": [{"external_id": player} for player in PLAYERS],
            "options": {"rounds": 1} | ({"rematch": True} if number == 1 else {}),
            "metadata": {"match": match, "stake": "5"},
            "first_deal": QUICK_DEAL,
        }
        game_id = post("/v1/games", game).json()["game"]["id"]
        steps, amounts = OUTCOMES[number % len(OUTCOMES)]
        for method, tail, body in steps:
            post(f"/v1/games/{game_id}{tail}", body, method)
        self.ledger += [(match, *entry) for entry in zip(PLAYERS, amounts, strict=True)]
        self.game_ids[match] = game_id
        return match


def test_every_result_is_settled_once(servers, redis):
    platform, matches = servers.run(Platform(servers.folder("platform"))), Matches()
    settings = {"webhooks": webhooks(platform.endpoint), "webhook_retry_seconds": "1"}
    right = servers.instance(redis, **settings)
    with pytest.MonkeyPatch.context() as patch:
        (patched := servers.folder("clock") / "sitecustomize.py").write_text(A_MINUTE_SLOW)
        patch.setenv("PYTHONPATH", str(patched.parent))
        slow = servers.instance(redis, **settings)
    its_time = parsedate_to_datetime(slow.api.get("/healthz").headers["Date"]).timestamp()
    assert time.time() - its_time >= 60

    # All is well, and webhooks alone settle the matches. One of them gets a rematch.
    early = [matches.play(one) for one in (right, slow, right, slow)]
    wait_until(lambda: platform.sources() == dict.fromkeys(early, "webhook"), "the webhooks")
    rematch = right.api.post(f"/v1/games/{matches.game_ids['1']}/rematch?seat=0", auth=KEY)
    ok(right.api.post(f"/v1/games/{rematch.json()['game']['id']}/abort", auth=KEY))
    assert httpx.post(platform.endpoint["url"], json={}, trust_env=False).status_code == 400

    # The receiver is down. The slow instance ends games after the cursor has passed their time.
    platform.kill()
    missed = [matches.play(right)]
    platform.reconcile(right)
    missed += [matches.play(slow) for _ in range(3)]
    wait_until(lambda: metric(right.api, "webhook_backlog") == 0, "the deliveries to be given up")
    platform.reconcile(slow)
    assert [platform.sources().get(match) for match in missed] == ["list"] * 4

    # Webhooks and reconciling race each other, while each process is killed in turn.
    is_over = Event()

    def keep_playing(*instances):
        while not is_over.wait(0.05):
            matches.play(*instances)

    def play_on():
        goal = len(matches.game_ids) + 6
        wait_until(lambda: len(matches.game_ids) >= goal, "more matches", seconds=90)

    platform.start()
    with ThreadPoolExecutor() as pool:
        tables = [pool.submit(keep_playing, *order) for order in ((right, slow), (slow, right))]
        try:
            for victim, survivor in ((right, slow), (platform, right), (slow, right)):
                play_on()
                victim.kill()
                platform.reconcile(survivor)
                victim.start()
        finally:
            is_over.set()
    for table in tables:
        table.result()
    wait_until(lambda: metric(right.api, "webhook_backlog") == 0, "the last webhooks", seconds=90)
    platform.reconcile(slow)

    assert platform.rows("SELECT match_id, game_id FROM results") == sorted(
        matches.game_ids.items()
    )
    assert platform.rows("SELECT * FROM ledger") == sorted(matches.ledger)
    assert set(platform.rows("SELECT sum(amount) FROM ledger GROUP BY match_id")) == {(0,)}
    print(platform.rows("SELECT source, count(*) FROM results GROUP BY source"))


def test_an_erased_winner_is_not_the_house_and_a_shared_pot_adds_up(servers, redis):
    platform = Platform(servers.folder("platform"))
    api = servers.instance(
        redis, webhooks=webhooks(platform.endpoint), webhook_retry_seconds=",".join("1" * 60)
    ).api

    def staked(match, *seats):
        return quick_table(api, seats=seats, metadata={"match": match, "stake": "5"})

    erased = staked("erased", {"external_id": "ann"}, HUMAN, BOT, {"external_id": "di"})
    ok(erased.play(0, OUT_IN_ONE))
    ok(api.post("/v1/erasures", json={"external_id": "ann"}, auth=KEY))
    # The only human leaves before a round has ended, so three bots share 20.
    ok(staked("shared", {"external_id": "bo"}, BOT, BOT, BOT).leave(0), 204)

    servers.run(platform)
    wait_until(lambda: len(platform.sources()) == 2, "both results")
    assert platform.rows("SELECT match_id, account, sum(amount) FROM ledger GROUP BY 1, 2") == [
        ("erased", "di", -5),
        ("erased", "erased seat 0", 15),
        ("erased", "guest seat 1", -5),
        ("erased", "house", -5),
        ("shared", "bo", -5),
        ("shared", "house", 5),
    ]


def test_a_stake_that_cannot_be_paid_holds_up_no_other_match(servers, redis):
    platform, instance = Platform(servers.folder("platform")), servers.instance(redis)
    stakes = {"cents": "2.50", "debt": "-5", "huge": "9" * 30, "whole": "5"}
    for match, stake in stakes.items():
        table = quick_table(instance.api, metadata={"match": match, "stake": stake})
        ok(table.play(0, OUT_IN_ONE))
    platform.reconcile(instance)
    assert platform.rows("SELECT DISTINCT match_id FROM ledger") == [("whole",)]
    assert platform.rows("SELECT * FROM unpaid") == list(stakes.items())[:3]


def test_a_sandbox_game_is_never_paid(servers, redis):
    """The tenant's sandbox is on at one instance only, as while the setting is being changed."""
    platform = servers.run(Platform(servers.folder("platform")))
    settings = {"webhooks": webhooks(platform.endpoint)}
    real = servers.instance(redis, **settings)
    sandbox = servers.instance(redis, tenants="[tenants.acme]\nsandbox = true", **settings)
    for match, instance in (("test", sandbox), ("real", real)):
        quick_game(instance.api, metadata={"match": match, "stake": "5"})

    wait_until(lambda: metric(real.api, "webhook_backlog") == 0, "the webhooks")
    assert platform.sources() == {"real": "webhook"}
    platform.reconcile(real)
    assert len(ok(real.api.get("/v1/results", auth=KEY))["games"]) == 2
    assert platform.rows("SELECT DISTINCT match_id FROM ledger") == [("real",)]


def test_the_example_of_the_last_release_settles_and_todays_takes_over_its_database(
    servers, last_release
):
    old = servers.run(Platform(servers.folder("platform"), last_release))
    instance = servers.instance(servers.redis(), webhooks=webhooks(old.endpoint))
    matches = Matches()
    aborted, won, forfeited, deserted = (matches.play(instance) for _ in OUTCOMES)
    wait_until(lambda: len(old.sources()) == len(OUTCOMES), "the webhooks")
    old.stop()
    missed = [matches.play(instance) for _ in range(2)]
    old.reconcile(instance)
    assert old.sources() == {
        **dict.fromkeys((aborted, won, forfeited, deserted), "webhook"),
        **dict.fromkeys(missed, "list"),
    }
    # As the changelog says, it pays nobody for a game that ended early with places.
    paid = [row for row in matches.ledger if row[0] != deserted and row[2]]
    assert old.rows("SELECT * FROM ledger") == sorted(paid)

    new, settled = Platform(old.folder), len(matches.ledger)
    for _ in range(2):
        matches.play(instance)
    new.reconcile(instance)
    assert new.rows("SELECT * FROM ledger") == sorted(paid + matches.ledger[settled:])
