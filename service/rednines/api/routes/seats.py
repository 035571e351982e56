"""Joining, getting ready, starting, leaving, tokens and the rematch."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.access.callers import no_such_game
from rednines.api.blueprint import Blueprint
from rednines.api.calls import Call
from rednines.api.contract import examples
from rednines.api.replies import (
    NO_STORE,
    OF_A_CHANGE,
    REPLAYED,
    respond,
    respond_to_change,
    respond_with_nothing,
)
from rednines.api.schemas.queries import LeaveQuery, SeatQuery
from rednines.api.schemas.requests import JoinRequest, ReadyRequest
from rednines.api.schemas.responses import SeatToken, TakenSeat
from rednines.api.schemas.views import Game, GameSummary
from rednines.application.answers import tokens_of, viewer_with
from rednines.application.commands import rematching, seats
from rednines.application.commit import Outcome
from rednines.table.game import Kind, Seat
from rednines.table.view import Json, summary, view

blp = Blueprint("Seats", __name__, description="Join, get ready, start, leave, and play again.")

_AS_SEAT = ("forbidden", "seat_not_human")


@blp.operation(
    "POST /v1/games/<game_id>/seats",
    "joinGame",
    policies.JOINERS,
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
def join_game(call: Call, body: dict[str, Any]) -> Response:
    """Take an open seat

    Anyone may if the game has `public_join`; otherwise it takes the tenant's API key. Taking the
    last open seat starts the game, unless its options say to wait.
    """
    policies.require_key(call.caller, external_id=body.get("external_id"))
    player = Seat(Kind.HUMAN, **{name: body[name] for name in body.keys() - {"seat"}})
    outcome = call.run(seats.join, player, body.get("seat"), call.address)
    return respond_to_change(outcome, _taken_seat(call, outcome), 201)


@blp.operation("POST /v1/games/<game_id>/ready", "markReady", policies.PLAYERS, refusals=_AS_SEAT)
@blp.query(SeatQuery)
@blp.body(ReadyRequest, examples.READY_REQUEST)
@blp.answers(200, "The caller's new view.", Game, examples.READY, OF_A_CHANGE)
def mark_ready(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Say that you are ready

    It counts before the start and in a break, and has no effect at other times. A full table
    starts, and a break ends, once every human who is not away is ready. Under `manual_start` only
    `startGame` starts the game.
    """
    call.act_as(query.get("seat"))
    outcome = call.run(seats.mark_ready, body.get("entropy"))
    return call.respond_with_view(outcome)


@blp.operation(
    "POST /v1/games/<game_id>/start",
    "startGame",
    policies.STARTERS,
    refusals=("forbidden", "game_not_waiting"),
)
@blp.answers(200, "The caller's new view.", Game, examples.STARTED, OF_A_CHANGE)
def start_game(call: Call) -> Response:
    """Start without waiting

    Bots take the open and reserved seats. It is for the host or the API key. In a rematch, or under
    `players_manage`, any seated player may call it, unless the game has `manual_start`.
    """
    outcome = call.run(seats.start)
    return call.respond_with_view(outcome)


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
def leave_game(call: Call, query: dict[str, Any], seat: int) -> Response:
    """Leave, or remove a player

    It is final; for a short absence use `markAway`. Before the start the seat reopens. In play a
    bot takes over the hand, and the seat keeps its `name` with `left: true` and forfeits; when the
    last human leaves, the game is abandoned. `erase=true` does for this seat what `erasePlayer`
    does for all games. Send an `Idempotency-Key` or `expected_version`, or a retry could remove the
    seat's next occupant.
    """
    policies.require_key(call.caller, erase=query["erase"] or None)
    command = seats.erase if query["erase"] else seats.leave
    return _done(call.run(command, seat, query.get("expected_version")))


@blp.operation(
    "POST /v1/games/<game_id>/seats/<seat>/token",
    "reissueSeatToken",
    policies.PLATFORM,
    refusals=(*_AS_SEAT, "limit_reached"),
)
@blp.answers(200, "The seat's new token.", SeatToken, examples.REISSUED, OF_A_CHANGE)
def reissue_seat_token(call: Call, seat: int) -> Response:
    """Give a seat a new token

    The old token dies, and its streams end.
    """
    outcome = call.run(seats.reissue_token, seat)
    return respond_to_change(outcome, _seat_token(call, outcome))


@blp.operation(
    "POST /v1/games/<game_id>/rematch",
    "requestRematch",
    policies.PLAYERS,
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
def request_rematch(call: Call, query: dict[str, Any]) -> Response:
    """Play again

    The first call on a finished game makes one new game with the same seats, options, host token
    and platform data, and a fresh seed. Each caller gets their own seat in it; until then that seat
    is `reserved`. It starts when all have come, or at `startGame`. The others learn of it by long
    polling the old game for `rematch_id`. If that rematch is deleted, expires or is aborted before
    its start, the next call makes a new one.
    """
    call.act_as(query.get("seat"))
    outcome = call.run(rematching.request, call.service.rate_limits, call.address)
    if outcome.is_repeat:
        # A receipt of release 1.0.0 does not name its rematch.
        rematch_id = outcome.receipt.game_id or outcome.game.rematch_id
        loaded = call.service.store.games.load_if_named(rematch_id)
        if loaded is None:
            raise no_such_game()
        outcome = outcome._replace(game=loaded.game)
    return respond_to_change(outcome, _taken_seat(call, outcome))


@blp.operation("GET /v1/games/<game_id>/rematch", "getRematch", policies.PLAYERS, refusals=_AS_SEAT)
@blp.query(SeatQuery)
@blp.answers(200, "The rematch.", GameSummary, examples.REMATCH_SUMMARY, ("Cache-Control",))
def get_rematch(call: Call, query: dict[str, Any]) -> Response:
    """See who has come to the rematch

    A seat is `reserved` until its player comes, and `open` if they declined. With no rematch, or
    one that has gone, the answer is 404, and `requestRematch` would make one.
    """
    access = call.watch_as(query.get("seat"))
    loaded = call.service.store.games.load_if_named(access.game.rematch_id)
    if loaded is None:
        raise rematching.no_rematch()
    return respond(summary(loaded.game, access.viewer))


@blp.operation(
    "DELETE /v1/games/<game_id>/rematch",
    "declineRematch",
    policies.PLAYERS,
    refusals=(*_AS_SEAT, "already_seated"),
    takes_key=True,
)
@blp.query(SeatQuery)
@blp.answers(204, "No seat is reserved for the caller.", headers=("Idempotency-Replayed",))
def decline_rematch(call: Call, query: dict[str, Any]) -> Response:
    """Decline the rematch

    The seat that was reserved for the caller becomes open, and while it is, `requestRematch` still
    takes it. A player who has taken it already leaves with `leaveGame` instead. With no rematch the
    answer is 404.
    """
    call.act_as(query.get("seat"))
    return _done(call.run(rematching.decline))


def _done(outcome: Outcome) -> Response:
    return respond_with_nothing(headers=NO_STORE + REPLAYED * outcome.is_repeat)


def _seat_token(call: Call, outcome: Outcome) -> Json:
    ((seat, token),) = tokens_of(outcome, call.service.committer.signer()).items()
    assert seat is not None
    call.log_seat(seat)
    return {"seat": seat, "token": token}


def _taken_seat(call: Call, outcome: Outcome) -> Json:
    taken = _seat_token(call, outcome)
    viewer = viewer_with(outcome.game, call.caller, taken["seat"], taken["token"])
    return {**taken, "game": view(outcome.game, viewer)}
