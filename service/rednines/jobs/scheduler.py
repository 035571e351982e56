"""Finding out when a shard has work due, with as few commands to Redis as possible."""

import threading
import time
from contextlib import suppress

from rednines.application.clock import Clock
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.keys import Queue, Shard
from rednines.store.queues import HEARTBEAT_AHEAD, Queues
from rednines.table.game import Millis

# Under the shortest turn, so that every worker knows of a deadline before it comes.
POLL_SECONDS = 0.85


class Alarm:
    """This worker's knowledge of one queue: a time no later than when its first work is due."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # So each queue is claimed from once at the start, which sets any alarm that Redis lacks.
        self.due: float = 0
        self._changed = threading.Event()

    def set_by(self, due: Millis | None) -> None:
        if due is not None and due < self.due:
            self.due = due
            self._changed.set()

    def wait(self) -> None:
        while (millis := self.due - self._clock.now()) > 0:
            self._changed.clear()
            self._changed.wait(min(millis / 1000, 10))  # The clock may be corrected meanwhile.


class ShardPoller:
    """Keeps one shard's alarms in step with Redis, and its heartbeat going while clocks run."""

    def __init__(self, queues: Queues, shard: Shard, clock: Clock) -> None:
        self.alarms = {queue: Alarm(clock) for queue in Queue}
        self._clock = clock
        self._queues = queues
        self._shard = shard

    def poll(self) -> None:
        stored = self._read_alarms()
        for queue, alarm in self.alarms.items():
            alarm.set_by(stored.get(queue))

    def poll_and_pause(self) -> None:
        self.poll()
        # All shards poll at the same moments, so that their commands share one write.
        time.sleep(POLL_SECONDS - time.monotonic() % POLL_SECONDS)

    def _read_alarms(self) -> dict[str, Millis]:
        now = self._clock.now()
        if self._clock.is_set and self.alarms[Queue.CLOCKS].due < now + HEARTBEAT_AHEAD:
            # A full Redis refuses this, and still needs its sweep.
            with suppress(Unavailable, RedisFault):
                return self._queues.alarms(self._shard, heartbeat_at=now)
        return self._queues.alarms(self._shard)
