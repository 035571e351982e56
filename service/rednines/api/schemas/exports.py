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
    type = text("As in `GameEvent`.")
    at = time("When it happened.")
    by = text("As in `GameEvent`; null if it does not say.", null=True)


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
    place = integer("As in `Seat`; null too if they left before the start.", PLACE, null=True)
    forfeited = flag("As in `Seat`.")
    hands = items(
        "One for each round dealt so far. For a player who left in play they end before that "
        "round, since a bot went on with its cards.",
        ExportedHand,
        ROUNDS,
    )
    plays = items("The seat's plays while it was the player's, oldest first.", ExportedPlay)
    events = items("Its other events in that time, without `turn_started`.", ExportedEvent)


class ExportedGame(ResponseSchema):
    """The data that one game contains about a player."""

    id = text("The game's id.")
    status = choice("A game is over when it is `finished` or `abandoned`.", Status)
    created_at = time("When the game was created.")
    ended_at = time("When the game ended; null until then, or if unknown.", null=True)
    end_reason = text("As in `Game`.", null=True)
    hands_withheld = flag(
        "Whether `hands` were left empty because a read key or a manage key asked, and the game "
        "is not over or is sealed."
    )
    seats = items("The player's seat, after any that they left before the start.", ExportedSeat)


class ExportPage(ResponseSchema):
    """A page of a player's data."""

    games = items("The games, newest first.", ExportedGame)
    next_cursor = text("The `cursor` for the next page; null on the last.", null=True)
