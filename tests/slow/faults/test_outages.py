"""Redis is down, hangs or is full."""

import re
import time

import pytest

from tests.support.client import BOT, HUMAN, OPEN, at_once, code, new_key, next_view, ok
from tests.support.contract import OPERATIONS
from tests.support.metrics import metric
from tests.support.notation import QUICK_DEAL
from tests.support.servers import KEY, METRICS_TOKEN, SANDBOX_KEY, TENANTS
from tests.support.topologies import Cluster, SentinelGroup, frozen, killed
from tests.support.waiting import wait_until

PROMISED_SECONDS = 2
NEED_NO_REDIS = {"getService", "getHealth", "getMetrics"}
BODIES = {
    "createGame": {"seats": [HUMAN] * 4},
    "submitPlay": {"cards": []},
    "joinGame": {},
    "addFault": {"fault": "slow"},
}


@pytest.fixture(params=["server", "sentinel", "cluster"])
def setup(request, servers):
    """A URL, and all the servers behind it."""
    if request.param == "server":
        redis = servers.redis()
        return redis.url, [redis]
    if request.param == "cluster":
        cluster = Cluster(servers)
        return cluster.url, cluster.nodes
    group = SentinelGroup(servers)
    return group.url, [*group.nodes, *group.sentinels]


def test_every_route_answers_in_time_while_redis_is_away_and_then_recovers(servers, setup):
    url, nodes = setup
    api = servers.instance(redis_url=url, rate_limits="on", tenants=TENANTS).api
    table = api.create(key=KEY, options={"rounds": 1})
    # Another game, since a server that only hangs still runs what it was sent.
    target = api.create(key=KEY)

    credentials = dict.fromkeys(("submitPlay", "requestRematch"), target.tokens[0])
    credentials["getMetrics"] = METRICS_TOKEN

    def ask(name):
        method, path, _ = OPERATIONS[name]
        started = time.monotonic()
        answer = api.request(
            method,
            path.format(game_id=target.id, seat=0),
            auth=credentials.get(name, SANDBOX_KEY if "/sandbox/" in path else KEY),
            json=BODIES.get(name),
        )
        seconds = time.monotonic() - started
        if name in NEED_NO_REDIS:
            assert answer.status_code == 200, name
        elif name == "streamGame":
            assert (answer.status_code, answer.text[:6]) == (200, "retry:")
        else:
            assert code(answer) == "unavailable", name
            assert "Retry-After" in answer.headers
        return seconds

    for outage in (frozen, killed):
        with outage(*nodes):
            # The best of a few tries: a busy machine can delay any one answer.
            late = list(OPERATIONS)
            for _ in range(4):
                seconds = at_once(len(late), lambda number, late=late: ask(late[number]))
                print(outage.__name__, f"{max(seconds):.2f} s")
                late = [n for n, s in zip(late, seconds, strict=True) if s >= PROMISED_SECONDS]
                if not late:
                    break
            assert not late
            assert metric(api, "redis_up") == 0
        # A list needs every shard, where /readyz is content with one.
        wait_until(lambda: api.get("/v1/games").is_success, "the service to recover", seconds=60)
        assert api.get("/readyz").is_success
        with table.stream(table.host) as messages:
            version = next_view(messages)["version"]
            played = table.take_turn()
            assert next_view(messages)["version"] == played["version"] > version


def test_a_stream_that_is_open_when_redis_dies_is_told_to_come_back(servers):
    redis = servers.redis()
    table = servers.instance(redis).api.create()
    with table.stream(table.host) as messages:
        next_view(messages)
        redis.kill()
        assert list(messages)[-1].retry


def test_a_full_redis_refuses_changes_whole_and_goes_on_with_reads_and_deletes(servers):
    redis = servers.redis(appendfsync="everysec")
    api = servers.instance(redis, rate_limits="on").api
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    waiting = api.create([HUMAN, OPEN, BOT, BOT], KEY)
    metadata = {f"field{number}": "x" * 100 for number in range(8)}
    body, made = {"seats": [HUMAN] * 16, "metadata": metadata}, [table.id, waiting.id]

    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] + 300_000)
    while (answer := api.post("/v1/games", json=body, auth=KEY)).is_success:
        made.append(answer.json()["game"]["id"])
        assert len(made) < 1000
    assert code(answer) == "unavailable"
    assert len(made) > 2
    # Buffers come and go, so only a lower limit keeps it full.
    redis.client.config_set("maxmemory", 1)

    stored, view, key = _games_in(redis), table.view(0), new_key()
    assert code(table.play(0, "AS", key, end_turn=False)) == "unavailable"
    assert code(waiting.post("/seats", KEY, {})) == "unavailable"
    assert code(waiting.post("/start", KEY)) == "unavailable"
    assert code(api.post("/v1/games", json=body, auth=KEY)) == "unavailable"
    # Still ready, or the deletes that cure it could not arrive. The alert needs no traffic.
    assert (api.get("/readyz").status_code, metric(api, "redis_writable")) == (200, 0)
    assert redis.client.info("errorstats")["errorstat_OOM"]["count"] >= 6
    assert _games_in(redis) == stored

    assert table.view(0) == view
    assert len(table.events()) == view["version"]
    with table.stream(table.tokens[0]) as messages:
        assert next_view(messages) == view
    assert ok(api.get("/v1/games", auth=KEY))["games"][0]["id"] == made[-1]
    assert metric(api, "stored_games") == len(made)
    for game_id in made[1:]:
        ok(api.delete(f"/v1/games/{game_id}", auth=KEY), 204)

    redis.client.config_set("maxmemory", 0)
    assert metric(api, "redis_writable") == 1
    assert "Idempotency-Replayed" not in table.play(0, "AS", key, end_turn=False).headers
    assert table.view()["version"] > view["version"]
    ok(api.delete(table.path, auth=KEY), 204)
    assert (_games_in(redis), redis.client.keys("*:presence:*")) == ({}, [])


def _games_in(redis):
    """Without what a load counts: the limit, and the seat's presence."""
    keys = (key for key in redis.keys_of_games() if not re.search(b":(limit|presence):", key))
    return {key: redis.client.dump(key) for key in keys}
