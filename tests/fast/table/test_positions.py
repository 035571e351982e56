"""Games that start from a position."""

import random

import pytest

from rednines.rules.cards import RANK, RANKS, RED_NINES
from rednines.rules.deal import deck, shuffled_deal
from rednines.rules.position import position_of
from rednines.rules.values import replace
from rednines.store.format import decode_game, encode_game
from rednines.table import management, seating, turns
from rednines.table.game import Actor, Kind, Seat
from rednines.table.record import position_from, record
from rednines.table.verify import Flaw, verify_record
from rednines.table.view import SPECTATOR, Viewer, event_view, view
from tests.support.notation import declared
from tests.support.onlooker import as_json
from tests.support.tables import EASY_BOT, OPEN_SEAT, PERSON, new_game, pairs, parts

STANDARD_BOT = Seat(Kind.BOT, "standard")


def from_position(position, seats, seed=0, **options):
    game = new_game(seats, seed, manual_start=True, **options).game
    options = replace(game.options, manual_start=False)
    return seating.open_table(replace(game, position=position, options=options, version=0))


def random_position(chance, seats):
    cards = chance.sample(deck(seats), 13 * seats)
    rounds, most = chance.randrange(seats), chance.choice([1, 4, 13])
    hands = [[cards.pop() for _ in range(chance.randint(1, most))] for _ in range(seats)]
    pile = cards[: chance.choice([0, 1, 5, len(cards)])]
    return position_of(
        [(hand, [chance.randrange(200) for _ in range(rounds)]) for hand in hands],
        [(card, chance.choice(RANKS) if card in RED_NINES else None) for card in pile],
        chance.choice([None, chance.randrange(seats)]),
        chance.choice([None, chance.randrange(seats)]),
    )


def random_move(game, chance):
    if turns.awaits_automatic_turn(game):
        return turns.advance(game, 0)
    you = view(game, Viewer(game.round.turn))["you"]
    laid = chance.choice(you["playable"] + [None] * you["can_end_turn"])
    return turns.play(game, 0, you["seat"], pairs([laid] if laid else []), not laid, None)


def played(change, chance, moves=100_000):
    game, events = parts(change)
    for _ in range(moves):
        if game.is_over:
            break
        game, more = parts(random_move(game, chance))
        events = events + more
    return game, events


def record_of(game, events):
    return as_json(record(game, events, SPECTATOR))


@pytest.mark.parametrize("seats", range(4, 17))
def test_a_random_position_is_played_to_its_end_and_verifies(seats):
    chance = random.Random(seats)
    kinds = [[PERSON], [EASY_BOT], [STANDARD_BOT], [PERSON, EASY_BOT, STANDARD_BOT]]
    for number, players in enumerate(kinds * 3):
        position = random_position(chance, seats)
        rules = {name: chance.random() < 0.5 for name in ("auto_pass", "sets_on_restart")}
        first, is_last = position.round_number, number != 3
        table = [chance.choice(players) for _ in range(seats)]
        opened = from_position(position, table, number, rounds=first + (not is_last), **rules)
        assert decode_game(opened.game.id, encode_game(opened.game)) == opened.game

        game, events = played(opened, chance)
        exported = record_of(game, events)
        verify_record(exported)
        later = [] if is_last else [as_json(shuffled_deal(game.seed, "", seats, first + 1))]
        assert (game.status, exported["deals"]) == ("finished", [[]] * first + later)
        assert position_from(exported["position"]) == position
        assert tuple(scores[: first - 1] for scores in game.round_scores) == position.round_scores


@pytest.mark.parametrize("moves", [None, 0, 1, 7], ids=lambda moves: f"after {moves} moves")
def test_the_record_of_an_aborted_game_verifies(moves):
    chance = random.Random(moves or 0)
    for seats in range(4, 17):
        table = [PERSON] * (seats - 1) + [OPEN_SEAT if moves is None else PERSON]
        opened = from_position(random_position(chance, seats), table, rounds=16)
        game, events = played(opened, chance, moves or 0)
        if not game.is_over:
            game, more = parts(management.abort(game, 0, Actor.HOST))
            assert (game.round is None) == (moves is None)
            verify_record(record_of(game, events + more))


def position_in(game):
    """Return the game's position as a client would describe it at the start of a turn."""
    shown = view(game, SPECTATOR)
    seats = [
        {"hand": view(game, Viewer(seat["seat"]))["you"]["hand"], **seat} for seat in shown["seats"]
    ]
    given = {"seats": seats, "last_to_lay": game.round.last_to_lay, **shown["round"]}
    return position_from(given)


def without_numbers(events):
    return [event_view(event) | {"seq": 0} for event in events]


