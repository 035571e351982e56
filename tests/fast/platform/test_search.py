"""A search finds exactly what a filter over all of the tenant's games does."""

import random
import subprocess
import sys
from itertools import combinations

import pytest

from rednines.application import clock
from rednines.rules.values import replace
from rednines.settings import Settings
from rednines.store.format import FORMAT
from rednines.store.keys import Queue
from rednines.store.redis_store import Store
from rednines.table.events import Change
from tests.support.client import BOT, HUMAN, OPEN, code, ok, refusal
from tests.support.matches import quick_game, quick_table
from tests.support.notation import OUT_IN_ONE
from tests.support.pages import every_game, ids_of, pages
from tests.support.release import start_release
from tests.support.servers import KEY, OTHER_KEY, READ_KEY, SANDBOX_KEY, TENANTS
from tests.support.stored import shard_of
from tests.support.tables import new_game
from tests.support.waiting import wait_until

LABELS = [
    *(("match", value) for value in ("88", "8841", "8841 ", "", "88|41", "%38", "a+b", "*", "~")),
    *(("match", value) for value in ('"it\'s"', "é", "e\u0301", "牌局", "x\ny\0", "results:a")),
    *(("Match", "88"), ("match8", "8"), ("", "match88"), ("a b|:", "c&d=e")),
    ("🂡" * 64, "🂱" * 256),
]
# The job looks every ten minutes. These are its first three looks.
LOOKS = """
from gevent import monkey; monkey.patch_all()
from rednines.application.service import Service
from rednines.jobs.upgrade import Upgrade
from rednines.settings import read_settings
upgrade = Upgrade(Service(read_settings()))
for _ in range(3): upgrade.look()
"""


@pytest.fixture(scope="module")
def redis(module_servers):
    return module_servers.redis(appendfsync="no")


@pytest.fixture(scope="module")
def api(module_servers, redis):
    return module_servers.instance(redis, tenants=TENANTS).api


def search(api, key=KEY, **query):
    return ids_of(every_game(api, "/v1/games", key, **query))


def label(name, value):
    return {"metadata_name": name, "metadata_value": value}


def seed_games(api, chance, count):
    """In every status, with rematches. Every release takes these requests."""
    tables = []
    for number in range(count):
        seats = [{"external_id": one} for one in chance.sample(("u0", "u1", "u2"), 2)]
        metadata = {"stake": chance.choice("12"), "match": str(chance.randrange(6))}
        fields = {"metadata": metadata if number % 7 else None}
        if number % 4 == 0:
            table = api.create([*seats, OPEN, BOT], KEY, **fields)
        else:
            table = quick_table(api, seats=[*seats, HUMAN, HUMAN], **fields)
        if number % 4 == 2:
            ok(table.play(0, OUT_IN_ONE))
        elif number % 4 == 3:
            for seat in range(4):
                ok(table.leave(3 - seat), 204)
        tables.append(table)
    return tables


def passes(game, query):
    players = [seat["external_id"] for seat in game["seats"]]
    if query.get("on_turn"):
        players = [players[game["round"]["turn"]]] if game["round"] else []
    value = (game["metadata"] or {}).get(query.get("metadata_name"))
    return (
        query.get("status", game["status"]) == game["status"]
        and ("external_id" not in query or query["external_id"] in players)
        and value == query.get("metadata_value")
        and query.get("created_after", "") <= game["created_at"] < query.get("created_before", "~")
    )


def check_searches(api, game_ids, chance, most_filters):
    """Each set of filters. The games are read one by one, so that no list is taken on trust."""
    games = [ok(api.get(f"/v1/games/{one}", auth=KEY)) for one in game_ids]
    games.sort(key=lambda game: (game["created_at"], game["id"]), reverse=True)
    half = len(games) // 2
    filters = (
        lambda: chance.choice((label("stake", "1"), label("stake", "2"), label("match", "3"))),
        lambda: {"created_after": chance.choice(games[half:])["created_at"]},
        lambda: {"created_before": chance.choice(games[:half])["created_at"]},
        lambda: {"status": chance.choice(("waiting", "playing", "finished", "abandoned"))},
        lambda: (
            {"external_id": chance.choice(("u0", "u1"))} | chance.choice(({}, {"on_turn": True}))
        ),
    )
    found = []
    for chosen in (one for size in range(most_filters + 1) for one in combinations(filters, size)):
        query = {name: value for make in chosen for name, value in make().items()}
        found.append(search(api, limit=chance.choice((2, 5, 100)), **query))
        assert found[-1] == ids_of(game for game in games if passes(game, query)), query
    assert sum(map(bool, found)) > len(found) / 2


def test_each_set_of_filters_finds_what_a_filter_over_all_games_does(servers):
    api, chance = servers.instance(servers.redis(appendfsync="no")).api, random.Random(1)
    game_ids = [table.id for table in seed_games(api, chance, 40)]
    parent = quick_game(api, options={"rematch": True}, metadata={"stake": "1", "match": "3"})
    game_ids += [parent.id, parent.rematch(0).id]
    api.create(key=OTHER_KEY, metadata={"stake": "1", "match": "3"})
    check_searches(api, game_ids, chance, 5)
    assert search(api, **label("match", "3"))[:2] == game_ids[:-3:-1]


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_the_games_of_an_earlier_release_are_found_at_each_step_of_an_upgrade(
    request, servers, release
):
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


