"""The schemas of events, and of all responses that have no module of their own."""

from rednines.api.schemas.response_fields import (
    EVERY_SEAT,
    HAND,
    ORDINAL,
    PILE,
    ROUND_SCORE,
    ROUNDS,
    SOME_SEATS,
    TOTAL,
    ResponseSchema,
    card,
    choice,
    flag,
    integer,
    items,
    labels,
    part,
    rank,
    round_number,
    seat_number,
    text,
    time,
)
from rednines.api.schemas.views import Game, GameSummary, LaidCard, RoundResult, SeatHolder, You
from rednines.table.events import FACTS
from rednines.table.game import Kind

_EVENT_TYPES = "\n".join(
    f"- `{name}`" + (f": {', '.join(f'`{fact}`' for fact in facts)}" if facts else "")
    for name, facts in FACTS.items()
)


class GameEvent(ResponseSchema):
    """Something public that happened in a game. Its `type` decides which other fields it has."""

    seq = integer("The event's number: 1, 2, 3 … with no gaps.", ORDINAL)
    type = text(f"What happened. Skip types that you do not know. Today:\n\n{_EVENT_TYPES}")
    at = time("When it happened.")
    seat = seat_number("The seat concerned.", optional=True)
    kind = choice("Who took the seat.", Kind, optional=True)
    round = round_number("The number of the round that starts.", optional=True)
    dealer = seat_number("The seat that dealt the round.", optional=True)
    next_rank = rank("The rank needed, or null when any may start.", null=True, optional=True)
    deadline = time("When the turn runs out, or null for no clock.", null=True, optional=True)
    cards = items("The cards laid, in order.", LaidCard, HAND, optional=True)
    result = part("How the round ended.", RoundResult, optional=True)
    winners = items("The seats in place 1.", seat_number("A seat."), SOME_SEATS, optional=True)
    scores = items(
        "The final totals, in seat order.", integer("A total.", TOTAL), EVERY_SEAT, optional=True
    )
    game_id = text("The id of the rematch.", optional=True)
    by = text(
        "Who caused the event, if known: today `player`, `other_player`, `host`, `platform`, "
        "`operator` or `clock`. `hold_started` and `hold_ended` name someone only when a pause "
        "starts or ends, and a play only if an API key made it.",
        null=True,
        optional=True,
    )
    key_name = text("The name of the API key that caused the event, if it has one.", optional=True)
    reason = text(
        "Why a hold started (see `Hold.reason`) or the game was abandoned (see `Game.end_reason`); "
        "null if unknown. A `hold_started` replaces any earlier hold, and `hold_ended` means that "
        "no hold is left.",
        null=True,
        optional=True,
    )
    until = time(
        "When the hold ends at the latest; null if it has no limit.", null=True, optional=True
    )


class EventPage(ResponseSchema):
    """Consecutive events of a game."""

    events = items("The events, oldest first.", GameEvent)
    has_more = flag("Whether more events follow these.")
    version = integer("The `seq` of the game's latest event.", ORDINAL)
    game = part("The caller's view at `version`; null without `view=true`.", Game, null=True)


class GamePage(ResponseSchema):
    """A page of games."""

    games = items("The games, newest first.", GameSummary)
    next_cursor = text("The `cursor` for the next page; null on the last page.", null=True)


class ResultPage(ResponseSchema):
    """A page of games that are over."""

    games = items("The games, roughly in the order in which they ended.", GameSummary)
    next_cursor = text("Keep this value, and send it as `cursor` to get later results.")
    has_more = flag("Whether more results can be fetched now.")


class Erasure(ResponseSchema):
    """The progress of a request to erase a player."""

    erased = integer("The number of games that this call erased the player from.")
    has_more = flag("Whether more games may remain. If so, call again.")


class Preview(ResponseSchema):
    """A turn as it would be with some cards laid, and not yet ended."""

    you = part("The caller's seat, with what could be laid next.", You)
    pile = items("The pile, with those cards on it.", LaidCard, PILE)
    next_rank = rank(
        "The rank needed next; null when any may start, or after going out.", null=True
    )
    goes_out = flag("Whether the cards are the last of the hand, and so would end the round.")


class Hint(ResponseSchema):
    """The rest of a turn as the standard bot would play it."""

    cards = items(
        "The cards to lay before ending the turn. Empty means: end it now.", LaidCard, HAND
    )


