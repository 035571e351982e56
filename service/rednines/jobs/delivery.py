"""One attempt at one webhook, signed as Standard Webhooks specifies."""

import hmac
import json
import ssl
import time
from base64 import b64encode
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cache, partial
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

import gevent
import httpcore

from rednines.application.clock import Clock
from rednines.jobs.network import Network
from rednines.settings import Endpoint, Url
from rednines.store.outbox import Delivery
from rednines.table.events import Event
from rednines.table.game import Game, Millis
from rednines.table.webhook_view import webhook_view

TIMEOUT_SECONDS = 10
_LONGEST_RETRY_AFTER: Millis = 8 * 3600 * 1000
_BODY_SECONDS = 0.1
_IDLE_SECONDS = 4  # under the 5 s after which many servers close a connection
_ERRORS = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException, OSError)
_Headers = list[tuple[str, str]]


class Failure(NamedTuple):
    """Why an attempt failed, and what the receiver asked for."""

    reason: str  # The log and the tenant see this, so it has no text from the receiver.
    is_gone: bool = False
    retry_after: Millis = 0


class WebhookClient:
    """Delivers to one endpoint, and reuses connections, since a TLS handshake is the main cost.

    httpcore follows no redirect, and takes no proxy from the environment.
    """

    def __init__(self, endpoint: Endpoint, proxy: Url | None, clock: Clock) -> None:
        self.endpoint = endpoint
        self._clock = clock
        self._route = " through the proxy" if proxy else ""
        url = urlsplit(endpoint.url.text)
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        self._url = httpcore.URL(
            scheme=url.scheme, host=url.hostname or "", port=url.port, target=target
        )
        self._headers = [
            ("Host", url.netloc),
            ("Content-Type", "application/json"),
            ("User-Agent", "rednines"),
            *_login("Authorization", endpoint.url),
        ]
        # Idle connections, each with the time of its last use.
        self._idle: deque[tuple[float, httpcore.ConnectionPool]] = deque()
        self._new_pool = partial(
            httpcore.ConnectionPool,
            ssl_context=tls_context(),
            proxy=proxy
            and httpcore.Proxy(proxy.text, headers=_login("Proxy-Authorization", proxy)),
            network_backend=Network(),
        )

    def deliver(self, game: Game, event: Event) -> Failure | None:
        """Send one webhook. Return None if the receiver answered 2xx, or else the failure."""
        # The body is ASCII, so the signature still matches if a receiver uses the wrong charset.
        body = json.dumps(webhook_view(game, event), separators=(",", ":")).encode()
        message_id = Delivery(game.id, self.endpoint.id, event.seq, event.at).id
        signature = _signing_headers(self.endpoint, message_id, body, self._clock.now())
        headers = [*self._headers, *signature.items()]
        try:
            # Time the whole exchange. A socket's timeout never fires on an answer that trickles in.
            with gevent.Timeout(TIMEOUT_SECONDS):
                answer = self._post(headers, body)
        except gevent.Timeout:
            return Failure(f"no answer in {TIMEOUT_SECONDS} s")
        except httpcore.ProxyError as error:
            return Failure(f"status {str(error)[:3]} from the proxy")
        except _ERRORS as error:
            # httpcore wraps the system's error, whose name says more.
            cause = error.args[0] if error.args and isinstance(error.args[0], OSError) else error
            return Failure(type(cause).__name__ + self._route)
        if 200 <= answer.status < 300:
            return None
        given = {name.lower(): value for name, value in answer.headers}
        wait = _retry_after(given.get(b"retry-after", b"").decode("latin-1"), self._clock.now())
        return Failure(f"status {answer.status}", answer.status == HTTPStatus.GONE, wait)

    def _post(self, headers: _Headers, body: bytes, may_repeat: bool = True) -> httpcore.Response:
        steps: list[str] = []
        trace = {"trace": lambda step, _: steps.append(step)}
        try:
            with (
                self._connection() as pool,
                pool.stream(
                    "POST", self._url, headers=headers, content=body, extensions=trace
                ) as answer,
                # Errors in the answer's body are ignored. It is read only to reuse the connection.
                suppress(*_ERRORS, gevent.Timeout),
                gevent.Timeout(_BODY_SECONDS),
            ):
                answer.read()
        except (httpcore.ReadError, httpcore.RemoteProtocolError):
            # A receiver may close an idle connection just as it is reused, so retry that once.
            if may_repeat and "connection.connect_tcp.started" not in steps:
                return self._post(headers, body, may_repeat=False)
            raise
        return answer

    @contextmanager
    def _connection(self) -> Iterator[httpcore.ConnectionPool]:
        """Lend a connection, in a pool of its own so that it can be closed after any error.

        httpcore keeps a proxy tunnel whose TLS handshake has failed until its whole pool is closed.
        """
        while self._idle and self._idle[0][0] < time.monotonic() - _IDLE_SECONDS:
            self._idle.popleft()[1].close()
        pool = self._idle.pop()[1] if self._idle else self._new_pool()
        try:
            yield pool
        except BaseException:
            pool.close()
            raise
        self._idle.append((time.monotonic(), pool))


def _login(header: str, url: Url) -> _Headers:
    return [(header, url.authorization)] if url.authorization else []


def _signing_headers(
    endpoint: Endpoint, message_id: str, body: bytes, now: Millis
) -> dict[str, str]:
    sent_at = now // 1000
    signed = f"{message_id}.{sent_at}.".encode() + body
    digests = (hmac.digest(secret, signed, "sha256") for secret in endpoint.secrets)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(sent_at),
        "webhook-signature": " ".join(f"v1,{b64encode(one).decode()}" for one in digests),
    }


def _retry_after(header: str, now: Millis) -> Millis:
    """Return the wait that a Retry-After header gives as seconds or a date, or 0 if invalid."""
    try:
        if header.isdecimal():
            wait = int(header) * 1000
        else:
            date = parsedate_to_datetime(header)
            wait = int(date.replace(tzinfo=date.tzinfo or UTC).timestamp() * 1000) - now
    except (ValueError, OverflowError):
        return 0
    return min(max(wait, 0), _LONGEST_RETRY_AFTER)


@cache
def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13's strict checks would reject a CA certificate made by plain `openssl req -x509`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
