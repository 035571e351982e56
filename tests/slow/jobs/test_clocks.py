"""A real worker's loops, through kills, outages and steps of Redis's clock."""

import signal
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from standardwebhooks import Webhook

from tests.support.client import BOT, HUMAN, at_once, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.receiver import DEFAULT_TYPES, owed, webhooks
from tests.support.servers import KEY, RedisServer
from tests.support.shim import Shim
from tests.support.timeouts import timeouts
from tests.support.waiting import wait_until

# The service measures a step, or the end of an outage, to within this many milliseconds.
PRECISION = 250


def now():
    return time.time() * 1000


def test_workers_time_out_turns_play_bots_and_deliver_after_another_is_killed(servers):
    redis, receiver = servers.redis(appendfsync="no"), servers.receiver()
    endpoints = webhooks(receiver.endpoint())
    doomed = servers.instance(redis)
    survivor = servers.instance(redis, workers=2, webhooks=endpoints)
    tables = [doomed.api.create(options={"turn_seconds": 1}) for _ in range(3)]
    doomed.kill()
    bots = survivor.api.create([BOT] * 4, KEY, {"rounds": 6})
    assert bots.created["game"]["status"] == "playing"

    tables = [table.through(survivor.api) for table in tables]
    wait_until(lambda: all(timeouts(table)[1:] for table in tables), "two timeouts in each game")
    assert all(one.at >= one.deadline for table in tables for one in timeouts(table))
    assert bots.finish()["status"] == "finished"
    receiver.wait_for(bots, owed(bots.events(), DEFAULT_TYPES))
    last = receiver.attempts[-1]
    assert Webhook(receiver.secret).verify(last.raw, last.headers) == last.body


@contextmanager
def redis_killed(redis, instances):
    redis.kill()
    yield
    redis.start()


@contextmanager
def instances_killed(redis, instances):
    at_once(len(instances), lambda number: instances[number].kill())
    yield
    at_once(len(instances), lambda number: instances[number].start())


@contextmanager
def redis_frozen(redis, instances):
    """Suspend Redis. Commands sent meanwhile wait in the sockets, and all run afterwards."""
    redis.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        redis.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("outage", [redis_killed, instances_killed, redis_frozen])
def test_an_outage_costs_no_player_the_turn(servers, outage):
    redis = servers.redis(appendfsync="no")
    instances = [servers.instance(redis) for _ in range(2)]
    api = instances[0].api
    warm_up = api.create(options={"turn_seconds": 1})
    wait_until(lambda: timeouts(warm_up), "Redis to know the scripts of a timeout")
    retrying = api.create(first_deal=QUICK_DEAL)
    # With so many seats, some player's clock is running whenever the outage begins.
    idle = api.create([HUMAN] * 16, options={"turn_seconds": 2})

    def play():
        with suppress(httpx.TransportError):
            answer = retrying.play(0, OUT_IN_ONE, "same", expected_version=4)
            return answer.status_code != 503 and ok(answer)

    def is_refused():
        assert not play()
        return True

    with outage(redis, instances):
        began = now()
        wait_until(lambda: is_refused() and now() > began + 2500, "2.5 s of refusals")
        ended = now()
    wait_until(play, "the play to be taken", 90)
    assert [event["type"] for event in retrying.events()[4:6]] == ["cards_played", "round_ended"]

    # A player who does not come back gets the whole turn again, and loses only that one.
    lost = wait_until(lambda: [one for one in timeouts(idle) if one.deadline > began], "a timeout")
    assert lost[0].at > ended + 2000 - PRECISION
    assert all(one.at >= one.deadline for one in timeouts(idle))


@pytest.mark.parametrize("step", [-600, 600])
def test_after_a_step_of_redis_clock_every_clock_runs_and_none_is_cut_short(servers, step):
    shim, redis = Shim(servers.folder()), RedisServer(servers.folder(), appendfsync="no")
    redis.command = shim.around(redis.command)
    instance = servers.instance(servers.run(redis), workers=2, rate_limits=None)
    api, started_at = instance.api, {}
    turn_seconds = (
        5  # A clock step delays timeouts for a while, which would hide a shorter turn ending early.
    )

    def create(count):
        for _ in range(count):
            before = now()
            started_at[api.create(options={"turn_seconds": turn_seconds})] = before

    def has_followed():
        shown = millis(api.get("/healthz").headers["X-Service-Time"])
        return abs(shown - now() - step * 1000) < 60_000

    create(24)
    bots = api.create([BOT] * 4, options={"rounds": 1, "bot_delay_ms": 20})
    shim.dials.seconds_ahead = step
    create(8)  # The workers have not noticed the step yet.
    wait_until(has_followed, "the workers to follow")
    create(8)

    def have_all_timed_out():
        for table in [table for table in started_at if timeouts(table)]:
            assert now() - started_at.pop(table) > turn_seconds * 1000 - PRECISION
        return not started_at

    wait_until(have_all_timed_out, "every clock to run out", 60)
    wait_until(lambda: bots.view()["status"] == "finished", "the bots to play on", 60)
    assert "Redis's clock has stepped" in instance.log
