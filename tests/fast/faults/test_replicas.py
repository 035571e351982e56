"""A master with a replica.

A WAIT that no replica acknowledges takes 1.2 s, so the tests run such requests concurrently.
"""

import gevent
import pytest
from redis import ResponseError

from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from rednines.store.keys import Queue
from tests.support.client import HUMAN, OPEN, at_once, code, is_repeat, new_key, next_view, ok
from tests.support.matches import quick_table
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import webhooks
from tests.support.round_trips import commands_sent
from tests.support.servers import KEY
from tests.support.stored import shard_of, state_of
from tests.support.topologies import Node, add_replica
from tests.support.waiting import wait_until


@pytest.fixture
def redis(servers):
    master = Node(servers.folder("node"), [])
    servers.callback(master.kill)
    return master.start()


@pytest.fixture
def pair(servers, redis):
    return add_replica(servers, redis)


def all_at_once(*requests):
    return at_once(len(requests), lambda number: requests[number]())


def test_a_change_is_acknowledged_only_once_a_replica_has_it(servers, redis, pair):
    replica, link = pair
    api = servers.instance(redis).api
    table, doomed = quick_table(api), quick_table(api)
    waiting = api.create([HUMAN, OPEN, OPEN, OPEN], KEY)
    assert state_of(replica, waiting) == state_of(redis, waiting)
    keys = [new_key() for _ in range(3)]
    changes = [
        lambda: table.play(0, "AS", keys[0], end_turn=False),
        lambda: waiting.post("/seats", KEY, {}, keys[1]),
        lambda: api.post(
            "/v1/games", json={"seats": [HUMAN] * 4}, auth=KEY, headers={"Idempotency-Key": keys[2]}
        ),
        lambda: api.delete(doomed.path, auth=KEY),
    ]

    link.replicates.clear()
    assert [code(answer) for answer in all_at_once(*changes)] == ["unavailable"] * 4
    assert state_of(replica, table) != state_of(redis, table)
    assert ok(table.get(auth=table.host))["status"] == "playing"  # Reads go on.
    # The retries go to a worker that has not written anything yet.
    api = table.api = waiting.api = servers.instance(redis).api
    assert [code(answer) for answer in all_at_once(*changes)] == ["unavailable"] * 4

    link.replicates.set()
    answers = all_at_once(*changes)
    assert [answer.status_code for answer in answers[:3]] == [200, 201, 201]
    assert is_repeat(answers[0])
    assert state_of(replica, table) == state_of(redis, table)
    assert not state_of(replica, doomed)


@pytest.mark.parametrize("rounds", [1, 2], ids=["a game", "a round"])
def test_nothing_shows_an_end_that_no_replica_has(servers, redis, pair, clock, rounds):
    link, receiver = pair[1], servers.receiver()
    hooks = webhooks(receiver.endpoint(types=["round_ended", "game_finished"]))
    here, elsewhere = (servers.instance(redis, webhooks=hooks) for _ in range(2))
    table = quick_table(here.api, options={"rounds": rounds})
    version, before, key = table.view()["version"], state_of(redis, table), new_key()

    def looks(table):
        paths = ["/v1/games", "/v1/results"] if rounds == 1 else []
        return [
            lambda: table.get(auth=table.host),
            lambda: table.get(auth=table.tokens[1], after_version=version),
            lambda: table.get("/events", table.host),
            *([lambda: table.get("/record", table.host)] if rounds == 1 else []),
            *(lambda path=path: table.api.get(path, auth=KEY) for path in paths),
        ]

    with table.stream(table.host) as near, table.through(elsewhere.api).stream(table.host) as far:
        assert next_view(near)["version"] == next_view(far)["version"] == version
        link.replicates.clear()
        assert code(table.play(0, OUT_IN_ONE, key)) == "unavailable"
        assert state_of(redis, table) != before
        answers = all_at_once(*looks(table), *looks(table.through(elsewhere.api)))
        assert {code(answer) for answer in answers} == {"unavailable"}
        assert [message for message in (*near, *far) if message.data] == []
    clock.run_jobs(Queue.OUTBOX)
    assert receiver.attempts == []

    link.replicates.set()
    assert is_repeat(table.play(0, OUT_IN_ONE, key))
    assert all(answer.is_success for answer in all_at_once(*looks(table.through(elsewhere.api))))
    clock.advance_until(lambda: receiver.attempts, "the webhook")


