"""Joining, getting ready, starting, leaving, tokens and the rematch."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.blueprint import Blueprint
from rednines.api.contract import examples
from rednines.api.replies import (
    OF_A_CHANGE,
    respond,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.queries import LeaveQuery, SeatQuery
from rednines.api.schemas.requests import JoinRequest, ReadyRequest
from rednines.api.schemas.responses import SeatToken, TakenSeat
from rednines.api.schemas.views import Game, GameSummary
from rednines.application.commands import rematching, seats
from rednines.application.transaction import Transaction
from rednines.table import game as table
from rednines.table.game import Kind, Seat
from rednines.table.view import Json, summary, view

blp = Blueprint("Seats", __name__, description="Join, get ready, start, leave, and play again.")

_AS_SEAT = ("forbidden", "seat_not_human")


@blp.operation(
    "POST /v1/games/<game_id>/seats",
    "joinGame",
    policies.JOINERS,
    gives_tokens=True,
    refusals=(
        "forbidden",
        "game_full",
        "game_not_waiting",
        "seat_not_open",
        "already_seated",
        "limit_reached",
    ),
)
@blp.body(JoinRequest, examples.JOIN_REQUEST)
@blp.answers(201, "The seat, its token and its view.", TakenSeat, examples.JOINED, OF_A_CHANGE)
def join_game(tx: Transaction, body: dict[str, Any]) -> Response:
    """Take an open seat

    Anyone may if the game has `public_join`; otherwise it takes the tenant's API key. Taking the
    last open seat starts the game, unless its options say to wait.
    """
    player = Seat(Kind.HUMAN, **{name: body[name] for name in body.keys() - {"seat"}})
    tx.run(seats.join, player, body.get("seat"))
    return respond_with_tokens(tx, _taken_seat(tx, tx.game), 201)


@blp.operation("POST /v1/games/<game_id>/ready", "markReady", policies.PLAYERS, refusals=_AS_SEAT)
@blp.query(SeatQuery)
@blp.body(ReadyRequest, examples.READY_REQUEST)
@blp.answers(200, "The caller's new view.", Game, examples.READY, OF_A_CHANGE)
def mark_ready(tx: Transaction, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Say that you are ready

    It counts before the start and in a break, and has no effect at other times. A full table
    starts, and a break ends, once every human who is not away is ready. Under `manual_start` only
    `startGame` starts the game.
    """
    tx.run(seats.mark_ready, body.get("entropy"))
    return respond_with_view(tx)


@blp.operation(
    "POST /v1/games/<game_id>/start",
    "startGame",
    policies.STARTERS,
    refusals=("forbidden", "game_not_waiting"),
)
@blp.answers(200, "The caller's new view.", Game, examples.STARTED, OF_A_CHANGE)
def start_game(tx: Transaction) -> Response:
    """Start without waiting

    Bots take the open and reserved seats. It is for the host or the API key. In a rematch, or under
    `players_manage`, any seated player may call it, unless the game has `manual_start`.
    """
    tx.run(seats.start)
    return respond_with_view(tx)


@blp.operation(
    "DELETE /v1/games/<game_id>/seats/<seat>",
    "leaveGame",
    policies.LEAVERS,
    refusals=("forbidden", "seat_not_human", "game_not_playing", "stale_version"),
    takes_key=True,
)
@blp.query(LeaveQuery)
@blp.answers(
    204, "The player has left, and the seat's token is dead.", headers=("Idempotency-Replayed",)
)
def leave_game(tx: Transaction, query: dict[str, Any], seat: int) -> Response:
    """Leave, or remove a player

    It is final; for a short absence use `markAway`. Before the start the seat reopens. Except in a
    rematch, only the host or a key can then open a seat that has an `external_id`.

    In play a bot takes over the hand, and the seat keeps its `name` with `left: true` and forfeits.
    The game is abandoned when its last human leaves, and a tenant's game also when only one seat
    has not left.

    `erase=true` does for this seat what `erasePlayer` does for all games. Send an `Idempotency-Key`
    or `expected_version`, or a retry could remove the seat's next occupant.
    """
    tx.run(seats.erase if query["erase"] else seats.leave, seat, query.get("expected_version"))
    return respond_with_nothing(tx)


@blp.operation(
    "POST /v1/games/<game_id>/seats/<seat>/token",
    "reissueSeatToken",
    policies.PLATFORM,
    gives_tokens=True,
    refusals=(*_AS_SEAT, "limit_reached"),
)
@blp.answers(200, "The seat's new token.", SeatToken, examples.REISSUED, OF_A_CHANGE)
def reissue_seat_token(tx: Transaction, seat: int) -> Response:
    """Give a seat a new token

    The old token dies, and its streams end.
    """
    tx.run(seats.reissue_token, seat)
    return respond_with_tokens(tx, {"seat": seat, "token": tx.tokens(tx.game.id)[seat]})


@blp.operation(
    "POST /v1/games/<game_id>/rematch",
    "requestRematch",
    policies.PLAYERS,
    gives_tokens=True,
    refusals=(
        *_AS_SEAT,
        "rematch_not_offered",
        "game_not_finished",
        "game_not_waiting",
        "game_full",
        "already_seated",
        "limit_reached",
    ),
)
@blp.query(SeatQuery)
@blp.answers(200, "The caller's seat in the rematch.", TakenSeat, examples.REMATCH, OF_A_CHANGE)
def request_rematch(tx: Transaction, query: dict[str, Any]) -> Response:
    """Play again

    The first call on a finished game makes one new game with the same seats, options, host token
    and platform data, and a fresh seed. Each caller gets their own seat in it; until then that seat
    is `reserved`. It starts when all have come, or at `startGame`. The others learn of it by long
    polling the old game for `rematch_id`. If that rematch is deleted, expires or is aborted before
    its start, the next call makes a new one.
    """
    tx.run(rematching.request)
    return respond_with_tokens(tx, _taken_seat(tx, rematching.requested(tx)))


@blp.operation(
    "GET /v1/games/<game_id>/rematch", "getRematch", policies.PLAYERS_AND_SUPPORT, refusals=_AS_SEAT
)
@blp.query(SeatQuery)
@blp.answers(200, "The rematch.", GameSummary, examples.REMATCH_SUMMARY, ("Cache-Control",))
def get_rematch(tx: Transaction, query: dict[str, Any]) -> Response:
    """See who has come to the rematch

    A seat is `reserved` until its player comes, and `open` if they declined. With no rematch, or
    one that has gone, the answer is 404, and `requestRematch` would make one.
    """
    return respond(summary(rematching.existing(tx), tx.viewer))


@blp.operation(
    "DELETE /v1/games/<game_id>/rematch",
    "declineRematch",
    policies.PLAYERS,
    refusals=(*_AS_SEAT, "already_seated"),
    takes_key=True,
)
@blp.query(SeatQuery)
@blp.answers(204, "No seat is reserved for the caller.", headers=("Idempotency-Replayed",))
def decline_rematch(tx: Transaction, query: dict[str, Any]) -> Response:
    """Decline the rematch

    The seat that was reserved for the caller becomes open, and while it is, `requestRematch` still
    takes it. A player who has taken it already leaves with `leaveGame` instead. With no rematch the
    answer is 404.
    """
    tx.run(rematching.decline)
    return respond_with_nothing(tx)


def _taken_seat(tx: Transaction, game: table.Game) -> Json:
    ((seat, token),) = tx.tokens(game.id).items()
    assert seat is not None
    viewer = policies.viewer_with(game, tx.caller, seat, token)
    return {"seat": seat, "token": token, "game": view(game, viewer)}
