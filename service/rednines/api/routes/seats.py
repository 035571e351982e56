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

    Anyone may join a game that has `public_join`. Joining any other game needs the tenant's API
    key. Taking the last open seat starts the game, unless its options say to wait.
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

    This has an effect only before the start and in a break between rounds. Once every human who is
    not away is ready, a game with all its seats taken starts, or the break ends. With the option
    `manual_start`, only `startGame` starts the game.
    """
    return respond_with_view(call.run(commands.mark_ready, body.get("entropy")))


@blp.route("/v1/games/<game_id>/start", methods=["POST"])
@Operation("startGame", policies.STARTERS, refusals=("forbidden", "game_not_waiting"))
@blp.response(200, Game, description=NEW_VIEW, example=examples.STARTED)
def start_game(call: Call) -> Response:
    """Start without waiting

    Bots of the game's `bot_level` take the open and reserved seats. The host or an API key may call
    this. In a rematch, or with the option `players_manage`, any seated player may call it too,
    unless the game has `manual_start`.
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
@blp.response(204, description="The player has left, and the seat's token no longer works.")
def leave_game(call: Call, query: dict[str, Any], seat: int) -> Response:
    """Leave, or remove a player

    Leaving is final; for a short absence use `markAway`. Before the start, the seat becomes open
    again. A player who has an `external_id` cannot leave before the start, except from a rematch:
    the host or an API key must remove them.

    During play, a bot takes over the hand. The seat keeps its `name`, shows `left: true`, and
    forfeits. The game is abandoned when its last human leaves. A tenant's game is also abandoned
    when all seats but one have left.

    `erase=true` also erases the player's data from this seat, as `erasePlayer` does in all games.
    Send an `Idempotency-Key` or `expected_version`, or a retry could remove the seat's next player.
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

    The old token stops working, and the streams that use it end.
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

    The first call on a finished game creates the rematch: a new game with the same seats, options,
    host token, `metadata` and external ids, and a fresh seed. Each player's seat is `reserved`
    until that player calls this operation to take it. The rematch starts when all the players have
    taken their seats, or at `startGame`.

    The other players learn of the rematch by long polling the old game for `rematch_id`. If the
    rematch is deleted, expires or is aborted before its start, the next call creates a new one.
    """
    tx = call.run(rematching.request, call.meter)
    return respond_with_tokens(tx, _taken_seat(tx, rematching.requested(tx)))


@blp.route("/v1/games/<game_id>/rematch")
@Operation("getRematch", policies.PLAYERS_AND_SUPPORT, refusals=_AS_SEAT)
@blp.arguments(SeatQuery(), location="query")
@blp.response(200, GameSummary, description="The rematch.", example=examples.REMATCH_SUMMARY)
def get_rematch(call: Call, query: dict[str, Any]) -> Response:
    """See who has come to the rematch

    A seat is `reserved` until its player takes it, and `open` if the player declined. If there is
    no rematch, or it no longer exists, the answer is 404, and `requestRematch` would create one.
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

    The seat that was reserved for the caller becomes open. While it stays open, the caller can
    still take it with `requestRematch`. A player who has already taken the seat must use
    `leaveGame` instead. If there is no rematch, the answer is 404.
    """
    return respond_with_nothing(call.run(rematching.decline))


def _taken_seat(tx: Transaction, game: table.Game) -> Json:
    ((seat, token),) = tx.tokens(game.id).items()
    assert seat is not None
    viewer = policies.viewer_with(game, tx.caller, seat, token)
    return {"seat": seat, "token": token, "game": view(game, viewer)}
