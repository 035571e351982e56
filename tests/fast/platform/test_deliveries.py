"""A platform sees its failing webhooks, and retries them."""

import json
import time
from collections import Counter
from threading import Event

import pytest

from rednines.application.deliveries import RETRIES_PER_REQUEST
from rednines.store.backlogs import MOST_ATTRIBUTED
from tests.support.client import code, ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.onlooker import millis
from tests.support.receiver import DEFAULT_TYPES, Receiver, owed, webhooks
from tests.support.release import start_release
from tests.support.servers import KEY, OTHER_KEY, READ_KEY, TENANTS, WITHOUT_JOBS, rednines
from tests.support.stored import shard_of
from tests.support.topologies import Cluster
from tests.support.waiting import wait_until

PATH, RETRY = "/v1/deliveries", "/v1/deliveries/retry"


@pytest.fixture
def own_redis(servers):
    return servers.redis(appendfsync="no")


def listed(api, key=KEY, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get(PATH, auth=key, params=query | {"cursor": cursor}))
        found, cursor = found + page["deliveries"], page["next_cursor"]
    return found


def retry(api, key=KEY, **body):
    answer = ok(api.post(RETRY, auth=key, json=body))
    return answer["retried"], answer["has_more"]


def wait_for_listed(api, count, key=KEY):
    return wait_until(lambda: len(found := listed(api, key)) == count and found, "the failures")


def wait_until_settled(api, failed=0):
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the outbox to empty")
    assert metric(api, "webhook_failed") == failed


def test_a_receiver_that_was_down_past_its_last_attempt_gets_every_result_after_one_retry(servers):
    """On a Cluster, whose user has the documented ACL."""
    cluster, receiver = Cluster(servers), servers.run(Receiver(lambda handler: 503))
    endpoints = webhooks(receiver.endpoint(), receiver.endpoint("zenith"))
    settings = {"webhooks": endpoints, "webhook_retry_seconds": 1, "tenants": TENANTS}
    instance = servers.instance(redis_url=cluster.url, **settings)
    api = instance.api
    tables, theirs = [quick_game(api) for _ in range(8)], quick_game(api, OTHER_KEY)
    wait_until_settled(api, failed=27)

    first_ids = {one.id for table in tables for one in receiver.attempts_for(table)}
    found = listed(api, READ_KEY, limit=5)
    assert sorted(one["id"] for one in found) == sorted(first_ids)
    assert listed(api, game_id=tables[0].id, limit=1) == [
        {"id": one.id, "game_id": tables[0].id, "type": one.body["type"], "attempts": 2}
        | {"host": f"127.0.0.1:{receiver.port}", "last_error": "status 503"}
        | {"next_attempt_at": None}
        for one in receiver.attempts_for(tables[0])[::2]
    ]
    assert (listed(api, game_id=theirs.id), retry(api, game_id=theirs.id)) == ([], (0, False))
    in_query = api.post("/v1/deliveries/retry", params={"game_id": theirs.id}, auth=KEY)
    assert ok(in_query)["retried"] == 0
    assert code(api.post(RETRY, auth=READ_KEY)) == "forbidden"
    assert metric(api, "webhook_failed", tenant="acme") == 24
    assert metric(api, "webhook_attempts_total", tenant="zenith", outcome="failure") == 6
    lines = [json.loads(line) for line in instance.log.splitlines() if "webhook given up" in line]
    assert Counter(line["tenant"] for line in lines) == {"acme": 24, "zenith": 3}

    receiver.answer = lambda handler: 204
    assert retry(api) == (24, False)

    wait_until_settled(api, failed=3)
    for table in tables:
        assert receiver.events_of(table) == owed(table.events(), DEFAULT_TYPES)
    assert sorted(one.id for one in receiver.accepted) == sorted(first_ids)
    assert (listed(api), retry(api), len(listed(api, OTHER_KEY))) == ([], (0, False), 3)
    assert not [refusal for node in cluster.nodes for refusal in node.refusals()]


