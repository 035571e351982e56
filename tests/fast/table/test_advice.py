"""Previews and hints over seeded games."""

import random

import pytest

from rednines.rules.cards import RANK
from rednines.rules.refusal import Refusal
from rednines.table import advice, turns
from rednines.table.view import Viewer, view
from tests.support.onlooker import cards_in
from tests.support.tables import new_game, pairs, with_other_hands

TABLES = [(seats, seed) for seats in (4, 5, 9) for seed in range(3)]


def positions(seats, seed):
    """Each position of a game that is played one random card at a time."""
    chance = random.Random(seed)
    game = new_game(seats, seed, rounds=3, hints=True, sets_on_restart=seed == 1).game
    while not game.is_over:
        yield game, game.round.turn, chance
        you = view(game, Viewer(game.round.turn))["you"]
        laid = chance.choice(you["playable"] + [None] * you["can_end_turn"])
        game = turns.play(game, 0, you["seat"], pairs([laid] if laid else []), not laid, None).game


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Refusal as refusal:
        return refusal.code, refusal.detail, refusal.params


def check_preview(game, seat, cards):
    """Return the preview, or None if both it and the play are refused."""
    preview = outcome(advice.preview, game, 0, seat, cards)
    played = outcome(turns.play, game, 0, seat, cards, False, None)
    assert preview == outcome(advice.preview, with_other_hands(game, seat), 0, seat, cards)
    if not isinstance(preview, dict):
        assert preview == played
        return None
    laid = list(played.events[0].facts["cards"])
    before, after = view(game, Viewer(seat)), view(played.game, Viewer(seat))
    assert preview["goes_out"] == any(event.type == "round_ended" for event in played.events)
    assert pairs(preview["pile"]) == pairs(before["round"]["pile"]) + laid
    if preview["goes_out"]:
        assert not any(
            preview["you"][name] for name in preview["you"].keys() - {"seat", "can_leave"}
        )
    else:
        assert preview["you"] == after["you"]
        assert preview["next_rank"] == after["round"]["next_rank"]
    assert set(cards_in(preview)) <= {*before["you"]["hand"], *cards_in(before["round"]["pile"])}
    return preview


@pytest.mark.parametrize(("seats", "seed"), TABLES)
def test_a_preview_is_what_laying_the_cards_would_give(seats, seed):
    went_out = refused = 0
    for game, seat, chance in positions(seats, seed):
        cards, you = [], view(game, Viewer(seat))["you"]
        while you["playable"]:
            cards += pairs([chance.choice(you["playable"])])
            preview = check_preview(game, seat, cards)
            you, went_out = preview["you"], went_out + preview["goes_out"]
        for stray in (chance.choice(list(RANK)), chance.choice(game.round.hand)):
            wrong = [*cards[:1], (stray, chance.choice([None, 5]))]
            refused += check_preview(game, seat, wrong) is None
        assert check_preview(game, seat, []) is None
        assert check_preview(game, (seat + 1) % seats, cards) is None
    assert went_out >= 3
    assert refused > 50


@pytest.mark.parametrize(("seats", "seed"), TABLES)
def test_a_hint_is_a_legal_turn_and_owes_nothing_to_the_other_hands(seats, seed):
    for game, seat, _ in positions(seats, seed):
        hint = advice.hint(game, 0, seat)
        assert hint == advice.hint(with_other_hands(game, seat), 0, seat)
        events = turns.play(game, 0, seat, pairs(hint["cards"]), True, None).events
        assert events[-1].type in ("turn_started", "game_finished")