class SeatPresence(ResponseSchema):
    """Whether a seat's player is connected."""

    seat = seat_number("The seat's number.")
    connected = flag("Whether the seat's player is connected. False if the seat has no human.")


class Presence(ResponseSchema):
    """Who is connected to a game."""

    seats = items("Every seat, in order.", SeatPresence, EVERY_SEAT)


class SeatToken(ResponseSchema):
    """A seat and its token."""

    seat = seat_number("The seat's number.")
    token = text("The token for seeing the seat's hand and playing. Give it only to that player.")


class TakenSeat(SeatToken):
    """A seat that is now the caller's."""

    game = part("The game as that seat sees it.", Game)


class CreatedGame(ResponseSchema):
    """A new game and its tokens."""

    game = part("The game as its host sees it, with no hand.", Game)
    host_token = text("The token for watching and managing the game, and for removing players.")
    seat_tokens = items("A token for each human seat.", SeatToken, SOME_SEATS)


class PositionSeat(ResponseSchema):
    """One seat's part of the mid-game situation that a game started from."""

    hand = items("The seat's cards.", card(), HAND)
    round_scores = items(
        "The seat's scores in earlier rounds.", integer("A round's score.", ROUND_SCORE), ROUNDS
    )


class Position(ResponseSchema):
    """The mid-game situation that a game started from, with every default filled in."""

    seats = items("The seats, in order of play.", PositionSeat, EVERY_SEAT)
    pile = items("The pile, oldest first.", LaidCard, PILE)
    last_to_lay = seat_number("The seat that laid the pile's last card.")
    turn = seat_number("The seat on turn.")


class GameRecord(ResponseSchema):
    """Everything needed to check a game that is over. `rednines verify` reads it."""

    format = integer("The version of the record's format, today 1.", ORDINAL)
    rules_version = integer(
        "The version of the rules that the game was played by, today 3.", ORDINAL, formerly=1
    )
    game = part("The final view.", Game)
    deals = items(
        "The cards as dealt: `deals[round - 1][seat]`. If the game started from a `position`, that "
        "round and all earlier rounds are empty lists.",
        items(
            "A round's hands, in seat order.",
            items("A hand, in the order dealt.", card(), HAND),
            SOME_SEATS,
        ),
        ROUNDS,
    )
    first_deal_given = flag("Whether round 1 came from the creator's `first_deal`, not the seed.")
    position = part(
        "The position that the game started from, if any.", Position, null=True, formerly=None
    )
    events = items("Every event of the game.", GameEvent)


class WebhookData(ResponseSchema):
    """An event, and its game as it is when the delivery is sent."""

    game_id = text("The game's id.")
    rematch_of = text("The id of the game that this one is a rematch of.", null=True)
    sandbox = flag("Whether the game was made in a sandbox. If so, never pay out on its result.")
    external_id = text(
        "The platform's id for the player who had the event's `seat` at the time; null if there is "
        "none, or if the player was erased.",
        null=True,
    )
    metadata = labels("The labels that the game was created with.")
    seats = items(
        "Who has each seat. A player who sat down after the event is left out.",
        SeatHolder,
        EVERY_SEAT,
    )
    event = part("The event.", GameEvent)


class Webhook(ResponseSchema):
    """The body of a webhook delivery."""

    type = text("The event's type.")
    timestamp = time("When the event happened.")
    data = part("The event and its game.", WebhookData)


class ServiceInfo(ResponseSchema):
    """What this deployment offers."""

    version = text("The release that is running.")
    anonymous_games = flag("Whether a game can be created without an API key.")


class Health(ResponseSchema):
    """The answer of a health or readiness check that passed."""

    status = text("Always `ok`.")


class FieldError(ResponseSchema):
    """One error in a request's body."""

    pointer = text("Where the error is, as a JSON Pointer such as `/seats/0/name`.")
    detail = text("What is wrong there.")


class Problem(ResponseSchema):
    """An error, in the format of RFC 9457."""

    type = text("The page of this service that describes the problem.", format="uri-reference")
    title = text("A short summary, the same for each problem of this type.")
    status = integer("The HTTP status.", (400, 599))
    detail = text("What went wrong and how to fix it, in English, for developers.")
    code = text("The error code to branch on. Handle a code that you do not know by its `status`.")
    params = labels(
        "The values that `detail` mentions, so that you can word your own message. Each error "
        "response in this contract lists the params of its codes.",
        null=False,
        optional=True,
    )
    errors = items("The errors in the body, for `invalid_request`.", FieldError, optional=True)
