"""Request bodies.

Defaults are stated in the descriptions, because some client generators make a field required if its
schema has a `default`.
"""

from rednines.api.schemas.options import OptionsRequest
from rednines.api.schemas.request_fields import (
    MAX_VERSION,
    CardText,
    Choice,
    Flag,
    Integer,
    Items,
    Labels,
    Part,
    Request,
    Text,
    Time,
)
from rednines.api.schemas.response_fields import PILE, ROUND_SCORE
from rednines.bots import LEVELS
from rednines.rules.cards import ACE, KING
from rednines.rules.deal import HAND_SIZE, MAX_ROUNDS, MAX_SEATS, MIN_SEATS
from rednines.table.game import Kind

EXTERNAL_ID_LENGTH = (1, 128)


def _name() -> Text:
    return Text("The name to show, in any script. It comes back exactly as sent.", (1, 64))


def _external_id() -> Text:
    return Text("The platform's own id for a human player. Needs an API key.", EXTERNAL_ID_LENGTH)


class SeatRequest(Request):
    """One seat of a new game. A field that does not apply to its kind is ignored."""

    kind = Choice(
        "`human` (the default) gets a token at once, `open` waits for a player to join.",
        (Kind.HUMAN, Kind.BOT, Kind.OPEN),
    )
    level = Choice("How well a bot plays: `easy` or `standard`. By default, `bot_level`.", LEVELS)
    name = _name()
    external_id = _external_id()


class PositionSeatRequest(Request):
    """One seat's part of the mid-game situation (`position`) that a new game starts from."""

    hand = Items("The seat's 1 to 13 cards.", CardText("A card."), *PILE, required=True)
    round_scores = Items(
        "The seat's scores in earlier rounds. Every seat must have the same number of scores, "
        "which must be less than the option `rounds`. By default there are none.",
        Integer("A round's score.", *ROUND_SCORE, required=True),
        0,
        MAX_ROUNDS,
    )


class PileCardRequest(Request):
    """A card on the pile. An item of `round.pile` can be sent as it is."""

    card = CardText("The card.")
    as_rank = Integer("The rank that it stands for. By default, its own.", ACE, KING)


class PositionRequest(Request):
    """A mid-game situation to start from, as a turn begins. Cards not named are out of play."""

    seats = Items(
        "One for each seat of the game.",
        Part("A seat.", PositionSeatRequest, required=True),
        0,
        MAX_SEATS,
        required=True,
    )
    pile = Items(
        "The pile, oldest first; its order is not checked. By default it is empty.",
        Part("A card.", PileCardRequest, required=True),
        *PILE,
    )
    turn = Integer(
        "The seat on turn; by default the round's leader. It leads if the pile is empty, ends in a "
        "king, or was last laid on by this seat.",
        0,
        MAX_SEATS - 1,
    )
    last_to_lay = Integer(
        "The seat that laid the pile's last card. By default, the one before `turn`.",
        0,
        MAX_SEATS - 1,
    )


class CreateGameRequest(Request):
    """A new game."""

    seats = Items(
        "The seats, in order of play.",
        Part("A seat.", SeatRequest, required=True),
        MIN_SEATS,
        MAX_SEATS,
        required=True,
    )
    options = Part("The game's options.", OptionsRequest)
    host_seat = Integer(
        "The `human` seat of the player who will have the host token. It is only shown in the "
        "view, and gives the seat no rights.",
        0,
        MAX_SEATS - 1,
    )
    metadata = Labels("The platform's own labels, shown only to its API key and in webhooks.")
    seed = Text(
        "Fixes every deal, and sets `fairness.preset`. By default it also makes the game `sealed`.",
        (64, 64),
        r"^[0-9a-fA-F]{64}$",
        "hex digits",
        post_load=str.lower,
    )
    first_deal = Items(
        "For tests and demos: each seat's hand in round 1. Together the hands must be exactly the "
        "deck. Sets `fairness.preset`.",
        Items("A hand.", CardText("A card."), HAND_SIZE, HAND_SIZE, required=True),
        MIN_SEATS,
        MAX_SEATS,
    )
    position = Part(
        "For tutorials, puzzles and tests: start from this position, in place of a `first_deal`. "
        "Later rounds are dealt from the seed. Sets `fairness.preset`.",
        PositionRequest,
    )
    frozen_time = Time(
        "In a sandbox only: the game's clock stands at this time, from 1971 to 2199, until "
        "`advanceClock` moves it."
    )


class CardToLay(Request):
    """A card to lay. An item of `you.playable` or `you.suggested` can be sent as it is."""

    card = CardText("The card.")
    as_rank = Integer(
        "The rank that it stands for, 1 (ace) to 13 (king). If this is left out, an ordinary card "
        "has its own rank, and a red nine takes the rank needed next, or 9 where any rank may "
        "start.",
        ACE,
        KING,
    )


def _cards(description: str) -> Items:
    card = Part("A card to lay.", CardToLay, required=True)
    return Items(description, card, 0, HAND_SIZE, required=True)


class PlayRequest(Request):
    """A play. If any part of it is refused, none of it takes effect."""

    cards = _cards("The cards to lay, in order. An empty list only ends the turn.")
    end_turn = Flag("False keeps the turn, to lay one card at a time. Default true.")
    expected_version = Integer(
        "Refuse the play unless the game is at this version.", 0, MAX_VERSION
    )


class PreviewRequest(Request):
    """Cards to try."""

    cards = _cards("All the cards chosen so far, in order. `[]` gets the error `empty_play`.")


def _entropy() -> Text:
    return Text(
        "Random text that is mixed into every deal, so that the operator cannot choose the deals.",
        (1, 64),
        r"^[A-Za-z0-9]+$",
        "ASCII letters and digits",
    )


class JoinRequest(Request):
    """A player who takes an open seat."""

    name = _name()
    entropy = _entropy()
    external_id = _external_id()
    seat = Integer("The open seat to take. By default, the first.", 0, MAX_SEATS - 1)


class ReadyRequest(Request):
    """A player who is ready. Before the start, `entropy` replaces the player's earlier entropy."""

    entropy = _entropy()


class UpdateGameRequest(Request):
    """Options to change. An option that is left out keeps its value."""

    listed = Flag("Show the game in the lobby while it has an open seat.")
    public_join = Flag("Anyone with the game's id may take an open seat.")
    spectators = Flag("Anyone with the game's id may watch.")
    sealed = Flag("Hide the seed and the record from the players when the game is over.")


class ErasureRequest(Request):
    """A player to erase."""

    external_id = Text("The platform's own id for the player.", EXTERNAL_ID_LENGTH, required=True)