def test_any_text_is_found_whole_and_is_in_no_index(api, redis):
    tables = [api.create(key=KEY, metadata={name: value}) for name, value in LABELS]
    for table, one in zip(tables, LABELS, strict=True):
        assert search(api, READ_KEY, **label(*one)) == [table.id], one
    assert (
        search(api, **label("match", "8")) == search(api, OTHER_KEY, **label("match", "88")) == []
    )
    entries = [
        one for key in redis.client.keys("*:index") for one in redis.client.zrange(key, 0, -1)
    ]
    assert [entry for entry in entries if b"match" in entry or not entry.isascii()] == []


def test_a_time_may_have_any_zone_and_any_year(api):
    table = api.create(key=KEY, metadata={"zones": "z"})
    created_at, only = table.view()["created_at"], label("zones", "z")
    for time, is_later in (
        (created_at, False),
        (created_at.replace("Z", "+00:01"), False),
        (created_at.replace("Z", "-00:01"), True),
        ("0001-01-01T00:00:00+23:59", False),
        ("1970-01-01T00:00:00Z", False),
        ("9999-12-31T23:59:59.999999999-23:59", True),
    ):
        assert search(api, created_before=time, **only) == [table.id] * is_later, time
        assert search(api, created_after=time, **only) == [table.id] * (not is_later), time
    assert search(api, created_after="2100-01-01T00:00:00Z", created_before=created_at) == []


def test_games_of_one_instant_are_in_one_period_and_on_one_page_each(api):
    start, end = "1971-01-01T00:00:00Z", "2199-01-01T00:00:00Z"
    early, late = (
        sorted((api.create(key=SANDBOX_KEY, frozen_time=time).id for _ in "abc"), reverse=True)
        for time in (start, end)
    )
    assert search(api, SANDBOX_KEY, created_after=start, created_before=end, limit=1) == early
    assert search(api, SANDBOX_KEY, created_after=end, limit=1) == late


def test_a_bad_filter_is_refused_by_its_cause(api):
    def refused(key=KEY, **query):
        return api.get("/v1/games", params=query, auth=key)

    assert refusal(refused(metadata_name="a")) == ("missing_parameter", {"name": "metadata_value"})
    assert refusal(refused(metadata_value="")) == ("missing_parameter", {"name": "metadata_name"})
    for name in ("created_after", "created_before"):
        for time in ("yesterday", "2027-01-31", "2027-01-31T18:00:00", "2027-02-30T18:00:00Z", "1"):
            problem = ok(refused(**{name: time}), 422)
            assert f"{name} must be a time in RFC 3339" in problem["detail"]
        response = refused(None, **{name: "1970-01-01T00:00:00Z"})
        assert refusal(response) == ("forbidden", {"field": name})
    for name, query in (("name", label("n" * 65, "v")), ("value", label("n", "v" * 257))):
        assert f"metadata_{name} must be" in ok(refused(**query), 422)["detail"]
    assert refusal(refused(None, **label("", ""))) == ("forbidden", {"field": "metadata_name"})


def test_a_search_does_not_pass_over_a_game_in_a_newer_format(api, redis):
    table = api.create(key=KEY, metadata={"format": "newer"})
    key = shard_of(table).game(table.id)
    state = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": state, "commit": "newer"})
    assert code(api.get("/v1/games", params=label("format", "newer"), auth=KEY)) == "unavailable"
    redis.client.delete(key)


def test_a_page_reads_a_bounded_part_of_the_shortest_list(api, redis):
    store, opened = Store(Settings(redis_url=redis.url)).games, new_game()
    wanted = api.create([{"external_id": "u1"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "5"})
    now = clock.now() + 60_000
    for number in range(2020):
        # Half have the player, and the others the stake.
        game = replace(opened.game, id=_id_beside(wanted, number), tenant="zenith")
        change = Change(replace(game, created_at=now, expires_at=now + 3_600_000))
        change.events += opened.events
        if number % 2:
            change.update(metadata={"stake": "5"})
        else:
            change.update_seat(0, external_id="u1")
        assert store.commit([change], {}, now)
    rare = api.create([{"external_id": "u2"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "5"})
    odd = api.create([{"external_id": "u1"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "6"})

    def found(player, stake):
        query = label("stake", stake) | {"external_id": player}
        return list(map(ids_of, pages(api, "/v1/games", OTHER_KEY, **query)))

    assert (found("u2", "5"), found("u1", "6")) == ([[rare.id]], [[odd.id]])
    assert found("u1", "5") == [[], [wanted.id]]


def _id_beside(table, number):
    """An id in the table's shard, which its first character names."""
    return table.id[0] + "".join("abcdefghij"[int(digit)] for digit in f"{number:034}")