def test_a_retry_keeps_a_games_order_repeats_no_success_and_outlives_a_kill(servers, own_redis):
    statuses = {"game_created": 410, "round_started": 410, "round_ended": 500}
    receiver = servers.run(Receiver(lambda one: statuses.get(one.attempt.body["type"], 204)))
    types = ["game_created", "game_started", "round_started", "round_ended", "game_finished"]
    settings = {"webhooks": webhooks(receiver.endpoint(types=types)), "webhook_retry_seconds": 3600}
    instance = servers.instance(own_redis, **settings)
    table, other = quick_game(instance.api), quick_game(instance.api)
    wait_for_listed(instance.api, 6)

    *given_up, waiting = listed(instance.api, game_id=table.id)
    assert [one["next_attempt_at"] for one in given_up] == [None, None]
    assert (waiting["type"], waiting["attempts"]) == ("round_ended", 1)
    assert 3500 < millis(waiting["next_attempt_at"]) / 1000 - time.time() < 4400
    assert metric(instance.api, "webhook_backlog", tenant="acme") == 2
    shown = rednines("webhooks", redis_url=own_redis.url, **settings).stdout
    assert f"next attempt at {waiting['next_attempt_at']}  attempt 1: status 500" in shown

    instance.kill()
    statuses.clear()
    jobless = servers.instance(own_redis, command=WITHOUT_JOBS, **settings)
    for _ in range(2):
        assert retry(jobless.api, game_id=table.id) == (3, False)
    assert all(one["next_attempt_at"] for one in listed(jobless.api, game_id=table.id))
    jobless.kill()
    api = instance.start().api

    created, started, *rest = owed(table.events(), types)
    receiver.wait_for(table, [started, created, *rest])
    assert {one["game_id"] for one in listed(api)} == {other.id}
    resent = rednines("webhooks", "resend", redis_url=own_redis.url, **settings)
    assert (resent.returncode, resent.stdout.count("  delivered")) == (0, 2)
    wait_until_settled(api)
    assert [one["type"] for one in receiver.events_of(other)] == [types[1], types[0], *types[2:]]
    assert len(receiver.accepted) == 10
    assert not any(word in own_redis.contents() for word in ("failing", "failure", "reached"))


def test_a_retry_that_fails_has_all_its_attempts_and_lets_one_under_way_finish(servers, own_redis):
    gate = Event()

    def answer(handler):
        if len(receiver.attempts) == 4:
            gate.wait(60)
        return 500

    receiver = servers.run(Receiver(answer))
    settings = {"webhooks": webhooks(receiver.endpoint()), "webhook_retry_seconds": 1}
    api = servers.instance(own_redis, **settings).api
    table = api.create(key=KEY)
    wait_until_settled(api, failed=1)

    assert retry(api) == (1, False)
    wait_until(lambda: len(receiver.attempts) == 4, "the last attempt of the second series")
    assert retry(api) == (1, False)
    gate.set()

    (delivery,) = listed(api)
    assert delivery["attempts"] == 3
    assert 5 < millis(delivery["next_attempt_at"]) / 1000 - time.time() < 16
    ok(table.send("DELETE", "", KEY), 204)
    assert (own_redis.contents(), len(receiver.attempts)) == ("", 4)


def test_retries_reach_every_delivery_though_each_fails_again_at_once(servers, own_redis):
    receiver = servers.run(Receiver(lambda handler: 410))
    count = RETRIES_PER_REQUEST // 10 + 1
    endpoints = [receiver.endpoint(url=f"{receiver.url}&n={number}") for number in range(count)]
    api = servers.instance(own_redis, webhooks=webhooks(*endpoints)).api
    for _ in range(10):
        api.create(key=KEY)
    wait_until_settled(api, failed=count * 10)

    for expected in ((RETRIES_PER_REQUEST, True), (10, False)):
        assert retry(api) == expected
        wait_until_settled(api, failed=count * 10)

    assert Counter(one["attempts"] for one in listed(api, limit=100)) == {2: count * 10}
    assert retry(api) == (RETRIES_PER_REQUEST, True)


def test_other_tenants_failures_add_no_work_and_are_all_counted(servers, own_redis):
    receiver = servers.run(Receiver(lambda handler: 410))
    endpoints = webhooks(receiver.endpoint(), receiver.endpoint("zenith"))
    instance = servers.instance(own_redis, webhooks=endpoints)
    instance.api.create(key=KEY)
    theirs = instance.api.create(key=OTHER_KEY)
    wait_until_settled(instance.api, failed=2)
    instance.stop()
    api = servers.instance(own_redis, command=WITHOUT_JOBS, webhooks=endpoints).api

    def commands():
        own_redis.client.config_resetstat()
        assert (len(listed(api)), retry(api)) == (1, (1, False))
        stats = own_redis.client.info("commandstats")
        return {name: stats[f"cmdstat_{name}"]["calls"] for name in ("eval", "zrangebylex")}

    before, index = commands(), shard_of(theirs).index
    entries = own_redis.client.zrange(index, 0, -1)
    for entry in [one for one in entries if one.startswith(b"fail") and theirs.id.encode() in one]:
        own_redis.client.zadd(index, {b"%b%d" % (entry, n): 0 for n in range(MOST_ATTRIBUTED)})

    assert commands() == before
    assert metric(api, "webhook_failed") == MOST_ATTRIBUTED + 2
    assert metric(api, "webhook_failed", tenant="") in (1, 2)


