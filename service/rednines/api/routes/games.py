"""Creating, changing and deleting games."""

from typing import Any

from flask import Response, request

from rednines.access import policies
from rednines.access.callers import recognise
from rednines.api.blueprint import Blueprint
from rednines.api.contract import examples
from rednines.api.replies import (
    OF_A_CHANGE,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.requests import CreateGameRequest, UpdateGameRequest
from rednines.api.schemas.responses import CreatedGame
from rednines.api.schemas.views import Game
from rednines.application.commands import creating, managing
from rednines.application.transaction import Transaction
from rednines.bots import DEFAULT_LEVEL
from rednines.table.game import Kind, Seat
from rednines.table.record import position_from
from rednines.table.view import view

blp = Blueprint("Games", __name__, description="Create, find, manage and delete games.")


@blp.operation(
    "POST /v1/games",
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
@blp.body(CreateGameRequest, examples.CREATE_REQUEST)
@blp.answers(
    201, "The game and its tokens.", CreatedGame, examples.CREATED, ("Location", *OF_A_CHANGE)
)
def create_game(tx: Transaction, body: dict[str, Any]) -> Response:
    """Create a game

    It starts at once, unless a seat is `open` or its options say to wait. The creator gets the
    tokens of the `human` seats, and so could look at those hands: between equals, invite players to
    `open` seats. An API key is needed unless the service allows anonymous games (see `getService`).
    A game that is made with a key always has a clock. It has no spectators, public joins or rematch
    unless it asks.
    """
    tx.run(
        creating.create,
        list(map(_seat, body["seats"])),
        body.get("options", {}),
        host_seat=body.get("host_seat"),
        metadata=body.get("metadata"),
        seed=body["seed"].lower() if "seed" in body else None,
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


@blp.operation(
    "PATCH /v1/games/<game_id>",
    "updateGame",
    policies.MANAGERS,
    refusals=("forbidden", "game_not_playing", "limit_reached"),
)
@blp.body(UpdateGameRequest, examples.UPDATE_REQUEST)
@blp.answers(200, "The caller's new view.", Game, examples.UPDATED, OF_A_CHANGE)
def update_game(tx: Transaction, body: dict[str, Any]) -> Response:
    """Change who may find, join, watch or check a game

    Use it to close a table to strangers, to feature one that is running, or to lift a seal. Turning
    `spectators` off ends their streams. Only a full key can lift the seal of a tenant's game, and
    no seal can be put on a game that is over.
    """
    tx.run(managing.update, body)
    return respond_with_view(tx)


@blp.operation("DELETE /v1/games/<game_id>", "deleteGame", policies.OWNERS, refusals=("forbidden",))
@blp.answers(204, "The game is gone.")
def delete_game(tx: Transaction) -> Response:
    """Delete a game

    Erases everything about it, ends its streams and cancels its webhooks. A rematch is a game of
    its own, and stays. Only a full key deletes a tenant's game, since its result goes with it. That
    key can delete a damaged game too.
    """
    managing.delete(tx)
    return respond_with_nothing(tx)


def _seat(given: dict[str, Any]) -> Seat:
    kind = Kind(given.get("kind", Kind.HUMAN))
    if kind is Kind.HUMAN:
        return Seat(kind, name=given.get("name"), external_id=given.get("external_id"))
    if kind is Kind.BOT:
        return Seat(kind, given.get("level", DEFAULT_LEVEL), given.get("name"))
    return Seat(kind)
