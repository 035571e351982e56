"""The loops that repeat the jobs, and what becomes of work that fails."""

import json
from collections import Counter
from functools import partial

import pytest

from rednines.jobs.loops import Loops
from rednines.store.connection.base import RedisFault, Unavailable
from tests.support.client import BOT
from tests.support.receiver import DEFAULT_TYPES, owed, webhooks
from tests.support.servers import KEY
from tests.support.timeouts import timeouts
from tests.support.waiting import wait_until


def troubles(instance):
    return [line for line in map(json.loads, instance.log.splitlines()) if line["level"] != "info"]


def test_the_loops_do_the_work_that_is_due(servers, clock):
    redis = servers.redis()  # Not the shared Redis: a loop may outlast the test by one step.
    receiver = servers.receiver(wait_until=wait_until)
    instance = servers.instance(redis, webhooks=webhooks(receiver.endpoint()))
    timed = instance.api.create(options={"turn_seconds": 60})
    bots = instance.api.create([BOT] * 4, KEY, {"rounds": 6})
    assert bots.view()["status"] == "playing"
    clock.skip(60)

    instance.jobs.start()

    wait_until(lambda: timeouts(timed), "the timeout")
    wait_until(lambda: bots.view()["status"] == "finished", "the bots")
    receiver.wait_for(bots, owed(bots.events(), DEFAULT_TYPES))
    instance.stop()
    # A loop that is sleeping until its next due time ends only when it wakes.
    for poller in instance.jobs.pollers.values():
        for alarm in poller.alarms.values():
            alarm.set_by(0)


def test_loops_outlive_errors_and_log_each_kind_once_a_minute(instance, clock):
    loops, calls = Loops(instance.service), Counter()
    errors = [Unavailable("it is away"), RedisFault("EVALSHA", "NOPERM"), KeyError("a hand")]

    def fail(error):
        calls[error] += 1
        raise error

    for error in errors:
        loops.start("bots", partial(fail, error))
    wait_until(lambda: all(calls[error] >= 2 for error in errors), "each loop to try again")

    facts = ("level", "message", "job", "reason", "error")
    assert [tuple(map(line.get, facts)) for line in troubles(instance)] == [
        ("warning", "job paused", "bots", "it is away", None),
        ("error", "job failed", "bots", "EVALSHA: NOPERM", None),
        ("error", "job failed", "bots", None, "KeyError"),
    ]
    assert "a hand" not in instance.log

    clock.skip(60)
    wait_until(lambda: len(troubles(instance)) == 6, "each trouble to be logged again")


@pytest.mark.parametrize(
    ("error", "level", "message", "wait"),
    [
        (Unavailable("it is away"), "warning", "task put off", 3000),
        (RedisFault("EVALSHA", "NOPERM"), "error", "task failed", 6000),
        (KeyError("a hand"), "error", "task failed", 6000),
    ],
)
def test_a_task_that_fails_is_logged_and_tried_again(
    instance, api, clock, monkeypatch, error, level, message, wait
):
    def fail_once(*arguments):
        monkeypatch.undo()
        raise error

    table = api.create(options={"turn_seconds": 60})
    monkeypatch.setattr(instance.service.store.games, "commit", fail_once)

    clock.advance(70)

    assert [one.at - one.deadline for one in timeouts(table)] == [wait]
    (line,) = troubles(instance)
    assert (line["level"], line["message"]) == (level, message)
    assert (line["job"], line["game_id"]) == ("clocks", table.id)
    assert "a hand" not in instance.log


def test_the_wait_for_a_failing_game_doubles_until_the_game_changes(instance, api, redis, clock):
    table = api.create(options={"turn_seconds": 60})
    key = instance.service.store.keys.of_game(table.id).game(table.id)
    redis.client.hset(key, mapping={"state": "{", "commit": "damaged"})

    def check_tried_after(*waits):
        for seconds in waits:
            tries = instance.log.count("game unreadable")
            clock.advance(seconds - 0.001)
            assert instance.log.count("game unreadable") == tries
            clock.advance(0.001)
            assert instance.log.count("game unreadable") == tries + 1

    check_tried_after(60, 6, 12, 24, 48, 96, 192, 384, 600)
    redis.client.hset(key, "commit", "damaged again")
    check_tried_after(600, 6, 12)
