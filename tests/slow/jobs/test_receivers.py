"""Receivers that take real time: slow to look up, to reach or to answer, or very many."""

import socket
from contextlib import ExitStack

import pytest

from tests.support.client import HUMAN, Table, ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, Receiver, at_host, owed, webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import BIN, KEY, OTHER_KEY, WITHOUT_JOBS
from tests.support.shim import Shim
from tests.support.waiting import wait_until

SERVE = [BIN / "rednines", "serve"]


@pytest.fixture
def redis(servers):
    return servers.redis(appendfsync="no")


def test_a_host_whose_first_address_drops_packets_is_tried_at_its_second(servers, redis):
    receiver, shim = servers.receiver(), Shim(servers.folder())
    endpoints = webhooks(at_host(receiver, "two.test"))
    api = servers.instance(redis, command=shim.around(SERVE), webhooks=endpoints).api
    with ExitStack() as stack:
        # A listener whose backlog is full drops further connection attempts.
        address = ("127.0.0.2", receiver.port)
        stack.enter_context(socket.create_server(address, backlog=0))
        stack.enter_context(socket.create_connection(address))
        with pytest.raises(TimeoutError):
            socket.create_connection(address, 0.2)
        table = api.create(key=KEY, options=LONG_CLOCK)
        receiver.wait_for(table, owed(table.events(), DEFAULT_TYPES))
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the delivery to be settled")
    assert metric(api, "webhook_attempts_total") == len(receiver.attempts) == 1


def test_a_slow_name_holds_up_no_other_endpoint_and_no_connection_to_redis(servers, redis):
    slow, quick, shim = servers.receiver(), servers.receiver(), Shim(servers.folder())
    shim.dials.is_dns_slow = True
    endpoints = webhooks(at_host(slow, "slow.test"), at_host(quick, "localhost", tenant="zenith"))
    settings = {"redis_url": f"redis://localhost:{redis.port}", "rate_limits": None}
    api = servers.instance(command=shim.around(SERVE), webhooks=endpoints, **settings).api
    tables = [api.create(key=KEY, options=LONG_CLOCK) for _ in range(40)]
    wait_until(lambda: shim.dials.slow_lookups, "the slow look-up to begin")

    other = api.create(key=OTHER_KEY, options=LONG_CLOCK)
    quick.wait_for(other, owed(other.events(), DEFAULT_TYPES))
    redis.client.client_kill_filter(_type="normal", skipme=True)
    wait_until(lambda: other.get(auth=OTHER_KEY).is_success, "a new connection to Redis")
    assert (shim.dials.slow_lookups, slow.attempts) == (1, [])

    shim.dials.is_dns_slow = False
    slow.wait_for(tables[-1], owed(tables[-1].events(), DEFAULT_TYPES))


def _silent(handler):
    handler.server.stopped.wait()


def _trickling(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not handler.server.stopped.wait(0.5):
        handler.wfile.write(b"z")


def test_attempts_at_silent_and_trickling_receivers_time_out_and_make_room(servers, redis):
    bad, good = [servers.receiver(_silent), servers.receiver(_trickling)], servers.receiver()
    instance = servers.instance(redis, webhooks=webhooks(*(one.endpoint() for one in (*bad, good))))
    # As many games as a worker serves at once for one endpoint.
    for _ in range(32):
        instance.api.create(key=KEY, options=LONG_CLOCK)
    wait_until(lambda: all(len(one.attempts) >= 32 for one in bad), "the receivers to be busy")

    table = quick_game(instance.api)
    good.wait_for(table, owed(table.events(), DEFAULT_TYPES))

    wait_until(lambda: all(one.attempts_for(table) for one in bad), "attempts to time out", 60)
    assert "no answer in 10 s" in instance.log
    for receiver in bad:  # Or the instance would wait for its attempts when it stops.
        receiver.stopped.set()


def test_a_game_that_owes_8000_endpoints_is_deleted_whole(servers, redis, tmp_path):
    with Receiver() as down:
        endpoints = [down.endpoint(url=f"{down.url}&n={number}") for number in range(8100)]
    (tmp_path / "hooks").write_text(webhooks(*endpoints))
    api = servers.instance(redis, command=WITHOUT_JOBS, webhooks_file=tmp_path / "hooks").api

    def answered(method, path, **more):
        """Such a large commit can take Redis longer than the service waits for it."""

        def answer():
            response = api.request(method, path, auth=KEY, **more)
            return response.status_code != 503 and response

        return wait_until(answer, "Redis to finish", 120)

    once = {"Idempotency-Key": "same"}
    game = {"seats": [HUMAN] * 4, "options": LONG_CLOCK}
    created = answered("POST", "/v1/games", json=game, headers=once)
    table = Table(api, ok(created, 201))
    assert metric(api, "webhook_backlog") == 8100

    deleted = api.delete(table.path, auth=KEY)
    assert deleted.status_code in (204, 503)
    assert answered("GET", table.path).status_code == 404
    assert redis.keys_of_games() == []
