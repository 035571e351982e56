"""What Standard Webhooks advises a sender to do, and turns that have passed."""

import gc
import random
from email.utils import formatdate

import httpcore
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from rednines.jobs.delivery import _retry_after
from tests.fast.harness.timeline import DAY
from tests.support.client import ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.proxy import Proxy
from tests.support.receiver import DEFAULT_TYPES, new_secret, owed, webhooks
from tests.support.servers import KEY
from tests.support.topologies import Certificates


def test_410_gives_up_that_delivery_at_once_and_no_other(servers, redis, rednines):
    receiver = servers.receiver(lambda handler: 410 if len(receiver.attempts) == 1 else 204)
    endpoints = webhooks(receiver.endpoint())
    instance = servers.instance(redis, webhooks=endpoints)
    first = quick_game(instance.api)
    started, *rest = owed(first.events(), DEFAULT_TYPES)
    receiver.wait_for(first, rest)
    second = quick_game(instance.api)
    receiver.wait_for(second, owed(second.events(), DEFAULT_TYPES))

    assert instance.log.count("webhook given up") == metric(instance.api, "webhook_failed") == 1
    assert rednines("webhooks", "resend", webhooks=endpoints, redis_url=redis.url).returncode == 0
    assert receiver.events_of(first) == [*rest, started]


def test_with_no_worker_running_resend_leaves_the_deliveries_due(servers, redis, clock, rednines):
    receiver = servers.receiver(lambda handler: 410)
    endpoints = webhooks(receiver.endpoint())
    instance = servers.instance(redis, webhooks=endpoints)
    table = instance.api.create(key=KEY)
    clock.run_jobs()
    started = owed(table.events(), DEFAULT_TYPES)
    instance.stop()
    receiver.answer = lambda handler: 204

    result = rednines("webhooks", "resend", webhooks=endpoints)
    assert (result.returncode, "next attempt at" in result.stdout) == (1, True)
    instance.start()
    receiver.wait_for(table, started)


def test_retries_obey_retry_after_and_do_not_come_back_together(servers, redis, monkeypatch, clock):
    def busy(handler):
        handler.wfile.write(b"HTTP/1.1 429 Busy\r\nRetry-After: 1000\r\n\r\n")

    receiver = servers.receiver(busy)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    monkeypatch.setattr("rednines.jobs.webhooks.random", random.Random(1))
    for _ in range(20):
        api.create(key=KEY)
    clock.run_jobs()

    outboxes = redis.client.keys("*:outbox")
    dues = [due for key in outboxes for _, due in redis.client.zrange(key, 0, -1, withscores=True)]
    found = [(due - clock.now) / 1000 for due in dues]
    assert len(found) == len(receiver.attempts) == 20
    assert 1000 <= min(found) < max(found) <= 1200
    assert max(found) - min(found) > 80


def test_retry_after_is_seconds_or_a_date_and_has_a_limit():
    now = 1_800_000_000_000
    assert _retry_after("120", now) == 120_000
    assert _retry_after(formatdate(now / 1000 + 600, usegmt=True), now) == 600_000
    for distant in ("9" * 30, "Fri Jan  1 00:00:00 2999"):
        assert _retry_after(distant, now) == 8 * 3600 * 1000
    for useless in ("", "soon", "-5", "1.5", "²", "9" * 5000, "Thu, 01 Jan 1970 00:00:00 GMT"):
        assert _retry_after(useless, now) == 0


def test_during_a_rotation_either_secret_verifies(servers, redis, clock):
    clock.step(-DAY)  # The library wants a timestamp within five minutes of real time.
    receiver = servers.receiver()
    secrets = [new_secret(), receiver.secret]
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(secret=secrets))).api
    api.create(key=KEY)
    clock.run_jobs()

    (attempt,) = receiver.attempts
    for secret in secrets:
        assert Webhook(secret).verify(attempt.raw, attempt.headers) == attempt.body
    with pytest.raises(WebhookVerificationError):
        Webhook(new_secret()).verify(attempt.raw, attempt.headers)


def test_deliveries_go_through_the_proxy(servers, redis, clock, rednines, trusted):
    proxy = servers.run(Proxy())
    plain, secure = servers.receiver(), servers.receiver(certificate=trusted.issued)
    settings = {"webhooks": webhooks(plain.endpoint(), secure.endpoint())}
    # At first the service has no password for the proxy.
    instance = servers.instance(
        redis, **settings, webhook_proxy=proxy.address, webhook_retry_seconds=1
    )
    table = instance.api.create(key=KEY)
    clock.advance(1.2)
    assert metric(instance.api, "webhook_failed") == 2
    assert "status 407 from the proxy" in instance.log
    assert plain.connections == secure.connections == 0

    instance.stop()
    table = table.through(servers.instance(redis, **settings, webhook_proxy=proxy.url).api)
    sent = rednines("webhooks", "resend", **settings)

    assert sent.returncode == 0, sent.stdout
    assert sorted(proxy.requests) == [("CONNECT", f"127.0.0.1:{secure.port}"), ("POST", plain.url)]
    started = owed(table.events(), DEFAULT_TYPES)
    assert plain.events_of(table) == secure.events_of(table) == started
    assert "proxy-authorization" not in secure.attempts[0].headers


