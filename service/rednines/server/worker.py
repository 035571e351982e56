"""gunicorn's gevent worker, with our time limits and with JSON error answers to malformed HTTP."""

import errno
import logging
import os
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from http import HTTPStatus
from typing import Any

import gevent
import orjson
from gevent.server import StreamServer
from gunicorn.http import errors
from gunicorn.util import http_date
from gunicorn.workers import ggevent

from rednines import logs
from rednines.server.connection import ANY_LENGTH, LONGEST_HEAD, Connection, wait_for_a_slice
from rednines.server.garbage import Collector
from rednines.server.idle import IdleConnections, stop_reading

# How long a request's headers may take. gunicorn's `keepalive` limits only the idle time.
HEADER_SECONDS = 20
# The field of Linux's `struct tcp_info` that, for a listener, is the length of its accept queue.
_BACKLOG = struct.Struct("=24xI")
_ORDINARY_BACKLOG = 64
# With fewer connection slots free than this, idle connections are closed to make room.
_ROOM = 16
_NO_TIMEOUT = nullcontext()


class _Server(StreamServer):
    """Accepts one connection per pass of the event loop, to spread them evenly over the workers.

    Under overload that would leave requests in the kernel's queue, where the service can neither
    refuse nor prioritise them. So any backlog beyond the ordinary length is accepted at once. A
    lone worker accepts as gevent does by default.
    """

    shares_listener: bool
    on_out_of_files: Callable[[], None]

    def do_read(self) -> Any:
        if self.shares_listener:
            self.max_accept = max(1, self._backlog() - _ORDINARY_BACKLOG)
        try:
            client, address = super().do_read() or (None, None)
            return client and (Connection(client.family, fileno=client.detach()), address)
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
        self.on_out_of_files()
        self.stop_accepting()
        gevent.spawn_later(0.1, self._accept_again)
        return None

    def _accept_again(self) -> None:
        if self.started:
            self.start_accepting()

    def _backlog(self) -> int:
        if sys.platform != "linux" or self.family == socket.AF_UNIX:
            return 0
        info = self.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _BACKLOG.size)
        return int(_BACKLOG.unpack(info)[0])


