"""What Standard Webhooks advises a sender to do, and turns that have passed."""

import time
from email.utils import formatdate

import pytest
from standardwebhooks import Webhook

from rednines.jobs.delivery import _retry_after
from tests.support.client import ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.proxy import Proxy
from tests.support.receiver import DEFAULT_TYPES, Receiver, new_secret, owed, webhooks
from tests.support.servers import KEY, rednines
from tests.support.topologies import Certificates
from tests.support.waiting import wait_until


@pytest.fixture
def redis(servers):
    return servers.redis(appendfsync="everysec")


def test_410_gives_up_that_delivery_at_once_and_no_other(servers, redis):
    receiver = servers.run(Receiver(lambda handler: 410 if len(receiver.attempts) == 1 else 204))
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


def test_retries_obey_retry_after_and_do_not_come_back_together(servers, redis):
    def busy(handler):
        handler.wfile.write(b"HTTP/1.1 429 Busy\r\nRetry-After: 1000\r\n\r\n")

    receiver = servers.run(Receiver(busy))
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    started = time.time()
    for _ in range(20):
        api.create(key=KEY)

    def waits():
        outboxes = redis.client.keys("*:outbox")
        dues = [due for key in outboxes for _, due in redis.client.zrange(key, 0, -1, withscores=1)]
        found = [due / 1000 - started for due in dues]
        return min(found) > 1000 and found

    found = wait_until(waits, "every retry to be put off")
    assert len(found) == len(receiver.attempts) == 20
    assert max(found) < 1200 + time.time() - started
    assert max(found) - min(found) > 80


def test_retry_after_is_seconds_or_a_date_and_has_a_limit():
    assert _retry_after("120") == 120_000
    assert 500_000 < _retry_after(formatdate(time.time() + 600, usegmt=True)) <= 600_000
    assert _retry_after("9" * 30) == _retry_after("Fri Jan  1 00:00:00 2999") == 8 * 3600 * 1000
    for useless in ("", "soon", "-5", "1.5", "²", "9" * 5000, "Thu, 01 Jan 1970 00:00:00 GMT"):
        assert _retry_after(useless) == 0


def test_during_a_rotation_either_secret_verifies(servers, redis):
    receiver = servers.run(Receiver())
    secrets = [new_secret(), receiver.secret]
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(secret=secrets))).api
    api.create(key=KEY)

    (attempt,) = wait_until(lambda: receiver.attempts, "a delivery")
    for secret in secrets:
        assert Webhook(secret).verify(attempt.raw, attempt.headers) == attempt.body


def test_deliveries_go_through_the_proxy(servers, redis, monkeypatch):
    certificates, proxy = Certificates(servers.folder("tls")), servers.run(Proxy())
    monkeypatch.setenv("SSL_CERT_FILE", certificates.ca)
    plain, secure = servers.run(Receiver()), servers.run(Receiver(certificate=certificates.issued))
    settings = {"webhooks": webhooks(plain.endpoint(), secure.endpoint())}
    # The service has no password for the proxy, and the command has.
    instance = servers.instance(
        redis, **settings, webhook_proxy=proxy.address, webhook_retry_seconds=1
    )
    table = instance.api.create(key=KEY)
    wait_until(lambda: metric(instance.api, "webhook_failed") == 2, "both deliveries to fail")
    assert "status 407 from the proxy" in instance.log
    assert plain.connections == secure.connections == 0

    sent = rednines("webhooks", "resend", **settings, redis_url=redis.url, webhook_proxy=proxy.url)

    assert sent.returncode == 0, sent.stdout
    assert sorted(proxy.requests) == [("CONNECT", f"127.0.0.1:{secure.port}"), ("POST", plain.url)]
    started = owed(table.events(), DEFAULT_TYPES)
    assert plain.events_of(table) == secure.events_of(table) == started
    assert "proxy-authorization" not in secure.attempts[0].headers