def test_tunnels_to_a_receiver_with_a_bad_certificate_are_not_kept(servers, redis, clock):
    proxy, untrusted = servers.run(Proxy()), Certificates(servers.folder("tls")).issued
    endpoints = webhooks(servers.receiver(certificate=untrusted).endpoint())
    instance = servers.instance(redis, webhooks=endpoints, webhook_proxy=proxy.url)

    def connections():
        gc.collect()
        return sum(type(one) is httpcore.HTTP11Connection for one in gc.get_objects())

    before = connections()
    for _ in range(20):
        instance.api.create(key=KEY)
    clock.run_jobs()
    assert instance.log.count("SSLCertVerificationError through the proxy") == 20
    assert connections() <= before


def test_resend_obeys_an_endpoint_that_skips_the_turns_that_have_passed(
    servers, redis, tmp_path, clock, rednines
):
    receiver, file = servers.receiver(lambda handler: 410), tmp_path / "tenants.toml"
    file.write_text(
        f'[tenants.acme]\nkeys = []\n[[tenants.acme.webhooks]]\nurl = "{receiver.url}"\n'
        f'secret = "{receiver.secret}"\ntypes = ["turn_started"]\nskip_passed_turns = true'
    )
    api = servers.instance(redis, tenants_file=file).api
    playing, paused, aborted = (api.create(key=KEY) for _ in range(3))
    clock.run_jobs()
    playing.take_turn()
    ok(paused.post("/pause", KEY))
    ok(aborted.post("/abort", KEY))
    clock.run_jobs()
    assert (metric(api, "webhook_backlog"), metric(api, "webhook_failed")) == (0, 4)

    receiver.answer = lambda handler: 204
    result = rednines("webhooks", "resend", "--tenants-file", file, redis_url=redis.url)

    *_, current = owed(playing.events(), ["turn_started"])
    assert [one.event for one in receiver.accepted] == [current]
    assert (result.returncode, metric(api, "webhook_failed")) == (0, 0)


def test_after_an_outage_an_endpoint_can_skip_the_turns_that_have_passed(
    servers, redis, clock, down
):
    endpoint = down.endpoint(types=["turn_started", "game_finished"], skip_passed_turns=True)
    api = servers.instance(redis, webhooks=webhooks(endpoint)).api
    finished, playing = quick_game(api), api.create(key=KEY)
    clock.run_jobs()
    for _ in range(3):
        playing.take_turn()
    assert "failing" in redis.contents()

    receiver = servers.run(down)

    receiver.wait_for(finished, owed(finished.events(), ["game_finished"]))
    receiver.wait_for(playing, owed(playing.events(), ["turn_started"])[-1:])
    assert "failing" not in redis.contents()


def test_a_damaged_game_waits_and_holds_up_no_other(servers, redis, clock, rednines, down):
    gone = servers.receiver(lambda handler: 410)
    settings = {"webhooks": webhooks(down.endpoint(), gone.endpoint())}
    instance = servers.instance(redis, **settings)
    damaged, sound = instance.api.create(key=KEY), instance.api.create(key=KEY)
    clock.run_jobs()
    assert metric(instance.api, "webhook_failed") == 2
    (key,) = redis.client.keys(f"*:game:{damaged.id}")
    redis.client.hset(key, mapping={"state": "{", "commit": "changed"})

    def wait():
        owed = redis.client.zrange(key.partition(b"game:")[0] + b"outbox", 0, -1, withscores=True)
        return next(due for pair, due in owed if damaged.id in pair.decode()) - clock.now

    clock.advance(wait() / 1000)
    assert wait() == 60_000  # This is longer than a lease, so the delivery was postponed.
    assert "game unreadable" in instance.log

    gone.answer = lambda handler: 204
    result = rednines("webhooks", "resend", **settings, redis_url=redis.url)
    assert result.returncode == 1
    assert (
        sum("next attempt" in line for line in result.stdout.splitlines() if damaged.id in line)
        == 2
    )
    assert [one.body["data"]["game_id"] for one in gone.accepted] == [sound.id]


def test_a_result_gets_all_its_attempts_after_a_skipped_turn_has_used_some(servers, redis, clock):
    receiver = servers.receiver(lambda handler: 500)
    endpoint = receiver.endpoint(types=["turn_started", "game_abandoned"], skip_passed_turns=True)
    api = servers.instance(redis, webhooks=webhooks(endpoint), webhook_retry_seconds="2,1,1").api
    table = api.create(key=KEY)
    clock.run_jobs()
    assert len(receiver.attempts) == 1
    ok(table.post("/abort", KEY))

    clock.advance(60)

    types = [one.event["type"] for one in receiver.attempts]
    assert types == ["turn_started", *["game_abandoned"] * 4]
