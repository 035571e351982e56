"""Getting ready, breaks, pauses and aborts."""

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, ok, refusal
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.onlooker import millis
from tests.support.servers import KEY

PAIR = [HUMAN, HUMAN, BOT, BOT]


def ready_seats(game):
    return [seat["seat"] for seat in game["seats"] if seat["ready"]]


def clock_length(game):
    return millis(game["round"]["deadline"]) - millis(game["round"]["turn_started_at"])


def in_a_break(api, **options):
    table = api.create(PAIR, options={"break_seconds": 600} | options, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    return table


def test_without_auto_start_a_full_table_waits_until_all_are_ready(api, other_api):
    table = api.create([HUMAN, OPEN, BOT, BOT], options={"auto_start": False, "turn_seconds": 60})
    assert ready_seats(table.ready(0)) == [0]
    game = table.join()["game"]
    assert (game["status"], game["round"], game["hold"]) == ("waiting", None, None)
    assert table.ready(0)["version"] == game["version"]
    game = table.through(other_api).ready(1)
    assert (game["status"], ready_seats(game), clock_length(game)) == ("playing", [], 60_000)
    assert table.story(1)[:4] == ["seat_ready 0", "seat_taken 1", "seat_ready 1", "game_started"]


def test_a_table_with_an_open_seat_or_no_human_waits_for_its_start(api):
    with_open_seat = api.create([HUMAN, OPEN, BOT, BOT], options={"auto_start": False})
    with_open_seat.ready(0)
    for table in (with_open_seat, api.create([BOT] * 4, options={"auto_start": False})):
        assert table.view()["status"] == "waiting"
        assert table.manage("/start")["status"] != "waiting"


def test_a_newcomer_is_not_ready_because_the_seats_last_player_was(api):
    table = api.create(PAIR, options={"auto_start": False})
    table.ready(1, entropy="gone")
    ok(table.leave(1), 204)
    table.join()
    assert table.ready(0)["status"] == "waiting"
    assert table.ready(1)["fairness"]["entropy"] == ""


def test_every_seat_adds_entropy_by_getting_ready_also_in_a_rematch(api):
    table = api.create(
        [HUMAN, OPEN, HUMAN, BOT], KEY, {"auto_start": False, "rounds": 1, "rematch": True}
    )
    table.join(KEY, entropy="joined")
    table.ready(2, entropy="first")
    assert table.ready(2, entropy="two")["fairness"]["entropy"] == ""
    ok(table.post("/ready", KEY, {"entropy": "zero"}, seat=0))
    assert table.ready(1)["fairness"]["entropy"] == "zero,joined,two"
    assert table.ready(1, entropy="late")["fairness"]["entropy"] == "zero,joined,two"

    table.finish()
    seats = [table.rematch(seat) for seat in range(3)]
    games = [rematch.ready(seat, entropy=f"r{seat}") for seat, rematch in enumerate(seats)]
    assert games[-1]["fairness"]["entropy"] == "r0,r1,r2"


def test_under_players_manage_a_player_starts_the_game(api):
    seats = [HUMAN, OPEN, OPEN, BOT]
    table = api.create(seats)
    assert code(table.post("/start", table.tokens[0])) == "forbidden"
    table = api.create(seats, options={"players_manage": True})
    table.join()
    assert ok(table.post("/start", table.tokens[1]))["status"] == "playing"
    for tail in ("/pause", "/abort"):
        assert code(table.post(tail, table.tokens[1])) == "forbidden"


def test_a_break_follows_the_deal_and_ends_when_all_are_ready(api, other_api, clock):
    table = in_a_break(api, turn_seconds=60)
    game, started = table.view(1), table.events()[-1]
    assert table.story(5) == ["round_ended", "round_started", "hold_started break"]
    assert game["hold"] == {"reason": "break", "until": started["until"], "waiting_for": [0, 1]}
    assert millis(started["until"]) - millis(started["at"]) == 600_000
    assert (game["status"], game["round"]["number"]) == ("playing", 2)
    assert (len(game["you"]["hand"]), game["last_round"]["number"]) == (13, 1)

    clock.advance(599.999)
    assert table.ready(1)["hold"]["waiting_for"] == [0]
    game = table.through(other_api).ready(0)
    assert (game["hold"], ready_seats(game), clock_length(game)) == (None, [], 60_000)
    assert table.story(8) == ["seat_ready 1", "seat_ready 0", "hold_ended", "turn_started 1"]


@pytest.mark.parametrize(("method", "tail"), [("POST", "/seats/0/away"), ("DELETE", "/seats/0")])
def test_a_break_waits_for_nobody_who_is_away_or_has_left(api, method, tail):
    table = in_a_break(api)
    table.ready(1)
    assert table.send(method, tail, table.tokens[0]).is_success
    assert table.view()["hold"] is None


def test_the_last_round_has_no_break(api):
    game = in_a_break(api, rounds=1).view()
    assert (game["status"], game["hold"], game["end_reason"]) == ("finished", None, "completed")


def test_being_ready_in_play_does_not_count_for_the_next_break_even_when_repeated(api):
    table = api.create(PAIR, options={"break_seconds": 600}, first_deal=QUICK_DEAL)
    key, before = new_key(), table.view(1)
    assert ok(table.post("/ready", table.tokens[1], once=key)) == before
    ok(table.play(0, OUT_IN_ONE))
    repeat = table.post("/ready", table.tokens[1], once=key)
    assert (is_repeat(repeat), ok(repeat)["hold"]["waiting_for"]) == (True, [0, 1])


@pytest.mark.parametrize("reason", ["paused", "away", "break"])
def test_during_a_hold_nobody_can_play(shared_api, reason):
    table = in_a_break(shared_api, turn_seconds=60, hints=True)
    if reason != "break":
        table.manage("/resume")
    for tail in {"paused": ["/pause"], "away": ["/seats/0/away", "/seats/1/away"]}.get(reason, []):
        table.manage(tail)
    seat = table.view()["round"]["turn"]
    game, token = table.view(seat), table.tokens[seat]
    you, cards = game["you"], cards_to_lay(game["you"]["hand"][0])
    assert (game["status"], game["round"]["deadline"]) == ("playing", None)
    assert (you["playable"], you["suggested"], you["can_end_turn"]) == ([], [], False)
    if reason != "break":
        assert game["hold"] == {"reason": reason, "until": None, "waiting_for": []}
    if reason == "away":  # A play would bring its player back, but a refused one changes nothing.
        assert code(table.play(1 - seat, [])) == "not_your_turn"
        assert ok(table.post("/preview", token, {"cards": cards}))["pile"]
        assert ok(table.get("/hint", token))["cards"]
    else:
        for response in (
            table.play(seat, cards),
            table.play(1 - seat, [], expected_version=1),
            table.post("/preview", token, {"cards": cards}),
            table.get("/hint", token),
        ):
            assert refusal(response) == ("game_on_hold", {"reason": reason})
    assert table.view(seat) == game


def test_the_view_shows_a_pause_before_absence_and_absence_before_a_break(api):
    table = in_a_break(api)
    steps = [
        ("/seats/0/away", "break"),
        ("/seats/1/away", "away"),
        ("/seats/1/back", "break"),
        ("/pause", "paused"),
        ("/seats/1/away", "paused"),
        ("/resume", "away"),
        ("/seats/1/back", None),
    ]
    for tail, reason in steps:
        assert (table.manage(tail)["hold"] or {}).get("reason") == reason, tail


def test_after_a_pause_the_turn_goes_on_with_its_cards_and_its_time(api, other_api, clock):
    table = api.create(options={"turn_seconds": 60}, first_deal=QUICK_DEAL)
    before = ok(table.play(0, "AS 2S", end_turn=False))
    clock.advance(20)
    paused = table.manage("/pause")
    clock.advance(100)
    assert table.manage("/pause") == paused
    game = table.through(other_api).manage("/resume")
    assert table.manage("/resume") == game
    assert table.story(5) == ["hold_started host paused", "hold_ended host", "turn_started 0"]
    left = millis(before["round"]["deadline"]) - millis(table.events()[5]["at"])
    assert game["round"]["pile"] == before["round"]["pile"]
    assert clock_length(game) == left == 40_000
    assert game["round"]["turn_started_at"] == table.events()[-1]["at"]
    assert table.view(0)["you"] == before["you"]


def test_a_late_repeat_of_a_pause_or_a_resume_does_nothing(api):
    table = api.create(key=KEY)
    for tail, key in [("/resume", "a"), ("/pause", "b"), ("/pause", "c")]:
        assert not is_repeat(table.post(tail, KEY, once=key))
    assert ok(table.post("/resume", KEY, once="a"))["hold"]
    table.manage("/resume")
    for key in "bc":
        repeat = table.post("/pause", KEY, once=key)
        assert (is_repeat(repeat), ok(repeat)["hold"]) == (True, None)
    assert code(table.post("/abort", KEY, once="a")) == "idempotency_key_reused"


def test_under_players_manage_a_player_ends_a_long_pause_but_no_break(api, clock):
    table = in_a_break(api, players_manage=True)
    guest = table.tokens[1]
    table.post("/resume", guest)
    assert table.view()["hold"]["reason"] == "break"
    table.manage("/pause")
    assert refusal(table.post("/resume", guest)) == ("forbidden", {"seconds": "120"})
    clock.skip(119.999)
    assert refusal(table.post("/resume", guest)) == ("forbidden", {"seconds": "1"})
    clock.skip(0.001)
    assert ok(table.post("/resume", guest))["hold"] is None


def test_a_player_who_resumes_just_after_another_gets_no_error(api):
    table = api.create(options={"players_manage": True})
    assert ok(table.post("/resume", table.tokens[1])) == table.view(1)
    table.manage("/abort")
    assert code(table.post("/resume", table.tokens[1])) == "game_not_playing"


@pytest.mark.parametrize("tail", ["/pause", "/resume", "/seats/0/away", "/seats/0/back"])
def test_these_need_a_game_in_play(shared_api, tail):
    table = shared_api.create([HUMAN, OPEN, BOT, BOT])
    assert refusal(table.post(tail, table.host)) == ("game_not_playing", {"status": "waiting"})
    table.manage("/abort")
    assert refusal(table.post(tail, table.host)) == ("game_not_playing", {"status": "abandoned"})


@pytest.mark.parametrize("stage", ["waiting", "playing", "in a break", "paused"])
def test_an_abort_ends_the_game_at_once_with_no_winner(api, clock, stage):
    if stage == "in a break":
        table = in_a_break(api)
    else:
        table = api.create(PAIR, options={"auto_start": stage != "waiting", "turn_seconds": 60})
    before = table.manage("/pause") if stage == "paused" else table.view()
    assert (before["ended_at"], before["end_reason"]) == (None, None)

    clock.skip(1)
    game = ok(table.post("/abort", table.host, once="k"))
    assert (game["status"], game["end_reason"], game["winners"]) == ("abandoned", "aborted", [])
    assert (game["hold"], game["round"], game["seats"]) == (None, None, before["seats"])
    told = table.story(before["version"])
    if hold_ended := {"paused": "hold_ended host", "in a break": "hold_ended"}.get(stage):
        assert told.pop(0) == hold_ended
    assert (told, game["ended_at"]) == (["game_abandoned host aborted"], table.events()[-1]["at"])
    assert ok(table.get("/record", table.tokens[1]))["game"] == table.view(1)

    assert ok(table.post("/abort", table.host, once="k")) == game
    assert table.ready(0)["version"] == game["version"]
    assert code(table.post("/abort", table.host)) == code(table.play(0, [])) == "game_not_playing"
    assert code(table.post("/rematch", table.tokens[0])) == "game_not_finished"


@pytest.mark.parametrize(
    ("option", "lowest", "highest"),
    [("break_seconds", 0, 604_800), ("bot_delay_ms", 0, 10_000), ("max_timeouts", 1, 100)],
)
def test_the_range_of_an_option(shared_api, option, lowest, highest):
    for value in (lowest, highest):
        assert shared_api.create(options={option: value}).view()["options"][option] == value
    for value in (lowest - 1, highest + 1):
        body = {"seats": PAIR, "options": {option: value}}
        assert code(shared_api.post("/v1/games", json=body)) == "invalid_request"


def test_a_player_is_not_told_to_wait_for_a_break_that_waiting_never_lets_them_end(api, clock):
    options = {"players_manage": True, "break_seconds": 600}
    table = api.create(options=options, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    for _ in range(2):
        refused = table.post("/resume", table.tokens[1])
        assert refusal(refused) == ("forbidden", {})
        assert "`markReady`" in refused.json()["detail"]
        clock.advance(121)
