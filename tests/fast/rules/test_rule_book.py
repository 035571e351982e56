"""Rulings that the worked examples leave out. Hands here are short, to show the point."""

from collections import Counter

import pytest

from rednines.rules.cards import Laid
from rednines.rules.deal import check_deal, deck
from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.round import can_end_turn, end_turn, lay, playable, start_round
from rednines.rules.scoring import score_hand
from tests.support.notation import QUICK_DEAL, hands


def round_of(*texts):
    return start_round(1, hands(*texts))


@pytest.mark.parametrize("seats", range(4, 17))
def test_the_deck_has_a_suit_a_player_and_an_odd_one_is_red(seats):
    colours = Counter(card[1] in "HD" for card in deck(seats))
    assert colours == {True: 13 * ((seats + 1) // 2), False: 13 * (seats // 2)}


def test_the_last_seat_deals_first_and_the_deal_moves_left():
    rounds = [start_round(number, QUICK_DEAL) for number in range(1, 7)]
    assert [round.dealer for round in rounds] == [3, 0, 1, 2, 3, 0]
    assert [round.turn for round in rounds] == [0, 1, 2, 3, 0, 1]


def test_a_leading_red_nine_is_playable_as_each_rank_and_copies_count_once():
    assert playable(round_of("4S 4S 9H 9H", "2S", "2D", "2C")) == [
        Laid("4S", 4),
        *(Laid("9H", rank) for rank in range(1, 14)),
    ]


def test_a_lead_cannot_be_passed_even_with_only_red_nines():
    round = round_of("9H 9D", "2S", "2D", "2C")
    assert not can_end_turn(round)
    assert plain_play(round) == (Laid("9H", 9), Laid("9D", 10))


def test_a_pile_is_blocked_even_if_a_red_nine_was_kept_back():
    round = lay(round_of("4S 8S", "9H 2S", "2D", "2C"), "4S")
    for _ in range(4):
        round = end_turn(round)
    assert (round.turn, round.next_rank) == (0, None)


def test_an_undeclared_red_nine_goes_on_from_a_set_and_does_not_join_it():
    round = lay(lay(round_of("4S 4D 9H", "2S", "2D", "2C"), "4S"), "9H")
    assert round.pile[-1] == Laid("9H", 5)
    assert playable(round) == []


def test_a_second_king_is_a_new_lead_and_opens_no_set():
    round = round_of("KS KD 5S 5D", "2S", "2D", "2C")
    for card in ("KS", "KD", "5S"):
        round = lay(round, card)
    assert playable(round) == []


def test_a_refusal_tells_the_player_what_to_do():
    round = lay(round_of("5S 6S 8C", "2S", "2D", "2C"), "5S")
    with pytest.raises(Refusal, match="needs a 6, and you hold 6S"):
        end_turn(round)
    with pytest.raises(Refusal, match="needs a 6, not an 8: lay your 6S"):
        lay(round, "8C")


@pytest.mark.parametrize(
    ("hand", "red_nine_finish", "points", "multiplier"),
    [
        ("AS 2S TS JS QS KS", False, 68, 1),
        ("9S 9C", False, 18, 1),
        ("9H 9D 9H", False, 27, 8),
        ("9H 2S", True, 11, 4),
        ("", True, 0, 1),
    ],
)
def test_penalties_and_doublings(hand, red_nine_finish, points, multiplier):
    scored = score_hand(tuple(hand.split()), red_nine_finish)
    assert (scored.points, scored.multiplier) == (points, multiplier)


def test_a_given_deal_must_be_the_deck_and_the_refusal_names_the_difference():
    wrong = [["AH", *QUICK_DEAL[0][1:]], *QUICK_DEAL[1:]]
    with pytest.raises(Refusal, match="take out AH and put in AS"):
        check_deal(wrong, 4)
    with pytest.raises(Refusal, match="Give 5 hands"):
        check_deal(QUICK_DEAL, 5)
