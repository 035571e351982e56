"""A tenant's webhooks that are failing."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.calls import Blueprint, Call, Operation
from rednines.api.contract import examples
from rednines.api.replies import NO_STORE, respond
from rednines.api.schemas.deliveries import (
    DeliveriesQuery,
    DeliveryPage,
    Retry,
    RetryQuery,
    RetryRequest,
)
from rednines.application import deliveries
from rednines.table.view import timestamp

blp = Blueprint("Deliveries", __name__, description="See and retry webhooks that have failed.")

_DELIVERY = {
    "id": f"msg_{examples.VIEW['id']}_3f9a1c7e52b0_212_{examples.START}",
    "game_id": examples.VIEW["id"],
    "type": "game_finished",
    "host": "acme.example",
    "attempts": 3,
    "last_error": "status 503",
    "next_attempt_at": timestamp(examples.START + 45_000),
}
_PAGE = {"deliveries": [_DELIVERY], "next_cursor": None}
_RETRY = {"retried": 1, "has_more": False}


@blp.route("/v1/deliveries")
@Operation("listDeliveries", policies.SUPPORT, refusals=("invalid_cursor",), is_heavy=True)
@blp.arguments(DeliveriesQuery(), location="query")
@blp.response(200, DeliveryPage, description="A page of deliveries.", example=_PAGE)
def list_deliveries(call: Call, query: dict[str, Any]) -> Response:
    """List the webhooks that are failing

    The tenant's deliveries that have failed at least once and not yet succeeded, given up or not.
    A game's later events wait behind one that is still being tried, and are not listed. A game
    that the tenant does not have has none. A page can be short or empty: go on until `next_cursor`
    is null.
    """
    tx = call.read()
    found, cursor = deliveries.page(
        tx.service, tx.caller.id, query.get("game_id"), query.get("cursor"), query["limit"]
    )
    shown = [deliveries.shown(tx.service, one) for one in found]
    return respond({"deliveries": shown, "next_cursor": cursor})


@blp.route("/v1/deliveries/retry", methods=["POST"])
@Operation("retryDeliveries", policies.STAFF, takes_key=False, is_heavy=True)
@blp.arguments(RetryQuery(), location="query")
@blp.arguments(RetryRequest(), example={})
@blp.response(200, Retry, description="How far the retry got.", example=_RETRY)
def retry_deliveries(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Send the webhooks that are failing again now

    Makes what `listDeliveries` lists due now, but for those of a removed endpoint. Each keeps its
    `webhook-id` and gets all its attempts again, and a game's go in order. One call handles at most
    500: while `has_more`, call again within a minute, and it goes on where it stopped. It is safe
    to repeat, and so needs no idempotency key.
    """
    tx = call.read()
    # The query counts too, since ignoring it would retry every game.
    game_id = (query | body).get("game_id")
    retried, has_more = deliveries.retry(tx.service, tx.caller.id, game_id)
    return respond({"retried": retried, "has_more": has_more}, NO_STORE)
