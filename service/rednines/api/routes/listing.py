"""Finding games. This route shares its tag with those in `games`."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.contract import examples
from rednines.api.replies import respond
from rednines.api.routes.games import blp
from rednines.api.schemas.lists import ListQuery
from rednines.api.schemas.responses import GamePage
from rednines.application import queries
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.table.view import Viewer, summary


@blp.operation(
    "GET /v1/games",
    "listGames",
    policies.KEY_OR_ANYONE,
    refusals=("forbidden", "invalid_cursor", "missing_parameter"),
)
@blp.query(ListQuery)
@blp.answers(200, "A page of games.", GamePage, examples.GAMES, ("Cache-Control",))
def list_games(tx: Transaction, query: dict[str, Any]) -> Response:
    """List games

    Without an API key, the lobby: listed games that have an open seat. An anonymous game leaves it
    when its last human leaves, or after an hour with no change. With a key, the tenant's own games.
    Paging neither skips nor repeats a game, whatever is created meanwhile. A page can be short or
    empty: go on until `next_cursor` is null.
    """
    service, tenant = tx.service, tx.caller.tenant
    status, player, on_turn = query.get("status"), query.get("external_id"), query["on_turn"]
    policies.require_key(tx.caller, status=status, external_id=player, on_turn=on_turn or None)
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
