"""Streams and long polls, with the game played on another instance."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

import pytest

from tests.support.client import BOT, HUMAN, Message, code, next_view, ok
from tests.support.late import answered_after
from tests.support.metrics import wait_for_readers
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY
from tests.support.waiting import wait_until

SEED = "fe" * 32


def events_of(messages):
    return (message.data for message in messages if message.is_event)


@pytest.mark.parametrize("where", ["another instance", "the worker that commits"])
def test_a_stream_carries_exactly_the_event_log_and_closes_at_the_end(api, other_api, where):
    table = api.create([HUMAN, HUMAN, BOT, BOT], seed=SEED)
    with table.through(other_api if where == "another instance" else api).stream(
        table.tokens[1], after=0
    ) as stream:
        first = next(stream)
        table.finish()
        messages = list(stream)
    assert first == Message(id=0)
    assert list(events_of(messages)) == table.events()
    latest = 0
    for message in messages:
        if message.is_event:
            latest = message.id
            assert message.data["seq"] == latest
        elif message.event:
            assert (message.id, message.data["version"], message.data["you"]["seat"]) == (
                None,
                latest,
                1,
            )
    assert messages[-1].data == table.view(1)


def test_readers_who_share_a_commit_each_get_their_own_view(api):
    options = {"rounds": 1, "spectators": True}
    table = api.create(key=KEY, options=options, metadata={"table": "t7"}, seed=SEED)
    readers = [*table.tokens.values(), KEY, None]
    with ExitStack() as stack:
        streams = [stack.enter_context(table.stream(auth)) for auth in readers]
        while True:
            expected = [ok(table.get(auth=auth)) for auth in readers]
            assert [next_view(stream) for stream in streams] == expected
            if expected[0]["status"] == "finished":
                break
            table.take_turn()


def test_a_stream_cut_at_any_point_resumes_with_no_gap_and_no_repeat(api, other_api):
    table, chance, heard = api.create(options={"rounds": 2}, seed=SEED), random.Random(1), []
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(table.finish)
        while not heard or heard[-1]["type"] != "game_finished":
            way = table.through(chance.choice([api, other_api]))
            with way.stream(last_event_id=len(heard), after=1) as messages:
                heard += islice(events_of(messages), chance.randrange(6))
        playing.result()
    assert heard == table.events()
    assert table.get("/stream", headers={"Last-Event-ID": str(len(heard))}).status_code == 204
    assert code(table.get("/stream", headers={"Last-Event-ID": "x"})) == "invalid_request"


def test_a_long_log_is_caught_up_in_full_before_the_view(api):
    table = api.create([BOT] * 8, seed=SEED)
    table.finish()
    with table.stream(after=0) as stream:
        messages = list(stream)
    assert list(events_of(messages)) == table.events()
    assert len(messages) == table.view()["version"] + 2 > 1000


def test_a_stream_starts_from_now_and_can_leave_out_the_views(api):
    table = api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    with table.stream(view=False) as messages:
        assert next(messages) == Message(id=4)
        ok(table.play(0, OUT_IN_ONE))
        assert [(message.id, message.event) for message in messages] == [
            (5, None),
            (6, None),
            (7, None),
        ]


def test_a_cursor_beyond_the_game_gets_the_view_at_once_and_is_set_back(api):
    table = api.create(first_deal=QUICK_DEAL)
    assert ok(table.get(after_version=99, wait=30))["version"] == 4
    with table.stream(last_event_id=99, view=False) as messages:
        assert next(messages) == Message(id=4)
        assert next_view(messages)["version"] == 4
        ok(table.play(0, "AS", end_turn=False))
        assert next(messages).id == 5


def test_deleting_a_game_ends_its_streams(api, other_api):
    table = api.create()
    with table.through(other_api).stream() as messages:
        next_view(messages)
        ok(api.delete(table.path, auth=table.host), 204)
        assert list(messages) == []


def test_a_long_poll_answers_at_the_change_or_else_with_the_same_view(api, other_api, clock):
    table = api.create(first_deal=QUICK_DEAL)
    there = table.through(other_api)
    unchanged = answered_after(clock, 30, lambda: there.get(after_version=4, wait=30))
    assert ok(unchanged) == table.view()
    known = {"If-None-Match": unchanged.headers["ETag"]}
    cached = answered_after(clock, 0.1, lambda: there.get(headers=known, after_version=4, wait=0.1))
    assert cached.status_code == 304

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(there.get, auth=table.tokens[1], after_version=4, wait=30)
        wait_for_readers(other_api, 1)
        ok(table.play(0, "AS", end_turn=False))
        assert ok(poll.result()) == table.view(1)


def test_a_worker_has_one_subscription_and_loses_nothing_when_it_drops(servers):
    redis = servers.redis()
    writer, reader = servers.instance(redis).api, servers.instance(redis).api
    tables = [writer.create(options={"rounds": 1}, seed=SEED) for _ in range(5)]

    def subscriptions():
        return redis.client.client_list("pubsub")

    with ExitStack() as stack:
        ways = [table.through(reader) for table in tables * 4]
        streams = [stack.enter_context(way.stream(after=0)) for way in ways]
        wait_until(lambda: [one["sub"] for one in subscriptions()] == ["6"], "five channels")
        for _ in range(3):
            wait_until(subscriptions, "a new subscription")
            assert redis.client.client_kill_filter(_type="pubsub") == 1
            for table in tables:
                table.take_turn()
        logs = [table.finish() and table.events() for table in tables]
        assert [list(events_of(stream)) for stream in streams] == logs * 4
    wait_until(lambda: [one["sub"] for one in subscriptions()] == ["1"], "the channels to close")


def test_a_keep_alive_comes_and_makes_up_for_a_lost_notification(servers, redis, api, clock):
    table = api.create(first_deal=QUICK_DEAL)
    key = redis.client.keys("*:game:*")[0]
    with table.stream(view=False) as messages:
        next(messages)
        wait_until(lambda: redis.client.pubsub_numsub(key)[0][1], "the subscription")
        # Change the game without notifying its readers, as if the notification had been lost.
        twin = servers.instance(redis, key_prefix="twin").api
        for name in redis.client.keys("rednines:*"):
            redis.client.copy(name, b"twin" + name.removeprefix(b"rednines"))
        ok(table.through(twin).play(0, "AS", end_turn=False))
        with redis.client.pipeline() as all_at_once:
            for name in redis.client.keys("twin:*"):
                all_at_once.rename(name, b"rednines" + name.removeprefix(b"twin"))
            all_at_once.execute()
        # Only every second keep-alive asks Redis.
        for _ in range(2):
            assert answered_after(clock, 7, lambda: next(messages)).comment == "keep-alive"
        assert next(messages).id == 5
