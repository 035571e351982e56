"""Who is connected, as another instance sees it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rednines.settings import Settings
from rednines.store.redis_store import Store
from tests.fast.harness.launcher import InProcessLauncher
from tests.support.client import BOT, HUMAN, OPEN, next_view, ok
from tests.support.notation import QUICK_DEAL
from tests.support.round_trips import commands_sent
from tests.support.servers import KEY, OTHER_KEY, READ_KEY
from tests.support.stored import shard_of

STREAMS_LAG = 0.005  # A stream rechecks presence this many seconds after an entry expires.


def seats_in(presence):
    return [seat["seat"] for seat in presence["seats"] if seat["connected"]]


def connected(table):
    return seats_in(ok(table.get("/presence")))


def next_presence(messages):
    return seats_in(next(message.data for message in messages if message.event == "presence"))


def test_streams_and_long_polls_count_while_they_are_open_and_for_10_s_after(api, other_api, clock):
    table = api.create([HUMAN] * 5 + [BOT], KEY, {"spectators": True})
    there, before = table.through(other_api), table.get()
    with ThreadPoolExecutor() as pool, there.stream(presence=True) as watching:
        assert next_presence(watching) == []
        assert len(ok(there.get("/presence"))["seats"]) == 6
        with table.stream(table.host) as hosts, table.stream(KEY, seat=4) as keys:
            next_view(hosts), next_view(keys)
            assert next_presence(watching) == connected(there) == [4]

            # Seat 1's poll stays open for longer than the 10 s that presence lasts after a request.
            # Seat 4 has a second stream, which closes early.
            poll = pool.submit(table.get, auth=table.tokens[1], after_version=4, wait=30)
            assert next_presence(watching) == [1, 4]
            with there.stream(table.tokens[4]) as messages:
                next_view(messages)
            with table.stream(table.tokens[2]) as messages:
                next_view(messages)
                assert next_presence(watching) == [1, 2, 4]
            ok(table.get(auth=table.tokens[3], after_version=1))
            assert next_presence(watching) == connected(there) == [1, 2, 3, 4]

            clock.advance(9.999)
            assert connected(there) == [1, 2, 3, 4]
            clock.advance(0.001)
            assert connected(there) == [1, 4]
            clock.advance(STREAMS_LAG)
            assert next_presence(watching) == [1, 4]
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


def test_the_connections_of_an_instance_that_stops_dead_count_for_45_s(
    servers, redis, api, clock, tmp_path_factory
):
    # The dead instance has its own clock, which never moves, so it never renews or ends a presence.
    apart = servers.enter_context(InProcessLauncher(tmp_path_factory))
    apart.clock.now = clock.now
    dead, table = apart.instance(redis), api.create()
    with table.through(dead.api).stream(table.tokens[0]) as messages:
        next_view(messages)
        with table.stream(presence=True) as watching:
            assert next_presence(watching) == [0]
            clock.advance(44.999)
            assert connected(table) == [0]
            clock.advance(0.001)
            assert connected(table) == []
            clock.advance(STREAMS_LAG)
            assert next_presence(watching) == []


@pytest.mark.parametrize("limits", ["on", "off"])
def test_a_play_or_a_poll_counts_with_no_round_trip_of_its_own(servers, limits):
    redis = servers.redis()
    api = servers.instance(redis, rate_limits=limits).api
    warm, table = (api.create(first_deal=QUICK_DEAL) for _ in "ab")
    ok(warm.play(0, "AS", end_turn=False))  # This loads the scripts into Redis.
    with commands_sent(redis, jobs_run=False) as commands:
        ok(table.play(0, "AS", end_turn=False))
        ok(table.get(auth=table.tokens[1]))
        ok(table.get(auth=table.tokens[2], after_version=1))
    assert commands == ["EVALSHA"] * 4
    assert connected(table) == [0, 1, 2]
    assert 0 < redis.client.pttl(shard_of(table).presence(table.id)) <= 10_000


def test_only_a_seats_own_requests_count_for_it(api, other_api):
    table = api.create([HUMAN, BOT, HUMAN, HUMAN], KEY, {"spectators": True})
    with table.through(other_api).stream(presence=True) as watching:
        assert next_presence(watching) == []
        for auth in (None, table.host, table.tokens[0][:-9] + "x", READ_KEY, OTHER_KEY):
            table.get(auth=auth, seat=0)
        table.get(auth=KEY), table.get(auth=KEY, seat=1)
        assert connected(table) == []
        ok(table.get(auth=KEY, seat=2))
        assert next_presence(watching) == [2]
        ok(table.get("/events", table.tokens[3]))
        assert next_presence(watching) == [2, 3]


def test_a_poll_of_a_packed_game_counts_too(api, redis):
    table = api.create(key=KEY, options={"spectators": True})
    table.manage("/abort")
    Store(Settings(redis_url=redis.url)).archive.pack(table.id)
    table.view(1), table.get(auth=KEY, seat=2), table.get(auth=OTHER_KEY, seat=3)
    assert connected(table) == [1, 2]
