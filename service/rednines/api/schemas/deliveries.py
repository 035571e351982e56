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
    cursor = Text("The `next_cursor` of the page before.", (0, 200), allow_none=False)
    limit = QueryInteger("The most deliveries to return.", 1, 100, load_default=20)


class RetryRequest(Request):
    """Which deliveries to retry. By default, all of the tenant's."""

    game_id = _game_id()


class Delivery(ResponseSchema):
    """The delivery of one event to one endpoint. It has failed and has not yet succeeded."""

    id = text("Its `webhook-id`.")
    game_id = text("The game of the event.")
    type = text("The type of the event.")
    host = text("The endpoint's host and port; null if the endpoint has been removed.", null=True)
    attempts = integer("How many attempts have failed; 1 if it was given up before release 2.0.0.")
    last_error = text(
        "Why the last attempt failed, for a person to read, such as `status 503`. It is `unknown` "
        "if that was before release 2.0.0."
    )
    next_attempt_at = time(
        "When it is next tried, after any earlier ones of its game; null once it is given up.",
        null=True,
    )


class DeliveryPage(ResponseSchema):
    """A page of deliveries."""

    deliveries = items("By game and endpoint, and then in the order of their events.", Delivery)
    next_cursor = text("The `cursor` for the next page; null on the last.", null=True)


class Retry(ResponseSchema):
    """How far a retry got."""

    retried = integer("The number of deliveries that this call made due.")
    has_more = flag("Whether to call again.")
