"""Under overload, requests queue for a short time and the excess is refused."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import gevent
import gevent.socket
from flask import Flask, Request
from gevent.hub import Waiter
from gevent.lock import BoundedSemaphore

from rednines.api.hangups import has_given_up, send_timeout
from rednines.api.problems import problem_response
from rednines.api.request_log import log_fields
from rednines.api.stream import retry_later
from rednines.application.clock import Clock
from rednines.metrics import Metrics
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.table.game import Millis

# How many requests may start in one pass of the event loop. A deferrable one counts as several.
STARTS_PER_PASS = 32
DEFERRABLE_WEIGHT = 4
# A new request is refused if this many are waiting.
QUEUE_LIMIT = 1024
DEFERRABLE_QUEUE_LIMIT = 512
# A waiting request is refused after this time, unless the queue is only an ordinary burst.
QUEUE_SECONDS = 2
ORDINARY_BURST = 320

# The largest record takes about 45 ms to build, and up to 1 MB to hold until its reader has it.
RECORDS_BUILT_AT_ONCE = 3
RECORDS_HELD_AT_ONCE = 64
RECORD_WAIT_SECONDS = 5
RECORD_SEND_SECONDS = 30

_PROBES = frozenset(("/healthz", "/readyz", "/metrics"))
# Work that no game in play waits for: creates, lists, records, and a support desk's requests.
_DEFERRABLE = ("/v1/games", "/results", "/record", "/erasures", "/exports", "/deliveries", "/retry")
_OVERLOADED = Refusal(
    "unavailable", "The service is overloaded, and did not start this request. Send it again."
)


class Shed(Exception):
    """A request is dropped before it has started. The argument is one of `SHED_REASONS`."""


class LoadShedder:
    """WSGI middleware. It acts only under gunicorn's gevent worker, and never on a probe."""

    def __init__(self, app: Flask, metrics: Metrics, clock: Clock) -> None:
        self._serve, self._app_context = app.wsgi_app, app.app_context
        self._metrics = metrics
        self._clock = clock
        self._queue = StartQueue(clock)
        self._building = BoundedSemaphore(RECORDS_BUILT_AT_ONCE)
        self._holding = BoundedSemaphore(RECORDS_HELD_AT_ONCE)

    def __call__(self, environ: WSGIEnvironment, start: StartResponse, /) -> Iterable[bytes]:
        path, connection = environ["PATH_INFO"].rstrip("/"), environ.get("gunicorn.socket")
        if path in _PROBES or not isinstance(connection, gevent.socket.socket):
            return self._serve(environ, start)
        try:
            self._queue.wait(is_deferrable=path.endswith(_DEFERRABLE))
            if has_given_up(connection):
                raise Shed("client_gone")
        except Shed as shed:
            return self._refuse(environ, start, str(shed))
        if path.endswith("/record"):
            return self._serve_record(environ, start)
        return self._serve(environ, start)

    def _serve_record(self, environ: WSGIEnvironment, start: StartResponse) -> Iterator[bytes]:
        """A slow reader holds a place for its record, but does not stop others from being built."""
        until = self._clock.monotonic() + RECORD_WAIT_SECONDS * 1000
        try:
            with self._place(self._holding, until), send_timeout(environ, RECORD_SEND_SECONDS):
                with self._place(self._building, until):
                    if has_given_up(environ["gunicorn.socket"]):
                        raise Shed("client_gone")
                    body = self._serve(environ, start)
                try:
                    yield from body
                finally:
                    if hasattr(body, "close"):
                        body.close()
        except Shed as shed:
            yield from self._refuse(environ, start, str(shed))

    @contextmanager
    def _place(self, places: BoundedSemaphore, until: Millis) -> Iterator[None]:
        if not places.acquire(timeout=max(0, until - self._clock.monotonic()) / 1000):
            raise Shed("records_busy")
        try:
            yield
        finally:
            places.release()

    def _refuse(
        self, environ: WSGIEnvironment, start: StartResponse, reason: str
    ) -> Iterable[bytes]:
        """Without routing, because a refusal must cost far less than the work that it saves."""
        self._metrics.shed.labels(reason).inc()
        is_stream = environ["PATH_INFO"].rstrip("/").endswith("/stream")
        with self._app_context():
            log_fields().update(problem="unavailable", reason=reason)
            retry = is_stream and retry_later(Unavailable(reason), Request(environ))
            return (retry or problem_response(_OVERLOADED, environ))(environ, start)


class StartQueue:
    """Limits how many requests start in each pass of the event loop, so that a pass stays short.

    Jobs, probes and requests that have started get their turn once a pass. The limit is on starts
    and not on open requests, so one that waits for a play, for Redis or for its body costs nothing.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._room = STARTS_PER_PASS
        self._urgent: deque[tuple[Millis, Any]] = deque()
        self._deferrable: deque[tuple[Millis, Any]] = deque()
        self._next_pass: Any = None

    def wait(self, is_deferrable: bool) -> None:
        """Return when the request may start, or raise `Shed`."""
        if self._room > 0:
            self._room -= DEFERRABLE_WEIGHT if is_deferrable else 1
            self._plan_next_pass()
            return
        limit = DEFERRABLE_QUEUE_LIMIT if is_deferrable else QUEUE_LIMIT
        if len(self._urgent) + len(self._deferrable) >= limit:
            raise Shed("queue_full")
        waiter: Any = Waiter()
        queue = self._deferrable if is_deferrable else self._urgent
        queue.append((self._clock.monotonic(), waiter))
        if not waiter.get():
            raise Shed("waited_too_long")

    def _plan_next_pass(self) -> None:
        # Only when half of the room is used, so that most requests set no timer.
        if self._room <= STARTS_PER_PASS // 2 and self._next_pass is None:
            loop = gevent.get_hub().loop
            self._next_pass = loop.timer(0)
            # First the greenlets that are ready, such as those of new connections, then a poll.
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
        late, too_early = [], self._clock.monotonic() - QUEUE_SECONDS * 1000
        for queue, ahead in ((self._deferrable, len(self._urgent)), (self._urgent, 0)):
            while queue and ahead + len(queue) > ORDINARY_BURST and queue[0][0] < too_early:
                late.append(queue.popleft()[1])
        return late

    def _take_starting(self) -> list[Any]:
        starting: list[Any] = []
        while self._room > 0 and (self._urgent or self._deferrable):
            # One deferrable request starts in every pass, so that none waits for ever.
            is_deferrable = self._deferrable and not (starting and self._urgent)
            starting.append((self._deferrable if is_deferrable else self._urgent).popleft()[1])
            self._room -= DEFERRABLE_WEIGHT if is_deferrable else 1
        return starting