@pytest.mark.parametrize("house_rules", [False, True])
@pytest.mark.parametrize("seats", [4, 5, 9, 16])
def test_a_position_from_a_real_game_plays_on_as_that_game_did(seats, house_rules):
    chance = random.Random(seats)
    options = {"rounds": 2, "sets_on_restart": house_rules, "auto_pass": house_rules}
    steps = [new_game(seats, **options)]
    while not steps[-1].game.is_over:
        steps.append(random_move(steps[-1].game, random.Random(len(steps))))
    starts = [n for n, step in enumerate(steps) if step.events[-1].type == "turn_started"]
    is_lead = {n: steps[n].game.round.next_rank is None for n in starts}
    leads, others = ([n for n in starts if is_lead[n] is wanted] for wanted in (True, False))

    for start in chance.sample(leads, 2) + chance.sample(others, 2):
        game = from_position(position_in(steps[start].game), seats, **options).game
        for number, real in enumerate(steps[start + 1 :], start + 1):
            # The same seed picks the same move in both games only if they offer the same moves.
            game, events = parts(random_move(game, random.Random(number)))
            assert without_numbers(events) == without_numbers(real.events)
        assert (game.round_scores, game.winners) == (real.game.round_scores, real.game.winners)


def small(pile="", scores=(), **turn):
    hands = ("5S 5H 6C", "7D", "8D", "TD")
    return position_of([(hand.split(), scores) for hand in hands], declared(pile), **turn)


@pytest.mark.parametrize(
    ("position", "turn", "next_rank"),
    [
        (small(), 0, None),
        (small(scores=(1, 2)), 2, None),
        (small("4C"), 0, 5),
        (small("QC 2D 4C", turn=1), 1, 5),
        (small("9H=4"), 0, 5),
        (small("9H"), 0, RANK["TD"]),
        (small("KC"), 0, None),
        (small("9D=13"), 0, None),
        (small("4C", last_to_lay=0), 0, None),
    ],
)
def test_who_is_on_turn_and_what_is_needed(position, turn, next_rank):
    shown = view(from_position(position, 4).game, SPECTATOR)
    assert (shown["round"]["turn"], shown["round"]["next_rank"]) == (turn, next_rank)
    assert shown["fairness"]["preset"]


def test_the_lead_goes_back_to_the_seat_that_laid_last():
    game = from_position(small("AC", last_to_lay=2), 4).game
    for seat in (0, 1):
        game = turns.play(game, 0, seat, [], True, None).game
    assert (game.round.turn, game.round.next_rank) == (2, None)


@pytest.mark.parametrize(("pile", "is_open"), [("", True), ("KC", False)])
def test_only_the_first_lead_of_a_round_may_be_a_set(pile, is_open):
    game = turns.play(from_position(small(pile), 4).game, 0, 0, declared("5S"), False, None).game
    assert (("5H", 5) in pairs(view(game, Viewer(0))["you"]["playable"])) is is_open


TAMPERINGS = {
    "a card that was laid": lambda given: given["seats"][0].update(hand=["4S", "5H", "6C"]),
    "a card that was left": lambda given: given["seats"][3].update(hand=["JD"]),
    "one more card": lambda given: given["seats"][2]["hand"].append("AS"),
    "a card twice": lambda given: given["pile"].insert(0, {"card": "TD", "as_rank": 10}),
    "a score": lambda given: given["seats"][1].update(round_scores=[0]),
    "one more round": lambda given: [seat["round_scores"].append(0) for seat in given["seats"]],
    "one round less": lambda given: [seat["round_scores"].pop() for seat in given["seats"]],
    "the turn": lambda given: given.update(turn=1),
    "a turn off the table": lambda given: given.update(turn=-1),
    "who laid last": lambda given: given.update(last_to_lay=0),
    "the pile": lambda given: given.update(pile=[]),
    "a seat less": lambda given: given["seats"].pop(),
    "no seats": lambda given: given.update(seats=[]),
    "no position": lambda given: given.clear(),
}


@pytest.fixture
def sound():
    opened = from_position(small("4C", (9,), turn=0), [EASY_BOT] * 4, rounds=3)
    exported = record_of(*played(opened, random.Random(0)))
    verify_record(exported)
    return exported


@pytest.mark.parametrize("tamper", TAMPERINGS.values(), ids=TAMPERINGS)
def test_a_position_that_was_tampered_with_is_found(sound, tamper):
    tamper(sound["position"])
    with pytest.raises(Flaw):
        verify_record(sound)


def test_a_record_cannot_hide_that_its_creator_knew_the_cards(sound):
    sound["game"]["fairness"]["preset"] = False
    with pytest.raises(Flaw, match="preset"):
        verify_record(sound)
