"""Follows Redis's clock, and records its steps (jumps) and outages, so players lose no time."""

import logging

from rednines import logs
from rednines.application.service import Service
from rednines.store.keys import Queue
from rednines.table.clocks import LEAST_STEP
from rednines.table.game import Millis

# This long after a clock step, every worker has noticed it and no longer commits by the old time.
_SETTLING: Millis = 1500
# When the clock steps back, queued work that had at most this long left to wait is made due at
# once. Work that was further off is left alone, and so runs late by the size of the step.
_HORIZON: Millis = 600_000


class Timekeeper:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = service.store
        self._clock = service.clock
        self._step: Millis = 0  # the size of the clock step that is still being handled, or 0
        self._settles_at: Millis = 0
        self._has_started = False
        self._was_shut_out = False

    def is_steady(self) -> bool:
        """Sync with Redis's clock. Return False around a step, when deadlines cannot be judged."""
        self._note(self._clock.set_by(self._store.queues.time))
        return not self._step

    def tick(self) -> None:
        self.is_steady()
        if not self._has_started:  # The clock may have stepped back while no worker ran.
            self._note(min(0, self._clock.now() - self._store.interruptions.last_heartbeat()))
            self._has_started = True
        if self._step:
            self._deal_with_step()
        is_shut_out = self._service.is_shut_out
        if is_shut_out or self._was_shut_out:
            self._store.interruptions.end_outage(self._clock.now())
        self._was_shut_out = is_shut_out

    def _note(self, moved: Millis) -> None:
        if abs(moved) > LEAST_STEP:
            logs.event(logging.WARNING, "Redis's clock has stepped", seconds=round(moved / 1000, 1))
            self._step += moved
            self._settles_at = self._clock.monotonic() + _SETTLING

    def _deal_with_step(self) -> None:
        """Record the step, and reschedule work after a step back. Any worker may repeat this."""
        step, is_last = self._step, self._clock.monotonic() > self._settles_at
        self._store.interruptions.note_step(self._clock.now(), step)
        for shard in self._store.keys.shards if step < 0 else ():
            for queue in set(Queue) - {Queue.EXPIRY}:
                now = self._clock.now()
                self._store.queues.bring_forward(queue, shard, now, now - step + _HORIZON)
        if is_last:
            self._step -= step
