"""The migration that runs at start-up, on data that the 1.x releases stored."""

import pytest

from rednines.migration import migrate, not_migrated
from rednines.store.connection.base import Unavailable
from rednines.store.format import FORMAT, is_outdated
from rednines.store.keys import Keys
from rednines.table.verify import verify_record
from tests.fast.store.thawing import DAY, FILES, FIRST, Fixture
from tests.support.client import code, ok
from tests.support.round_trips import commands_sent
from tests.support.servers import KEY, OTHER_KEY
from tests.support.stored import state_of
from tests.tools.freeze import as_shown
from tests.tools.frozen_games import deliveries, lists, searches

KEYS = Keys("rednines")
EARLIER = [file for file in FILES if int(file.stem.partition("-")[0]) < FORMAT and file != FIRST]


@pytest.fixture(params=EARLIER, ids=lambda file: file.stem)
def fixture(request, servers, redis):
    return Fixture(request.param, servers, redis)


def owing_a_result(api):
    """The ids of the tenants' unfinished games, each with its tenant's key."""
    return {
        game["id"]: key
        for key in (KEY, OTHER_KEY)
        for status in ("waiting", "playing")
        for game in ok(api.get(f"/v1/games?status={status}&limit=100", auth=key))["games"]
    }


def in_the_old_list(redis):
    start = "games:acme::|"
    return sum(redis.client.zlexcount(one.index, f"[{start}", f"({start}~") for one in KEYS.shards)


def test_only_the_games_that_owe_a_result_are_stored_again_and_none_changes(fixture, redis):
    instance = fixture.years_later(is_migrated=False)
    tables = fixture.tables(instance.api).values()
    owing = [table for table in tables if table.id in owing_a_result(instance.api)]
    shown, states = list(map(as_shown, owing)), {one: state_of(redis, one) for one in tables}
    assert len(owing) > 3
    assert all(is_outdated(states[table]) for table in owing)

    migrate(instance.service)

    assert [table for table in tables if state_of(redis, table) != states[table]] == owing
    assert not any(is_outdated(state_of(redis, table)) for table in owing)
    assert list(map(as_shown, owing)) == shown


def test_the_games_move_to_todays_lists_and_a_second_start_only_asks(fixture, redis):
    instance = fixture.years_later(is_migrated=False)
    assert in_the_old_list(redis)
    migrate(instance.service)
    assert not in_the_old_list(redis)
    assert lists(instance.api) == fixture.frozen["lists"]
    assert any(ids for url, ids in searches(instance.api).items() if "metadata" in url)

    with commands_sent(redis, jobs_run=False) as commands:
        migrate(instance.service)
    assert commands == ["HGET"] * 16


def test_a_migration_that_is_cut_short_is_finished_by_the_next_start(fixture, redis):
    instance = fixture.years_later(is_migrated=False)
    redis.client.config_set("maxmemory", 1)
    try:
        with pytest.raises(Unavailable, match="OOM"):
            migrate(instance.service)
    finally:
        redis.client.config_set("maxmemory", 0)
    assert in_the_old_list(redis)
    migrate(instance.service)
    assert not in_the_old_list(redis)
    assert lists(instance.api) == fixture.frozen["lists"]


def test_a_tenant_can_still_delete_an_old_game_that_is_damaged(fixture, redis):
    instance = fixture.years_later(is_migrated=False)
    table = fixture.tables(instance.api)["waiting"]
    redis.client.hset(KEYS.of_game(table.id).game(table.id), "state", "junk")
    migrate(instance.service)
    assert not in_the_old_list(redis)
    assert code(instance.api.delete(table.path, auth=OTHER_KEY)) == "not_found"
    ok(instance.api.delete(table.path, auth=KEY), 204)


def test_a_delivery_that_an_earlier_release_gave_up_joins_its_tenants_list(fixture):
    instance = fixture.years_later(is_migrated=False)
    table = fixture.tables(instance.api)["failed webhook"]
    assert deliveries(instance.api, table) == []
    migrate(instance.service)
    assert [one["type"] for one in deliveries(instance.api, table)] == ["game_created"]


def test_an_old_game_gets_its_result_though_the_service_is_down_when_it_expires(
    fixture, redis, clock
):
    instance = fixture.years_later(is_migrated=False)
    api, tables = instance.api, fixture.tables(instance.api)
    owing = owing_a_result(api)
    migrate(instance.service)
    clock.skip(100 * DAY)
    assert code(tables["vacated"].get()) == "not_found"  # It is anonymous.

    clock.run_jobs()
    for game_id, key in owing.items():
        results = {game["id"]: game for game in ok(api.get("/v1/results", auth=key))["games"]}
        assert results[game_id]["end_reason"] == "expired"
        verify_record(ok(api.get(f"/v1/games/{game_id}/record", auth=key)))


def test_a_full_redis_that_holds_no_old_game_does_not_put_the_migration_off(servers):
    """Otherwise no expired game would be removed, just when the memory is needed."""
    redis = servers.redis()
    service = servers.instance(redis).service
    redis.client.config_set("maxmemory", 1)
    migrate(service)
    assert not_migrated(service.store.client, KEYS) == []
