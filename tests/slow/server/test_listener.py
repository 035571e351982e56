"""The socket of `rednines serve`."""

import socket

import httpx

from rednines.server.listener import listen
from tests.support.client import Api, ok
from tests.support.programs import not_run
from tests.support.servers import free_port


def test_a_connection_made_before_any_worker_runs_has_the_options():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            # Without TCP_NODELAY, each answer on the connection waits 40 ms for an acknowledgement.
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 30_000


def test_the_ipv6_wildcard_takes_ipv4_too_and_tells_its_clients_apart(servers):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        not_run("this machine has no IPv6")
    port = free_port()
    instance = servers.instance(port=port, bind=f"[::]:{port}", rate_limits="address_games=1")
    assert f"listening on http://[::]:{port}" in instance.log
    with Api(f"http://[::1]:{port}") as api:
        ok(api.get("/readyz"))

    def create(client):
        with Api(instance.url, transport=httpx.HTTPTransport(local_address=client)) as api:
            return api.post("/v1/games", json={"seats": [{}] * 4}).status_code

    # Send three, so that at least two fall in the same minute of the rate limit.
    assert 429 in [create("127.0.0.2") for _ in range(3)]
    assert create("127.0.0.3") == 201