def test_resend_sends_your_turn_only_to_a_player_who_is_still_on_turn(servers, redis, tmp_path):
    receiver, file = servers.run(Receiver(lambda handler: 410)), tmp_path / "tenants.toml"
    file.write_text(
        f'[tenants.acme]\nkeys = []\n[[tenants.acme.webhooks]]\nurl = "{receiver.url}"\n'
        f'secret = "{receiver.secret}"\ntypes = ["turn_started"]'
    )
    api = servers.instance(redis, tenants_file=file).api
    finished, playing = quick_game(api), api.create(key=KEY)
    playing.take_turn()
    paused, aborted = api.create(key=KEY), api.create(key=KEY)
    ok(paused.post("/pause", KEY))
    ok(aborted.post("/abort", KEY))
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the deliveries to be given up")

    receiver.answer = lambda handler: 204
    result = rednines("webhooks", "resend", "--tenants-file", file, redis_url=redis.url)

    *passed, current = owed(playing.events(), ["turn_started"])
    assert [one.event for one in receiver.accepted] == [current]
    dropped = [line for line in result.stdout.splitlines() if line.endswith("the turn has passed")]
    assert len(dropped) == len(passed) + 3
    assert all(table.id in str(dropped) for table in (finished, playing, paused, aborted))
    assert (result.returncode, metric(api, "webhook_failed")) == (0, 0)


def test_after_an_outage_an_endpoint_can_skip_the_turns_that_have_passed(servers, redis):
    receiver = Receiver()
    endpoint = receiver.endpoint(types=["turn_started", "game_finished"], skip_passed_turns=True)
    settings = {"webhooks": webhooks(endpoint), "webhook_retry_seconds": "1," * 60}
    instance = servers.instance(redis, **settings)
    finished, playing = quick_game(instance.api), instance.api.create(key=KEY)
    for _ in range(3):
        playing.take_turn()
    # An attempt that began before the last play has ended once another game's has failed.
    later = instance.api.create(key=KEY)
    wait_until(lambda: f"msg_{later.id}" in instance.log, "a later failure")

    servers.run(receiver)

    receiver.wait_for(finished, owed(finished.events(), ["game_finished"]))
    receiver.wait_for(playing, owed(playing.events(), ["turn_started"])[-1:])
    wait_until(lambda: "failing" not in redis.contents(), "the skipped turns to leave the list")


def test_a_damaged_game_waits_and_holds_up_no_other(servers, redis):
    down, gone = Receiver(), servers.run(Receiver(lambda handler: 410))
    settings = {"webhooks": webhooks(down.endpoint(), gone.endpoint())}
    instance = servers.instance(redis, **settings, webhook_retry_seconds="1," * 100)
    damaged, sound = instance.api.create(key=KEY), instance.api.create(key=KEY)
    wait_until(lambda: metric(instance.api, "webhook_failed") == 2, "a failure of each game")
    (key,) = redis.client.keys(f"*:game:{damaged.id}")
    redis.client.hset(key, mapping={"state": "{", "commit": "changed"})

    def wait():
        owed = redis.client.zrange(key.partition(b"game:")[0] + b"outbox", 0, -1, withscores=True)
        return next(due for pair, due in owed if damaged.id in pair.decode()) / 1000 - time.time()

    wait_until(lambda: wait() > 30, "the damaged game to be put off for longer than a lease")
    assert "game unreadable" in instance.log

    gone.answer = lambda handler: 204
    result = rednines("webhooks", "resend", **settings, redis_url=redis.url)
    assert (result.returncode, result.stderr) == (1, "")
    assert "cannot be read: the game is damaged" in result.stdout
    assert [one.body["data"]["game_id"] for one in gone.accepted] == [sound.id]


def test_a_result_gets_all_its_attempts_after_a_skipped_turn_has_used_some(servers, redis):
    receiver = servers.run(Receiver(lambda handler: 500))
    endpoint = receiver.endpoint(types=["turn_started", "game_abandoned"], skip_passed_turns=True)
    api = servers.instance(redis, webhooks=webhooks(endpoint), webhook_retry_seconds="2,1,1").api
    table = api.create(key=KEY)
    wait_until(lambda: receiver.attempts, "an attempt at the turn")
    ok(table.post("/abort", KEY))

    def attempts():
        return [one.event["type"] for one in receiver.attempts].count("game_abandoned")

    wait_until(lambda: attempts() == 4, "the first attempt and three retries")
