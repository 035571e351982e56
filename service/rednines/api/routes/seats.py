"""Joining, getting ready, starting, leaving, tokens and the rematch."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.calls import Blueprint, Call, Operation, caller_address
from rednines.api.contract import examples
from rednines.api.replies import (
    NEW_VIEW,
    respond,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.queries import LeaveQuery, SeatQuery
from rednines.api.schemas.requests import JoinRequest, ReadyRequest
from rednines.api.schemas.responses import SeatToken, TakenSeat
from rednines.api.schemas.views import Game, GameSummary
from rednines.application import commands, rematching
from rednines.application.transaction import Transaction
from rednines.table import game as table
from rednines.table.game import Kind, Seat
from rednines.table.view import Json, summary, view

blp = Blueprint("Seats", __name__, description="Join, get ready, start, leave, and play again.")

_AS_SEAT = ("forbidden", "seat_not_human")


@blp.route("/v1/games/<game_id>/seats", methods=["POST"])
@Operation(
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
@blp.arguments(JoinRequest(), example=examples.JOIN_REQUEST)
@blp.response(
    201, TakenSeat, description="The seat, its token and its view.", example=examples.JOINED
)
def join_game(call: Call, body: dict[str, Any]) -> Response:
    """Take an open seat

    Anyone may if the game has `public_join`; otherwise it takes the tenant's API key. Taking the
    last open seat starts the game, unless its options say to wait.
    """
    player = Seat(Kind.HUMAN, **{name: body[name] for name in body.keys() - {"seat"}})
    tx = call.run(commands.join, player, body.get("seat"), caller_address())
    return respond_with_tokens(tx, _taken_seat(tx, tx.game), 201)


@blp.route("/v1/games/<game_id>/ready", methods=["POST"])
@Operation("markReady", policies.PLAYERS, refusals=_AS_SEAT)
@blp.arguments(SeatQuery(), location="query")
@blp.arguments(ReadyRequest(), example=examples.READY_REQUEST)
@blp.response(200, Game, description=NEW_VIEW, example=examples.READY)
def mark_ready(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Say that you are ready

    It counts before the start and in a break, and has no effect at other times. A full table
    starts, and a break ends, once every human who is not away is ready. Under `manual_start` only
    `startGame` starts the game.
    """
    return respond_with_view(call.run(commands.mark_ready, body.get("entropy")))


@blp.route("/v1/games/<game_id>/start", methods=["POST"])
@Operation("startGame", policies.STARTERS, refusals=("forbidden", "game_not_waiting"))
@blp.response(200, Game, description=NEW_VIEW, example=examples.STARTED)
def start_game(call: Call) -> Response:
    """Start without waiting

    Bots of the game's `bot_level` take the open and reserved seats. It is for the host or the API
    key. In a rematch, or under `players_manage`, any seated player may call it, unless the game has
    `manual_start`.
    """
    return respond_with_view(call.run(commands.start))


@blp.route("/v1/games/<game_id>/seats/<seat>", methods=["DELETE"])
@Operation(
    "leaveGame",
    policies.LEAVERS,
    refusals=("forbidden", "seat_not_human", "game_not_playing", "stale_version"),
    takes_key=True,
)
@blp.arguments(LeaveQuery(), location="query")
@blp.response(204, description="The player has left, and the seat's token is dead.")
def leave_game(call: Call, query: dict[str, Any], seat: int) -> Response:
    """Leave, or remove a player

    It is final; for a short absence use `markAway`. Before the start the seat reopens. Except in a
    rematch, only the host or a key can then open a seat that has an `external_id`.

    In play a bot takes over the hand, and the seat keeps its `name` with `left: true` and forfeits.
    The game is abandoned when its last human leaves, and a tenant's game also when only one seat
    has not left.

    `erase=true` does for this seat what `erasePlayer` does for all games. Send an `Idempotency-Key`
    or `expected_version`, or a retry could remove the seat's next occupant.
    """
    command = commands.erase if query["erase"] else commands.leave
    return respond_with_nothing(call.run(command, seat, query.get("expected_version")))


@blp.route("/v1/games/<game_id>/seats/<seat>/token", methods=["POST"])
@Operation(
    "reissueSeatToken", policies.PLATFORM, gives_tokens=True, refusals=(*_AS_SEAT, "limit_reached")
)
@blp.response(200, SeatToken, description="The seat's new token.", example=examples.REISSUED)
def reissue_seat_token(call: Call, seat: int) -> Response:
    """Give a seat a new token

    The old token dies, and its streams end.
    """
    tx = call.run(commands.reissue_token, seat)
    return respond_with_tokens(tx, {"seat": seat, "token": tx.tokens(tx.game.id)[seat]})


@blp.route("/v1/games/<game_id>/rematch", methods=["POST"])
@Operation(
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
@blp.arguments(SeatQuery(), location="query")
@blp.response(
    200, TakenSeat, description="The caller's seat in the rematch.", example=examples.REMATCH
)
def request_rematch(call: Call, query: dict[str, Any]) -> Response:
    """Play again

    The first call on a finished game makes one new game with the same seats, options, host token
    and platform data, and a fresh seed. Each caller gets their own seat in it; until then that seat
    is `reserved`. It starts when all have come, or at `startGame`. The others learn of it by long
    polling the old game for `rematch_id`. If that rematch is deleted, expires or is aborted before
    its start, the next call makes a new one.
    """
    tx = call.run(rematching.request, call.meter)
    return respond_with_tokens(tx, _taken_seat(tx, rematching.requested(tx)))


@blp.route("/v1/games/<game_id>/rematch")
@Operation("getRematch", policies.PLAYERS_AND_SUPPORT, refusals=_AS_SEAT)
@blp.arguments(SeatQuery(), location="query")
@blp.response(200, GameSummary, description="The rematch.", example=examples.REMATCH_SUMMARY)
def get_rematch(call: Call, query: dict[str, Any]) -> Response:
    """See who has come to the rematch

    A seat is `reserved` until its player comes, and `open` if they declined. With no rematch, or
    one that has gone, the answer is 404, and `requestRematch` would make one.
    """
    tx = call.read()
    return respond(summary(rematching.existing(tx), tx.viewer))


@blp.route("/v1/games/<game_id>/rematch", methods=["DELETE"])
@Operation(
    "declineRematch", policies.PLAYERS, refusals=(*_AS_SEAT, "already_seated"), takes_key=True
)
@blp.arguments(SeatQuery(), location="query")
@blp.response(204, description="No seat is reserved for the caller.")
def decline_rematch(call: Call, query: dict[str, Any]) -> Response:
    """Decline the rematch

    The seat that was reserved for the caller becomes open, and while it is, `requestRematch` still
    takes it. A player who has taken it already leaves with `leaveGame` instead. With no rematch the
    answer is 404.
    """
    return respond_with_nothing(call.run(rematching.decline))


def _taken_seat(tx: Transaction, game: table.Game) -> Json:
    ((seat, token),) = tx.tokens(game.id).items()
    assert seat is not None
    viewer = policies.viewer_with(game, tx.caller, seat, token)
    return {"seat": seat, "token": token, "game": view(game, viewer)}