def test_a_master_that_must_have_a_replica_is_never_trusted_alone(servers, redis, pair, clock):
    replica, link = pair
    redis.client.config_set("min-replicas-to-write", 1)
    table, key = quick_table(servers.instance(redis).api), new_key()
    link.replicates.clear()
    assert code(table.play(0, OUT_IN_ONE, key)) == "unavailable"
    replica.kill()
    redis.client.client_kill_filter(_type="replica")

    table = table.through(servers.instance(redis).api)
    answers = all_at_once(lambda: table.play(0, OUT_IN_ONE, key), lambda: table.get("/record", KEY))
    assert [code(answer) for answer in answers] == ["unavailable"] * 2


def test_those_who_wait_for_a_silent_replica_share_one_wait(servers, redis, pair, clock):
    instance = servers.instance(redis)
    table, client = quick_table(instance.api), instance.service.store.client
    after = table.view()["version"]

    def waits():
        return redis.client.info("commandstats")["cmdstat_wait"]["calls"]

    polls = [gevent.spawn(table.get, "/events", KEY, after=after, wait=25) for _ in range(6)]
    wait_until(lambda: metric(instance.api, "open_readers") == 6, "the polls to wait")
    pair[1].replicates.clear()
    before = waits()
    assert code(table.play(0, OUT_IN_ONE)) == "unavailable"
    assert {code(poll.get()) for poll in polls} == {"unavailable"}
    assert waits() - before == 2  # One WAIT is the play's, and the polls share the other.

    before, write = waits(), [("HSET", shard_of(table).status, "marked", 1)]

    def send_a_full_batch(number):
        with pytest.raises(Unavailable, match="no replica has confirmed"):
            client.call_each(write * 64, confirmed=True)

    at_once(5, send_a_full_batch)
    assert waits() - before == 1


def test_a_server_that_is_too_busy_to_answer_keeps_its_replica(redis, pair):
    master = client_for(redis.url).master_of("", 0)
    master.note_replicas(redis.client.info("replication"))
    master.note_replicas(ResponseError("Redis is busy running a script.", status_code="BUSY"))
    assert master.has_replica


def test_a_second_replica_keeps_a_slow_one_from_stopping_play(servers, redis, pair):
    second, _ = add_replica(servers, redis)
    table = quick_table(servers.instance(redis).api)
    pair[1].replicates.clear()
    assert ok(table.play(0, OUT_IN_ONE))["status"] == "finished"
    assert state_of(second, table) == state_of(redis, table)


def test_only_a_master_that_has_a_replica_is_sent_more_commands(servers, redis, clock):
    table = servers.instance(redis).api.create()

    def commands_of_a_play():
        seat = table.view()["round"]["turn"]
        cards = table.view(seat)["you"]["suggested"]
        with commands_sent(redis, jobs_run=False) as commands:
            ok(table.play(seat, cards, new_key()))
        return [command for command in commands if command != "PING"]

    commands_of_a_play()
    assert commands_of_a_play() == ["EVALSHA"] * 2
    replica, _ = add_replica(servers, redis)
    clock.advance(1)
    assert commands_of_a_play() == ["EVALSHA", "EVALSHA", "EVAL", "WAIT"]
    replica.kill()
    wait_until(lambda: not redis.online_replicas(), "the master to notice")
    clock.advance(1)
    assert commands_of_a_play() == ["EVALSHA"] * 2
