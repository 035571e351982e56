"""Routes that span all of a tenant's games: listing results, and exporting or erasing a player."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.calls import Blueprint, Call, Operation
from rednines.api.contract import examples
from rednines.api.contract.export_example import EXPORT
from rednines.api.replies import NO_STORE, json_list, respond
from rednines.api.schemas.exports import ExportPage
from rednines.api.schemas.lists import ExportQuery, ResultsQuery
from rednines.api.schemas.requests import ErasureRequest
from rednines.api.schemas.responses import Erasure, ResultPage
from rednines.application import listing, players
from rednines.table.view import Viewer, summary

blp = Blueprint("Platform", __name__, description="Reconcile results; export and erase players.")


@blp.route("/v1/results")
@Operation("listResults", policies.SUPPORT, refusals=("invalid_cursor",), is_heavy=True)
@blp.arguments(ResultsQuery(), location="query")
@blp.response(200, ResultPage, description="A page of results.", example=examples.RESULTS)
def list_results(call: Call, query: dict[str, Any]) -> Response:
    """List the games that have ended since you last asked

    Each of the tenant's games is listed once, after it is `finished` or `abandoned`. A game that
    expires before its end is abandoned, so it is listed too. Keep `next_cursor`, and send it as
    `cursor` when you next ask. A result is available until its game is deleted or removed at
    `expires_at`.
    """
    tx = call.read()
    games, cursor, has_more = listing.results(
        tx.service.store, tx.caller.id, query.get("cursor"), query["limit"]
    )
    shown = json_list(summary(game, Viewer(is_tenant=True)) for game in games)
    return respond({"games": shown, "next_cursor": cursor, "has_more": has_more})


@blp.route("/v1/exports")
@Operation(
    "exportPlayer", policies.SUPPORT, refusals=("invalid_cursor", "game_damaged"), is_heavy=True
)
@blp.arguments(ExportQuery(), location="query")
@blp.response(200, ExportPage, description="A page of the player's data.", example=EXPORT)
def export_player(call: Call, query: dict[str, Any]) -> Response:
    """Export a player's data from all the tenant's games

    The export covers the games that `erasePlayer` would change, including those that the player has
    left. It contains the player's own seats, hands and plays. It has nothing about other players,
    no `metadata` and no seed, so you can give it to the player as it is. Only an API key with full
    access gets the hands of a game that is in play or has the option `sealed`.

    A page has at most 25 games, and fewer if they are long, so continue until `next_cursor` is
    null. If the stored data of a game is damaged, the request after the last page gets 409
    `game_damaged`.
    """
    tx = call.read()
    export = players.Export(tx.service.store, tx.caller, query["external_id"])
    games, cursor = export.page(query.get("cursor"), query["limit"])
    return respond({"games": json_list(games), "next_cursor": cursor}, NO_STORE)


@blp.route("/v1/erasures", methods=["POST"])
@Operation(
    "erasePlayer", policies.STAFF, refusals=("game_damaged",), takes_key=False, is_heavy=True
)
@blp.arguments(ErasureRequest(), example=examples.ERASURE_REQUEST)
@blp.response(200, Erasure, description="The erasure's progress.", example=examples.ERASURE)
def erase_player(call: Call, body: dict[str, Any]) -> Response:
    """Erase a player from all the tenant's games

    The player's `name` and `external_id` are removed, their seats show `erased: true`, and their
    tokens stop working. The player leaves any game that is not over. A game that is over keeps its
    result and its expiry time.

    One call handles at most 25 games, so call again while `has_more` is true. The request is safe
    to repeat, so it needs no idempotency key. If the stored data of a game is damaged, the player
    is erased from all the other games, and the answer is then 409 `game_damaged`.
    """
    tx = call.read()
    erased, has_more = players.erase_player(tx.service, tx.caller.id, body["external_id"])
    return respond({"erased": erased, "has_more": has_more}, NO_STORE)
