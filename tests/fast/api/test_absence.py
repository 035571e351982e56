"""Players who are away, who time out, or who leave."""

import pytest

from tests.support.client import BOT, HUMAN, code, is_repeat, new_key, ok, refusal
from tests.support.notation import QUICK_DEAL
from tests.support.servers import KEY


def test_an_away_seat_keeps_its_place_and_gets_the_plain_play_at_once(api, other_api):
    table = api.create([{"name": "Ann"}, HUMAN, HUMAN, HUMAN], seed="00" * 32)
    before = table.view(0)["you"]
    game = ok(table.post("/seats/0/away", table.tokens[0]))
    seat = game["seats"][0]
    assert (seat["kind"], seat["name"], seat["left"]) == ("human", "Ann", False)
    assert (seat["away"], seat["away_turns"], seat["timeouts"]) == (True, 1, 0)
    assert (game["round"]["pile"], game["round"]["turn"]) == (before["suggested"], 1)
    assert len(game["you"]["hand"]) == 13 - len(before["suggested"])
    assert ok(table.post("/seats/0/away", table.tokens[0])) == game

    for _ in range(3):
        table.take_turn()
    game = ok(table.through(other_api).post("/seats/0/back", table.tokens[0]))
    assert (game["seats"][0]["away"], game["seats"][0]["away_turns"]) == (False, 2)
    assert ok(table.post("/seats/0/back", table.tokens[0])) == game
    assert table.story(game["version"] - 1) == ["seat_back 0"]


@pytest.mark.parametrize("by", ["player", "host", "platform"])
def test_the_events_say_who_sent_a_player_away_or_out(api, by):
    table = api.create(key=KEY)
    auth = {"player": table.tokens[2], "host": table.host, "platform": KEY}[by]
    ok(table.post("/seats/2/away", auth))
    ok(table.leave(2, auth), 204)
    assert table.story(4) == [f"seat_away 2 {by}", f"seat_left 2 {by}"]
    assert table.view()["seats"][2]["away"] is False


def test_only_a_humans_seat_can_be_away(api):
    table = api.create([HUMAN, BOT, BOT, BOT])
    for verb in ("away", "back"):
        refused = table.post(f"/seats/1/{verb}", table.host)
        assert refusal(refused) == ("seat_not_human", {"seat": "1", "kind": "bot"})
        assert code(table.post(f"/seats/4/{verb}", table.host)) == "not_found"


def test_a_game_waits_for_its_only_player_and_is_deserted_only_when_all_have_left(api):
    table = api.create([HUMAN, HUMAN, BOT, BOT], first_deal=QUICK_DEAL)
    table.manage("/seats/1/away")
    ok(table.leave(0), 204)
    game = table.view()
    assert (game["status"], game["hold"]["reason"]) == ("playing", "away")
    assert game["round"]["pile"] == []
    assert table.manage("/resume") == game
    ok(table.leave(1), 204)
    assert table.view()["end_reason"] == "deserted"
    assert table.story()[-1] == "game_abandoned player deserted"


def test_a_late_repeat_of_away_or_back_does_nothing(api):
    table, back, away = api.create(), new_key(), new_key()
    token = table.tokens[1]
    ok(table.post("/seats/1/back", token, once=back))
    ok(table.post("/seats/1/away", token, once=away))
    repeat = table.post("/seats/1/back", token, once=back)
    assert (is_repeat(repeat), ok(repeat)["seats"][1]["away"]) == (True, True)
    ok(table.post("/seats/1/back", token))
    assert ok(table.post("/seats/1/away", token, once=away))["seats"][1]["away"] is False


def test_under_players_manage_a_player_marks_the_seat_on_turn_away_after_30_s(api, clock):
    table = api.create(options={"players_manage": True}, seed="00" * 32)
    refused = table.post("/seats/0/away", table.tokens[1])
    assert refusal(refused) == ("too_early", {"seat": "0", "seconds": "30"})
    clock.skip(29.999)
    refused = table.post("/seats/0/away", table.tokens[1])
    assert refusal(refused) == ("too_early", {"seat": "0", "seconds": "1"})

    clock.skip(0.001)
    ok(table.play(0, table.view(0)["you"]["suggested"][:1], end_turn=False))
    assert code(table.post("/seats/2/away", table.tokens[1])) == "too_early"
    assert ok(table.post("/seats/0/away", table.tokens[1]))["round"]["turn"] == 1
    assert table.story(5)[0] == "seat_away 0 other_player"
    ok(table.post("/seats/0/away", table.tokens[2]))
    assert code(table.post("/seats/1/away", table.tokens[2])) == "too_early"
    assert code(table.post("/seats/0/back", table.tokens[1])) == "forbidden"


def test_a_play_brings_an_away_seat_back(api):
    table = api.create(options={"bot_delay_ms": 10_000}, first_deal=QUICK_DEAL)
    table.manage("/seats/0/away")
    assert ok(table.play(0, "AS", end_turn=False))["seats"][0]["away"] is False


def test_a_seat_that_keeps_timing_out_is_marked_away(api, clock):
    options = {"turn_seconds": 60, "max_timeouts": 2}
    table = api.create([HUMAN, BOT, BOT, BOT], options=options, seed="00" * 32)
    clock.advance(119.999)
    seat = table.view()["seats"][0]
    assert (seat["timeouts"], seat["away"]) == (1, False)
    clock.advance(0.001)
    game = table.view()
    seat = game["seats"][0]
    assert game["hold"]["reason"] == "away"
    assert (seat["timeouts"], seat["away"], seat["away_turns"]) == (2, True, 0)
    assert table.story()[-2:] == ["seat_away 0 clock", "hold_started away"]
    assert ok(table.post("/seats/0/back", table.tokens[0]))["seats"][0]["timeouts"] == 2


def test_a_seat_can_repeat_its_own_leave_and_nothing_else(api, other_api):
    table, once = api.create([HUMAN, HUMAN, BOT, BOT]), {"Idempotency-Key": new_key()}
    for seat in (0, 1):  # Seat 1 is the last human, so its leaving ends the game.
        token, tail = table.tokens[seat], f"/seats/{seat}"
        assert not is_repeat(table.send("DELETE", tail, token, headers=once))
        repeat = table.through(other_api).send("DELETE", tail, token, headers=once)
        assert (repeat.status_code, is_repeat(repeat)) == (204, True)
        for response in (
            table.leave(seat),
            table.send("DELETE", tail, token, headers={"Idempotency-Key": new_key()}),
            table.send("POST", f"{tail}/back", token, headers=once),
            table.get(auth=token, headers=once),
        ):
            assert code(response) == "unauthorized"
        other = table.send("DELETE", f"/seats/{1 - seat}", token, headers=once)
        assert code(other) in ("unauthorized", "idempotency_key_reused")
