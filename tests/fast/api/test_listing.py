"""The lobby, a tenant's lists, and what erasure and expiry leave behind."""

from tests.support.client import BOT, HUMAN, OPEN, code, new_key, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, OTHER_KEY


def page(api, auth=None, **query):
    return ok(api.get("/v1/games", params=query, auth=auth))


def ids(api, auth=None, **query):
    return [game["id"] for game in page(api, auth, **query)["games"]]


def listed(api, key=None, **fields):
    return api.create([HUMAN, OPEN, BOT, BOT], key, {"listed": True}, **fields)


def test_the_lobby_has_listed_games_while_they_have_an_open_seat(api):
    api.create([OPEN] * 4)
    theirs, table = listed(api, KEY, metadata={"table": "t7"}), listed(api)
    assert (ids(api), ids(api, tenant="zenith")) == ([table.id], [])
    (shown,) = page(api, tenant="acme")["games"]
    assert (shown["id"], shown["metadata"]) == (theirs.id, None)
    table.join()
    assert ids(api) == []


def test_dead_tables_leave_the_anonymous_lobby_until_somebody_comes(api, clock):
    table, theirs = listed(api), listed(api, KEY)
    for one in (table, theirs):
        ok(one.leave(0), 204)
    clock.skip(60)
    assert (ids(api), ids(api, tenant="acme")) == ([], [theirs.id])
    table.join()
    assert ids(api) == [table.id]

    clock.skip(3599.999)
    assert ids(api) == [table.id]
    clock.skip(0.001)
    assert (ids(api), ids(api, tenant="acme")) == ([], [theirs.id])
    table.ready(0)
    assert ids(api) == [table.id]

    ok(table.update(listed=False))
    assert ids(api) == []
    ok(table.update(listed=True))
    assert ids(api) == [table.id]
    table.manage("/abort")
    assert ids(api) == []


def test_a_tenant_lists_the_games_that_wait_for_a_player(api):
    seats = [{"external_id": "u0"}, {"external_id": "u1"}, BOT, BOT]
    table, paused = api.create(seats, KEY), api.create(seats, KEY)
    paused.manage("/pause")
    assert ids(api, KEY, external_id="u0", on_turn=True) == [table.id]
    assert ids(api, KEY, external_id="u1", on_turn=True) == []
    assert code(api.get("/v1/games?on_turn=true", auth=KEY)) == "missing_parameter"


def test_paging_neither_skips_nor_repeats_while_games_come_and_go(api, clock):
    tables = {}
    for _ in range(15):  # Games share a creation time in threes, so some pages end within a tie.
        tables |= {table.id: table for table in (listed(api) for _ in range(3))}
        clock.skip(0.001)
    seen, query = [], {"limit": 7}
    while True:
        found = page(api, **query)
        seen += found["games"]
        listed(api)
        tables[found["games"][-1]["id"]].join()
        if not found["next_cursor"]:
            break
        query["cursor"] = found["next_cursor"]
    assert sorted(game["id"] for game in seen) == sorted(tables)
    assert seen == sorted(seen, key=lambda game: game["created_at"], reverse=True)
    for cursor in ("x", "é", "MDAwfHg", query["cursor"][:-4]):
        assert code(api.get("/v1/games", params={"cursor": cursor})) == "invalid_cursor"


def test_a_tenant_lists_its_own_games_by_status_and_player(api):
    ann = {"external_id": "ann |*~ é"}
    done = api.create([ann] + [BOT] * 3, KEY, {"rounds": 1}, first_deal=QUICK_DEAL)
    ok(done.play(0, OUT_IN_ONE))
    waiting = api.create([OPEN] * 4, KEY)
    waiting.join(KEY, **ann)
    playing = api.create(key=KEY)
    api.create([ann, BOT, BOT, BOT], OTHER_KEY)

    assert set(ids(api, KEY)) == {playing.id, waiting.id, done.id}
    assert ids(api, KEY, status="playing") == [playing.id]
    assert set(ids(api, KEY, **ann)) == {waiting.id, done.id}
    assert ids(api, KEY, status="finished", **ann) == [done.id]
    assert ids(api, KEY, external_id="ann") == []
    ok(waiting.leave(0, KEY), 204)
    assert ids(api, KEY, **ann) == [done.id]


