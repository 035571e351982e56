"""A player's data. `table.export` builds these documents."""

from rednines.api.schemas.response_fields import (
    HAND,
    ORDINAL,
    PLACE,
    ROUND_SCORE,
    ROUNDS,
    ResponseSchema,
    card,
    choice,
    flag,
    integer,
    items,
    round_number,
    seat_number,
    text,
    time,
)
from rednines.api.schemas.views import LaidCard
from rednines.table.game import Status


class ExportedEvent(ResponseSchema):
    """Something that happened to the player's seat."""

    seq = integer("The event's number in its game.", ORDINAL)
    type = text("What happened. `GameEvent.type` lists the types.")
    at = time("When it happened.")
    by = text("Who caused the event, such as `player` or `host`; null if not recorded.", null=True)


class ExportedPlay(ExportedEvent):
    """Cards laid or a pass, made by the player, or for them after a timeout or while away."""

    round = round_number("The round's number, from 1.")
    cards = items("The cards laid, in order. Empty for a pass.", LaidCard, HAND)


class ExportedHand(ResponseSchema):
    """The cards with which the player began a round."""

    round = round_number("The round's number, from 1.")
    cards = items("The cards, by rank.", card(), HAND)


class ExportedSeat(ResponseSchema):
    """What the player did while they had one seat."""

    seat = seat_number("The seat's number, from 0.")
    name = text("The player's name; null if none, or if they left before the start.", null=True)
    external_id = text("The platform's id for the player.")
    left = flag("Whether the player has left the seat.")
    timeouts = integer("How many of the player's turns timed out.")
    away_turns = integer("How many turns were played for them while they were away.")
    round_scores = items(
        "The seat's score in each round that has ended, also once a bot has taken over.",
        integer("A round's score.", ROUND_SCORE),
        ROUNDS,
    )
    place = integer(
        "The seat's final place, from 1; null if it has none, or if the player left before the "
        "start.",
        PLACE,
        null=True,
    )
    forfeited = flag("Whether the player forfeited, by leaving or by missing most of their turns.")
    hands = items(
        "The player's hand in each round dealt so far. If the player left during a round, the list "
        "stops before that round, because a bot took over the hand.",
        ExportedHand,
        ROUNDS,
    )
    plays = items("The seat's plays while it was the player's, oldest first.", ExportedPlay)
    events = items(
        "The seat's other events while it was the player's, except `turn_started`.", ExportedEvent
    )


class ExportedGame(ResponseSchema):
    """The data that one game contains about a player."""

    id = text("The game's id.")
    status = choice("A game is over when it is `finished` or `abandoned`.", Status)
    created_at = time("When the game was created.")
    ended_at = time("When the game ended; null until then, or if unknown.", null=True)
    end_reason = text(
        "Why the game ended, such as `completed`; null until then, or if unknown.", null=True
    )
    hands_withheld = flag(
        "Whether `hands` were left empty because a read key or a manage key asked, and the game "
        "is not over or is sealed."
    )
    seats = items("Any seats that the player left before the start, then their seat.", ExportedSeat)


class ExportPage(ResponseSchema):
    """A page of a player's data."""

    games = items("The games, newest first.", ExportedGame)
    next_cursor = text("The `cursor` for the next page; null on the last page.", null=True)
