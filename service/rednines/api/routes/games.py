"""Creating, listing, changing and deleting games."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.access.callers import recognise
from rednines.api.blueprint import Blueprint
from rednines.api.calls import Call
from rednines.api.contract import examples
from rednines.api.replies import OF_A_CHANGE, respond, respond_to_change, respond_with_nothing
from rednines.api.schemas.queries import ListQuery
from rednines.api.schemas.requests import CreateGameRequest, UpdateGameRequest
from rednines.api.schemas.responses import CreatedGame, GamePage
from rednines.api.schemas.views import Game
from rednines.application import queries
from rednines.application.answers import tokens_of
from rednines.application.commands import creating, managing
from rednines.application.commit import check_if_match, precondition_failed
from rednines.bots import DEFAULT_LEVEL
from rednines.rules.refusal import Refusal
from rednines.table import seating
from rednines.table.defaults import with_defaults
from rednines.table.game import Kind, Seat
from rednines.table.view import Viewer, summary, view

blp = Blueprint("Games", __name__, description="Create, find, manage and delete games.")


def _may_create(call: Call) -> None:
    if not call.caller.tenant and not call.service.settings.allow_anonymous:
        raise Refusal("unauthorized", "This service creates games only with an API key. Send one.")


@blp.operation(
    "POST /v1/games",
    "createGame",
    policies.KEY_OR_ANYONE,
    gate=_may_create,
    refusals=("forbidden", "impossible_deal", "already_seated", "seat_not_human"),
)
@blp.body(CreateGameRequest, examples.CREATE_REQUEST)
@blp.answers(
    201, "The game and its tokens.", CreatedGame, examples.CREATED, ("Location", *OF_A_CHANGE)
)
def create_game(call: Call, body: dict[str, Any]) -> Response:
    """Create a game

    It starts at once, unless a seat is `open` or its options say to wait. The creator gets the
    tokens of the `human` seats, and so could look at those hands: between equals, invite players to
    `open` seats. An API key is needed unless the service allows anonymous games (see `getService`).
    A game that is made with a key has no spectators, public joins or rematch unless it asks.
    """
    policies.require_key(call.caller, metadata=body.get("metadata"))
    for seat in body["seats"]:
        policies.require_key(call.caller, external_id=seat.get("external_id"))
    asked = _new_game(body, has_key=call.caller.tenant is not None)
    outcome = creating.create(
        call.service, call.caller, call.receipt_field, call.fingerprint(), asked
    )
    game, tokens = outcome.game, tokens_of(outcome, call.service.committer.signer())
    call.log_game(game, None)
    document = {
        "game": view(game, recognise(game, call.caller)),
        "host_token": tokens.pop(None),
        "seat_tokens": [{"seat": seat, "token": token} for seat, token in tokens.items()],
    }
    response = respond_to_change(outcome, document, 201)
    response.location = f"{call.environ.get('SCRIPT_NAME', '')}/v1/games/{game.id}"
    return response


@blp.operation(
    "GET /v1/games",
    "listGames",
    policies.KEY_OR_ANYONE,
    refusals=("forbidden", "invalid_cursor", "missing_parameter"),
)
@blp.query(ListQuery)
@blp.answers(200, "A page of games.", GamePage, examples.GAMES, ("Cache-Control",))
def list_games(call: Call, query: dict[str, Any]) -> Response:
    """List games

    Without an API key, the lobby: listed games that have an open seat. An anonymous game leaves it
    when its last human leaves, or after an hour with no change. With a key, the tenant's own games.
    Paging neither skips nor repeats a game, whatever is created meanwhile. A page can be short or
    empty: go on until `next_cursor` is null.
    """
    service, tenant = call.service, call.caller.tenant
    status, player, on_turn = query.get("status"), query.get("external_id"), query["on_turn"]
    policies.require_key(call.caller, status=status, external_id=player, on_turn=on_turn or None)
    if on_turn and not player:
        raise Refusal(
            "missing_parameter",
            "on_turn=true needs external_id, to say whose turn.",
            name="external_id",
        )
    page = {"cursor": query.get("cursor"), "limit": query["limit"]}
    if tenant:
        games, cursor = queries.games_of_tenant(
            service.store, tenant, status=status, external_id=player, on_turn=on_turn, **page
        )
    else:
        ttl = service.tenants.roster.game_ttl_seconds(None) * 1000
        games, cursor = queries.lobby(service.store, query.get("tenant"), ttl, **page)
    viewer = Viewer(is_tenant=tenant is not None)
    return respond({"games": [summary(game, viewer) for game in games], "next_cursor": cursor})


@blp.operation(
    "PATCH /v1/games/<game_id>",
    "updateGame",
    policies.MANAGERS,
    refusals=("forbidden", "game_not_playing", "limit_reached"),
)
@blp.body(UpdateGameRequest, examples.UPDATE_REQUEST)
@blp.answers(200, "The caller's new view.", Game, examples.UPDATED, OF_A_CHANGE)
def update_game(call: Call, body: dict[str, Any]) -> Response:
    """Change who may find, join or check a game

    Use it to close a table to strangers, or to lift a seal. Only the API key can lift the seal of
    a tenant's game, and no seal can be put on a game that is over.
    """
    outcome = call.run(managing.update, body)
    return call.respond_with_view(outcome)


@blp.operation("DELETE /v1/games/<game_id>", "deleteGame", policies.OWNERS, refusals=("forbidden",))
@blp.answers(204, "The game is gone.")
def delete_game(call: Call) -> Response:
    """Delete a game

    Erases everything about it, ends its streams and cancels its webhooks. A rematch is a game of
    its own, and stays. Only the API key deletes a tenant's game, since its result goes with it.
    """
    snapshot = call.access.snapshot
    check_if_match(call.if_match, snapshot)
    only_at_commit = snapshot.commit if call.if_match not in (None, "", "*") else ""
    if not call.service.store.games.delete(snapshot.game.id, only_at_commit):
        raise precondition_failed()
    return respond_with_nothing()


def _new_game(body: dict[str, Any], has_key: bool) -> creating.NewGame:
    seats = [_seat(seat) for seat in body["seats"]]
    if (host := body.get("host_seat")) is not None:
        seats = seating.with_host(seats, host)
    rules, options = with_defaults(
        body.get("options", {}), seats=len(seats), has_tenant=has_key, has_given_seed="seed" in body
    )
    return creating.NewGame(
        seats=seats,
        rules=rules,
        options=options,
        metadata=body.get("metadata"),
        seed=body["seed"].lower() if "seed" in body else None,
        first_deal=tuple(map(tuple, body["first_deal"])) if "first_deal" in body else None,
    )


def _seat(given: dict[str, Any]) -> Seat:
    kind = Kind(given.get("kind", Kind.HUMAN))
    if kind is Kind.HUMAN:
        return Seat(kind, name=given.get("name"), external_id=given.get("external_id"))
    if kind is Kind.BOT:
        return Seat(kind, given.get("level", DEFAULT_LEVEL), given.get("name"))
    return Seat(kind)
