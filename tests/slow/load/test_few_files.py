"""A worker with a hard limit of 1,024 open files."""

import time
from select import POLLIN, poll

import pytest

from tests.support.client import Api, ok
from tests.support.servers import BIN
from tests.support.waiting import wait_until


@pytest.fixture
def redis(servers):
    return servers.redis(appendfsync="everysec")


@pytest.fixture
def instance(servers, redis):
    command = ["sh", "-c", 'ulimit -n 1024 && exec "$0" serve', BIN / "rednines"]
    return servers.instance(redis, command=command, rate_limits=None)


def count_closed(connections):
    poller = poll()
    for connection in connections:
        poller.register(connection, POLLIN)
    return len(poller.poll(0))


def test_idle_connections_are_closed_to_make_room_for_a_player(instance, connect):
    table = instance.api.create()
    idle = [connect(instance) for _ in range(900)]

    with Api(instance.url, headers={"Connection": "close"}) as newcomer:
        for _ in range(5):
            table.through(newcomer).take_turn()

    # Only some are closed, so they were closed to make room and not by their idle timeout.
    assert 0 < count_closed(idle) < 450
    assert instance.log.count("closing idle connections to make room") == 1


def test_a_stretch_in_which_no_play_can_get_in_is_an_outage(redis, instance, connect):
    post = "POST /v1/games HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n"
    post += "Content-Length: 9\r\n\r\n"
    busy = [connect(instance, post) for _ in range(900)]  # Each waits for its body.

    def keep_busy():
        for number, connection in enumerate(busy):
            if count_closed([connection]):  # Its time for the body has run out.
                connection.close()
                busy[number] = connect(instance, post)

    def last_outage():
        shards = redis.client.keys("*}:status")
        return min((int(redis.client.hget(key, "recovered_at") or 0) for key in shards), default=0)

    wait_until(lambda: keep_busy() or "counts as an outage" in instance.log, "the log line")
    # No game has a turn clock, so no gap in heartbeats can be what records the outage.
    logged_at = time.time() * 1000
    wait_until(lambda: keep_busy() or last_outage() > logged_at, "every shard to note the outage")
    for connection in busy:
        connection.close()
    with Api(instance.url) as api:
        ok(api.get("/healthz"))
