"""exportPlayer gives what erasePlayer would find, and only what is that player's own."""

import json
from itertools import chain

import pytest

from rednines.application.players import MOST_EVENTS, MOST_GAMES
from rednines.rules.cards import sort_hand
from rednines.store.format import FORMAT
from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.matches import quick_game, quick_table
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.pages import ids_of, pages
from tests.support.players import (
    OTHER,
    SEED,
    check_leaver,
    export,
    leave_in_round_two,
    types,
)
from tests.support.servers import KEY, MANAGE_KEY, NAMED_KEY, OTHER_KEY, READ_KEY
from tests.support.stored import edit_game, shard_of


@pytest.fixture
def player():
    return {"external_id": "user |é 1", "name": "Zebediah"}


def only_seat(api, player, key=KEY):
    ((seat,),) = (game["seats"] for game in export(api, player, key))
    return seat


def test_it_lists_exactly_the_games_that_an_erasure_then_changes(api, redis, player):
    seats, options = (player, OTHER, HUMAN, HUMAN), {"rematch": True}
    waiting, left_waiting, replaced = (api.create([OPEN] * 4, KEY) for _ in range(3))
    for table in (waiting, left_waiting, replaced):
        table.join(KEY, **player)
    _, left_playing, aborted = (
        api.create(seats, KEY, metadata={"rival": "Somebody"}) for _ in "abc"
    )
    for table in (left_waiting, replaced, left_playing):
        ok(table.leave(0, KEY), 204)
    replaced.join(KEY, **OTHER)
    ok(aborted.post("/abort", KEY))
    reserved, accepted, declined = (quick_game(api, seats=seats, options=options) for _ in "abc")
    reserved.rematch(1), accepted.rematch(0), declined.rematch(1)
    ok(declined.send("DELETE", "/rematch", declined.tokens[0]), 204)
    ok(api.create(seats, KEY).leave(0, KEY, erase=True), 204)
    api.create([OTHER, HUMAN, HUMAN, HUMAN], KEY)
    theirs = api.create(seats, OTHER_KEY)

    def states():
        keys = redis.client.keys("*:game:*")
        return {key.decode().rpartition(":")[2]: redis.client.hget(key, "commit") for key in keys}

    games, before = export(api, player, limit=5), states()
    assert ids_of(export(api, player, OTHER_KEY)) == [theirs.id]
    assert ids_of(export(api, player, READ_KEY)) == ids_of(games)
    ok(api.post("/v1/erasures", json={"external_id": player["external_id"]}, auth=KEY))

    changed = [game_id for game_id, commit in states().items() if commit != before[game_id]]
    assert (sorted(ids_of(games)), len(games)) == (sorted(changed), 12)
    assert {seat["external_id"] for game in games for seat in game["seats"]} == {
        player["external_id"]
    }
    assert [word for word in OTHER.values() if word in json.dumps(games)] == []
    assert export(api, player) == []


def test_it_has_the_hands_and_plays_that_the_record_gives_that_seat(api, player):
    table = api.create([BOT, player, BOT, BOT], KEY, {"rounds": 2}, seed=SEED)
    table.finish()
    record, seat = ok(table.get("/record", KEY)), only_seat(api, player)

    assert seat["hands"] == [
        {"round": number, "cards": list(sort_hand(deal[1]))}
        for number, deal in enumerate(record["deals"], 1)
    ]
    plays = [
        (event["seq"], event["at"], event.get("cards", []))
        for event in record["events"]
        if event["type"] in ("cards_played", "passed") and event["seat"] == 1
    ]
    assert [(play["seq"], play["at"], play["cards"]) for play in seat["plays"]] == plays
    last = [one["card"] for play in seat["plays"] if play["round"] == 2 for one in play["cards"]]
    assert sorted(last + table.view(1)["you"]["hand"]) == sorted(record["deals"][1][1])
    shown = record["game"]["seats"][1]
    for name in ("seat", "name", "external_id", "left", "round_scores", "place", "forfeited"):
        assert seat[name] == shown[name]
    assert SEED not in json.dumps(export(api, player))


@pytest.mark.parametrize("staff_key", [READ_KEY, MANAGE_KEY])
def test_staff_get_hands_only_once_they_are_public(api, player, staff_key):
    table = quick_table(api, seats=(player, HUMAN, HUMAN, HUMAN), options={"sealed": True})
    hands = [{"round": 1, "cards": list(QUICK_DEAL[0])}]

    def seen_by(key):
        (game,) = export(api, player, key)
        return game["seats"][0]["hands"], game["hands_withheld"]

    assert (seen_by(KEY), seen_by(staff_key)) == ((hands, False), ([], True))
    ok(table.update(KEY, sealed=False))
    assert seen_by(staff_key) == ([], True)
    ok(table.update(KEY, sealed=True))
    ok(table.play(0, OUT_IN_ONE))
    assert (seen_by(KEY), seen_by(staff_key)) == ((hands, False), ([], True))
    ok(table.update(KEY, sealed=False))
    assert seen_by(staff_key) == (hands, False)


