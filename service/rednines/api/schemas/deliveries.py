"""The requests and responses for listing and retrying failed webhook deliveries."""

from typing import Any

from marshmallow import Schema

from rednines.access.tokens import GAME_ID
from rednines.api.schemas.request_fields import QueryInteger, Request, Text
from rednines.api.schemas.response_fields import ResponseSchema, flag, integer, items, text, time


def _game_id(**options: Any) -> Text:
    wanted = "characters: the whole `id` of a game"
    return Text("Only this game's deliveries.", (35, 35), f"^{GAME_ID.pattern}$", wanted, **options)


class RetryQuery(Schema):
    game_id = _game_id(allow_none=False)


class DeliveriesQuery(RetryQuery):
    cursor = Text("The `next_cursor` of the previous page.", (0, 200), allow_none=False)
    limit = QueryInteger("The most deliveries to return.", 1, 100, load_default=20)


class RetryRequest(Request):
    """Which deliveries to retry. By default, all of the tenant's."""

    game_id = _game_id()


class Delivery(ResponseSchema):
    """The delivery of one event to one endpoint. It has failed and has not yet succeeded."""

    id = text("The delivery's `webhook-id` header.")
    game_id = text("The game of the event.")
    type = text("The type of the event.")
    host = text("The endpoint's host and port; null if the endpoint has been removed.", null=True)
    attempts = integer("The failed attempts so far; 1 if a release before 2.0.0 gave up on it.")
    last_error = text(
        "Why the last attempt failed, for a person to read, such as `status 503`. It is `unknown` "
        "if the attempt was before release 2.0.0."
    )
    next_attempt_at = time(
        "When the next attempt is due; null once the service has given up. Earlier deliveries of "
        "the same game are sent first.",
        null=True,
    )


class DeliveryPage(ResponseSchema):
    """A page of deliveries."""

    deliveries = items("The deliveries, sorted by game, endpoint and event.", Delivery)
    next_cursor = text("The `cursor` for the next page; null on the last page.", null=True)


class Retry(ResponseSchema):
    """The progress of a request to retry deliveries."""

    retried = integer("The number of deliveries that this call scheduled to be sent now.")
    has_more = flag("Whether more deliveries may remain. If so, call again.")
