"""A clock that follows Redis's, so instances agree on deadlines even if their clocks are wrong."""

import logging
import time
from collections.abc import Callable
from typing import Protocol

import gevent

from rednines import logs
from rednines.table.game import Millis

_WORTH_A_WARNING: Millis = 1000


class Timer(Protocol):
    def close(self) -> None:
        """Stop and free the timer. Call this even if the timer has fired."""


class Clock:
    """One worker's time, used for deadlines, leases and the waits of streams and long polls.

    Timeouts on network or CPU work do not use this clock. They are measured in real time.
    """

    def __init__(self) -> None:
        self.is_set = False  # whether Redis has been asked for the time yet
        self._offset = self.local() - self.monotonic()
        self._has_warned = False

    def local(self) -> Millis:
        """This machine's time, which may be wrong."""
        return time.time_ns() // 1_000_000

    def monotonic(self) -> Millis:
        """A time for measuring waits. It never jumps, and means nothing to another worker."""
        return time.monotonic_ns() // 1_000_000

    def call_at(self, monotonic: float, callback: Callable[[], object]) -> Timer:
        """Call back at that monotonic time. It runs in the event loop, so it must not block."""
        timer = gevent.get_hub().loop.timer(max(0, monotonic - self.monotonic()) / 1000)
        timer.start(callback, update=True)
        return timer

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> Millis:
        return self.monotonic() + self._offset

    def set_by(self, read_redis_time: Callable[[], Millis]) -> Millis:
        """Correct this clock from Redis's. Returns how far it moved, or 0 the first time.

        Redis reads its time at some unknown moment of the round trip. So this clock moves only by
        the part of the difference that the round trip cannot explain.
        """
        before = self.monotonic()
        reading = read_redis_time()
        offset = min(max(self._offset, reading - self.monotonic()), reading - before)
        moved = offset - self._offset if self.is_set else 0
        self._offset, self.is_set = offset, True
        ahead = self.local() - self.now()
        if abs(ahead) > _WORTH_A_WARNING and not self._has_warned:
            message = "this machine's clock differs from Redis's, so Redis's is used"
            logs.event(logging.WARNING, message, seconds_ahead=round(ahead / 1000, 1))
        self._has_warned = abs(ahead) > _WORTH_A_WARNING
        return moved
