"""The worked examples, through the rules alone."""

import pytest

from rednines.rules.deal import commitment, shuffled_deal
from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.round import start_round
from rednines.table import turns
from tests.support.notation import cases, declared, hands, laid
from tests.support.tables import new_game


@pytest.mark.parametrize("case", cases("deals"), ids=lambda case: f"{case['players']} seats")
def test_the_shuffle(case):
    deal = shuffled_deal(case["seed"], case["entropy"], case["players"], case["round"])
    assert deal == hands(*case["hands"])
    assert commitment(case["seed"]) == case["commitment"]


@pytest.mark.parametrize("case", cases("plain-play"), ids=lambda case: case["name"])
def test_the_plain_play(case):
    cards = plain_play(start_round(1, hands(*case["hands"])))
    assert [card._asdict() for card in cards] == laid(case["suggested"])


@pytest.mark.parametrize("case", cases("plays"), ids=lambda case: case["name"])
def test_plays(case):
    deal = hands(*case["hands"])
    game = new_game(len(deal), first_deal=deal, **case["options"]).game
    for play in case["plays"]:
        command = (game, 0, play["seat"], declared(play["cards"]), play["end_turn"], None)
        expect = play["expect"]
        if "refused" in expect:
            with pytest.raises(Refusal) as refused:
                turns.play(*command)
            assert refused.value.code == expect["refused"]
            continue
        game = turns.play(*command).game
        if "scores" in expect:
            assert game.totals == expect["scores"]
        else:
            assert {"turn": game.round.turn, "next_rank": game.round.next_rank} == expect
