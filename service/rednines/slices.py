"""A cooperative scheduler, which runs long work in short time slices shared fairly among callers.

A worker has one thread, so a long computation blocks everything else. Long work therefore calls
`give_way` between its steps, which yields to other greenlets and waits in a queue called a lane.
Each pass of the event loop gives the lanes one slice each, in rotation. So the work at the head of
a lane waits for one slice of each other lane, however long those lanes are.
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
# A lane is named by (owner, kind of work), so a tenant's exports do not delay its own plays.
Lane = tuple[str, str]

SLICE_SECONDS = 0.001
# On a busy worker a slice grows to this fraction of the time since the last pass, so that the lanes
# are not starved.
_PART_WHEN_BUSY = 0.25
_LONGEST_SLICE_SECONDS = 0.005
# A pass over the lanes ends after this long. Lanes that it did not reach go first in the next pass.
_PASS_SECONDS = 0.008
# About this many game events can be decoded or rendered in a fifth of a slice.
FEW_EVENTS = 50

_lane: ContextVar[Lane] = ContextVar("lane", default=("the service", "chores"))


def work_in(lane: Lane) -> Lane:
    """Make this greenlet wait for its slices in `lane` from now on. Returns its previous lane."""
    before = _lane.get()
    _lane.set(lane)
    return before


def give_way() -> None:
    """Yield to other greenlets and wait for a new slice, unless the current one has time left."""
    if perf_counter() >= _scheduler.slice_ends_at:
        waiter: Any = Waiter()
        resume(waiter, _lane.get())
        waiter.get()


def in_slices(items: Iterable[T], per_step: int = 1) -> Iterator[T]:
    """Iterate, calling `give_way` after every `per_step` items. Fewer items cause no wait."""
    for number, item in enumerate(items):
        if number and not number % per_step:
            give_way()
        yield item


def resume(waiter: Any, lane: Lane) -> None:
    """Schedule the greenlet that is blocked on a gevent `Waiter` to resume in a slice of `lane`."""
    if monkey.is_module_patched("socket"):
        _scheduler.add(waiter, lane)
    else:  # Without gevent's patching, requests run in real threads, which the system schedules.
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
        # A timer, unlike a callback, lets the event loop poll its sockets before the next pass.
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
        """Give the first lane a slice. Each greenlet runs until it yields, blocks or ends."""
        lane, waiting = next(iter(self._lanes.items()))
        self.slice_ends_at = perf_counter() + seconds
        while waiting:
            waiting.popleft().switch(None)
            if waiting and perf_counter() >= self.slice_ends_at:
                self._lanes.move_to_end(lane)
                return
        del self._lanes[lane]


_scheduler = _Scheduler()
