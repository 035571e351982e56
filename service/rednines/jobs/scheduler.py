"""Finding out when a shard has work due, with as few commands to Redis as possible."""

import threading
import time
from contextlib import suppress

from rednines.application.clock import Clock
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.keys import Queue, Shard
from rednines.store.queues import HEARTBEAT_AHEAD, Queues
from rednines.table.game import Millis

# This is less than the shortest turn, so every worker learns of a deadline before it comes.
POLL_SECONDS = 0.85


class Alarm:
    """When this worker should next claim from one queue: no later than its first work is due."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # Starting at 0 causes one claim at start-up, which restores any alarm missing from Redis.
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
    """Polls a shard's alarms. Near a turn's deadline it writes a heartbeat, to detect outages."""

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
        # All shards poll at the same moments, so the Redis client sends them in one round trip.
        time.sleep(POLL_SECONDS - time.monotonic() % POLL_SECONDS)

    def _read_alarms(self) -> dict[str, Millis]:
        now = self._clock.now()
        if self._clock.is_set and self.alarms[Queue.CLOCKS].due < now + HEARTBEAT_AHEAD:
            # A Redis that is out of memory refuses the heartbeat. The alarms are still read below.
            with suppress(Unavailable, RedisFault):
                return self._queues.alarms(self._shard, heartbeat_at=now)
        return self._queues.alarms(self._shard)
