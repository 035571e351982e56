"""Failing webhooks on a Cluster, and those that an earlier release left."""

from collections import Counter

import pytest

from tests.support.deliveries import listed, retry, wait_for_listed, wait_until_settled
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, owed, webhooks
from tests.support.release import start_release
from tests.support.servers import OTHER_KEY
from tests.support.stored import shard_of
from tests.support.topologies import Certificates, Cluster
from tests.support.waiting import wait_until


def test_deliveries_are_listed_and_retried_on_a_cluster_with_the_documented_acl(servers):
    cluster = Cluster(servers, Certificates(servers.folder("tls")))
    receiver = servers.receiver(lambda handler: 503)
    endpoints = webhooks(receiver.endpoint(), receiver.endpoint("zenith"))
    api = servers.instance(redis_url=cluster.url, webhooks=endpoints, webhook_retry_seconds=1).api
    tables, _ = [quick_game(api) for _ in range(8)], quick_game(api, OTHER_KEY)
    wait_until_settled(api, failed=27)

    first_ids = sorted({one.id for table in tables for one in receiver.attempts_for(table)})
    assert sorted(one["id"] for one in listed(api, limit=5)) == first_ids
    assert [one["game_id"] for one in listed(api, game_id=tables[0].id)] == [tables[0].id] * 3
    assert metric(api, "webhook_failed", tenant="acme") == 24

    receiver.answer = lambda handler: 204
    assert retry(api) == (24, False)

    wait_until_settled(api, failed=3)
    for table in tables:
        assert receiver.events_of(table) == owed(table.events(), DEFAULT_TYPES)
    assert sorted(one.id for one in receiver.accepted) == first_ids
    assert (listed(api), retry(api), len(listed(api, OTHER_KEY))) == ([], (0, False), 3)
    assert not [refusal for node in cluster.nodes for refusal in node.refusals()]


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_what_failed_under_an_earlier_release_is_listed_and_retried(
    request, servers, redis, release
):
    def answer(handler):
        return 204 if handler.attempt.body["type"] == "game_created" else 500

    receiver, types = servers.receiver(answer), ["game_created", *DEFAULT_TYPES]
    settings = {"webhooks": webhooks(receiver.endpoint(types=types))}
    source = request.getfixturevalue(release)
    old = start_release(servers, source, redis, **settings, webhook_retry_seconds=1)
    given_up = quick_game(old.api)
    wait_until_settled(old.api, failed=3)
    old.stop()
    old = start_release(servers, source, redis, **settings, webhook_retry_seconds=3600)
    waiting = quick_game(old.api)
    wait_until(
        lambda: any(
            name.startswith(b"hook:") and value.endswith(b" 1")
            for name, value in redis.client.hgetall(shard_of(waiting).game(waiting.id)).items()
        ),
        "the failure to be stored",
    )
    old.stop()
    first_ids = {one.id for one in receiver.attempts} - {one.id for one in receiver.accepted}
    receiver.accepted.clear()

    api = servers.instance(redis, **settings).api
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
