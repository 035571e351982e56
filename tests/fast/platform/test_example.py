"""The example platform pays the right accounts, and only for the games that it should."""

import time

import pytest
from gevent.pywsgi import WSGIServer

from tests.support.client import BOT, HUMAN, ok
from tests.support.matches import quick_game, quick_table
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import webhooks
from tests.support.servers import KEY
from tests.support.settling import Platform


@pytest.fixture(autouse=True)
def real_time(clock):
    """The example refuses a webhook whose timestamp is over five minutes from real time."""
    clock.step(time.time() - clock.now / 1000)


def url_of(servers, instance):
    """The example runs in a process of its own, so it needs a port to call."""
    server = WSGIServer(("127.0.0.1", 0), instance.app, log=None)
    servers.run(server)
    return f"http://127.0.0.1:{server.server_port}"


def test_an_erased_winner_is_not_the_house_and_a_shared_pot_adds_up(servers, redis, clock):
    platform = servers.run(Platform(servers.folder("platform")))
    api = servers.instance(redis, webhooks=webhooks(platform.endpoint)).api

    def staked(match, *seats):
        return quick_table(api, seats=seats, metadata={"match": match, "stake": "5"})

    erased = staked("erased", {"external_id": "ann"}, HUMAN, BOT, {"external_id": "di"})
    ok(erased.play(0, OUT_IN_ONE))
    ok(api.post("/v1/erasures", json={"external_id": "ann"}, auth=KEY))
    # The only human leaves before a round has ended, so three bots share 20.
    ok(staked("shared", {"external_id": "bo"}, BOT, BOT, BOT).leave(0), 204)

    clock.advance_until(lambda: len(platform.sources()) == 2, "both results")
    assert platform.rows("SELECT match_id, account, sum(amount) FROM ledger GROUP BY 1, 2") == [
        ("erased", "di", -5),
        ("erased", "erased seat 0", 15),
        ("erased", "guest seat 1", -5),
        ("erased", "house", -5),
        ("shared", "bo", -5),
        ("shared", "house", 5),
    ]


def test_a_player_who_is_erased_in_play_is_charged_under_the_platforms_note(servers, redis):
    platform, instance = Platform(servers.folder("platform")), servers.instance(redis)
    seats = [{"external_id": name} for name in ("ann", "bo", "cy", "di")]
    table = quick_table(instance.api, seats=seats, metadata={"match": "m", "stake": "5"})
    platform.note_seat("m", 1, "bo's wallet")
    platform.note_seat("another", 2, "ed's wallet")
    for name in ("bo", "cy"):
        ok(instance.api.post("/v1/erasures", json={"external_id": name}, auth=KEY))
    ok(table.play(0, OUT_IN_ONE))

    platform.reconcile(url_of(servers, instance))
    assert platform.rows("SELECT account, amount FROM ledger") == [
        ("ann", 15),
        ("bo's wallet", -5),
        ("di", -5),
        ("erased seat 2", -5),
    ]


def test_a_stake_that_cannot_be_paid_holds_up_no_other_match(servers, redis):
    platform, instance = Platform(servers.folder("platform")), servers.instance(redis)
    stakes = {"cents": "2.50", "debt": "-5", "huge": "9" * 30, "whole": "5"}
    for match, stake in stakes.items():
        table = quick_table(instance.api, metadata={"match": match, "stake": stake})
        ok(table.play(0, OUT_IN_ONE))
    platform.reconcile(url_of(servers, instance))
    assert platform.rows("SELECT DISTINCT match_id FROM ledger") == [("whole",)]
    assert platform.rows("SELECT * FROM unpaid") == list(stakes.items())[:3]


def test_a_sandbox_game_is_never_paid(servers, redis, clock):
    """The tenant's sandbox is on at one instance only, as while the setting is being changed."""
    platform = servers.run(Platform(servers.folder("platform")))
    settings = {"webhooks": webhooks(platform.endpoint)}
    real = servers.instance(redis, **settings)
    sandbox = servers.instance(redis, tenants="[tenants.acme]\nsandbox = true", **settings)
    for match, instance in (("test", sandbox), ("real", real)):
        quick_game(instance.api, metadata={"match": match, "stake": "5"})

    clock.advance_until(lambda: metric(real.api, "webhook_backlog") == 0, "the webhooks")
    assert platform.sources() == {"real": "webhook"}
    platform.reconcile(url_of(servers, real))
    assert len(ok(real.api.get("/v1/results", auth=KEY))["games"]) == 2
    assert platform.rows("SELECT DISTINCT match_id FROM ledger") == [("real",)]