def test_neither_a_urls_secrets_nor_a_receivers_text_is_shown(servers, own_redis):
    def answer(handler):
        status = b"hunter" if "garbled" in handler.path else b"500 hunter"
        handler.wfile.write(b"HTTP/1.1 %b\r\nContent-Length: 6\r\n\r\nhunter" % status)

    receiver = servers.run(Receiver(answer))
    host = f"127.0.0.1:{receiver.port}"
    urls = [f"http://ann:hunter@{host}/hunter?hunter={kind}" for kind in ("plain", "garbled")]
    endpoints = webhooks(*(receiver.endpoint(url=url) for url in urls))
    instance = servers.instance(own_redis, webhooks=endpoints, webhook_retry_seconds=3600)
    instance.api.create(key=KEY)

    found = wait_for_listed(instance.api, 2)
    errors = {(one["host"], one["last_error"]) for one in found}
    assert errors == {(host, "status 500"), (host, "RemoteProtocolError")}
    assert "hunter" not in own_redis.contents() + instance.log

    without_them = servers.instance(own_redis, command=WITHOUT_JOBS).api
    assert [one["host"] for one in listed(without_them)] == [None, None]
    assert retry(without_them) == (0, False)


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_what_failed_under_an_earlier_release_is_listed_and_retried(
    request, servers, own_redis, release
):
    def answer(handler):
        return 204 if handler.attempt.body["type"] == "game_created" else 500

    receiver, types = servers.run(Receiver(answer)), ["game_created", *DEFAULT_TYPES]
    settings = {"webhooks": webhooks(receiver.endpoint(types=types))}
    source = request.getfixturevalue(release)
    old = start_release(servers, source, own_redis, **settings, webhook_retry_seconds=1)
    given_up = quick_game(old.api)
    wait_until_settled(old.api, failed=3)
    old.stop()
    old = start_release(servers, source, own_redis, **settings, webhook_retry_seconds=3600)
    waiting = quick_game(old.api)
    wait_until(
        lambda: any(
            name.startswith(b"hook:") and value.endswith(b" 1")
            for name, value in own_redis.client.hgetall(shard_of(waiting).game(waiting.id)).items()
        ),
        "the failure to be stored",
    )
    old.stop()
    first_ids = {one.id for one in receiver.attempts} - {one.id for one in receiver.accepted}
    receiver.accepted.clear()

    api = servers.instance(own_redis, **settings).api
    found = wait_for_listed(api, 4)
    assert {one["id"] for one in found} == first_ids
    states = Counter(
        (one["game_id"], one["last_error"], not one["next_attempt_at"]) for one in found
    )
    assert states == {(given_up.id, "unknown", True): 3, (waiting.id, "unknown", False): 1}

    receiver.answer = lambda handler: 204
    assert retry(api) == (4, False)
    wait_until_settled(api)
    for table in (given_up, waiting):
        assert receiver.events_of(table) == owed(table.through(api).events(), DEFAULT_TYPES)
    assert (len(receiver.accepted), listed(api)) == (6, [])


def test_what_the_last_release_delivers_or_deletes_meanwhile_leaves_the_list(
    servers, own_redis, last_release
):
    receiver = servers.run(Receiver(lambda handler: 500))
    settings = {"webhooks": webhooks(receiver.endpoint()), "webhook_retry_seconds": "1," * 99 + "1"}
    old = start_release(servers, last_release, own_redis, **settings)
    _, deleted = old.api.create(key=KEY), old.api.create(key=KEY)
    wait_until(lambda: len(rednines("webhooks", redis_url=own_redis.url).stdout.splitlines()) == 2)

    ok(deleted.send("DELETE", "", KEY), 204)
    receiver.answer = lambda handler: 204
    wait_until_settled(old.api)

    assert rednines("webhooks", redis_url=own_redis.url).stdout == "No delivery has failed.\n"
    assert "failing" not in own_redis.contents()


def test_a_bad_cursor_or_game_id_is_refused_by_its_cause(api):
    game_id, other_id = "0" + "a" * 34, "1" + "a" * 34
    cursor = f"msg_{game_id}_{'0' * 12}_3_1700000000000"
    assert ok(api.get(PATH, auth=KEY, params={"cursor": cursor}))["deliveries"] == []
    for query in (
        {"cursor": "abc"},
        {"cursor": cursor + "|~"},
        {"cursor": cursor.replace("_3_", f"_{'9' * 11}_")},
        {"cursor": cursor, "game_id": other_id},
    ):
        assert code(api.get(PATH, auth=KEY, params=query)) == "invalid_cursor"
    for wrong in ("", game_id[:-1], game_id[:-1] + "|", "z" + game_id[1:], game_id + "\n"):
        for answer in (
            api.get(PATH, auth=KEY, params={"game_id": wrong}),
            api.post(RETRY, auth=KEY, json={"game_id": wrong}),
        ):
            assert code(answer) == "invalid_request"
            assert "the whole `id` of a game" in answer.json()["detail"]
    assert ok(api.post(RETRY, auth=KEY)) == {"retried": 0, "has_more": False}
