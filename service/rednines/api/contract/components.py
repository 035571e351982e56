"""Security schemes, parameters and headers that several operations share."""

from email.utils import formatdate
from typing import Any

from rednines.api.contract import examples
from rednines.api.contract.operations import BEARER
from rednines.api.credentials import IDEMPOTENCY_KEY, IF_MATCH
from rednines.api.schemas.request_fields import MAX_VERSION
from rednines.rules.deal import MAX_SEATS
from rednines.table.view import timestamp

EVENT_ID_PATTERN = r"^[0-9]{0,10}$"


def _parameter(place: str, name: str, description: str, **schema: Any) -> dict[str, Any]:
    return {
        "name": name,
        "in": place,
        "required": place == "path",
        "description": description,
        "schema": {"type": "string", **schema},
    }


def _header(
    description: str, example: object, required: bool = True, **schema: Any
) -> dict[str, Any]:
    return {
        "description": description,
        "required": required,
        "schema": {"type": "string", **schema},
        "example": example,
    }


# All credentials share one scheme. Given several, generated clients use the first or demand all.
SECURITY_SCHEMES = {
    BEARER: {
        "type": "http",
        "scheme": "bearer",
        "description": (
            "Each operation says which of these it takes. An empty token counts as none.\n\n"
            "- A **seat token**, from `createGame`, `joinGame`, `requestRematch` or "
            "`reissueSeatToken`, sees one seat's hand and plays for it, until its player leaves or "
            "it is reissued.\n"
            "- The **host token**, from `createGame`, watches and manages that game and its "
            "rematches, removes players, and deletes a game that has no tenant. It sees no hand.\n"
            "- A platform's **API key**, from the operator, does all that a host may on the "
            "platform's own games, and with `?seat=N` acts as a player. Keep it on a server.\n"
            "- A **read key** is an API key that changes nothing, and sees no hand of a game in "
            "play and no sealed seed.\n"
            "- A **manage key** sees what a read key does. It can also pause, resume, abort and "
            "update a game, remove or erase a player, mark a seat away or back, and retry "
            "deliveries. It never acts for a seat, gets a token, lifts a seal or deletes a game.\n"
            "- The **metrics token** is the operator's `REDNINES_METRICS_TOKEN`."
        ),
    }
}

PATH_PARAMETERS = {
    "game_id": _parameter("path", "game_id", "The game's `id`."),
    "seat": _parameter(
        "path", "seat", "The seat's number.", type="integer", minimum=0, maximum=MAX_SEATS - 1
    ),
}

REQUEST_HEADERS = {
    "Idempotency-Key": _parameter(
        "header",
        "Idempotency-Key",
        "Makes the request safe to retry: a retry with the same key has no second effect. Use a "
        "new value for each request, and a random UUID if there is no credential. The example is a "
        "Postman variable that generates a UUID.",
        pattern=IDEMPOTENCY_KEY.pattern,
    ),
    "If-Match": _parameter(
        "header",
        "If-Match",
        "An `ETag` from `getGame`, with its quotes, or `*` for any. If the game has changed since, "
        "the answer is a 412.",
        pattern=IF_MATCH.pattern,
    ),
    "If-None-Match": _parameter(
        "header", "If-None-Match", "The `ETag` of the view that the caller already has."
    ),
    "Last-Event-ID": _parameter(
        "header",
        "Last-Event-ID",
        "Resume after the event with this `seq`. `EventSource` sends it by itself.",
        pattern=EVENT_ID_PATTERN,
    ),
}

WEBHOOK_HEADERS = [
    {**_parameter("header", name, description), "required": True}
    for name, description in {
        "webhook-id": "The same on every attempt at a delivery: use it to skip duplicates.",
        "webhook-timestamp": "When this attempt was made, in seconds since the epoch.",
        "webhook-signature": "`v1,` and the signature, as Standard Webhooks specifies.",
    }.items()
]

RESPONSE_HEADERS = {
    "Cache-Control": _header(
        "`private, no-cache` for a view, `no-store` with a token, and `no-store, no-transform` for "
        "a stream.",
        "private, no-cache",
    ),
    "Date": _header(
        "The time on the machine or proxy that answered. For countdowns, use `X-Service-Time`.",
        formatdate(examples.START / 1000, usegmt=True),
    ),
    "ETag": _header(
        "Names this view of the game for this viewer. Send it as `If-None-Match` or `If-Match`.",
        examples.ENTITY_TAG,
    ),
    "Idempotency-Replayed": _header("`true` if the request was a retry.", "true", required=False),
    "Location": _header("The path of the new game.", f"/v1/games/{examples.VIEW['id']}"),
    "Retry-After": _header(
        "The seconds to wait before trying again.",
        1,
        type="integer",
        minimum=0,
        maximum=MAX_VERSION,
    ),
    "WWW-Authenticate": _header("Always `Bearer`.", "Bearer"),
    "X-Service-Time": _header(
        "The time on the clock that enforces deadlines, in RFC 3339 with milliseconds. Use it for "
        "countdowns, since a device's clock can be minutes off. Only a proxy's own errors lack it.",
        timestamp(examples.START),
        required=False,
    ),
    "X-Request-Id": _header(
        "Names the request in the service's log. A caller may send its own.", "5f0c8a31d94e7b26"
    ),
}
