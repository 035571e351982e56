"""Receivers with an unusual answer, address or name."""

from base64 import b64encode

import httpcore
from gevent.pool import Group

from rednines.jobs import network
from rednines.jobs import webhooks as sending
from rednines.store.outbox import Claim, Pair
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, at_host, owed, webhooks
from tests.support.servers import KEY


def check_delivered_at_the_first_attempt(api, receiver):
    table = api.create(key=KEY)
    receiver.wait_for(table, owed(table.events(), DEFAULT_TYPES))
    assert metric(api, "webhook_backlog") == 0
    assert metric(api, "webhook_attempts_total") == len(receiver.attempts) == 1


def test_early_hints_are_not_taken_for_the_answer(servers, redis):
    def with_hints(handler):
        handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a>; rel=preload\r\n\r\n" * 2)
        return 200

    receiver = servers.receiver(with_hints)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    check_delivered_at_the_first_attempt(api, receiver)


def test_a_host_whose_first_address_refuses_is_tried_at_its_second(servers, redis, monkeypatch):
    receiver, connect = servers.receiver(), httpcore.SyncBackend.connect_tcp

    def refuse_the_first(backend, address, *arguments):
        if address == "first":
            raise httpcore.ConnectError
        return connect(backend, address, *arguments)

    monkeypatch.setattr(network, "_addresses_of", {"two.test": ["first", "127.0.0.1"]}.get)
    monkeypatch.setattr(httpcore.SyncBackend, "connect_tcp", refuse_the_first)
    api = servers.instance(redis, webhooks=webhooks(at_host(receiver, "two.test"))).api
    check_delivered_at_the_first_attempt(api, receiver)


def test_a_host_with_no_address_costs_an_attempt(servers, redis, monkeypatch, clock, down):
    monkeypatch.setattr(network, "_addresses_of", lambda host: [])
    instance = servers.instance(redis, webhooks=webhooks(down.endpoint()))
    instance.api.create(key=KEY)
    clock.run_jobs()

    assert metric(instance.api, "webhook_attempts_total", outcome="failure") == 1
    assert "gaierror" in instance.log


def test_a_login_in_the_url_is_sent_as_basic_authentication_and_never_shown(
    servers, redis, clock, rednines
):
    receiver = servers.receiver(lambda handler: 410)
    endpoints = webhooks(at_host(receiver, "ann:hunter%402@127.0.0.1"))
    instance = servers.instance(redis, webhooks=endpoints)
    instance.api.create(key=KEY)
    clock.run_jobs()
    assert metric(instance.api, "webhook_failed") == 1
    listed = rednines("webhooks", "resend", webhooks=endpoints, redis_url=redis.url).stdout

    login = b64encode(b"ann:hunter@2").decode()
    sent = {(one.headers["authorization"], one.headers["host"]) for one in receiver.attempts}
    assert sent == {(f"Basic {login}", f"127.0.0.1:{receiver.port}")}
    assert "status 410" in listed
    assert "status 410" in instance.log
    for text in (listed, instance.log, redis.contents()):
        assert ("hunter" in text, login in text) == (False, False)


def test_a_workers_backlog_for_one_endpoint_has_a_cap():
    served, greenlets = [], Group()
    backlog, cap = sending.Backlog(served.append, greenlets), sending._LONGEST_BACKLOG
    claims = [Claim(Pair(str(number), "endpoint"), until=1) for number in range(cap + 5)]
    renewed = claims[0]._replace(until=2)
    for claim in (*claims, renewed):
        backlog.add(claim)
    greenlets.join()
    assert served == [renewed, *claims[1:cap]]

    backlog.add(claims[-1])  # As if its lease had ended, and it was claimed again.
    greenlets.join()
    assert served[cap:] == claims[-1:]
