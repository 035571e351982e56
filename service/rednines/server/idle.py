"""Tracks a worker's connections that are waiting for a request, and closes them when needed."""

import logging
import math
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, takewhile

from rednines import logs

# A connection idle for less than this is not closed for room: its request is probably on its way.
_YOUNGEST_SECONDS = 0.5
_QUIET_SECONDS = 60


class IdleConnections:
    def __init__(self) -> None:
        self._since: dict[socket.socket, float] = {}  # the oldest first
        self._deadlines: dict[socket.socket, float] = {}
        self._logged_at = -math.inf

    def allow(self, connection: socket.socket, seconds: float) -> None:
        now = time.monotonic()
        self._since.setdefault(connection, now)
        self._deadlines[connection] = now + seconds

    def forget(self, connection: socket.socket) -> None:
        self._since.pop(connection, None)
        self._deadlines.pop(connection, None)

    def close_overdue(self) -> None:
        now = time.monotonic()
        stop_reading(one for one, deadline in self._deadlines.items() if deadline < now)

    def make_room(self, places: int) -> None:
        """Close up to `places` connections, starting with those that have been idle longest."""
        now = time.monotonic()
        old = takewhile(lambda one: now - self._since[one] > _YOUNGEST_SECONDS, self._since)
        closed = list(islice(old, places))
        stop_reading(closed)
        for connection in closed:
            del self._since[connection]
        if closed and now - self._logged_at > _QUIET_SECONDS:
            self._logged_at = now
            logs.event(
                logging.WARNING,
                "closing idle connections to make room. Raise the limit on open files, "
                "or add workers.",
            )


def stop_reading(connections: Iterable[socket.socket]) -> None:
    """Shut down reading, so that each connection's greenlet sees end-of-file and closes it."""
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RD)
