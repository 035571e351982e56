"""No erasure or export is reported as complete while a damaged game contains the player."""

import pytest

from rednines.application.players import MOST_EVENTS, MOST_GAMES, MOST_PUT_OFF
from rednines.store.format import FORMAT
from tests.support.client import HUMAN, code, ok, refusal
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.pages import ids_of
from tests.support.players import ID, NAME, OTHER, PLAYER, erase, export
from tests.support.servers import KEY, MANAGE_KEY, OTHER_KEY, READ_KEY
from tests.support.stored import edit_game, shard_of

SEATS = (PLAYER, HUMAN, HUMAN, HUMAN)
# Ways to damage a game so that it cannot be loaded. Each takes a Redis client, the game's key and
# its event log's key.
DAMAGE = {
    "state cut short": lambda client, game, log: client.hset(
        game, "state", client.hget(game, "state")[:-9]
    ),
    "no state": lambda client, game, log: client.hdel(game, "state"),
    "no commit id": lambda client, game, log: client.hdel(game, "commit"),
    "an event lost": lambda client, game, log: client.rpop(log),
    "all events lost": lambda client, game, log: client.delete(log),
    "wrong type of game": lambda client, game, log: client.set(game, client.hget(game, "state")),
    "wrong type of log": lambda client, game, log: client.set(log, "text"),
}
# Ways to damage only the event log, so that the game's state still loads.
OF_EVENTS = {
    "an event": lambda client, game, log: client.lset(log, 1, "["),
    "the archive": lambda client, game, log: client.hset(game, "archive", "text"),
    "the archive lost": lambda client, game, log: client.hdel(game, "archive"),
}


@pytest.fixture
def games(api, clock):
    """Creates games for the player, and returns them newest first, as they are listed."""

    def make(count, key=KEY, seats=SEATS):
        return [clock.skip(0.001) or api.create(seats, key) for _ in range(count)][::-1]

    return make


@pytest.fixture
def spoil(redis):
    """Damages a game, and returns a function that repairs it."""

    def spoil(table, kind="state cut short"):
        keys = shard_of(table).game(table.id), shard_of(table).events(table.id)
        saved = {key: redis.client.dump(key) for key in keys}
        # A new commit id makes workers drop their cached copy.
        redis.client.hset(keys[0], "commit", "0" * 16)
        (DAMAGE | OF_EVENTS)[kind](redis.client, *keys)
        return lambda: [redis.client.restore(key, 0, saved[key], replace=True) for key in keys]

    return spoil


def erasure(api, key=KEY):
    return api.post("/v1/erasures", json={"external_id": ID}, auth=key)


def page(api, key=KEY, **query):
    return api.get("/v1/exports", params={"external_id": ID, **query}, auth=key)


def exported_until_refused(api, key=KEY, **query):
    """Return the ids of the games that were exported, and the refusal that followed them."""
    ids = []
    while (answer := page(api, key, **query)).is_success:
        ids += ids_of(answer.json()["games"])
        query["cursor"] = answer.json()["next_cursor"]
        assert query["cursor"], "the export was called complete"
    return ids, refusal(answer)


def damaged(table):
    return "game_damaged", {"game_id": table.id}


def ids(tables):
    return [table.id for table in tables]


def delete(table, auth=KEY, **headers):
    return table.send("DELETE", "", auth, headers=headers)


def is_erased(table):
    seat = ok(table.get(auth=KEY))["seats"][0]
    return (seat["erased"], seat["name"], seat["external_id"]) == (True, None, None)