class Worker(ggevent.GeventWorker):  # type: ignore[misc]
    """Enforces time limits with one check a second, which costs less than a timer per request."""

    def init_process(self) -> None:
        self._waiting = IdleConnections()  # the connections that are waiting for a request
        self._served: set[socket.socket] = set()  # idle connections that have already had a request
        self._idle_seconds: int = self.cfg.keepalive
        self._pools: list[Any] = []
        self._is_out_of_files = False
        self._seconds_full = 0
        self._collector = Collector()
        super().init_process()

    def server_class(self, listener: Any, spawn: Any, **options: Any) -> StreamServer:
        """gunicorn's hook for a custom server. Of its options, only the TLS context is used."""
        tls = {"ssl_context": options["ssl_context"]} if self.cfg.is_ssl else {}
        server = _Server(listener, partial(self.handle, listener), spawn=spawn, **tls)
        server.shares_listener, server.on_out_of_files = self.cfg.workers > 1, self._lack_files
        if server.shares_listener:
            server.max_accept = 1
        self._pools.append(spawn)
        return server

    def notify(self) -> None:
        """gunicorn calls this once a second."""
        super().notify()
        self._collector.collect_if_due()
        self._waiting.close_overdue()
        is_full, self._is_out_of_files = self._is_out_of_files or not self._free_places(), False
        if is_full:
            self._waiting.make_room(_ROOM)
        self._seconds_full = self._seconds_full + 1 if is_full else 0
        if self._seconds_full == 2:
            logs.event(logging.ERROR, "no room for new connections, so this counts as an outage")
        if service := self._service():
            service.is_shut_out = self._seconds_full >= 2

    def _service(self) -> Any:
        """The `Service`, or None if the operator has wrapped the application in middleware."""
        return getattr(self.wsgi, "extensions", {}).get("rednines")

    def timeout_ctx(self) -> nullcontext[None]:
        return _NO_TIMEOUT

    def handle(self, listener: Any, client: socket.socket, addr: Any) -> None:
        if self._free_places() < _ROOM:
            self._waiting.make_room(1)
        self._waiting.allow(client, HEADER_SECONDS)
        try:
            super().handle(listener, client, addr)
        finally:
            self._served.discard(client)
            self._waiting.forget(client)

    def handle_request(self, listener_name: Any, req: Any, sock: Any, addr: Any) -> None:
        sock.may_read = ANY_LENGTH
        self._served.discard(sock)
        self._waiting.forget(sock)
        super().handle_request(listener_name, req, sock, addr)
        if not self.alive or getattr(req.body, "failed", False):
            raise StopIteration  # gunicorn's way to close the connection
        self._served.add(sock)
        self._wait_for_next_request(req, sock)

    def _wait_for_next_request(self, req: Any, sock: Any) -> None:
        """Discard the rest of this request's body, then wait for the next request's first byte.

        Only the second wait counts against the keep-alive time.
        """
        self._waiting.allow(sock, HEADER_SECONDS)
        while req.body.read(8192):
            pass
        self._waiting.allow(sock, self._idle_seconds)
        sock.may_read = LONGEST_HEAD
        if not (data := req.unreader.read()):
            raise StopIteration
        # A pipelined request was already buffered, so the read did not yield. Yield now instead.
        if sock.may_read == LONGEST_HEAD:
            wait_for_a_slice(sock)
        req.unreader.unread(data)
        self._waiting.allow(sock, HEADER_SECONDS)

    def _free_places(self) -> int:
        return min((pool.free_count() for pool in self._pools), default=_ROOM)

    def _lack_files(self) -> None:
        self._is_out_of_files = True
        self._waiting.make_room(_ROOM)

    def handle_exit(self, sig: int, frame: Any) -> None:
        super().handle_exit(sig, frame)
        gevent.get_hub().loop.run_callback_threadsafe(stop_reading, self._served)

    def handle_quit(self, sig: int, frame: Any) -> None:
        """Exit at once on Ctrl-C. A worker has no state to save, and gevent's own exit is noisy."""
        os._exit(0)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        if not isinstance(exc, errors.ParseException):
            if isinstance(exc, Exception):
                super().handle_error(req, client, addr, exc)
            return
        with suppress(OSError):
            client.sendall(_refusal_of(exc, self._service()))


def _refusal_of(error: Exception, service: Any) -> bytes:
    # Imported here, or gunicorn's master would import them before gevent has patched anything.
    from rednines.api.middleware import ANY_ORIGIN, URI_TOO_LONG, new_request_id
    from rednines.api.problems import MEDIA_TYPE, problem_document
    from rednines.application.clock import Clock
    from rednines.table.view import timestamp

    code, detail = "malformed_request", f"This is not valid HTTP/1.1 ({type(error).__name__})."
    if isinstance(error, errors.LimitRequestLine):
        code, detail = URI_TOO_LONG.code, URI_TOO_LONG.detail
    elif isinstance(error, errors.LimitRequestHeaders):
        detail = f"Send at most 100 headers of at most 8190 bytes each, and {LONGEST_HEAD} in all."
    problem = problem_document(code, detail, {})
    status, body = HTTPStatus(problem["status"]), orjson.dumps(problem)
    clock = service.clock if service else Clock()
    # The request's `Origin` was never read. The answer has nothing private, so allow any origin.
    cors = "".join(f"{name}: {value}\r\n" for name, value in ANY_ORIGIN)
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n{cors}"
        f"Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\nDate: {http_date()}\r\n"
        f"X-Request-Id: {new_request_id()}\r\nX-Service-Time: {timestamp(clock.now())}\r\n\r\n"
    )
    return head.encode() + body
