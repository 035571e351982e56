"""A platform sees its failing webhooks, and retries them."""

import json
from collections import Counter
from threading import Event

from rednines.application.deliveries import RETRIES_PER_REQUEST
from rednines.jobs.webhooks import LEASE
from rednines.store.backlogs import MOST_ATTRIBUTED
from tests.support.client import code, ok
from tests.support.deliveries import PATH, RETRY, listed, retry, wait_for_listed, wait_until_settled
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.onlooker import millis
from tests.support.receiver import DEFAULT_TYPES, owed, webhooks
from tests.support.servers import KEY, OTHER_KEY, READ_KEY, TENANTS
from tests.support.stored import shard_of
from tests.support.waiting import wait_until


def test_a_receiver_that_was_down_past_its_last_attempt_gets_every_result_after_one_retry(
    servers, redis
):
    receiver = servers.receiver(lambda handler: 503)
    endpoints = webhooks(receiver.endpoint(), receiver.endpoint("zenith"))
    settings = {"webhooks": endpoints, "webhook_retry_seconds": 1, "tenants": TENANTS}
    instance = servers.instance(redis, **settings)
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


def test_a_retry_keeps_a_games_order_repeats_no_success_and_outlives_a_restart(
    servers, redis, clock, rednines
):
    statuses = {"game_created": 410, "round_started": 410, "round_ended": 500}
    receiver = servers.receiver(lambda one: statuses.get(one.attempt.body["type"], 204))
    types = ["game_created", "game_started", "round_started", "round_ended", "game_finished"]
    settings = {"webhooks": webhooks(receiver.endpoint(types=types)), "webhook_retry_seconds": 3600}
    instance = servers.instance(redis, **settings)
    table, other = quick_game(instance.api), quick_game(instance.api)
    clock.run_jobs()
    assert len(listed(instance.api)) == 6

    *given_up, waiting = listed(instance.api, game_id=table.id)
    assert [one["next_attempt_at"] for one in given_up] == [None, None]
    assert (waiting["type"], waiting["attempts"]) == ("round_ended", 1)
    assert 3600 <= (millis(waiting["next_attempt_at"]) - clock.now) / 1000 <= 3600 * 1.2
    assert metric(instance.api, "webhook_backlog", tenant="acme") == 2
    shown = rednines("webhooks", **settings).stdout
    assert f"next attempt at {waiting['next_attempt_at']}  attempt 1: status 500" in shown

    statuses.clear()
    for _ in range(2):
        assert retry(instance.api, game_id=table.id) == (3, False)
    assert all(one["next_attempt_at"] for one in listed(instance.api, game_id=table.id))
    instance.stop()
    api = instance.start().api

    created, started, *rest = owed(table.events(), types)
    clock.run_jobs()
    assert receiver.events_of(table) == [started, created, *rest]
    assert {one["game_id"] for one in listed(api)} == {other.id}
    resent = rednines("webhooks", "resend", **settings)
    assert (resent.returncode, resent.stdout.count("  delivered")) == (0, 3)
    assert (metric(api, "webhook_backlog"), metric(api, "webhook_failed")) == (0, 0)
    assert [one["type"] for one in receiver.events_of(other)] == [types[1], types[0], *types[2:]]
    assert len(receiver.accepted) == 10
    assert not any(word in redis.contents() for word in ("failing", "failure", "reached"))