def test_a_player_erased_from_their_games_is_nowhere_in_redis(api, redis):
    ann = {"name": "Annabel", "external_id": "user-4242"}
    seats, quick = (
        [ann, HUMAN, BOT, BOT],
        {"options": {"rounds": 1, "rematch": True, "spectators": True}, "first_deal": QUICK_DEAL},
    )
    waiting = api.create([OPEN] * 4, KEY)
    ok(waiting.post("/seats", KEY, ann, new_key()), 201)
    playing, left, done = (api.create(seats, KEY, **quick) for _ in range(3))
    ok(left.leave(0), 204)
    ok(done.play(0, OUT_IN_ONE))
    ok(done.post("/rematch", done.tokens[1]))
    ok((abandoned := api.create([ann, BOT, BOT, BOT], KEY)).leave(0), 204)
    assert "Annabel" in redis.contents()

    games = ids(api, KEY, external_id="user-4242")
    assert len(games) == 6
    tag = left.get().headers["ETag"]
    for game_id in games:
        ok(api.delete(f"/v1/games/{game_id}/seats/0?erase=true", auth=KEY), 204)
    assert "Annabel" not in redis.contents()
    assert "user-4242" not in redis.contents()
    assert not [
        entry
        for key in redis.client.keys("*:index")
        for entry in redis.client.zrange(key, 0, -1)
        if not entry.partition(b"|")[0].endswith(b":") and entry.startswith(b"games:")
    ]
    assert left.get(headers={"If-None-Match": tag}).status_code == 200
    assert (done.view()["winners"], abandoned.view()["status"]) == ([0], "abandoned")
    assert {code(one.get(auth=one.tokens[0])) for one in (playing, done)} == {"unauthorized"}


def busy_games(api):
    """Games with every kind of index entry."""
    body = {"seats": [{"external_id": "u1"}, OPEN, BOT, BOT], "options": {"listed": True}}
    body["metadata"] = {"match": "8841", "stake": "5"}
    created = api.post("/v1/games", json=body, auth=KEY, headers={"Idempotency-Key": "k"})
    others = [api.create(key=KEY).id, api.create([BOT] * 4, KEY).id]
    return [ok(created, 201)["game"]["id"], *others]


def test_a_deleted_game_leaves_nothing(servers, redis):
    api = servers.instance(redis, rate_limits="off").api  # Rate limits would add keys.
    for game_id in [*busy_games(api), api.create(key=KEY, options={"turn_seconds": 60}).id]:
        ok(api.delete(f"/v1/games/{game_id}", auth=KEY), 204)
    assert redis.keys_of_games() == []


def test_an_expired_game_leaves_nothing_and_a_running_clock_keeps_a_game(servers, redis, clock):
    api = servers.instance(redis, game_ttl_seconds=60, rate_limits="off").api
    timed = api.create(key=KEY, options={"turn_seconds": 600})
    gone = busy_games(api)
    # A game with a running turn clock would not expire.
    ok(api.post(f"/v1/games/{gone[1]}/pause", auth=KEY))
    # A tenant's game ends when it expires, and its result is kept for another lifetime.
    clock.advance(119.999)
    assert ok(api.get(f"/v1/games/{gone[0]}", auth=KEY))["end_reason"] == "expired"
    clock.advance(0.001)
    assert [one for one in gone if one in redis.contents()] == []
    assert code(api.get(f"/v1/games/{gone[0]}")) == "not_found"
    assert ids(api, KEY) == [timed.id]
    ok(api.delete(timed.path, auth=KEY), 204)
    assert redis.keys_of_games() == []
