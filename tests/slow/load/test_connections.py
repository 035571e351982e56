"""Clients that vanish, trickle or stop reading, and a service that is told to stop."""

import socket
import struct
import time
from contextlib import suppress

import pytest

from tests.slow.load.raw import answer_on, get, plain_gunicorn
from tests.support.client import BOT, HUMAN, next_view, ok
from tests.support.metrics import metric, wait_for_readers
from tests.support.servers import ROOT, is_running
from tests.support.waiting import wait_until


def test_a_thousand_clients_that_vanish_leave_nothing_behind(servers, connect):
    redis = servers.redis()
    app = ("--worker-connections=2000", "--pythonpath", ROOT, "tests.slow.load.counting_app:app")
    instance = plain_gunicorn(
        servers, redis, *app, max_streams=1500, rate_limits="address_streams=2000"
    )
    api, (worker,) = instance.api, instance.workers()
    other_api = servers.instance(redis).api
    tables = [other_api.create() for _ in range(50)]

    def greenlets():
        return int(api.get("/greenlets").text)

    def clients():
        return sum(one.laddr.port == instance.port for one in worker.net_connections())

    with tables[0].through(api).stream() as messages:
        next_view(messages)
    wait_for_readers(api, 0)
    greenlets_before = greenlets()

    tails = ("/stream", "/stream", "/stream", "?after_version=4&wait=30")
    connections = []
    for n in range(1000):
        connections.append(connect(instance, get(tables[n % 50].path + tails[n % 4])))
        if n % 100 == 99:
            wait_for_readers(api, n + 1)
    assert min(clients(), greenlets()) > 1000
    wait_until(lambda: len(redis.client.pubsub_channels("*:game:*")) == 50, "a channel a game")
    for connection in connections[::2]:  # Half end with a reset, half with a plain close.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    for connection in connections:
        connection.close()

    wait_for_readers(api, 0)
    wait_until(lambda: clients() <= 2, "all but the listener and our own socket to close")
    wait_until(lambda: greenlets() <= greenlets_before, "the greenlets to end")
    wait_until(lambda: not redis.client.pubsub_channels("*:game:*"), "the channels to close")
    assert "Traceback" not in instance.log
    assert '"level":"error"' not in instance.log


@pytest.mark.parametrize("how", ["rednines serve", "plain gunicorn"])
def test_sigterm_with_streams_open_ends_the_process_without_waiting_for_them(
    servers, redis, other_api, connect, how
):
    if how == "plain gunicorn":
        instance = plain_gunicorn(servers, redis, "rednines:create_app()")
    else:
        instance = servers.instance(redis)
    table = instance.api.create()
    streams = [connect(instance, get(f"{table.path}/stream")) for _ in range(200)]
    poll = connect(instance, get(f"{table.path}?after_version=4&wait=30"))
    wait_for_readers(instance.api, 201)

    family = instance.family()
    instance.stop()
    assert (instance.process.returncode, any(map(is_running, family))) == (0, False)
    assert all(b"retry: " in stream.makefile("rb").read() for stream in streams)
    assert poll.recv(100).startswith(b"HTTP/1.1 200")
    assert "SIGKILL" not in instance.log
    assert "graceful timeout" not in instance.log
    table = table.through(other_api)
    table.take_turn()
    with table.stream(last_event_id=4) as messages:
        assert [next(messages).id for _ in range(2)] == [4, 5]


def test_plays_are_served_while_500_connections_send_nothing_or_trickle(servers, redis, connect):
    """Slow clients are dropped after 20 s, however long an idle connection may stay open."""
    instance = servers.instance(redis, keep_alive_seconds=3600)
    idle = connect(instance, "POST /nowhere HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n")
    assert answer_on(idle).status == 404
    idle.sendall(b"{}")  # A body that nothing reads is not the start of the next request.
    post = "POST /v1/games HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\n"
    starts = ("", post + "X-Slow: ", post + "Content-Length: 9000\r\n\r\n")
    slow = [connect(instance, starts[n % 3]) for n in range(500)]
    slow.append(connect(instance, get("/healthz") + starts[1]))  # slow in its second request
    table = instance.api.create([HUMAN, BOT, BOT, BOT], options={"rounds": 1})
    (worker,) = instance.workers()

    def held():
        return sum(one.laddr.port == instance.port for one in worker.net_connections())

    def trickle():
        for n, connection in enumerate(slow):
            if n % 3:
                with suppress(OSError):
                    connection.send(b" ")

    assert held() > 500
    while table.take_turn()["status"] == "playing":
        trickle()
    wait_until(lambda: trickle() or time.sleep(0.3) or held() <= 3, "the slow to be dropped", 60)
    assert answer_on(slow[-1]).status == 200
    with suppress(ConnectionResetError):
        assert slow[-1].recv(1) == b""
    idle.sendall(get("/healthz").encode())
    assert answer_on(idle).status == 200


def test_the_keep_alive_setting_limits_the_idle_time_and_not_the_headers(servers, redis, connect):
    instance = servers.instance(redis, keep_alive_seconds=1)
    request = get("/healthz")
    slow = connect(instance, request + request[:20])
    assert answer_on(slow).status == 200

    started, idle = time.monotonic(), connect(instance, request)
    assert answer_on(idle).status == 200
    assert idle.recv(1) == b""
    assert time.monotonic() - started >= 1

    # The slow connection is older, so if the header timeout had closed the idle one, it would have
    # closed this one first.
    slow.sendall(request[20:].encode())
    assert answer_on(slow).status == 200


def test_a_reader_that_stops_reading_is_dropped_and_slows_nobody(servers, redis, connect):
    instance = servers.instance(redis)
    api = instance.api
    # Large views, and many of them, fill the socket's buffers.
    table = api.create([{"name": "😀" * 64}] * 16)
    connect(instance, get(f"{table.path}/stream"), receive_buffer=1024)
    wait_for_readers(api, 1)
    with table.stream(view=False) as messages:
        assert next(messages).id == 4
        game = table.view()
        for _ in range(3000):
            seat = game["round"]["turn"]
            game = ok(table.play(seat, table.view(seat)["you"]["suggested"]))
            while next(messages).id != game["version"]:
                pass
            if game["version"] % 50 < 2 and metric(api, "open_readers") == 1:
                break
        wait_for_readers(api, 1)
    assert '"level":"error"' not in instance.log