def test_a_sealed_game_that_ended_early_shows_no_round_that_was_not_dealt(api, player):
    table = api.create([player, HUMAN, HUMAN, HUMAN], KEY, seed=SEED)
    seen = table.view(0)["you"]["hand"]
    ok(table.post("/abort", KEY))
    assert only_seat(api, player)["hands"] == [{"round": 1, "cards": seen}]


def test_a_game_from_a_position_has_its_hand_and_a_play_by_a_key_has_no_name(api, player):
    seats = [{"hand": [card], "round_scores": [0, 5]} for card in ("2S", "3S", "4S", "5S")]
    fields = {"position": {"seats": seats, "turn": 0}, "seed": SEED}
    table = api.create([player, HUMAN, HUMAN, HUMAN], KEY, **fields)
    ok(table.post("/plays", NAMED_KEY, {"cards": [{"card": "2S"}]}, seat=0))

    seat = only_seat(api, player)
    assert seat["hands"] == [
        {"round": 3, "cards": ["2S"]},
        {"round": 4, "cards": table.view(0)["you"]["hand"]},
    ]
    assert [(play["round"], play["by"]) for play in seat["plays"]] == [(3, "platform")]
    assert "backend" in table.get("/events", KEY).text
    assert "backend" not in json.dumps(seat)


def test_a_player_who_left_in_play_gets_no_card_of_the_bot(api, player):
    leave_in_round_two(api, player)
    check_leaver(only_seat(api, player))


def test_each_stay_at_a_table_has_only_its_own_events(api, player):
    table = api.create([OPEN] * 4, KEY, seed=SEED)
    for one in (OTHER, player, OTHER):
        table.join(KEY, **one)
        table.ready(0)
        ok(table.leave(0, table.host), 204)
    table.join(KEY, seat=0, **OTHER)
    table.join(KEY, seat=2, **player)
    table.manage("/start")
    table.take_turn()

    ((first, second),) = (game["seats"] for game in export(api, player))
    assert [(one["seq"], one["type"], one["by"]) for one in first["events"]] == [
        (5, "seat_taken", None),
        (6, "seat_ready", None),
        (7, "seat_left", "host"),
    ]
    assert (first["seat"], first["left"], first["hands"], first["plays"]) == (0, True, [], [])
    assert (second["seat"], second["left"], types(second["events"])) == (2, False, ["seat_taken"])
    assert second["hands"] == [{"round": 1, "cards": table.view(2)["you"]["hand"]}]


def test_a_page_is_bounded_in_games_and_in_events(api, redis, player):
    tables = [api.create([player, OPEN, BOT, BOT], KEY) for _ in range(MOST_GAMES + 2)]

    def sizes():
        query = {"external_id": player["external_id"], "limit": 100}
        found = list(pages(api, "/v1/exports", **query))
        assert sorted(ids_of(chain(*found))) == sorted(table.id for table in tables)
        return list(map(len, found))

    assert sizes() == [MOST_GAMES, 2]
    long = {table.id: table for table in tables}[export(api, player)[2]["id"]]
    redis.client.rpush(shard_of(long).events(long.id), *['["options_changed",1,{}]'] * MOST_EVENTS)
    edit_game(redis, long, lambda game: {"version": game.version + MOST_EVENTS})
    assert sizes() == [3, MOST_GAMES - 1]


def test_a_newer_game_is_waited_for(api, redis, player):
    _, bad = (api.create([player, HUMAN, HUMAN, HUMAN], KEY) for _ in "ab")
    key = shard_of(bad).game(bad.id)
    state = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": state, "commit": "newer"})
    query = {"external_id": player["external_id"]}
    assert code(api.get("/v1/exports", params=query, auth=KEY)) == "unavailable"


def test_a_bad_request_is_refused_by_its_cause(api):
    assert code(api.get("/v1/exports?external_id=u1")) == "unauthorized"
    for path in ("/v1/exports?limit=5", "/v1/exports?external_id="):
        assert "parameter external_id" in ok(api.get(path, auth=KEY), 422)["detail"]
    assert code(api.get("/v1/exports?external_id=u1&cursor=x", auth=KEY)) == "invalid_cursor"


def test_a_request_with_no_query_is_told_what_it_lacks(api):
    refused = api.get("/v1/exports", auth=KEY)
    assert (code(refused), "external_id" in refused.text) == ("invalid_request", True)
