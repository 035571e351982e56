"""Webhook deliveries that have failed: listing them, and queueing them to be sent again."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from rednines.access.tokens import GAME_ID
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.outbox import Delivery, Failed
from rednines.table.view import optional_timestamp

RETRIES_PER_REQUEST = 500
_PAGE = 500
_DELIVERY_ID = re.compile(rf"msg_({GAME_ID.pattern})_([0-9a-f]{{12}})_([0-9]{{1,10}})_(-?[0-9]+)")


def page(
    service: Service, tenant: str, game_id: str | None, cursor: str | None, limit: int
) -> tuple[list[Failed], str | None]:
    """A page of failed deliveries, and the next cursor, which is the last id that was scanned."""
    after = _delivery_at(cursor, game_id).entry(tenant) if cursor else None
    found, last = service.store.failures.page(tenant, game_id, after, limit)
    return found, last and Delivery.of(last).id


def of_all_tenants(service: Service) -> Iterator[Failed]:
    failures, after = service.store.failures, None
    while True:
        found, after = failures.page(None, None, after, _PAGE)
        yield from found
        if after is None:
            return


def retry(service: Service, tenant: str, game_id: str | None) -> tuple[int, bool]:
    """Queue a batch of failed deliveries again. Returns how many, and whether more are left.

    Each call continues where the previous one stopped. Otherwise the deliveries that fail again at
    once would come first every time, and the rest would never be reached.
    """
    failures = service.store.failures
    after = failures.place_of_retry(tenant, game_id)
    found, last = failures.page(tenant, game_id, after, RETRIES_PER_REQUEST)
    retried = make_due(service, found)
    failures.keep_place_of_retry(tenant, game_id, last)
    return retried, last is not None


def make_due(service: Service, failed: Sequence[Failed]) -> int:
    """Queue these deliveries again, except those to removed endpoints. Returns how many."""
    endpoints = service.tenants.roster.endpoints
    deliveries = [one.delivery for one in failed if one.delivery.endpoint_id in endpoints]
    retried = service.store.failures.make_due(deliveries, service.now())
    service.store.confirm()
    return retried


def shown(service: Service, failed: Failed) -> dict[str, Any]:
    endpoint = service.tenants.roster.endpoints.get(failed.delivery.endpoint_id)
    return {
        "id": failed.delivery.id,
        "game_id": failed.delivery.game_id,
        "type": failed.type,
        # Only the host is shown, since a path or query may be secret. `url.text` has no password.
        "host": endpoint and urlsplit(endpoint.url.text).netloc,
        "attempts": failed.attempts,
        "last_error": failed.error,
        "next_attempt_at": optional_timestamp(failed.due),
    }


def _delivery_at(cursor: str, game_id: str | None) -> Delivery:
    found = _DELIVERY_ID.fullmatch(cursor)
    if not found or game_id not in (None, found[1]):
        raise Refusal(
            "invalid_cursor", "Send a `next_cursor` exactly as given, with the same `game_id`."
        )
    return Delivery(found[1], found[2], int(found[3]), int(found[4]))
