"""Under overload, requests queue for a short time and the excess is refused."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import gevent
import gevent.socket
from flask import Flask, Request
from gevent.hub import Waiter

from rednines.access.tokens import digest
from rednines.api.hangups import has_given_up
from rednines.api.problems import problem_response
from rednines.api.proxies import client_address
from rednines.api.request_log import log_fields
from rednines.api.stream import retry_later
from rednines.application.clock import Clock
from rednines.application.service import Service
from rednines.application.shares import OverShare, Shares, owner_at
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.table.game import Millis

# How many requests may start in one pass of the event loop. A low-priority one counts as several.
STARTS_PER_PASS = 16
DEFERRABLE_WEIGHT = 2
# How many requests may wait in each of the two queues. One sender may fill only part of a queue.
QUEUE_LIMIT = 1024
DEFERRABLE_QUEUE_LIMIT = 512
# A request that has waited this long is refused, but only while more than ORDINARY_BURST wait.
QUEUE_SECONDS = 2
ORDINARY_BURST = 320

_PROBES = frozenset(("/healthz", "/readyz", "/metrics"))
# The path endings of deferrable requests, which have low priority because no game in play waits for
# them: creating and listing games, game records, players' data and webhook retries.
_DEFERRABLE = ("/v1/games", "/results", "/record", "/erasures", "/exports", "/deliveries", "/retry")
_OVERLOADED = Refusal(
    "unavailable", "The service is overloaded, and did not start this request. Send it again."
)


class Shed(Exception):
    """A request is dropped before it starts. The argument is one of `metrics.SHED_REASONS`."""


class LoadShedder:
    """WSGI middleware. It acts only under gunicorn's gevent worker, and never delays `_PROBES`."""

    def __init__(self, app: Flask, service: Service) -> None:
        self._serve = app.wsgi_app
        self._service = service
        self._queue = StartQueue(service.clock)

    def __call__(self, environ: WSGIEnvironment, start: StartResponse, /) -> Iterable[bytes]:
        path, connection = environ["PATH_INFO"].rstrip("/"), environ.get("gunicorn.socket")
        if path in _PROBES or not isinstance(connection, gevent.socket.socket):
            return self._serve(environ, start)
        try:
            self._queue.wait(path.endswith(_DEFERRABLE), partial(self._sender_of, environ))
            if has_given_up(environ):
                raise Shed("client_gone")
        except Shed as shed:
            return self._refuse(environ, start, str(shed))
        return self._serve(environ, start)

    def _sender_of(self, environ: WSGIEnvironment) -> str:
        """The API key's tenant, or else the client's address. Checking a token needs its game."""
        credential = environ.get("HTTP_AUTHORIZATION", "").rpartition(" ")[2]
        if caller := self._service.tenants.roster.key_owners.get(digest(credential)):
            return caller.id
        return owner_at(client_address(environ, self._service.settings.trusted_proxies))

    def _refuse(
        self, environ: WSGIEnvironment, start: StartResponse, reason: str
    ) -> Iterable[bytes]:
        """Answer without calling Flask, since a refusal must cost far less than the request."""
        self._service.metrics.shed.labels(reason).inc()
        is_stream = environ["PATH_INFO"].rstrip("/").endswith("/stream")
        log_fields(environ).update(problem="unavailable", reason=reason)
        retry = is_stream and retry_later(Unavailable(reason), Request(environ))
        return (retry or problem_response(_OVERLOADED, environ))(environ, start)


class StartQueue:
    """Limits how many requests start in each pass of the event loop, so that a pass stays short.

    Background jobs, probes and running requests get a turn in every pass. Only starts are limited,
    so a request that is waiting for a play, for Redis or for its body does not keep others out.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._room = STARTS_PER_PASS
        self._urgent = _Line(QUEUE_LIMIT)
        self._deferrable = _Line(DEFERRABLE_QUEUE_LIMIT)
        self._next_pass: Any = None

    def wait(self, is_deferrable: bool, find_sender: Callable[[], str]) -> None:
        """Return when the request may start, or raise `Shed`."""
        if self._room > 0:
            self._room -= DEFERRABLE_WEIGHT if is_deferrable else 1
            self._plan_next_pass()
            return
        waiter: Any = Waiter()
        line = self._deferrable if is_deferrable else self._urgent
        line.add(find_sender(), self._clock.monotonic(), waiter)
        if not waiter.get():
            raise Shed("waited_too_long")

    def _plan_next_pass(self) -> None:
        # Set the timer that resets `_room` only once half is used, so most requests need no timer.
        if self._room <= STARTS_PER_PASS // 2 and self._next_pass is None:
            loop = gevent.get_hub().loop
            self._next_pass = loop.timer(0)
            # The callback lets ready greenlets, such as those of new connections, run first. The
            # timer then lets the event loop poll its sockets before the next pass begins.
            loop.run_callback(self._next_pass.start, self._begin_pass)

    def _begin_pass(self) -> None:
        self._next_pass.close()
        self._next_pass, self._room = None, STARTS_PER_PASS
        late, starting = self._take_late(), self._take_starting()
        self._plan_next_pass()
        for waiter in starting:
            waiter.switch(True)
        for waiter in late:
            waiter.switch(False)

    def _take_late(self) -> list[Any]:
        too_early = self._clock.monotonic() - QUEUE_SECONDS * 1000
        late = self._deferrable.take_older(too_early, ORDINARY_BURST - self._urgent.length)
        return late + self._urgent.take_older(too_early, ORDINARY_BURST)

    def _take_starting(self) -> list[Any]:
        starting: list[Any] = []
        while self._room > 0 and (self._urgent.length or self._deferrable.length):
            # One deferrable request starts in every pass, so that none waits for ever.
            is_deferrable = self._deferrable.length and not (starting and self._urgent.length)
            starting.append((self._deferrable if is_deferrable else self._urgent).take_next())
            self._room -= DEFERRABLE_WEIGHT if is_deferrable else 1
        return starting


class _Line:
    """A queue of requests that wait to start. Senders take turns, and no sender can fill it."""

    def __init__(self, limit: int) -> None:
        self.length = 0
        self._shares = Shares("requests that have not started", limit)
        self._by_sender: OrderedDict[str, deque[tuple[Millis, Any]]] = OrderedDict()

    def add(self, sender: str, now: Millis, waiter: Any) -> None:
        try:
            self._shares.check(sender)
        except OverShare:
            raise Shed("queue_full") from None
        self._shares.take(sender)
        self._by_sender.setdefault(sender, deque()).append((now, waiter))
        self.length += 1

    def take_next(self) -> Any:
        sender = next(iter(self._by_sender))
        self._by_sender.move_to_end(sender)
        return self._take(sender)

    def take_older(self, than: Millis, leaving: int) -> list[Any]:
        taken = []
        for sender, waiting in list(self._by_sender.items()):
            while waiting and self.length > leaving and waiting[0][0] < than:
                taken.append(self._take(sender))
        return taken

    def _take(self, sender: str) -> Any:
        _, waiter = self._by_sender[sender].popleft()
        if not self._by_sender[sender]:
            del self._by_sender[sender]
        self._shares.give_back(sender)
        self.length -= 1
        return waiter
