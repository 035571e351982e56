"""Long work is done in short slices, which are shared out among the worker's callers.

A worker has one thread, so whatever computes for long holds up everything else. Such work calls
`give_way` between its steps, and then waits in a lane. Each pass of the event loop serves the
next lanes in turn, so work waits for one slice of each other lane, however long those lanes are.
"""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from time import perf_counter
from typing import Any, TypeVar

import gevent
from gevent import monkey
from gevent.hub import Waiter

T = TypeVar("T")
# Whose work it is, and of what kind. So an owner's exports do not hold up its own players.
Lane = tuple[str, str]

SLICE_SECONDS = 0.001
# On a busy worker slices are longer, so that the lanes keep this part of its time.
_PART_WHEN_BUSY = 0.25
_LONGEST_SLICE_SECONDS = 0.005
# The lanes that have had no slice after this long are the first in the next pass.
_PASS_SECONDS = 0.008
# About as many events as are decoded or rendered in a fifth of a slice.
FEW_EVENTS = 50

_lane: ContextVar[Lane] = ContextVar("lane", default=("the service", "chores"))


def work_in(lane: Lane) -> Lane:
    """From now on, this greenlet waits for its slices in that lane. Returns the one before."""
    before = _lane.get()
    _lane.set(lane)
    return before


def give_way() -> None:
    """Go on at once if this greenlet is in a slice that has time left. If not, wait for one."""
    if perf_counter() >= _scheduler.slice_ends_at:
        waiter: Any = Waiter()
        resume(waiter, _lane.get())
        waiter.get()


def in_slices(items: Iterable[T], per_step: int = 1) -> Iterator[T]:
    """The items, giving way after every `per_step` of them. So a short run never waits."""
    for number, item in enumerate(items):
        if number and not number % per_step:
            give_way()
        yield item


def resume(waiter: Any, lane: Lane) -> None:
    """Have the greenlet that waits on a gevent `Waiter` go on in one of the lane's slices."""
    if monkey.is_module_patched("socket"):
        _scheduler.add(waiter, lane)
    else:  # Each real thread has its own event loop, and the system shares out their time.
        waiter.hub.loop.run_callback_threadsafe(waiter.switch, None)


class _Scheduler:
    def __init__(self) -> None:
        self.slice_ends_at = 0.0  # in the past, unless a slice is running
        self._lanes: OrderedDict[Lane, deque[Any]] = OrderedDict()
        self._next_pass: Any = None

    def add(self, waiter: Any, lane: Lane) -> None:
        self._lanes.setdefault(lane, deque()).append(waiter)
        if self._next_pass is None:
            self._plan_pass()

    def _plan_pass(self) -> None:
        # A timer, unlike a callback, lets the loop look at its sockets first.
        self._next_pass = gevent.get_hub().loop.timer(0)
        self._next_pass.start(self._run_pass, perf_counter())

    def _run_pass(self, planned_at: float) -> None:
        started_at = perf_counter()
        seconds = min((started_at - planned_at) * _PART_WHEN_BUSY, _LONGEST_SLICE_SECONDS)
        try:
            for _ in range(len(self._lanes)):
                self._run_slice(max(seconds, SLICE_SECONDS))
                if perf_counter() - started_at >= _PASS_SECONDS:
                    break
        finally:
            self._next_pass.close()
            self._next_pass, self.slice_ends_at = None, 0.0
            if self._lanes:
                self._plan_pass()

    def _run_slice(self, seconds: float) -> None:
        """Each greenlet runs until it gives way, waits for something else, or ends."""
        lane, waiting = next(iter(self._lanes.items()))
        self.slice_ends_at = perf_counter() + seconds
        while waiting:
            waiting.popleft().switch(None)
            if waiting and perf_counter() >= self.slice_ends_at:
                self._lanes.move_to_end(lane)
                return
        del self._lanes[lane]


_scheduler = _Scheduler()
