"""Redis is down or hangs. The benchmark measures how soon the answers come."""

import pytest

from tests.support.client import HUMAN, at_once, code, next_view
from tests.support.contract import OPERATIONS
from tests.support.metrics import metric
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, METRICS_TOKEN, SANDBOX_KEY, TENANTS
from tests.support.topologies import Cluster, SentinelGroup, frozen, killed
from tests.support.waiting import wait_until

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


def test_every_route_answers_while_redis_is_away_and_then_recovers(servers, setup):
    url, nodes = setup
    api = servers.instance(redis_url=url, rate_limits="on", tenants=TENANTS).api
    table = api.create(key=KEY, options={"rounds": 1} | LONG_CLOCK)
    # Use a second game, since a server that hangs still runs the commands later.
    target = api.create(key=KEY, options=LONG_CLOCK)

    credentials = dict.fromkeys(("submitPlay", "requestRematch"), target.tokens[0])
    credentials["getMetrics"] = METRICS_TOKEN

    def ask(name):
        method, path, _ = OPERATIONS[name]
        answer = api.request(
            method,
            path.format(game_id=target.id, seat=0),
            auth=credentials.get(name, SANDBOX_KEY if "/sandbox/" in path else KEY),
            json=BODIES.get(name),
        )
        if name in NEED_NO_REDIS:
            assert answer.status_code == 200, name
        elif name == "streamGame":
            assert (answer.status_code, answer.text[:6]) == (200, "retry:")
        else:
            assert code(answer) == "unavailable", name
            assert "Retry-After" in answer.headers

    for outage in (frozen, killed):
        with outage(*nodes):
            at_once(len(OPERATIONS), lambda number: ask(list(OPERATIONS)[number]))
            assert metric(api, "redis_up") == 0
        # A list needs every shard to answer, whereas /readyz needs only one.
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
