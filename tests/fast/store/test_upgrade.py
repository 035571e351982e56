"""The job that brings the games of earlier releases up to date, on what those releases stored."""

import pytest

from rednines.jobs.upgrade import PAUSE_SECONDS, Upgrade
from rednines.store import index
from rednines.store.format import FORMAT, is_outdated
from rednines.store.keys import Keys, Queue
from rednines.table.verify import verify_record
from tests.fast.store.thawing import DAY, FILES, FIRST, Fixture
from tests.support.client import code, ok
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
        for game in ok(api.get("/v1/games?limit=100", auth=key))["games"]
        if game["status"] in ("waiting", "playing")
    }


def in_the_old_list(redis):
    start = index.of_earlier_releases("acme")
    return sum(redis.client.zlexcount(one.index, f"[{start}", f"({start}~") for one in KEYS.shards)


def test_only_the_games_that_owe_a_result_are_stored_again_and_none_changes(fixture, redis):
    instance = fixture.years_later()
    api, tables = instance.api, fixture.tables(instance.api).values()
    owing = [table for table in tables if table.id in owing_a_result(api)]
    shown, states = list(map(as_shown, owing)), {one: state_of(redis, one) for one in tables}
    assert len(owing) > 3
    assert all(is_outdated(states[table]) for table in owing)

    Upgrade(instance.service).look()

    assert [table for table in tables if state_of(redis, table) != states[table]] == owing
    assert not any(is_outdated(state_of(redis, table)) for table in owing)
    assert list(map(as_shown, owing)) == shown


def test_the_second_look_lists_the_games_again_and_the_third_ends_the_work(fixture, redis):
    instance = fixture.years_later()
    api, upgrade = instance.api, Upgrade(instance.service)
    found, progress = (lists(api), searches(api)), []
    assert any(ids for url, ids in found[1].items() if "metadata" in url)
    for _ in range(3):
        upgrade.look()
        assert (lists(api), searches(api)) == found
        progress.append((in_the_old_list(redis) > 0, redis.client.get(KEYS.format)))
    assert progress == [(True, None), (False, None), (False, b"%d" % FORMAT)]

    before = redis.client.info("commandstats")["cmdstat_zrevrangebylex"]["calls"]
    Upgrade(instance.service).look()
    assert redis.client.info("commandstats")["cmdstat_zrevrangebylex"]["calls"] == before


def test_a_worker_looks_when_it_starts_and_then_after_each_pause(servers, redis, clock):
    Fixture(FIRST, servers, redis).years_later()
    clock.advance(PAUSE_SECONDS - 0.001)
    assert in_the_old_list(redis)
    clock.advance(0.001)
    assert (in_the_old_list(redis), redis.client.get(KEYS.format)) == (0, None)
    clock.advance(PAUSE_SECONDS)
    assert redis.client.get(KEYS.format) == b"%d" % FORMAT


def test_a_delivery_that_an_earlier_release_gave_up_joins_its_tenants_list(fixture):
    instance = fixture.years_later()
    table = fixture.tables(instance.api)["failed webhook"]
    assert deliveries(instance.api, table) == []
    Upgrade(instance.service).look()
    assert [one["type"] for one in deliveries(instance.api, table)] == ["game_created"]


def test_an_old_game_gets_its_result_though_the_service_is_down_when_it_expires(
    fixture, redis, clock
):
    instance = fixture.years_later()
    api, tables = instance.api, fixture.tables(instance.api)
    owing = owing_a_result(api)
    Upgrade(instance.service).look()
    clock.skip(100 * DAY)
    assert code(tables["vacated"].get()) == "not_found"  # It is anonymous.

    clock.run_jobs()
    for game_id, key in owing.items():
        results = {game["id"]: game for game in ok(api.get("/v1/results", auth=key))["games"]}
        assert results[game_id]["end_reason"] == "expired"
        verify_record(ok(api.get(f"/v1/games/{game_id}/record", auth=key)))


def test_the_sweep_saves_an_old_game_that_no_look_has_found(servers, redis, clock):
    fixture = Fixture(FIRST, servers, redis)
    table = fixture.tables(fixture.years_later().api)["waiting"]
    clock.skip(30 * DAY)
    assert is_outdated(state_of(redis, table))
    clock.run_jobs(Queue.EXPIRY, Queue.CLOCKS)
    assert table.view()["end_reason"] == "expired"
