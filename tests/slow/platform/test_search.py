"""A search finds the games of an earlier release."""

import random
import subprocess
import sys

import pytest

from rednines.store.format import FORMAT
from rednines.store.keys import Queue
from tests.support.client import ok
from tests.support.pages import every_game, ids_of
from tests.support.release import start_release
from tests.support.searches import check_searches, label, search, seed_games
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.support.waiting import wait_until

# The job looks every ten minutes. These are its first three looks.
LOOKS = """
from gevent import monkey; monkey.patch_all()
from rednines.application.clock import Clock
from rednines.application.service import Service
from rednines.jobs.upgrade import Upgrade
from rednines.metrics import Metrics
from rednines.settings import read_settings
upgrade = Upgrade(Service(read_settings(), Clock(), Metrics()))
for _ in range(3): upgrade.look()
"""


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_the_games_of_an_earlier_release_are_found_at_each_step_of_an_upgrade(
    request, servers, redis, release
):
    chance = random.Random(2)
    old = start_release(servers, request.getfixturevalue(release), redis)
    tables = seed_games(old.api, chance, 12)
    finished, key = tables[2], shard_of(tables[2]).game(tables[2].id)
    if release == "last_release":
        redis.client.zadd(shard_of(finished).queues[Queue.ARCHIVE], {finished.id: 1})
        redis.client.zadd(shard_of(finished).alarms, {Queue.ARCHIVE.value: 1})
        wait_until(lambda: redis.client.hexists(key, "archive"), "the game to be packed")
    stored, first_page = redis.client.hgetall(key), ok(old.api.get("/v1/games?limit=5", auth=KEY))
    older = ids_of(every_game(old.api, "/v1/games"))[5:]

    new = servers.instance(redis)
    api = new.api
    game_ids = [table.id for table in tables + seed_games(api, chance, 4)]
    check_searches(api, game_ids, chance, 2)
    if release == "last_release":  # Release 1.0.0 answers 503.
        assert finished.id in search(old.api)

    results = ok(api.get("/v1/results", auth=KEY))
    subprocess.run([sys.executable, "-c", LOOKS], env=new.env, check=True)
    assert "games:acme::|" not in redis.contents()
    assert int(redis.client.get("rednines:format")) == FORMAT
    assert (redis.client.hgetall(key), ok(api.get("/v1/results", auth=KEY))) == (stored, results)
    check_searches(api, game_ids, chance, 2)
    assert search(api, cursor=first_page["next_cursor"]) == older

    # An old instance that stays on after the job has ended writes old entries again.
    game_ids.append(finished.rematch(0).id)
    labels = label("match", ok(finished.get(auth=KEY))["metadata"]["match"])
    assert {finished.id, game_ids[-1]} <= set(search(api, **labels))
    old.stop()
    for game_id in game_ids:
        ok(api.delete(f"/v1/games/{game_id}", auth=KEY), 204)
    assert redis.keys_of_games() == [b"rednines:format"]
