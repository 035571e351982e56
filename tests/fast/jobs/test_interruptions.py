"""Redis's clock steps, or the operator holds the clocks. Neither costs a player any time."""

import time

import pytest

from tests.support.client import BOT
from tests.support.metrics import metric
from tests.support.onlooker import millis
from tests.support.receiver import Receiver, webhooks
from tests.support.servers import KEY, RedisServer, rednines
from tests.support.shim import Shim
from tests.support.waiting import wait_until

TURN_SECONDS = 6


def timeouts(table):
    return sum(seat["timeouts"] for seat in table.view()["seats"])


def service_time(api):
    return millis(api.get("/healthz").headers["X-Service-Time"]) / 1000


@pytest.mark.parametrize("step", [-600, 600])
def test_after_a_step_of_redis_clock_every_clock_runs_and_none_is_cut_short(servers, step):
    shim, redis = Shim(servers.folder()), RedisServer(servers.folder(), appendfsync="everysec")
    redis.command = shim.around(redis.command)
    instance = servers.instance(servers.run(redis), workers=2, rate_limits=None)
    api, started_at = instance.api, {}

    def create(count):
        for _ in range(count):
            now = time.monotonic()
            started_at[api.create(options={"turn_seconds": TURN_SECONDS})] = now

    create(24)
    bots = api.create([BOT] * 4, options={"rounds": 1, "bot_delay_ms": 100})
    shim.dials.seconds_ahead = step
    create(8)  # by the old time
    wait_until(lambda: abs(service_time(api) - time.time() - step) < 2, "the workers to follow")
    create(8)

    def have_all_timed_out():
        for table in [table for table in started_at if timeouts(table)]:
            # A step is measured to within a round trip.
            assert time.monotonic() - started_at.pop(table) > TURN_SECONDS - 0.25
        return not started_at

    wait_until(have_all_timed_out, "every clock to run out", 60)
    wait_until(lambda: bots.view()["status"] == "finished", "the bots to play on", 60)
    assert "Redis's clock has stepped" in instance.log


def test_while_clocks_are_held_no_turn_times_out_and_no_game_expires(servers):
    redis = servers.redis(appendfsync="everysec")
    # An expired game stays for only one more lifetime, so a look at the results could miss it.
    receiver = servers.run(Receiver())
    api = servers.instance(
        redis,
        rate_limits=None,
        tenants="tenants.acme.game_ttl_seconds = 2",
        webhooks=webhooks(receiver.endpoint(types=["game_abandoned"])),
    ).api
    assert rednines("clocks", "hold", redis_url=redis.url).returncode == 0
    timed, idle = api.create(options={"turn_seconds": 2}), api.create(key=KEY)
    assert metric(api, "clocks_held") == 1

    timed.take_turn()  # Plays are still taken.
    long_after = millis(timed.view()["round"]["deadline"]) / 1000 + 3
    wait_until(lambda: service_time(api) > long_after, "both games to be overdue")
    assert (timeouts(timed), idle.view()["status"]) == (0, "playing")

    released_at = service_time(api)
    assert rednines("clocks", "release", redis_url=redis.url).returncode == 0

    wait_until(lambda: timeouts(timed), "the clock to run again")
    first = next(event for event in timed.events() if event["type"] == "timed_out")
    assert millis(first["at"]) / 1000 >= released_at + 2
    (ended,) = wait_until(lambda: receiver.events_of(idle), "the idle game to expire")
    assert ended["reason"] == "expired"
    assert millis(ended["at"]) / 1000 >= released_at
    assert metric(api, "clocks_held") == 0
