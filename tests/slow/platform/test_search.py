"""A search finds the games of an earlier release."""

import random

import pytest

from rednines.store.keys import Queue
from tests.support.client import ok
from tests.support.pages import every_game, ids_of
from tests.support.release import start_release
from tests.support.searches import check_searches, search, seed_games
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.support.waiting import wait_until


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_the_games_of_an_earlier_release_are_found_after_an_upgrade(request, servers, release):
    redis, chance = servers.redis(appendfsync="no"), random.Random(2)
    old = start_release(servers, request.getfixturevalue(release), redis)
    tables = seed_games(old.api, chance, 12)
    finished, key = tables[2], shard_of(tables[2]).game(tables[2].id)
    if release == "last_release":
        redis.client.zadd(shard_of(finished).queues[Queue.ARCHIVE], {finished.id: 1})
        redis.client.zadd(shard_of(finished).alarms, {Queue.ARCHIVE.value: 1})
        wait_until(lambda: redis.client.hexists(key, "archive"), "the game to be packed")
    stored, first_page = redis.client.hgetall(key), ok(old.api.get("/v1/games?limit=5", auth=KEY))
    older = ids_of(every_game(old.api, "/v1/games"))[5:]
    results = ids_of(every_game(old.api, "/v1/games?status=finished"))
    old.stop()

    api = servers.instance(redis).api
    assert "games:acme::|" not in redis.contents()
    assert redis.client.hgetall(key) == stored
    assert set(ids_of(every_game(api, "/v1/games?status=finished"))) == set(results)
    game_ids = [table.id for table in tables + seed_games(api, chance, 4)]
    check_searches(api, game_ids, chance, 2)
    assert search(api, cursor=first_page["next_cursor"]) == older

    for game_id in game_ids:
        ok(api.delete(f"/v1/games/{game_id}", auth=KEY), 204)
    assert redis.keys_of_games() == []
