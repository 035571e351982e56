"""Redis answers, and yet something is wrong with it or with its data."""

import re

import pytest

from rednines.api.stream import LOOK_SECONDS
from rednines.jobs import inspection
from rednines.store.keys import Queue
from tests.support.client import HUMAN, code, is_repeat, new_key, next_view, ok
from tests.support.cutter import Cutter
from tests.support.matches import quick_table
from tests.support.metrics import metric, scrape
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import Receiver, webhooks
from tests.support.round_trips import commands_sent
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.tools.freeze import dump


@pytest.fixture
def redis(servers):
    """A Redis of the test's own, which it may reconfigure."""
    return servers.redis()


@pytest.mark.parametrize(
    "damage",
    [lambda client, key: client.delete(key), lambda client, key: client.rpop(key)],
    ids=["all lost", "one lost"],
)
def test_a_game_whose_events_disagree_with_its_state_is_damaged(
    redis, instance, clock, rednines, damage
):
    table, sound = quick_table(instance.api), quick_table(instance.api)
    with table.stream(table.host) as messages:
        next_view(messages)
        damage(redis.client, shard_of(table).events(table.id))
        before = redis.client.dump(shard_of(table).game(table.id))

        assert code(table.play(0, OUT_IN_ONE)) == "internal_error"
        with commands_sent(redis) as commands:
            clock.skip(LOOK_SECONDS)
            assert list(messages)[-1].retry
    assert len(commands) < 30
    assert table.get("/stream", table.host, after=0).status_code == 500

    assert redis.client.dump(shard_of(table).game(table.id)) == before
    assert metric(instance.api, "unreadable_games") == 1
    assert f"{table.id}  the game is damaged" in rednines("games").stdout
    ok(sound.play(0, OUT_IN_ONE))


def test_a_shards_key_of_the_wrong_type_stops_a_commit_before_it_writes(servers, redis):
    table = quick_table(servers.instance(redis, webhooks=webhooks(Receiver().endpoint())).api)
    key, client = new_key(), redis.client

    def stored():
        """The stored data, except rate limits and presence, which even a read changes."""
        counts = re.compile(":(limit|presence):")
        return {name: value for name, value in dump(client).items() if not counts.search(name)}

    for name in set(shard_of(table).shared_keys) - {shard_of(table).claimed}:
        saved = client.dump(name)
        client.set(name, "text")
        before = stored()
        assert code(table.play(0, OUT_IN_ONE, key)) == "internal_error", name
        assert stored() == before, name
        client.delete(name)
        if saved:
            client.restore(name, 0, saved)

    answer = table.play(0, OUT_IN_ONE, key)
    assert (ok(answer)["status"], is_repeat(answer)) == ("finished", False)
    assert client.zscore(shard_of(table).queues[Queue.ARCHIVE], table.id)


def test_a_change_to_redis_after_the_start_is_logged_and_shown(redis, instance, clock):
    kinds = ("eviction", "durability", "acl")

    def faults():
        return [metric(instance.api, "redis_unfit", fault=kind) for kind in kinds]

    clock.run_jobs()
    assert faults() == [0, 0, 0]
    redis.client.config_set("maxmemory-policy", "volatile-lru", "appendonly", "no")
    redis.client.execute_command("ACL", "SETUSER", "default", "-pexpireat")

    clock.advance(inspection.PAUSE_SECONDS)
    assert faults() == [1, 1, 1]
    clock.advance(inspection.PAUSE_SECONDS)
    for cure in ("Set maxmemory-policy noeviction", "`appendonly yes`", "Add: +pexpireat"):
        assert instance.log.count(cure) == 1


def test_while_redis_refuses_writes_reads_and_streams_go_on(redis, instance):
    api, table = instance.api, quick_table(instance.api, options={"spectators": True})
    redis.client.config_set("min-replicas-to-write", 1)

    for auth in (table.tokens[0], table.host, KEY, None):
        with table.stream(auth, presence=True) as messages:
            assert next_view(messages) == ok(table.get(auth=auth, after_version=0))
        ok(table.get("/events", auth))
    for path in ("/v1/games", "/v1/results"):
        ok(api.get(path, auth=KEY))
    assert code(table.play(0, OUT_IN_ONE)) == code(api.get("/readyz")) == "unavailable"
    assert code(api.post("/v1/games", json={"seats": [HUMAN] * 4})) == "unavailable"
    assert "NOREPLICAS: too few replicas" in instance.log
    assert (metric(api, "redis_up"), metric(api, "redis_writable")) == (1, 0)

    with table.stream(table.tokens[1]) as messages:
        next_view(messages)
        redis.client.config_set("min-replicas-to-write", 0)
        ok(table.play(0, OUT_IN_ONE))
        assert next_view(messages)["status"] == "finished"


def test_a_scrape_takes_few_round_trips_however_many_games_are_damaged(servers, redis):
    exchanges = []
    relay = servers.run(Cutter(redis.port, lambda request, reply: request and exchanges.append(1)))
    api = servers.instance(redis, redis_url=f"redis://127.0.0.1:{relay.port}").api
    for table in [api.create() for _ in range(20)]:
        redis.client.delete(shard_of(table).events(table.id))
        assert table.get().status_code == 500

    exchanges.clear()
    assert "rednines_unreadable_games 20" in scrape(api)
    assert len(exchanges) <= 5


def test_a_key_of_the_wrong_type_is_a_500_for_its_game_alone(redis, instance):
    broken, sound = (instance.api.create(key=KEY) for _ in range(2))
    (key,) = redis.client.keys(f"*:game:{broken.id}")
    redis.client.set(key, "not a hash")

    answer = broken.get(auth=broken.host)
    assert answer.status_code == 500
    assert "Retry-After" not in answer.headers
    assert "WRONGTYPE" in instance.log
    sound.take_turn()
    assert [game["id"] for game in ok(instance.api.get("/v1/games", auth=KEY))["games"]] == [
        sound.id
    ]
    ok(instance.api.get("/readyz"))
