"""An outage, a step of Redis's clock, or the operator's hold. None costs a player any time."""

import json
import time
from contextlib import contextmanager

import httpx
import pytest

from rednines.jobs.game_tasks import LONGEST_BACK_OFF
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.keys import Queue
from tests.fast.harness.timeline import DAY
from tests.support.client import BOT, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.receiver import webhooks
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.support.timeouts import timeouts

MINUTE_A_TURN = {"turn_seconds": 60}


def steps_logged(instance):
    lines = map(json.loads, instance.log.splitlines())
    return [line["seconds"] for line in lines if line["message"] == "Redis's clock has stepped"]


def first_timeout(clock, table):
    return clock.advance_until(lambda: timeouts(table), "a timeout")[0].at


def date_heartbeats(redis, at):
    """Set the time of each shard's last heartbeat, which normally is Redis's real time, to `at`."""
    for status in redis.client.keys("*}:status"):
        redis.client.hset(status, mapping={"beat_at": at, "recovered_at": 0})


def real_time():
    return time.time_ns() // 1_000_000


@contextmanager
def redis_killed(redis, instance):
    redis.kill()
    yield
    redis.start()


@contextmanager
def instance_stopped(redis, instance):
    instance.stop()
    yield
    instance.start()


@contextmanager
def redis_full(redis, instance):
    redis.client.config_set("maxmemory", 1)
    last_heartbeat = instance.service.store.interruptions.last_heartbeat
    before = last_heartbeat()
    yield
    # The jobs keep trying to reach Redis, and no failed attempt may count as a heartbeat.
    with pytest.raises((Unavailable, RedisFault)):
        instance.run_jobs()
    assert last_heartbeat() == before
    redis.client.config_set("maxmemory", 0)


@pytest.mark.parametrize(
    ("outage", "turn_seconds", "grace"),
    [(redis_killed, 20, 20_000), (instance_stopped, 60, 30_000), (redis_full, 20, 20_000)],
)
def test_an_outage_costs_no_player_the_turn(servers, clock, outage, turn_seconds, grace):
    # The outage began ten minutes ago by Redis's real time, and ends now.
    clock.step(-DAY - 600)
    redis = servers.redis()
    instance = servers.instance(redis)
    instance.run_jobs()
    date_heartbeats(redis, clock.now)
    retrying, idle = (
        instance.api.create(options={"turn_seconds": turn_seconds}, first_deal=QUICK_DEAL)
        for _ in range(2)
    )
    date_heartbeats(redis, clock.now)

    def play():
        return retrying.play(0, OUT_IN_ONE, "same", expected_version=4)

    with outage(redis, instance):
        clock.skip(300)
        if outage is instance_stopped:
            with pytest.raises(httpx.ConnectError):
                play()
        else:
            assert play().status_code == 503
        ended = real_time()
    clock.skip((ended - clock.now) / 1000)
    clock.run_jobs()

    assert ended + grace <= millis(idle.view()["round"]["deadline"]) <= real_time() + grace
    ok(play())
    assert [event["type"] for event in retrying.events()[4:6]] == ["cards_played", "round_ended"]
    # A player who does not come back gets the grace period, and loses only that turn.
    assert first_timeout(clock, idle) >= ended + grace
    assert len(timeouts(idle)) == 1


def test_while_a_worker_has_no_room_for_players_no_turn_times_out(instance, api, clock):
    table = api.create(options=MINUTE_A_TURN)
    instance.service.is_shut_out = True
    clock.advance(100)
    instance.service.is_shut_out = False
    clock.advance(1)
    noticed = clock.now

    assert first_timeout(clock, table) == noticed + 30_000


# After the clock steps back, some turns seem to start in the future. They restart once the step has
# settled.
@pytest.mark.parametrize(("step", "ends"), [(600, [60, 70, 71]), (-600, [74, 74, 71])])
def test_after_a_step_of_redis_clock_every_clock_runs_and_none_is_cut_short(
    instance, api, other_api, clock, step, ends
):
    before = api.create(options=MINUTE_A_TURN)
    clock.advance(10)
    bots = api.create([BOT] * 4, options={"rounds": 1, "bot_delay_ms": 100})
    clock.step(step)
    by_the_old_time = api.create(options=MINUTE_A_TURN)
    clock.advance(1)
    assert millis(api.get("/healthz").headers["X-Service-Time"]) == clock.now
    after = api.create(options=MINUTE_A_TURN)

    clock.advance(70)

    start = clock.now - clock.elapsed
    tables = (before, by_the_old_time, after)
    assert [(one.at - start) / 1000 for table in tables for one in timeouts(table)] == ends
    assert bots.view()["status"] == "finished"
    assert steps_logged(instance) == [step] * 2  # once by each instance


def test_a_step_back_while_no_worker_ran_is_noticed_at_the_start(instance, api, redis, clock):
    table = api.create(options={"turn_seconds": 30})
    instance.stop()
    date_heartbeats(redis, clock.now)
    clock.step(-600)
    instance.start()
    started = clock.now

    # The turn starts again once the step has settled, which is within one lease.
    assert 30_000 <= first_timeout(clock, table) - started <= 33_000
    assert steps_logged(instance) == [-600]


def test_while_clocks_are_held_no_turn_times_out_and_no_game_expires(
    servers, redis, clock, rednines
):
    receiver = servers.receiver()
    api = servers.instance(
        redis,
        tenants="tenants.acme.game_ttl_seconds = 60",
        webhooks=webhooks(receiver.endpoint(types=["game_abandoned"])),
    ).api
    assert rednines("clocks", "hold", redis_url=redis.url).returncode == 0
    timed, idle = api.create(options=MINUTE_A_TURN), api.create(key=KEY)
    idle.manage("/pause")
    assert metric(api, "clocks_held") == 1

    timed.take_turn()  # Plays are still taken.
    clock.advance(70)
    assert (timeouts(timed), idle.view()["status"]) == ([], "playing")

    released_at = clock.now
    assert rednines("clocks", "release", redis_url=redis.url).returncode == 0

    assert first_timeout(clock, timed) == released_at + 30_000
    (ended,) = receiver.events_of(idle)
    assert ended["reason"] == "expired"
    assert released_at <= millis(ended["at"]) <= released_at + 3000
    assert metric(api, "clocks_held") == 0


def test_a_release_brings_back_the_turns_that_an_old_instance_has_put_off(
    api, redis, clock, rednines
):
    paced = api.create([BOT] * 4, options={"bot_delay_ms": 1000})
    timed, later = api.create(options=MINUTE_A_TURN), api.create(options={"turn_seconds": 300})
    started_at, version = clock.now, paced.view()["version"]
    for table, queue in ((paced, Queue.BOTS), (timed, Queue.CLOCKS)):
        redis.client.zadd(shard_of(table).queues[queue], {table.id: started_at + LONGEST_BACK_OFF})
    clock.advance(2)
    assert paced.view()["version"] == version

    assert rednines("clocks", "release", redis_url=redis.url).returncode == 0
    clock.advance(1)
    assert paced.view()["version"] > version
    assert first_timeout(clock, timed) == started_at + 60_000
    clock.advance(239)
    assert timeouts(later) == []
