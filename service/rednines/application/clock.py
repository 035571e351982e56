"""The time. It follows Redis's clock, so all instances agree on deadlines even if theirs is off."""

import logging
import time
from collections.abc import Callable

from rednines import logs
from rednines.table.game import Millis

_WORTH_A_WARNING: Millis = 1000


def _monotonic() -> Millis:
    return time.monotonic_ns() // 1_000_000


def _local() -> Millis:
    return time.time_ns() // 1_000_000


_offset = _local() - _monotonic()
_has_warned = False
is_set = False


def now() -> Millis:
    return _monotonic() + _offset


def set_by(read_redis_time: Callable[[], Millis]) -> Millis:
    """Move the clock only as far as it is surely wrong, since the reading itself takes time.

    Returns how far that was, or 0 the first time.
    """
    global _offset, _has_warned, is_set
    before = _monotonic()
    reading = read_redis_time()
    offset = min(max(_offset, reading - _monotonic()), reading - before)
    moved = offset - _offset if is_set else 0
    _offset, is_set = offset, True
    ahead = _local() - now()
    if abs(ahead) > _WORTH_A_WARNING and not _has_warned:
        message = "this machine's clock differs from Redis's, so Redis's is used"
        logs.event(logging.WARNING, message, seconds_ahead=round(ahead / 1000, 1))
    _has_warned = abs(ahead) > _WORTH_A_WARNING
    return moved
