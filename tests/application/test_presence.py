"""Who is connected, as another instance sees it."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.client import BOT, HUMAN, OPEN, next_view, ok
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.support.waiting import wait_until


def seats_in(presence):
    return [seat["seat"] for seat in presence["seats"] if seat["connected"]]


def connected(table):
    return seats_in(ok(table.get("/presence")))


def next_presence(messages):
    return seats_in(next(message.data for message in messages if message.event == "presence"))


def test_streams_and_long_polls_count_while_they_are_open_and_for_10_s_after(api, other_api):
    table = api.create([HUMAN] * 5 + [BOT], KEY, {"spectators": True})
    there, before = table.through(other_api), table.get()
    with ThreadPoolExecutor() as pool, there.stream(presence=True) as watching:
        assert next_presence(watching) == []
        assert len(ok(there.get("/presence"))["seats"]) == 6
        with table.stream(table.host) as hosts, table.stream(KEY, seat=4) as keys:
            next_view(hosts), next_view(keys)
            assert next_presence(watching) == connected(there) == [4]

            # Seat 1's poll outlasts the 10 s. Seat 4 has a second stream, which closes early.
            poll = pool.submit(table.get, auth=table.tokens[1], after_version=4, wait=30)
            assert next_presence(watching) == [1, 4]
            with there.stream(table.tokens[4]) as messages:
                next_view(messages)
            with table.stream(table.tokens[2]) as messages:
                next_view(messages)
                assert next_presence(watching) == [1, 2, 4]
                closed_at = time.monotonic()
            ok(table.get(auth=table.tokens[3], after_version=1))
            assert next_presence(watching) == connected(there) == [1, 2, 3, 4]

            left = next_presence(watching)
            assert 9.9 < time.monotonic() - closed_at < 25
            assert (left if len(left) == 2 else next_presence(watching)) == [1, 4]
            assert connected(there) == [1, 4]
            assert there.get().headers["ETag"] == before.headers["ETag"]
            table.manage("/abort")
            ok(poll.result())


def test_a_stream_that_did_not_ask_for_presence_gets_none(api):
    table = api.create()
    with table.stream(view=False) as plain, table.stream(table.tokens[0], presence=True) as own:
        assert next_presence(own) == [0]
        table.manage("/abort")
        assert [message.event for message in plain] == [None, None]


def test_a_newcomer_does_not_inherit_the_presence_of_the_seats_last_player(api, other_api):
    table = api.create([HUMAN, HUMAN, OPEN, BOT])
    with table.through(other_api).stream(presence=True) as watching:
        assert next_presence(watching) == []
        with table.stream(table.tokens[1]):
            assert next_presence(watching) == [1]
            ok(table.leave(1, table.host), 204)
        assert next_presence(watching) == []
    assert table.join()["seat"] == 1
    assert connected(table) == []


def test_the_connections_of_a_killed_instance_stop_counting_within_a_minute(servers, redis, api):
    doomed, table = servers.instance(redis), api.create()
    with table.through(doomed.api).stream(table.tokens[0]) as messages:
        next_view(messages)
        doomed.kill()
    assert connected(table) == [0]

    # Rather than wait that long, bring the end of its lease forward.
    key = shard_of(table).presence(table.id)
    (request, _), (member, until) = redis.client.zrange(key, 0, -1, withscores=True)
    redis.client.zrem(key, request)
    assert until / 1000 - time.time() < 60
    redis.client.zadd(key, {member: round((time.time() + 3) * 1000)})
    with table.stream(presence=True) as watching:
        assert [next_presence(watching), next_presence(watching)] == [[0], []]
    wait_until(lambda: connected(table) == [], "the seat to count as gone", seconds=1)
