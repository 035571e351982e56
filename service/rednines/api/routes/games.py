"""Creating, changing and deleting games."""

from typing import Any

from flask import Response, request

from rednines.access import policies
from rednines.access.callers import NoSuchGame, recognise
from rednines.api.calls import Blueprint, Call, Operation
from rednines.api.contract import examples
from rednines.api.replies import (
    NEW_VIEW,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.requests import CreateGameRequest, UpdateGameRequest
from rednines.api.schemas.responses import CreatedGame
from rednines.api.schemas.views import Game
from rednines.application import commands
from rednines.application.transaction import Transaction
from rednines.bots import DEFAULT_LEVEL
from rednines.store.format import Unreadable
from rednines.table.game import Kind, Seat
from rednines.table.record import position_from
from rednines.table.view import view

blp = Blueprint("Games", __name__, description="Create, find, manage and delete games.")


@blp.route("/v1/games", methods=["POST"])
@Operation(
    "createGame",
    policies.CREATORS,
    gives_tokens=True,
    refusals=(
        "forbidden",
        "impossible_deal",
        "already_seated",
        "seat_not_human",
        "sandbox_off",
        "sandbox_limit",
    ),
)
@blp.arguments(CreateGameRequest(), example=examples.CREATE_REQUEST)
@blp.response(
    201,
    CreatedGame,
    description="The game and its tokens.",
    example=examples.CREATED,
    headers={"Location": "Location"},
)
def create_game(call: Call, body: dict[str, Any]) -> Response:
    """Create a game

    The game starts at once, unless a seat is `open` or the options say to wait. The creator gets
    the tokens of all `human` seats, and so could look at those hands. If the creator plays too,
    invite the other players to `open` seats.

    An API key is needed unless the service allows anonymous games, which are games created without
    one (see `getService`). A game that is created with a key always has a turn clock, and allows
    spectators, public joins and rematches only if its options turn them on.
    """
    options = body.get("options", {})
    seats = [_seat(given, options.get("bot_level", DEFAULT_LEVEL)) for given in body["seats"]]
    # Bots may take their turns at once, so a game with bots needs one of the slots for costly work.
    # `call.admission` cannot detect that itself, since there is no stored game to inspect yet.
    call.admission.is_heavy = any(seat.kind is Kind.BOT for seat in seats)
    tx = call.run(
        commands.create,
        call.meter,
        seats,
        options,
        host_seat=body.get("host_seat"),
        metadata=body.get("metadata"),
        seed=body.get("seed"),
        first_deal=tuple(map(tuple, body["first_deal"])) if "first_deal" in body else None,
        position=position_from(body["position"]) if "position" in body else None,
        frozen_at=body.get("frozen_time"),
    )
    tokens = tx.tokens(tx.game.id)
    document = {
        "game": view(tx.game, recognise(tx.game, tx.caller)),
        "host_token": tokens.pop(None),
        "seat_tokens": [{"seat": seat, "token": token} for seat, token in tokens.items()],
    }
    response = respond_with_tokens(tx, document, 201)
    response.location = f"{request.script_root}/v1/games/{tx.game.id}"
    return response


@blp.route("/v1/games/<game_id>", methods=["PATCH"])
@Operation(
    "updateGame", policies.MANAGERS, refusals=("forbidden", "game_not_playing", "limit_reached")
)
@blp.arguments(UpdateGameRequest(), example=examples.UPDATE_REQUEST)
@blp.response(200, Game, description=NEW_VIEW, example=examples.UPDATED)
def update_game(call: Call, body: dict[str, Any]) -> Response:
    """Change who may find, join, watch or check a game

    Use this to close a table to strangers, to open a running game to spectators, or to lift a seal
    (`sealed: false`). A seal keeps the seed and the record secret after the game is over. Turning
    `spectators` off ends the spectators' streams. Only an API key with full access can lift the
    seal of a tenant's game. A game that is already over cannot be sealed.
    """
    return respond_with_view(call.run(commands.update, body))


@blp.route("/v1/games/<game_id>", methods=["DELETE"])
@Operation("deleteGame", policies.OWNERS, refusals=("forbidden",))
@blp.response(204, description="The game is gone.")
def delete_game(call: Call) -> Response:
    """Delete a game

    Erases everything about the game, ends its streams and cancels its webhooks. A rematch is a
    separate game, and is not deleted. Only an API key with full access can delete a tenant's game,
    because the game's result is deleted too. Such a key can also delete a damaged game, whose
    stored data cannot be read.
    """
    try:
        call.run(Transaction.delete)
    except Unreadable as error:
        commands.delete_damaged(call.tx, error)
    except NoSuchGame:
        commands.confirm_gone(call.tx)
        raise
    return respond_with_nothing(call.tx)


def _seat(given: dict[str, Any], bot_level: str) -> Seat:
    kind = Kind(given.get("kind", Kind.HUMAN))
    if kind is Kind.HUMAN:
        return Seat(kind, name=given.get("name"), external_id=given.get("external_id"))
    if kind is Kind.BOT:
        return Seat(kind, given.get("level", bot_level), given.get("name"))
    return Seat(kind)