@pytest.mark.parametrize("place", range(3), ids=["first", "middle", "last"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_the_rest_is_done_and_a_delete_lets_the_repeat_complete(
    api, redis, games, spoil, kind, place
):
    good = games(3)
    spoil(bad := good.pop(place), kind)

    for limit in (1, 2, 25):
        assert exported_until_refused(api, limit=limit) == (ids(good), damaged(bad))
    assert refusal(erasure(api)) == refusal(erasure(api)) == damaged(bad)
    assert all(map(is_erased, good))
    assert exported_until_refused(api) == ([], damaged(bad))

    ok(delete(bad), 204)

    assert (erase(api), export(api, PLAYER)) == ([0], [])
    assert [text for text in (ID, NAME, bad.id) if text in redis.contents()] == []
    assert (code(delete(bad)), metric(api, "unreadable_games")) == ("not_found", 0)


@pytest.mark.parametrize("kind", OF_EVENTS)
def test_damaged_events_stop_an_export_but_no_erasure_since_they_hold_no_name(
    api, redis, clock, games, spoil, kind
):
    good, (kept, deleted) = games(1), (clock.skip(1) or quick_game(api, seats=SEATS) for _ in "ab")
    if "archive" in kind:
        clock.advance(5)
    for table in (kept, deleted):
        spoil(table, kind)

    assert exported_until_refused(api, limit=1) == (ids(good), damaged(deleted))
    ok(delete(deleted), 204)
    assert exported_until_refused(api) == (ids(good), damaged(kept))

    assert (erase(api), export(api, PLAYER), is_erased(kept)) == ([2], [], True)
    assert (ID in redis.contents(), NAME in redis.contents()) == (False, False)


def test_a_damaged_game_that_the_player_has_left_counts_and_anothers_does_not(api, games, spoil):
    for table in games(1, OTHER_KEY) + games(1, seats=(OTHER, *SEATS[1:])):
        spoil(table)
    assert (erase(api), export(api, PLAYER)) == ([0], [])

    left = api.create(SEATS, KEY, {"manual_start": True})
    ok(left.leave(0, KEY), 204)
    spoil(left)
    assert refusal(erasure(api)) == refusal(page(api)) == damaged(left)


def test_staff_are_told_too_but_only_the_tenants_full_key_deletes_the_game(
    api, redis, games, spoil
):
    (bad,), anonymous = games(1), api.create()
    tag = bad.get(auth=KEY).headers["ETag"]
    spoil(bad), spoil(anonymous)
    for answer in (erasure(api, MANAGE_KEY), page(api, MANAGE_KEY), page(api, READ_KEY)):
        assert refusal(answer) == damaged(bad)

    callers = (None, MANAGE_KEY, READ_KEY, OTHER_KEY, bad.host, bad.tokens[0])
    assert [delete(bad, one).status_code for one in callers] == [401, 403, 403, 404, 500, 500]
    assert code(delete(bad, **{"If-Match": tag})) == "internal_error"
    assert code(delete(anonymous)) == "not_found"
    assert redis.client.exists(*(shard_of(one).game(one.id) for one in (bad, anonymous))) == 2
    ok(delete(bad), 204)


def test_a_newer_game_is_neither_called_damaged_nor_deleted(api, redis, games, spoil):
    bad, newer = games(2)
    spoil(bad)
    key = shard_of(newer).game(newer.id)
    state = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": state, "commit": "newer"})

    assert {code(erasure(api)), code(page(api)), code(delete(newer))} == {"unavailable"}
    assert redis.client.hget(key, "state") == state


def test_several_damaged_games_over_several_pages_are_named_in_turn(api, redis, games, spoil):
    tables = games(2 * MOST_GAMES + 10)
    bad = [tables[place] for place in (0, 24, 25, 26, 59)]
    good = [table for table in tables if table not in bad]
    for table, kind in zip(bad, DAMAGE, strict=False):
        spoil(table, kind)

    assert exported_until_refused(api) == (ids(good), damaged(bad[0]))
    for _ in range(2):
        assert ok(erasure(api)) == {"erased": MOST_GAMES, "has_more": True}
    assert refusal(erasure(api)) == damaged(bad[0])
    assert all(map(is_erased, good))

    for table in bad:
        assert refusal(erasure(api)) == refusal(page(api)) == damaged(table)
        ok(delete(table), 204)
    assert (erase(api), NAME in redis.contents()) == ([0], False)


def test_with_more_damaged_games_than_a_cursor_holds_an_export_stops_early(api, games, spoil):
    first, *bad, last = games(MOST_PUT_OFF + 3)
    for table in bad:
        spoil(table)

    assert exported_until_refused(api, limit=1) == ([first.id], damaged(bad[0]))
    ok(delete(bad[0]), 204)
    assert exported_until_refused(api, limit=1) == ([first.id, last.id], damaged(bad[1]))


def test_an_erasure_goes_past_a_whole_page_of_damaged_games(api, games, spoil):
    *bad, last = games(MOST_GAMES + 2)
    for table in bad:
        spoil(table)
    assert (refusal(erasure(api)), is_erased(last)) == (damaged(bad[0]), True)


def test_a_page_that_a_long_game_cuts_short_loses_no_damaged_game(api, redis, games, spoil):
    before, long, after, last = games(4)
    redis.client.rpush(shard_of(long).events(long.id), *['["options_changed",1,{}]'] * MOST_EVENTS)
    edit_game(redis, long, lambda game: {"version": game.version + MOST_EVENTS})
    mend_before, mend_after = spoil(before), spoil(after)

    first = ok(page(api))
    second = ok(page(api, cursor=first["next_cursor"]))
    mend_before(), mend_after()
    rest = export(api, PLAYER, cursor=second["next_cursor"])

    assert ids_of(first["games"]) == [long.id]
    assert ids_of(second["games"] + rest) == ids([last, before, after])


def test_an_export_goes_on_from_its_cursor_once_the_games_are_mended_or_deleted(api, games, spoil):
    mended, deleted, erased, good = games(4)
    whole = export(api, PLAYER)
    mend, _, mend_erased = map(spoil, (mended, deleted, erased))
    first = ok(page(api))
    cursor = first["next_cursor"]
    assert ids_of(first["games"]) == [good.id]
    assert refusal(page(api, cursor=cursor)) == damaged(mended)

    mend(), mend_erased()
    ok(erased.leave(0, KEY, erase=True), 204)
    assert exported_until_refused(api, cursor=cursor) == ([mended.id], damaged(deleted))
    ok(delete(deleted), 204)

    assert export(api, PLAYER, cursor=cursor) == whole[:1]
    (for_staff,) = export(api, PLAYER, MANAGE_KEY, cursor=cursor)
    assert (for_staff["hands_withheld"], for_staff["seats"][0]["hands"]) == (True, [])


def test_an_erasure_completes_once_the_game_is_mended(api, redis, games, spoil):
    (bad,) = games(1)
    mend = spoil(bad)
    assert refusal(erasure(api)) == damaged(bad)
    mend()
    assert (erase(api), NAME in redis.contents()) == ([1], False)


def test_a_cursor_with_other_games_in_it_tells_nothing_of_them(api, games, spoil):
    theirs, their_damaged = games(2, OTHER_KEY)
    spoil(their_damaged)
    (another_players,) = games(1, seats=(OTHER, *SEATS[1:]))
    for game_id in (*ids([theirs, their_damaged, another_players, api.create()]), "0" + "a" * 34):
        assert ok(page(api, cursor=f"end.{game_id}")) == {"games": [], "next_cursor": None}


def test_a_cursor_of_the_wrong_form_is_refused(api, games):
    (table,) = games(1)
    too_many = "end" + f".{table.id}" * (MOST_PUT_OFF + 1)
    for cursor in ("end.", "end.x", f"end.{table.id}x", f"x.{table.id}", "é", ".", too_many):
        assert code(page(api, cursor=cursor)) == "invalid_cursor", cursor
    assert code(page(api, cursor="x" * 1001)) == "invalid_request"
