"""A platform's webhook endpoint."""

import json
import secrets
import ssl
import threading
import time
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from standardwebhooks import Webhook

from rednines.table.events import FACTS
from tests.support.contract import check_document
from tests.support.servers import free_port
from tests.support.waiting import wait_until

ALL_TYPES = list(FACTS)
DEFAULT_TYPES = ["game_started", "round_ended", "game_finished", "game_abandoned"]
_TOLERANCE_SECONDS = 300  # as in the libraries of Standard Webhooks

_wait_in_real_time = partial(wait_until, seconds=90)


class Attempt(NamedTuple):
    at: float  # in seconds, by the clock of the receiver's test
    path: str
    headers: dict
    raw: bytes
    body: dict

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def event(self):
        return self.body["data"]["event"]

    def verified(self, secret):
        """Check the timestamp and the signature, and return the body.

        `Webhook.verify` cannot be used, because it compares the timestamp with real time and not
        with the test's clock.
        """
        sent_at = int(self.headers["webhook-timestamp"])
        assert abs(self.at - sent_at) < _TOLERANCE_SECONDS
        signature = Webhook(secret).sign(
            self.id, datetime.fromtimestamp(sent_at, UTC), self.raw.decode()
        )
        assert signature in self.headers["webhook-signature"].split()
        return self.body


class Receiver(ThreadingHTTPServer):
    """`answer(handler)` returns the HTTP status, or writes its own answer and returns None."""

    request_queue_size = 256

    def __init__(
        self,
        answer=lambda handler: 204,
        certificate=None,
        now=lambda: time.time() * 1000,
        wait_until=_wait_in_real_time,
    ):
        self.answer, self.port = answer, free_port()
        self.now, self._wait_until = now, wait_until
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}/hook?from=nines"
        self.secret = new_secret()
        self.attempts, self.accepted, self.connections = [], [], 0
        self.stopped = threading.Event()
        self._certificate = certificate
        super().__init__(("127.0.0.1", self.port), _Handler, bind_and_activate=False)

    def start(self):
        self.server_bind()
        self.server_activate()
        if self._certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def endpoint(self, tenant="acme", types=None, **more):
        given = {"tenant": tenant, "url": self.url, "secret": self.secret, **more}
        return given | ({"types": types} if types else {})

    def attempts_for(self, table):
        return [one for one in self.attempts if one.body["data"]["game_id"] == table.id]

    def events_of(self, table):
        """Return the game's accepted events, verified and deduplicated as a platform would."""
        events = {}
        for one in [one for one in self.accepted if one.body["data"]["game_id"] == table.id]:
            check_document("Webhook", one.verified(self.secret))
            assert events.setdefault(one.id, one.event) == one.event
        return list(events.values())

    def wait_for(self, table, events):
        """Wait for the last of `events`. Assert that exactly these were accepted, in this order."""
        last = (table.id, events[-1])
        self._wait_until(
            lambda: any((one.body["data"]["game_id"], one.event) == last for one in self.accepted),
            "the last webhook",
        )
        assert self.events_of(table) == events


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(raw := self.rfile.read(length)) < length:
            raise ConnectionError("the sender died")
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.attempt = Attempt(self.server.now() / 1000, self.path, headers, raw, json.loads(raw))
        self.server.attempts.append(self.attempt)
        status = self.server.answer(self)
        if status is None:
            self.close_connection = True
            return
        if 200 <= status < 300:
            self.server.accepted.append(self.attempt)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


def new_secret():
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


def webhooks(*endpoints):
    """Return the value of REDNINES_WEBHOOKS for these endpoints."""
    return json.dumps(endpoints)


def owed(events, types, humans=range(16)):
    """Return the events that should be delivered to an endpoint that subscribes to `types`."""
    return [
        event
        for event in events
        if event["type"] in types and (event["type"] != "turn_started" or event["seat"] in humans)
    ]


def at_host(receiver, host, **more):
    return receiver.endpoint(url=receiver.url.replace("127.0.0.1", host), **more)
