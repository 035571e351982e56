"""Games with no server, for the tests of pure code."""

import hashlib

from rednines.rules.house_rules import RULES_VERSION, HouseRules
from rednines.rules.values import replace
from rednines.table import seating
from rednines.table.game import Game, Kind, Options, Seat, TokenHash

PERSON = Seat(Kind.HUMAN, token_hash=TokenHash("nonce", "digest"))
EASY_BOT, OPEN_SEAT = Seat(Kind.BOT, "easy"), Seat(Kind.OPEN)


def new_game(seats=4, seed=0, first_deal=None, tenant=None, **options):
    """Return the change that creates a game. `seats` is a number of humans, or a list of seats."""
    seats = (PERSON,) * seats if isinstance(seats, int) else tuple(seats)
    given = {name: options.pop(name) for name in HouseRules.__struct_fields__ if name in options}
    rules, options = (
        HouseRules(**{"rounds": len(seats), "version": RULES_VERSION} | given),
        Options(**options),
    )
    seed = hashlib.sha256(str(seed).encode()).hexdigest()
    game = Game("0" + "a" * 34, tenant, 0, rules, options, seats, "", seed, first_deal=first_deal)
    return seating.open_table(game)


def with_other_hands(game, seat):
    """The game with the cards that this seat cannot see dealt out in another way."""
    round = game.round
    others = [card for at, hand in enumerate(round.hands) if at != seat for card in hand][::-1]
    swapped = tuple(
        hand if at == seat else tuple(others.pop(0) for _ in hand)
        for at, hand in enumerate(round.hands)
    )
    return replace(game, round=replace(round, hands=swapped))


def pairs(cards):
    """Convert cards from a view to the (card, rank) pairs that a play takes."""
    return [(laid["card"], laid["as_rank"]) for laid in cards]


def parts(change):
    return change.game, change.events
