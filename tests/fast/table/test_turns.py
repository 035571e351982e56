import pytest

from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.round import playable
from rednines.table import seating, turns
from rednines.table.game import Actor, Kind, Seat
from tests.support.notation import QUICK_DEAL, declared
from tests.support.tables import new_game, parts

BOT = Seat(Kind.BOT, "easy")


def types(change):
    return [event.type for event in change.events]


def test_a_turn_has_one_deadline_however_many_requests_it_takes():
    game = new_game(first_deal=QUICK_DEAL, turn_seconds=30).game
    game = turns.play(game, 20_000, 0, declared("AS"), False, None).game
    assert game.deadline == 30_000
    assert not turns.advance(game, 29_999).events


def test_a_timeout_finishes_the_turn_with_the_plain_play():
    game = new_game(first_deal=QUICK_DEAL, turn_seconds=30).game
    game = turns.play(game, 0, 0, declared("AS"), False, None).game
    assert types(turns.advance(game, 30_000))[:3] == ["timed_out", "cards_played", "round_ended"]


def test_after_a_long_outage_one_turn_times_out_and_the_next_gets_its_full_time():
    change = turns.advance(new_game(turn_seconds=30).game, 10**9)
    assert types(change).count("timed_out") == 1
    assert change.game.deadline == 10**9 + 30_000


def test_ending_a_turn_in_which_cards_were_laid_is_no_pass():
    game = new_game(seed=1).game
    suggested = plain_play(game.round)
    game = turns.play(game, 0, 0, suggested, False, None).game
    assert types(turns.play(game, 0, 0, [], True, None)) == ["turn_started"]


@pytest.mark.parametrize("seed", range(5))
def test_auto_pass_passes_exactly_for_seats_with_nothing_to_lay(seed):
    game, passes = new_game(seed=seed, auto_pass=True).game, 0
    while not game.is_over:
        assert playable(game.round)
        cards = plain_play(game.round)
        game, events = parts(turns.play(game, 0, game.round.turn, cards, True, None))
        passes += [event.type for event in events].count("passed") - (not cards)
    assert passes > 10


def test_auto_pass_leaves_a_turn_in_progress_to_its_player():
    game = new_game(seed=1, auto_pass=True).game
    game = turns.play(game, 0, 0, plain_play(game.round), False, None).game
    assert game.round.turn == 0
    assert not turns.awaits_automatic_turn(game)


def test_one_change_takes_a_bounded_number_of_automatic_turns():
    change = new_game([BOT] * 16)
    assert types(change).count("turn_started") == turns.TURNS_PER_REQUEST + 1
    assert turns.awaits_automatic_turn(change.game)


def test_a_bot_finishes_the_turn_of_a_player_who_leaves_in_the_middle_of_it():
    game = new_game(first_deal=QUICK_DEAL, turn_seconds=30, rounds=1).game
    game = turns.play(game, 0, 0, declared("AS 2S"), False, None).game
    change = seating.leave(game, 0, 0, Actor.PLAYER, None)
    assert types(change)[:2] == ["seat_left", "cards_played"]


def test_refusals_come_in_the_documented_order():
    game = new_game(first_deal=QUICK_DEAL).game

    def refusal(game, seat, version):
        with pytest.raises(Refusal) as refused:
            turns.play(game, 0, seat, [], False, version)
        return refused.value.code

    assert refusal(new_game([Seat(Kind.OPEN)] * 4).game, 1, 99) == "game_not_playing"
    assert refusal(game, 1, 99) == "stale_version"
    assert refusal(game, 1, game.version) == "not_your_turn"
    assert refusal(game, 0, game.version) == "empty_play"
