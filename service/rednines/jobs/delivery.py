"""One attempt at one webhook, signed as Standard Webhooks specifies."""

import hmac
import http.client
import ssl
import time
from base64 import b64encode
from contextlib import closing
from functools import cache
from urllib.parse import urlsplit

import gevent
import orjson

from rednines.settings import Endpoint
from rednines.store.outbox import Delivery
from rednines.table.events import Event
from rednines.table.game import Game
from rednines.table.view import webhook_view

TIMEOUT_SECONDS = 10


def deliver(endpoint: Endpoint, game: Game, event: Event) -> str | None:
    """None if the receiver answered 2xx, and otherwise what went wrong."""
    body = orjson.dumps(webhook_view(game, event))
    message_id, sent_at = Delivery(game.id, endpoint.id, event.seq).id, int(time.time())
    signature = hmac.digest(endpoint.secret, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "rednines",
        "Connection": "close",
        "webhook-id": message_id,
        "webhook-timestamp": str(sent_at),
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
    try:
        # For the whole exchange: a socket's own timeout never stops an answer that trickles.
        with gevent.Timeout(TIMEOUT_SECONDS, TimeoutError()):
            status = _post(endpoint.url, body, headers)
    except (OSError, http.client.HTTPException) as error:
        return type(error).__name__
    return None if 200 <= status < 300 else f"status {status}"


def _post(url: str, body: bytes, headers: dict[str, str]) -> int:
    """The status alone: the answer's body is never read, and no redirect is followed."""
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=TIMEOUT_SECONDS, context=_tls())
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=TIMEOUT_SECONDS)
    )
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    with closing(connection):
        connection.request("POST", target, body, headers)
        with connection.getresponse() as response:
            return response.status


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