def test_a_retry_that_fails_has_all_its_attempts_and_lets_one_under_way_finish(
    servers, redis, clock
):
    gate = Event()

    def answer(handler):
        if len(receiver.attempts) == 4:
            gate.wait(60)
        return 500

    receiver = servers.receiver(answer)
    settings = {"webhooks": webhooks(receiver.endpoint()), "webhook_retry_seconds": 1}
    api = servers.instance(redis, **settings).api
    table = api.create(key=KEY)
    wait_until_settled(api, failed=1)

    assert retry(api) == (1, False)
    clock.run_jobs()
    clock.skip(1.2)
    clock.run_jobs(wait=False)
    wait_until(lambda: len(receiver.attempts) == 4, "the last attempt of the second series")
    assert retry(api) == (1, False)
    gate.set()
    clock.run_jobs()

    (delivery,) = listed(api)
    assert delivery["attempts"] == 3
    # The next attempt is due just after the lease of the attempt that was under way ends.
    assert millis(delivery["next_attempt_at"]) == clock.now + LEASE + 1
    ok(table.send("DELETE", "", KEY), 204)
    clock.skip(60)  # The counts of the rate limits expire.
    assert (redis.contents(), len(receiver.attempts)) == ("", 4)


def test_retries_reach_every_delivery_though_each_fails_again_at_once(servers, redis):
    receiver = servers.receiver(lambda handler: 410)
    count = RETRIES_PER_REQUEST + 10
    endpoints = [receiver.endpoint(url=f"{receiver.url}&n={number}") for number in range(2)]
    api = servers.instance(redis, webhooks=webhooks(*endpoints)).api
    for _ in range(count // 2):
        api.create(key=KEY)
    wait_until_settled(api, failed=count)

    for expected in ((RETRIES_PER_REQUEST, True), (10, False)):
        assert retry(api) == expected
        wait_until_settled(api, failed=count)

    assert Counter(one["attempts"] for one in listed(api, limit=100)) == {2: count}
    assert retry(api) == (RETRIES_PER_REQUEST, True)


def test_other_tenants_failures_add_no_work_and_are_all_counted(servers, redis):
    receiver = servers.receiver(lambda handler: 410)
    endpoints = webhooks(receiver.endpoint(), receiver.endpoint("zenith"))
    api = servers.instance(redis, webhooks=endpoints).api
    api.create(key=KEY)
    theirs = api.create(key=OTHER_KEY)
    wait_until_settled(api, failed=2)

    def commands():
        redis.client.config_resetstat()
        assert (len(listed(api)), retry(api)) == (1, (1, False))
        stats = redis.client.info("commandstats")
        return {name: stats[f"cmdstat_{name}"]["calls"] for name in ("eval", "zrangebylex")}

    before, index = commands(), shard_of(theirs).index
    entries = redis.client.zrange(index, 0, -1)
    for entry in [one for one in entries if one.startswith(b"fail") and theirs.id.encode() in one]:
        redis.client.zadd(index, {b"%b%d" % (entry, n): 0 for n in range(MOST_ATTRIBUTED)})

    assert commands() == before
    assert metric(api, "webhook_failed") == MOST_ATTRIBUTED + 2
    assert metric(api, "webhook_failed", tenant="") in (1, 2)


def test_neither_a_urls_secrets_nor_a_receivers_text_is_shown(servers, redis):
    def answer(handler):
        status = b"hunter" if "garbled" in handler.path else b"500 hunter"
        handler.wfile.write(b"HTTP/1.1 %b\r\nContent-Length: 6\r\n\r\nhunter" % status)

    receiver = servers.receiver(answer)
    host = f"127.0.0.1:{receiver.port}"
    urls = [f"http://ann:hunter@{host}/hunter?hunter={kind}" for kind in ("plain", "garbled")]
    endpoints = webhooks(*(receiver.endpoint(url=url) for url in urls))
    instance = servers.instance(redis, webhooks=endpoints, webhook_retry_seconds=3600)
    instance.api.create(key=KEY)

    found = wait_for_listed(instance.api, 2)
    errors = {(one["host"], one["last_error"]) for one in found}
    assert errors == {(host, "status 500"), (host, "RemoteProtocolError")}
    assert "hunter" not in redis.contents() + instance.log

    without_them = servers.instance(redis).api
    assert [one["host"] for one in listed(without_them)] == [None, None]
    assert retry(without_them) == (0, False)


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
