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
    dealer = seat_number("The seat that dealt it.", optional=True)
    next_rank = rank("The rank needed, or null when any may start.", null=True, optional=True)
    deadline = time("When the turn runs out, or null for no clock.", null=True, optional=True)
    cards = items("The cards laid, in order.", LaidCard, HAND, optional=True)
    result = part("How the round ended.", RoundResult, optional=True)
    winners = items("As the view's `winners`.", seat_number("A seat."), SOME_SEATS, optional=True)
    scores = items(
        "The final totals, in seat order.", integer("A total.", TOTAL), EVERY_SEAT, optional=True
    )
    game_id = text("The id of the rematch.", optional=True)
    by = text(
        "Who did it, if known: today `player`, `other_player`, `host`, `platform`, `operator` or "
        "`clock`. A hold has it for a pause, and a play only if an API key made it.",
        null=True,
        optional=True,
    )
    key_name = text("On any event that an API key with a name caused: that name.", optional=True)
    reason = text(
        "As the view's `hold.reason` or `end_reason`; null if unknown. A `hold_started` replaces "
        "any earlier hold, and `hold_ended` means that there is none.",
        null=True,
        optional=True,
    )
    until = time("As in `Hold`.", null=True, optional=True)


class EventPage(ResponseSchema):
    """Consecutive events of a game."""

    events = items("The events, oldest first.", GameEvent)
    has_more = flag("Whether more events follow these.")
    version = integer("The `seq` of the game's latest event.", ORDINAL)
    game = part("The caller's view at `version`; null without `view=true`.", Game, null=True)


class GamePage(ResponseSchema):
    """A page of games."""

    games = items("The games, newest first.", GameSummary)
    next_cursor = text("The `cursor` for the next page; null on the last.", null=True)


class ResultPage(ResponseSchema):
    """A page of games that are over."""

    games = items("The games, roughly in the order in which they ended.", GameSummary)
    next_cursor = text("Keep it, and send it as `cursor` to get the results after these.")
    has_more = flag("Whether more results are there already.")


class Erasure(ResponseSchema):
    """How far an erasure got."""

    erased = integer("The number of games that this call erased the player from.")
    has_more = flag("Whether to call again.")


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
    connected = flag("Always false for a seat that no human holds.")


class Presence(ResponseSchema):
    """Who is connected to a game."""

    seats = items("Every seat, in order.", SeatPresence, EVERY_SEAT)


class SeatToken(ResponseSchema):
    """A seat and its token."""

    seat = seat_number("The seat's number.")
    token = text("Sees the seat's hand and plays for it. Give it to that player alone.")


class TakenSeat(SeatToken):
    """A seat that is now the caller's."""

    game = part("The game as that seat sees it.", Game)


class CreatedGame(ResponseSchema):
    """A new game and its tokens."""

    game = part("The game as its host sees it, with no hand.", Game)
    host_token = text("Watches and manages the game, and removes players.")
    seat_tokens = items("A token for each human seat.", SeatToken, SOME_SEATS)


class PositionSeat(ResponseSchema):
    """One seat of the position that a game started from."""

    hand = items("Its cards.", card(), HAND)
    round_scores = items(
        "Its scores in the rounds before.", integer("A round's score.", ROUND_SCORE), ROUNDS
    )


class Position(ResponseSchema):
    """The position that a game started from, with every default filled in."""

    seats = items("The seats, in order of play.", PositionSeat, EVERY_SEAT)
    pile = items("The pile, oldest first.", LaidCard, PILE)
    last_to_lay = seat_number("The seat that laid the pile's last card.")
    turn = seat_number("The seat on turn.")


class GameRecord(ResponseSchema):
    """Everything needed to check a game that is over. `rednines verify` reads it."""

    format = integer("The version of the record's format, today 1.", ORDINAL)
    rules_version = integer(
        "The version of the rules that it was played by, today 3.", ORDINAL, formerly=1
    )
    game = part("The final view.", Game)
    deals = items(
        "The cards as dealt: `deals[round - 1][seat]`. Empty up to the round of `position`.",
        items(
            "A round's hands, in seat order.",
            items("A hand, in the order dealt.", card(), HAND),
            SOME_SEATS,
        ),
        ROUNDS,
    )
    first_deal_given = flag("Whether the creator gave round 1, so that the seed did not deal it.")
    position = part(
        "The position that it started from, if any.", Position, null=True, formerly=None
    )
    events = items("Every event of the game.", GameEvent)


class WebhookData(ResponseSchema):
    """An event, and its game as it is when the delivery is sent."""

    game_id = text("The game's id.")
    rematch_of = text("The id of the game that this one is a rematch of.", null=True)
    sandbox = flag("Whether the game was made in a sandbox. Never pay for such a game.")
    external_id = text(
        "The player who held the event's `seat` when it happened; null if none, or if erased.",
        null=True,
    )
    metadata = labels("The labels that the game was created with.")
    seats = items(
        "Who holds each seat. A player who sat down after the event is left out.",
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
    """The answer of a probe that passed."""

    status = text("Always `ok`.")


class FieldError(ResponseSchema):
    """One error in a request's body."""

    pointer = text("Where it is, as a JSON Pointer such as `/seats/0/name`.")
    detail = text("What is wrong there.")


class Problem(ResponseSchema):
    """An error, in the format of RFC 9457."""

    type = text("The page of this service that describes the problem.", format="uri-reference")
    title = text("A short summary, the same for each problem of this type.")
    status = integer("The HTTP status.", (400, 599))
    detail = text("The cause and the cure, in English, for developers.")
    code = text("What to branch on. New codes may appear: treat one by its `status`.")
    params = labels(
        "The values that `detail` names, to word the message in another language. Each response "
        "lists those of its codes.",
        null=False,
        optional=True,
    )
    errors = items("The faults in the body, for `invalid_request`.", FieldError, optional=True)
