"""What a platform does across all its games: reconciling results, and a player's data."""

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

    Each of the tenant's games comes once, after it is `finished` or `abandoned`. One that expires
    before its end is abandoned, and so comes too. Keep `next_cursor` and ask again later. A result
    stays for the game's lifetime, unless you delete the game.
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

    These are the games that `erasePlayer` would change, with those that the player has left. Each
    has their own seat, hands and plays, and no other player, `metadata` or seed, so it can be
    handed to them as it is. Only a full key gets the hands of a game in play or sealed.
    A page has at most 25 games, and fewer if they are long: go on until `next_cursor` is null.
    If one of the games is damaged, the request after the last page gets 409 `game_damaged`.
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
@blp.response(200, Erasure, description="How far the erasure got.", example=examples.ERASURE)
def erase_player(call: Call, body: dict[str, Any]) -> Response:
    """Erase a player from all the tenant's games

    One call handles at most 25 games: call again while `has_more`. The player's `name` and
    `external_id` are removed, the seat becomes `erased`, and their tokens die. They leave a game
    that is not over. A game that is over keeps its result and its expiry. It is safe to repeat, and
    so needs no idempotency key. If one of the games is damaged, the player is erased from all the
    others, and the answer is then 409 `game_damaged`.
    """
    tx = call.read()
    erased, has_more = players.erase_player(tx.service, tx.caller.id, body["external_id"])
    return respond({"erased": erased, "has_more": has_more}, NO_STORE)
