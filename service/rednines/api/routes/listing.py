"""Listing games. The route is on the blueprint of `games.py`, and so has its OpenAPI tag."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.access.callers import Caller
from rednines.api.calls import Call, Operation
from rednines.api.contract import examples
from rednines.api.replies import json_list, respond
from rednines.api.routes.games import blp
from rednines.api.schemas.lists import ListQuery
from rednines.api.schemas.responses import GamePage
from rednines.application import listing
from rednines.rules.refusal import Refusal
from rednines.table.view import Viewer, summary

_FOR_TENANTS = (
    *("status", "external_id", "metadata_name", "metadata_value"),
    *("created_after", "created_before"),
)
# Each entry is a parameter, a second parameter that it requires, and the reason, for the error.
_NEEDS = (
    ("on_turn", "external_id", "whose turn"),
    ("metadata_name", "metadata_value", "what to look for"),
    ("metadata_value", "metadata_name", "where to look"),
)


@blp.route("/v1/games")
@Operation(
    "listGames",
    policies.KEY_OR_ANYONE,
    refusals=("forbidden", "invalid_cursor", "missing_parameter"),
    is_heavy=True,
)
@blp.arguments(ListQuery(), location="query")
@blp.response(200, GamePage, description="A page of games.", example=examples.GAMES)
def list_games(call: Call, query: dict[str, Any]) -> Response:
    """List games

    Without an API key, this lists the lobby: the `listed` games that have an open seat. A game
    created without an API key leaves the lobby when its last human leaves, or after an hour with no
    change. With an API key, this lists the tenant's own games that match all the given filters.

    Paging never skips or repeats a game, even if games are created meanwhile. A page can be short
    or empty, so continue until `next_cursor` is null.
    """
    tx = call.read()
    store, tenant = tx.service.store, tx.caller.tenant
    filters, cursor, limit = _filters(tx.caller, query), query.get("cursor"), query["limit"]
    if tenant:
        page = listing.games_of_tenant(store, tenant, filters, cursor, limit)
    else:
        ttl = tx.service.tenants.roster.game_ttl_seconds(None) * 1000
        page = listing.lobby(store, query.get("tenant"), ttl, tx.service.clock.now(), cursor, limit)
    games = json_list(summary(game, Viewer(is_tenant=tenant is not None)) for game in page.games)
    return respond({"games": games, "next_cursor": page.cursor})


def _filters(caller: Caller, query: dict[str, Any]) -> listing.Filters:
    given = {name: query[name] for name in _FOR_TENANTS if name in query}
    if query["on_turn"]:
        given["on_turn"] = True
    policies.require_key(caller, **given)
    for name, needed, why in _NEEDS:
        if name in given and needed not in given:
            raise Refusal("missing_parameter", f"{name} needs {needed}, to say {why}.", name=needed)
    if "metadata_name" in given:
        given["label"] = given.pop("metadata_name"), given.pop("metadata_value")
    return listing.Filters(**given)
