"""Seeded random games at every table size, with the invariants checked at each step."""

import random
from collections import Counter

import pytest

from rednines.api.schemas.responses import GameEvent
from rednines.api.schemas.views import Game as GameSchema
from rednines.rules.cards import RANK, RANKS
from rednines.rules.deal import deck
from rednines.rules.refusal import Refusal
from rednines.store.format import decode_event, decode_game, encode_event, encode_game
from rednines.table import turns
from rednines.table.record import record
from rednines.table.verify import verify_record
from rednines.table.view import SPECTATOR, Viewer, event_view, view
from tests.support.onlooker import Onlooker, as_json, cards_in
from tests.support.tables import new_game, parts, with_other_hands


def check_nothing_leaks(game, seat):
    shown = view(game, Viewer(seat))
    assert shown == view(with_other_hands(game, seat), Viewer(seat))
    assert game.seed not in str(shown)


def check_only_what_is_offered_is_taken(game, you, chance):
    offered = {(laid["card"], laid["as_rank"]) for laid in you["playable"]}
    assert len(offered) == len(you["playable"])
    stranger = chance.choice(list(RANK))
    tries = {(card, RANK[card]) for card in (*you["hand"], stranger)}
    tries |= {(card, rank) for card in {chance.choice(you["hand"]), "9H", "9D"} for rank in RANKS}
    plays = [([pair], False, pair in offered) for pair in tries | offered]
    for cards, ends_turn, is_offered in [*plays, ([], True, you["can_end_turn"])]:
        try:
            turns.play(game, 0, you["seat"], cards, ends_turn, None)
        except Refusal as refusal:
            named = set(cards_in(refusal.detail))
            assert not is_offered
            assert named <= {*you["hand"], *(card for card, _ in cards), "9H", "9D"}
        else:
            assert is_offered


@pytest.mark.parametrize("house_rules", [False, True])
@pytest.mark.parametrize("seats", range(4, 17))
def test_random_playout(seats, house_rules):
    chance = random.Random(f"{seats} {house_rules}")
    options = {"sets_on_restart": house_rules, "auto_pass": house_rules, "turn_seconds": 1}
    game, events = parts(new_game(seats, chance.random(), rounds=4 if seats == 4 else 2, **options))
    onlooker, log, whole_deck = Onlooker(["human"] * seats), [], Counter(deck(seats))

    for step in range(20_000):
        log += events
        for event in events:
            onlooker.hear(as_json(event_view(event)))
            assert decode_event(game.id, event.seq, encode_event(event)) == event
        onlooker.check(as_json(view(game, SPECTATOR)))
        held = Counter(card for hand in game.round.hands for card in hand)
        assert held + Counter(laid.card for laid in game.round.pile) == whole_deck
        assert decode_game(game.id, encode_game(game)) == game
        if game.is_over:
            break

        seat = game.round.turn
        you = view(game, Viewer(seat))["you"]
        check_nothing_leaks(game, chance.choice([None, seat, chance.randrange(seats)]))
        check_only_what_is_offered_is_taken(game, you, chance)
        if step % 25 == 0:
            shown = as_json(view(game, Viewer(seat)))
            assert GameSchema().dump(shown) == shown

        if chance.random() < 0.05:
            game, events = parts(turns.advance(game, game.deadline))
        elif chance.random() < 0.1:
            suggested = [tuple(laid.values()) for laid in you["suggested"]]
            game, events = parts(turns.play(game, 0, seat, suggested, True, game.version))
        else:
            laid = chance.choice(you["playable"] + [None] * you["can_end_turn"])
            cards = [tuple(laid.values())] if laid else []
            game, events = parts(turns.play(game, 0, seat, cards, not cards, game.version))

    assert game.status == "finished"
    exported = as_json(record(game, log, SPECTATOR))
    assert GameEvent(many=True).dump(exported["events"]) == exported["events"]
    verify_record(exported)
