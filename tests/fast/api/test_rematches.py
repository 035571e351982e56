"""Seeing, declining and replacing a rematch."""

import pytest

from tests.support.client import BOT, HUMAN, code, is_repeat, ok, refusal
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY
from tests.support.stored import shard_of

SEATS = [{"external_id": "u0"}, {"external_id": "u1"}, HUMAN, BOT]


def finished(api, **options):
    table = api.create(SEATS, KEY, {"rounds": 1, "rematch": True} | options, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    return table


def kinds(table, seat):
    return [one["kind"] for one in ok(table.get("/rematch", table.tokens[seat]))["seats"]]


def decline(table, seat, **headers):
    return table.send("DELETE", "/rematch", table.tokens[seat], headers=headers)


def test_players_see_who_has_come_and_who_has_declined(api, other_api):
    table = finished(api).through(other_api)
    assert code(table.get("/rematch", table.tokens[1])) == code(decline(table, 1)) == "not_found"
    rematch = table.through(api).rematch(0)
    shown = ok(table.get("/rematch", table.tokens[1]))
    assert (shown["id"], shown["rematch_of"]) == (rematch.id, table.id)
    assert (shown["seats"][0]["external_id"], table.view()["rematch_of"]) == (None, None)
    assert ok(table.get("/rematch", KEY, seat=1))["seats"][0]["external_id"] == "u0"
    assert kinds(table, 1) == ["human", "reserved", "reserved", "bot"]

    for _ in range(2):
        ok(decline(table, 1), 204)
    ok(table.send("DELETE", "/rematch", KEY, seat=2), 204)
    assert kinds(table, 1) == ["human", "open", "open", "bot"]
    assert rematch.story(2) == ["seat_left 1 player", "seat_left 2 platform"]
    assert refusal(decline(table, 0)) == ("already_seated", {"seat": "0"})
    rematch.join(KEY, seat=1)
    assert code(table.post("/rematch", table.tokens[1])) == "game_full"


def test_declining_again_spares_whoever_took_the_seat(api):
    table = finished(api)
    rematch = table.rematch(0)
    ok(decline(table, 1), 204)
    assert rematch.join(KEY, external_id="newcomer")["seat"] == 1
    ok(decline(table, 1), 204)
    assert rematch.view(1)["you"]["seat"] == 1


def test_a_player_with_a_reserved_seat_cannot_take_a_second_one(api):
    table = finished(api)
    rematch = table.rematch(0)
    ok(decline(table, 2), 204)
    assert code(rematch.post("/seats", KEY, {"external_id": "u1"})) == "already_seated"
    assert code(rematch.post("/seats", KEY, {"seat": 1})) == "seat_not_open"


@pytest.mark.parametrize("fate", ["deleted", "expired", "aborted"])
def test_a_rematch_that_came_to_nothing_is_replaced(api, redis, fate):
    table, once = finished(api), {"Idempotency-Key": "k"}
    first = table.rematch(0)
    ok(decline(table, 1, **once), 204)
    if fate == "deleted":
        ok(first.send("DELETE", "", KEY), 204)
    elif fate == "expired":
        assert redis.client.delete(shard_of(first).game(first.id), shard_of(first).events(first.id))
    else:
        first.manage("/abort")

    second = table.rematch(2)
    assert first.id != second.id == table.rematch(0).id == table.view()["rematch_id"]
    assert [event["game_id"] for event in table.events()[-2:]] == [first.id, second.id]
    assert is_repeat(decline(table, 1, **once))
    assert kinds(table, 1) == ["human", "reserved", "human", "bot"]


def test_a_rematch_that_has_started_is_not_replaced(api):
    table = finished(api)
    rematch = table.rematch(0)
    rematch.manage("/start")
    rematch.manage("/abort")
    assert ok(table.get("/rematch", table.tokens[1]))["status"] == "abandoned"
    assert code(table.post("/rematch", table.tokens[1])) == "game_not_waiting"
    assert table.view()["rematch_id"] == rematch.id


def test_a_rematch_keeps_the_options_and_forgets_who_was_away(api):
    options = {"rounds": 1, "break_seconds": 5, "max_timeouts": 3, "hints": True}
    table = api.create(options=options, first_deal=QUICK_DEAL)
    table.manage("/seats/0/away")
    assert table.view()["seats"][0]["away_turns"] == 1
    game = table.rematch(0).view()
    assert game["options"] == table.view()["options"]
    assert (game["seats"][0]["away"], game["seats"][0]["away_turns"]) == (False, 0)
    assert (game["ended_at"], game["end_reason"]) == (None, None)


def test_a_game_can_offer_no_rematch(api):
    table = finished(api, rematch=False)
    for response in (table.post("/rematch", table.tokens[0]), table.post("/rematch", KEY, seat=0)):
        assert code(response) == "rematch_not_offered"
    assert table.view()["rematch_id"] is None
