"""The example platform ends with every result exactly once, whatever fails on the way."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count, cycle
from threading import Event

import httpx
import pytest

from tests.support.client import ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.receiver import webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.support.settling import Platform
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
    # Everyone but Ann leaves.
    ([("DELETE", f"/seats/{seat}", None) for seat in (1, 2, 3)], (15, -5, -5, -5)),
]


class Matches:
    """Plays matches as a platform would: each request is retried until an instance answers."""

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
            "options": {"rounds": 1, "rematch": number == 1} | LONG_CLOCK,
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

    # The receiver is down. The instance with a slow clock ends games at times that the results
    # cursor has already passed.
    platform.kill()
    missed = [matches.play(right)]
    platform.reconcile(right.url)
    missed += [matches.play(slow) for _ in range(3)]
    wait_until(lambda: metric(right.api, "webhook_backlog") == 0, "the deliveries to be given up")
    platform.reconcile(slow.url)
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
                platform.reconcile(survivor.url)
                victim.start()
        finally:
            is_over.set()
    for table in tables:
        table.result()
    wait_until(lambda: metric(right.api, "webhook_backlog") == 0, "the last webhooks", seconds=90)
    platform.reconcile(slow.url)

    assert platform.rows("SELECT match_id, game_id FROM results") == sorted(
        matches.game_ids.items()
    )
    assert platform.rows("SELECT * FROM ledger") == sorted(matches.ledger)
    assert set(platform.rows("SELECT sum(amount) FROM ledger GROUP BY match_id")) == {(0,)}
    print(platform.rows("SELECT source, count(*) FROM results GROUP BY source"))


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
    old.reconcile(instance.url)
    assert old.sources() == {
        **dict.fromkeys((aborted, won, forfeited, deserted), "webhook"),
        **dict.fromkeys(missed, "list"),
    }
    # As the changelog says, the old example pays nobody for a game that ended early with places.
    paid = [row for row in matches.ledger if row[0] != deserted and row[2]]
    assert old.rows("SELECT * FROM ledger") == sorted(paid)

    new, settled = Platform(old.folder), len(matches.ledger)
    for _ in range(2):
        matches.play(instance)
    new.reconcile(instance.url)
    assert new.rows("SELECT * FROM ledger") == sorted(paid + matches.ledger[settled:])


def test_the_example_of_release_2_pays_correctly_and_todays_takes_over_its_database(
    servers, release_2
):
    old, matches = Platform(servers.folder("platform"), release_2), Matches()
    instance = servers.instance(servers.redis())
    for platform in (old, Platform(old.folder)):
        for _ in OUTCOMES:
            matches.play(instance)
        platform.reconcile(instance.url)
        assert platform.rows("SELECT * FROM ledger") == sorted(matches.ledger)
