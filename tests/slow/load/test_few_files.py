"""A worker with a hard limit of 1,024 open files."""

from select import POLLIN, poll

import pytest

from tests.support.client import Api, ok
from tests.support.onlooker import millis
from tests.support.servers import BIN, WITHOUT_JOBS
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

    # So it was not their own time limit that made the room.
    assert 0 < count_closed(idle) < 450
    assert instance.log.count("closing idle connections to make room") == 1


def test_a_stretch_in_which_no_play_can_get_in_is_an_outage(servers, redis, instance, connect):
    table = servers.instance(redis, command=WITHOUT_JOBS).api.create(options={"turn_seconds": 7})
    first_deadline = table.view()["round"]["deadline"]
    post = f"POST {table.path}/seats HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n"
    busy = [connect(instance, post) for _ in range(900)]  # Each waits for its body.

    wait_until(lambda: "counts as an outage" in instance.log, "the log line")
    view = wait_until(lambda: (now := table.view())["round"]["deadline"] > first_deadline and now)
    for connection in busy:
        connection.close()

    assert view["version"] == table.created["game"]["version"]
    assert millis(view["round"]["deadline"]) > millis(first_deadline) + 1000
    with Api(instance.url) as api:
        ok(api.get("/healthz"))
