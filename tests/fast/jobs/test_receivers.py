"""Receivers with an unusual answer, address or name."""

import socket
from base64 import b64encode
from contextlib import ExitStack

import gevent
import pytest

from rednines.jobs import webhooks as sending
from rednines.store.outbox import Claim, Pair
from tests.support.client import ok
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, Receiver, owed, webhooks
from tests.support.servers import BIN, KEY, OTHER_KEY, WITHOUT_JOBS, rednines
from tests.support.shim import Shim
from tests.support.waiting import wait_until

SERVE = [BIN / "rednines", "serve"]


@pytest.fixture
def redis(servers):
    return servers.redis(appendfsync="everysec")


def at_host(receiver, host, **more):
    return receiver.endpoint(url=receiver.url.replace("127.0.0.1", host), **more)


def check_delivered_at_the_first_attempt(api, receiver):
    table = api.create(key=KEY)
    receiver.wait_for(table, owed(table.events(), DEFAULT_TYPES))
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the delivery to be settled")
    assert metric(api, "webhook_attempts_total") == len(receiver.attempts) == 1


def test_early_hints_are_not_taken_for_the_answer(servers, redis):
    def with_hints(handler):
        handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a>; rel=preload\r\n\r\n" * 2)
        return 200

    receiver = servers.run(Receiver(with_hints))
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    check_delivered_at_the_first_attempt(api, receiver)


def test_a_host_whose_first_address_drops_packets_is_tried_at_its_second(servers, redis):
    receiver, shim = servers.run(Receiver()), Shim(servers.folder())
    endpoints = webhooks(at_host(receiver, "two.test"))
    api = servers.instance(redis, command=shim.around(SERVE), webhooks=endpoints).api
    with ExitStack() as stack:
        # A listener whose backlog is full drops what comes next.
        address = ("127.0.0.2", receiver.port)
        stack.enter_context(socket.create_server(address, backlog=0))
        stack.enter_context(socket.create_connection(address))
        with pytest.raises(TimeoutError):
            socket.create_connection(address, 0.2)
        check_delivered_at_the_first_attempt(api, receiver)


def test_a_login_in_the_url_is_sent_as_basic_authentication_and_never_shown(servers, redis):
    receiver = servers.run(Receiver(lambda handler: 410))
    endpoints = webhooks(at_host(receiver, "ann:hunter%402@127.0.0.1"))
    instance = servers.instance(redis, webhooks=endpoints)
    instance.api.create(key=KEY)
    wait_until(lambda: metric(instance.api, "webhook_failed") == 1, "the delivery to be given up")
    listed = rednines("webhooks", "resend", webhooks=endpoints, redis_url=redis.url).stdout

    login = b64encode(b"ann:hunter@2").decode()
    sent = {(one.headers["authorization"], one.headers["host"]) for one in receiver.attempts}
    assert sent == {(f"Basic {login}", f"127.0.0.1:{receiver.port}")}
    assert "status 410" in listed
    assert "status 410" in instance.log
    for text in (listed, instance.log, redis.contents()):
        assert ("hunter" in text, login in text) == (False, False)


def test_a_slow_name_holds_up_no_other_endpoint_and_no_connection_to_redis(servers, redis):
    slow, quick, shim = servers.run(Receiver()), servers.run(Receiver()), Shim(servers.folder())
    shim.dials.is_dns_slow = True
    endpoints = webhooks(at_host(slow, "slow.test"), at_host(quick, "localhost", tenant="zenith"))
    settings = {"redis_url": f"redis://localhost:{redis.port}", "rate_limits": None}
    api = servers.instance(command=shim.around(SERVE), webhooks=endpoints, **settings).api
    tables = [api.create(key=KEY) for _ in range(40)]
    wait_until(lambda: shim.dials.slow_lookups, "the slow look-up to begin")

    other = api.create(key=OTHER_KEY)
    quick.wait_for(other, owed(other.events(), DEFAULT_TYPES))
    redis.client.client_kill_filter(_type="normal", skipme=True)
    wait_until(lambda: other.get(auth=OTHER_KEY).is_success, "a new connection to Redis")
    assert (shim.dials.slow_lookups, slow.attempts) == (1, [])

    shim.dials.is_dns_slow = False
    slow.wait_for(tables[-1], owed(tables[-1].events(), DEFAULT_TYPES))


def test_a_game_that_owes_8000_endpoints_is_deleted_whole(servers, redis, tmp_path):
    receiver = Receiver()  # It is down.
    endpoints = [receiver.endpoint(url=f"{receiver.url}&n={number}") for number in range(8100)]
    (tmp_path / "hooks").write_text(webhooks(*endpoints))
    instance = servers.instance(redis, command=WITHOUT_JOBS, webhooks_file=tmp_path / "hooks")
    table = instance.api.create(key=KEY)
    assert metric(instance.api, "webhook_backlog") == 8100

    ok(table.send("DELETE", "", KEY), 204)

    assert redis.keys_of_games() == []


def test_a_workers_backlog_for_one_endpoint_has_a_cap():
    served = []
    backlog, cap = sending.Backlog(served.append), sending._LONGEST_BACKLOG
    claims = [Claim(Pair(str(number), "endpoint"), until=1) for number in range(cap + 5)]
    renewed = claims[0]._replace(until=2)
    for claim in (*claims, renewed):
        backlog.add(claim)
    gevent.idle()
    assert served == [renewed, *claims[1:cap]]

    backlog.add(claims[-1])  # when its lease has ended, and it is claimed again
    gevent.idle()
    assert served[cap:] == claims[-1:]
