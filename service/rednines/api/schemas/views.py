"""A game as callers see it. `table.view` builds these documents, and tests check that they fit."""

from rednines.api.schemas.options import GameOptions
from rednines.api.schemas.response_fields import (
    EVERY_SEAT,
    HAND,
    ORDINAL,
    PILE,
    PLACE,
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
from rednines.rules.cards import RANKS
from rednines.rules.deal import HAND_SIZE, MAX_SEATS
from rednines.rules.scoring import ACE_PENALTY
from rednines.table.game import Kind, Status

_MOST_POINTS = HAND_SIZE * ACE_PENALTY
# The deck has one suit per seat. Half of the suits are red, and each red nine doubles a score.
_LARGEST_MULTIPLIER = 2 ** (MAX_SEATS // 2)
# The longest `playable` list is for a hand with both red nines, as each may stand for any rank.
_PLAYABLE = (0, HAND_SIZE - 2 + 2 * len(RANKS))


class LaidCard(ResponseSchema):
    """A card and the rank that it stands for."""

    card = card()
    as_rank = rank("1 (ace) to 13 (king). It differs from the card's own only for a red nine.")


class SeatHolder(ResponseSchema):
    """Who has a seat and how they have done, with the platform's own id for the player."""

    seat = seat_number("The seat's number, from 0. Play goes to the next higher seat.")
    kind = choice("Who has the seat. A `reserved` seat awaits its player in a rematch.", Kind)
    external_id = text("The platform's id for the player; null except to its API key.", null=True)
    left = flag("Whether a human left this seat, and a bot took over the hand and the score.")
    erased = flag(
        "Whether the seat's player was erased, and so has no `name` or `external_id` any more.",
        formerly=False,
    )
    away = flag("Whether the player is away, so that the service plays for them.", formerly=False)
    timeouts = integer("How many of the seat's turns have timed out in this game.", formerly=0)
    away_turns = integer("How many turns the service played while the seat was away.", formerly=0)
    score = integer("The total of `round_scores`. The lowest is best.", TOTAL)
    place = integer(
        "The seat's final place, from 1. The lowest total comes first, and ties share a place. "
        "Seats that forfeited share the place after all the others. Null until the game is over, "
        "and also if the game was aborted or expired, or if every seat forfeited.",
        PLACE,
        null=True,
        formerly=None,
    )
    forfeited = flag(
        "Whether the seat is placed last because its player left, or missed most of their turns. "
        "False while `place` is null.",
        formerly=False,
    )


class Seat(SeatHolder):
    """A seat at the table."""

    level = text("A bot's level, today `easy` or `standard`; null for other seats.", null=True)
    name = text("The name to show, as it was sent. Treat it as text, never as markup.", null=True)
    ready = flag(
        "Whether the player is ready. It is cleared by `game_started` and `hold_ended`.",
        formerly=False,
    )
    card_count = integer("How many cards the seat holds.", HAND)
    round_scores = items(
        "The score of each round that has ended.", integer("A round's score.", ROUND_SCORE), ROUNDS
    )


class RoundSummary(ResponseSchema):
    """The round in play, without its pile."""

    number = round_number("The round's number, from 1.")
    dealer = seat_number("The seat that dealt.")
    turn = seat_number("The seat whose turn it is.")
    next_rank = rank("The rank that the sequence needs, or null when any may start.", null=True)
    turn_started_at = time("When the turn started; null in a hold.", null=True, formerly=None)
    deadline = time(
        "When the turn runs out; null with no clock, on a bot's turn, or in a hold. An outage of "
        "the service moves it later.",
        null=True,
    )


class Hold(ResponseSchema):
    """Why a game in play is standing still. No clock runs, and a play is refused."""

    reason = text(
        "Today `paused`, `away` (every human player is away) or `break` (between rounds). If "
        "several apply, this is the first of them in that order."
    )
    until = time(
        "When a break ends at the latest, or when a tenant's game goes on although every human is "
        "away. Otherwise null.",
        null=True,
    )
    waiting_for = items(
        "In a break, the seats that are not ready yet.", seat_number("A seat."), SOME_SEATS
    )


class Round(RoundSummary):
    """The round in play."""

    pile = items("Every card laid in this round, oldest first.", LaidCard, PILE)


class HandScore(ResponseSchema):
    """The cards that a seat had left when a round ended, and their score."""

    seat = seat_number("The seat's number.")
    cards = items("The cards left in hand, by rank.", card(), HAND)
    points = integer("Their penalty points, before doubling.", (0, _MOST_POINTS))
    multiplier = integer(
        "Starts at 1, and doubles for each red nine left in the hand, and again if another seat "
        "went out with a red nine.",
        (1, _LARGEST_MULTIPLIER),
    )
    score = integer("`points` times `multiplier`.", (0, _MOST_POINTS * _LARGEST_MULTIPLIER))


class RoundResult(ResponseSchema):
    """How a round ended."""

    number = round_number("The round's number, from 1.")
    went_out = seat_number("The seat that laid its last card.")
    red_nine_finish = flag("Whether that card was a red nine, which doubles every other score.")
    last_cards = items(
        "The cards laid in the turn that ended the round, in order. Show them from here, because "
        "the view no longer has that round's pile. Empty if that turn was played, or begun, under "
        "a release before 3.0.0.",
        LaidCard,
        HAND,
        formerly=[],
    )
    hands = items("Every seat's hand and score, in seat order.", HandScore, EVERY_SEAT)


class Fairness(ResponseSchema):
    """The values needed to check that the deals were fair."""

    commitment = text("The SHA-256 of the seed's 32 bytes, in hex. It never changes.")
    entropy = text("The players' `entropy`, in seat order, joined by commas. Set at the start.")
    seed = text(
        "The seed of the deals, as 64 hex digits. Null until the game is over, and while the "
        "option `sealed` hides it from the caller.",
        null=True,
    )
    preset = flag(
        "Whether the creator gave the seed, the first deal or a position, and so knew the cards."
    )


class You(ResponseSchema):
    """The caller's own seat: the only part of a view that has hidden cards."""

    seat = seat_number("The caller's seat.")
    hand = items("The caller's cards, by rank.", card(), HAND)
    playable = items(
        "Every card and rank that may be laid next. Empty off turn or in a hold.",
        LaidCard,
        _PLAYABLE,
    )
    can_end_turn = flag("Whether the turn may end, or be passed, now. False off turn or in a hold.")
    suggested = items(
        "A simple way to finish the turn, which the service also plays after a timeout or for an "
        "away player: the lowest ordinary card that fits each time, and red nines only when no "
        "other card is left. Empty for a pass, off turn or in a hold.",
        LaidCard,
        HAND,
    )
    can_leave = flag("Whether this seat's own token may call `leaveGame` now.", formerly=False)


class GameSummary(ResponseSchema):
    """A game in a list."""

    id = text("The game's id, opaque and URL-safe.")
    status = choice("A game is over when it is `finished` or `abandoned`.", Status)
    version = integer("The `seq` of the latest event.", ORDINAL)
    created_at = time("When the game was created.")
    expires_at = time(
        "When the game will be removed, unless it changes first. A tenant's game that is waiting "
        "or paused by then is abandoned instead, and gets a new `expires_at`."
    )
    options = part("The game's options.", GameOptions)
    seats = items("The seats, in order of play.", Seat, EVERY_SEAT)
    host_seat = seat_number(
        "The seat of whoever has the host token; null if none was named, or once they leave.",
        null=True,
        formerly=None,
    )
    round = part("The round in play; null unless `playing`.", RoundSummary, null=True)
    hold = part("What stops the game; null if nothing does.", Hold, null=True, formerly=None)
    ended_at = time(
        "When the game ended; null until then, or if unknown.", null=True, formerly=None
    )
    end_reason = text(
        "Why the game ended: today `completed`, `deserted` (its players left), `aborted` or "
        "`expired`. Null until the end, or if unknown.",
        null=True,
        formerly=None,
    )
    winners = items(
        "The seats in place 1. Empty if the game is not `finished`, or if every seat forfeited.",
        seat_number("A seat."),
        SOME_SEATS,
    )
    rematch_id = text("The id of the rematch, once a player has asked for one.", null=True)
    rematch_of = text("The id of the game that this is a rematch of.", null=True, formerly=None)
    is_rematch = flag("Whether this game is a rematch.")
    sandbox = flag("Whether it is a sandbox game. If so, never pay out on it.", formerly=False)
    frozen_time = time(
        "The time on a sandbox game's frozen clock; null if the game runs in real time.",
        null=True,
        formerly=None,
    )
    metadata = labels("The platform's own labels; null except to its API key.")


class Game(GameSummary):
    """A game as the caller sees it."""

    round = part("The round in play; null unless `playing`.", Round, null=True)
    last_round = part("How the latest round ended; null if none has.", RoundResult, null=True)
    leaving_ends_game = flag(
        "Whether the game ends at once, as `deserted`, if a human now leaves or is removed.",
        formerly=False,
    )
    fairness = part("The values needed to check that the deals were fair.", Fairness)
    you = part("The caller's own seat; null for a caller with none.", You, null=True)
