"""Turn clocks and games of bots, which move with no request."""

import json
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import pairwise

import httpx
import pytest

from tests.support.client import BOT, HUMAN, at_once, code, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.waiting import wait_until

# `rednines serve` on a machine whose clock is ahead by the seconds in the first argument.
WITH_WRONG_CLOCK = """
import sys, time
real, error = time.time_ns, int(sys.argv[1]) * 10**9
time.time_ns = lambda: real() + error
time.time = lambda: time.time_ns() / 10**9
sys.argv[1:] = ["serve"]
from rednines.cli.main import main
sys.exit(main())
"""


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def timeouts(table):
    return [event for event in table.events() if event["type"] == "timed_out"]


def lateness(table):
    """For each timeout, the seconds since the deadline that its turn was given."""
    return [
        moment(event["at"]) - moment(before["deadline"])
        for before, event in pairwise(table.events())
        if event["type"] == "timed_out"
    ]


def test_clocks_fire_once_and_on_time_after_their_instance_is_killed(servers):
    redis = servers.redis()
    doomed, survivor, _third = (servers.instance(redis) for _ in range(3))
    tables = [doomed.api.create(options={"turn_seconds": seconds}) for seconds in (2, 3, 4)]
    doomed.kill()

    tables = [table.through(survivor.api) for table in tables]
    wait_until(lambda: all(map(lateness, tables)) and lateness(tables[0])[1:], "the timeouts")
    assert min(late for table in tables for late in lateness(table)) >= 0
    # The best of three, since a busy machine can delay any one of them.
    assert min(lateness(table)[0] for table in tables) < 1


@pytest.mark.parametrize("seconds", [60, -60])
def test_an_instance_with_a_wrong_clock_warns_and_goes_by_that_of_redis(servers, seconds):
    redis = servers.redis()
    wrong = servers.instance(redis, command=[sys.executable, "-c", WITH_WRONG_CLOCK, seconds])
    right = servers.instance(redis)
    started = time.time()
    slow = [one.api.create(options={"turn_seconds": 55}) for one in (wrong, right)]
    fast = [one.api.create(options={"turn_seconds": 2}) for one in (wrong, right)]
    for table in slow:
        deadline = moment(table.created["game"]["round"]["deadline"])
        assert started - 1 < deadline - 55 < time.time() + 1
    shown = moment(wrong.api.get("/healthz").headers["X-Service-Time"])
    assert started - 1 < shown < time.time() + 1
    right.kill()

    slow, fast = ([table.through(wrong.api) for table in tables] for tables in (slow, fast))
    wait_until(lambda: all(map(timeouts, fast)), "the short clocks")
    assert all(started + 1.9 < moment(timeouts(one)[0]["at"]) < time.time() + 1 for one in fast)
    assert not any(map(timeouts, slow))
    (warning,) = (json.loads(line) for line in wrong.log.splitlines() if "seconds_ahead" in line)
    assert (warning["level"], round(warning["seconds_ahead"], -1)) == ("warning", seconds)
    assert "seconds_ahead" not in right.log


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
def redis_full(redis, instances):
    redis.client.config_set("maxmemory", 1)
    yield
    redis.client.config_set("maxmemory", 0)


@contextmanager
def redis_frozen(redis, instances):
    """What is sent meanwhile waits in the sockets, and all of it runs afterwards."""
    redis.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        redis.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("outage", [redis_killed, instances_killed, redis_full, redis_frozen])
def test_an_outage_costs_no_player_the_turn(servers, outage):
    redis = servers.redis()
    instances = [servers.instance(redis) for _ in range(2)]
    warm_up = instances[0].api.create(options={"turn_seconds": 1})
    wait_until(lambda: timeouts(warm_up), "Redis to know the scripts of a timeout")
    retrying, idle = (
        instances[0].api.create(options={"turn_seconds": 4}, first_deal=QUICK_DEAL)
        for _ in range(2)
    )
    refusals = []

    def play():
        with suppress(httpx.TransportError):
            answer = retrying.play(0, OUT_IN_ONE, "same", expected_version=4)
            if answer.status_code != 503:
                return ok(answer)
        refusals.append(time.time())
        return None

    with ThreadPoolExecutor(1) as pool:
        with outage(redis, instances):
            played = pool.submit(wait_until, play, "the play to be taken", 90)
            wait_until(lambda: refusals and refusals[-1] > refusals[0] + 6, "6 s of refusals")
            ended = time.time()
        played.result()
    assert [event["type"] for event in retrying.events()[4:6]] == ["cards_played", "round_ended"]

    # A player who does not come back gets the whole turn again, and loses only that one.
    wait_until(lambda: timeouts(idle), "the idle player's timeout")
    assert moment(timeouts(idle)[0]["at"]) > ended + 3.9
    assert min(lateness(idle)) >= 0


def test_a_play_that_races_its_own_timeout_has_one_outcome(api, other_api):
    chance = random.Random(1)
    offsets = [chance.uniform(-0.05, 0.3) for _ in range(24)]

    def race(number):
        table = (api, other_api)[number % 2].create(
            options={"turn_seconds": 1}, first_deal=QUICK_DEAL
        )
        game = table.created["game"]
        # The one way to aim at a deadline is to sleep until it.
        time.sleep(max(0, moment(game["round"]["deadline"]) + offsets[number] - time.time()))
        response = table.play(0, "KS", end_turn=False, expected_version=4)
        after = table.events()[4:6]
        ok(table.api.delete(table.path, auth=table.host), 204)
        return response, after

    for response, after in at_once(len(offsets), race):
        if response.is_success:
            assert after[0]["cards"][0]["card"] == "KS"
        else:
            assert code(response) == "stale_version"
            assert [after[0]["type"], after[1]["cards"][0]["card"]] == ["timed_out", "AS"]


def test_games_of_bots_run_to_their_end_while_people_are_served(servers):
    api = servers.instance(servers.redis()).api
    bots = [api.create([{"kind": "bot"}] * 16) for _ in range(8)]
    person = api.create([HUMAN, BOT, BOT, BOT], options={"rounds": 1})
    assert person.finish()["status"] == "finished"
    assert [table.view()["status"] for table in bots] == ["playing"] * 8
    wait_until(lambda: metric(api, "games_total", stage="finished") == 9, "the bots", seconds=120)
    assert [table.view()["status"] for table in bots] == ["finished"] * 8
