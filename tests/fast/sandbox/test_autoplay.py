"""`autoplay`."""

import pytest

from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.sandbox import NOON, autoplay, frozen
from tests.support.servers import SANDBOX_KEY, TENANTS

MIXED = (HUMAN, BOT, {"kind": "bot"}, HUMAN)


def turns_in(table):
    return sum(event["type"] in ("cards_played", "passed") for event in table.events())


def check_record(table):
    verify_record(ok(table.get("/record", SANDBOX_KEY)))


@pytest.mark.parametrize("options", [{}, {"auto_pass": True, "turn_seconds": 5}])
def test_it_plays_as_players_would_who_take_each_suggestion(api, options):
    automatic, by_hand = (frozen(api, MIXED, rounds=2, **options) for _ in "ab")
    assert ok(autoplay(automatic, until="game_end"))["seats"] == by_hand.finish()["seats"]
    assert automatic.events() == by_hand.events()
    check_record(automatic)


@pytest.mark.parametrize(
    ("seats", "options"), [((HUMAN,) * 4, {}), (MIXED, {"bot_delay_ms": 5000, "auto_pass": True})]
)
def test_it_takes_so_many_turns_and_leaves_the_clock(api, seats, options):
    table = frozen(api, seats, break_seconds=30, **options)
    for turns, total in ((1, 1), (2, 3), (50, 53)):
        played = autoplay(table, turns=turns)
        assert (turns_in(table), played.headers["X-Service-Time"]) == (total, NOON)
    assert ok(played)["round"]["number"] > 1
    assert ok(autoplay(table, turns=10_000))["status"] == "finished"
    check_record(table)


def test_bots_with_no_delay_still_follow_a_turn_at_once(api):
    assert ok(autoplay(frozen(api, MIXED), turns=1))["round"]["turn"] == 3


def test_it_ends_a_turn_that_a_player_has_begun(api):
    table = frozen(api)
    ok(table.play(0, table.view(0)["you"]["suggested"], end_turn=False))
    assert ok(autoplay(table, turns=1))["round"]["turn"] == 1


@pytest.mark.parametrize("break_seconds", [0, 30])
def test_round_by_round(api, break_seconds):
    table = frozen(api, rounds=3, break_seconds=break_seconds)
    for number in (1, 2):
        game = ok(autoplay(table, until="round_end"))
        assert (game["last_round"]["number"], game["round"]["pile"]) == (number, [])
        assert bool(game["hold"]) == bool(break_seconds)
    assert ok(autoplay(table, until="round_end"))["status"] == "finished"


@pytest.mark.parametrize("seats", [(HUMAN,) * 4, (HUMAN, BOT, BOT, BOT), (HUMAN,) * 7])
def test_after_the_last_turn_but_one_a_play_ends_the_game(api, seats):
    table = frozen(api, seats, rounds=2, break_seconds=30)
    game = ok(autoplay(table, until="last_turn"))
    assert game["status"] == "playing"
    assert ok(autoplay(table, until="last_turn")) == game
    assert table.take_turn()["status"] == "finished"


def test_with_both_it_stops_at_whichever_comes_first(api):
    table = frozen(api)
    ok(autoplay(table, turns=2, until="round_end"))
    assert turns_in(table) == 2
    assert ok(autoplay(table, turns=10_000, until="round_end"))["round"]["number"] == 2


def test_only_the_turns_of_a_player_who_is_away_count_against_them(api):
    table = frozen(api, rounds=1, turn_seconds=5)
    ok(table.post("/seats/2/away", table.tokens[2]))
    seats = ok(autoplay(table, until="game_end"))["seats"]
    assert [bool(seat["away_turns"]) for seat in seats] == [False, False, True, False]
    assert [seat["forfeited"] for seat in seats] == [False, False, True, False]
    check_record(table)


def test_it_needs_no_frozen_clock(api):
    table = api.create(MIXED, SANDBOX_KEY, {"bot_delay_ms": 10_000, "break_seconds": 600})
    assert ok(autoplay(table, SANDBOX_KEY, until="game_end"))["status"] == "finished"
    check_record(table)


def test_the_longest_game_fits_in_one_commit(api):
    table = frozen(api, [HUMAN] * 16)
    game = ok(autoplay(table, until="game_end"))
    assert game["version"] > 8000  # That is more events than Lua's `unpack` can take.
    (last,) = ok(table.get("/events", table.host, after=game["version"] - 1))["events"]
    assert last["type"] == "game_finished"


def test_the_end_of_a_game_is_reached_even_if_its_bots_got_there_first(api):
    table = frozen(api, [BOT] * 4, rounds=1)
    finished = table.finish()
    assert ok(autoplay(table, until="game_end")) == finished


def test_it_gives_up_on_a_game_that_keeps_overtaking_it(servers, monkeypatch):
    redis = servers.redis()
    playing, overtaking = (servers.instance(redis, tenants=TENANTS) for _ in "ab")
    table = playing.api.create([BOT] * 4, SANDBOX_KEY, {"bot_delay_ms": 20})
    games = playing.service.store.games

    def commit_too_late(*arguments, commit=games.commit):
        servers.clock.skip(0.25)  # the time that a long game takes to play
        overtaking.run_jobs()
        return commit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(games, "commit", commit_too_late)
        refused = autoplay(table, until="game_end")
    assert table.manage("/abort")["status"] == "abandoned"
    assert (code(refused), "frozen_time" in refused.json()["detail"]) == ("sandbox_limit", True)


def test_a_repeat_plays_nothing_more(api, other_api):
    table, once = frozen(api), new_key()
    ok(autoplay(table, once=once, turns=3))
    assert is_repeat(autoplay(table.through(other_api), once=once, turns=3))
    assert turns_in(table) == 3


@pytest.mark.parametrize(
    ("body", "refusal", "named"),
    [
        ({}, "missing_parameter", "until"),
        ({"turns": 0}, "invalid_request", "turns"),
        ({"turns": 10_001}, "invalid_request", "10000"),
        ({"turns": 1.5}, "invalid_request", "turns"),
        ({"until": "dawn"}, "invalid_request", "round_end"),
        ({"rounds": 1}, "invalid_request", "rounds"),
    ],
)
def test_a_bad_request_is_refused_by_its_cause(api, body, refusal, named):
    table = frozen(api)
    refused = autoplay(table, **body)
    assert (code(refused), named in refused.json()["detail"]) == (refusal, True), refused.text
    assert turns_in(table) == 0


def test_a_game_that_is_not_in_play_or_is_held_is_refused(api):
    waiting, deserted = frozen(api, [HUMAN, OPEN, BOT, BOT]), frozen(api, [HUMAN, BOT, BOT, BOT])
    paused, aborted = (frozen(api, first_deal=QUICK_DEAL, break_seconds=30) for _ in "ab")
    ok(paused.play(0, OUT_IN_ONE))
    paused.manage("/pause")
    aborted.manage("/abort")
    deserted.manage("/seats/0/away")
    for table, refusal in (
        (waiting, "game_not_playing"),
        (aborted, "game_not_playing"),
        (paused, "game_on_hold"),
        (deserted, "game_on_hold"),
    ):
        before = table.view()
        assert (code(autoplay(table, until="game_end")), table.view()) == (refusal, before)
