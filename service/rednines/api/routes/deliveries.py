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

    Lists the tenant's deliveries that have failed at least once and not yet succeeded, including
    those that the service has given up on. While a delivery is being retried, the later events of
    its game wait behind it and are not listed. An unknown `game_id` gives an empty list. A page can
    be short or empty, so continue until `next_cursor` is null.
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
@blp.response(200, Retry, description="The progress of the retry.", example=_RETRY)
def retry_deliveries(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Send the webhooks that are failing again now

    Schedules the deliveries in `listDeliveries` to be sent now, except those whose endpoint has
    been removed. Each keeps its `webhook-id` and gets a full set of attempts again. The deliveries
    of one game are sent in order.

    One call handles at most 500. While `has_more` is true, call again within a minute to continue
    where the last call stopped. The request is safe to repeat, so it needs no idempotency key.
    """
    tx = call.read()
    # `game_id` is accepted in the query too, because ignoring it there would retry every game.
    game_id = (query | body).get("game_id")
    retried, has_more = deliveries.retry(tx.service, tx.caller.id, game_id)
    return respond({"retried": retried, "has_more": has_more}, NO_STORE)
