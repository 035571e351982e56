"""The jobs of a worker: the work of each queue as it falls due, and chores at fixed intervals."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import gevent

from rednines.application.service import Service
from rednines.jobs import inspection, scrubbing, webhooks
from rednines.jobs.game_tasks import GameTasks
from rednines.jobs.loops import Loops
from rednines.jobs.scheduler import POLL_SECONDS, ShardPoller
from rednines.jobs.timekeeping import Timekeeper
from rednines.store.keys import Queue, Shard
from rednines.store.queues import Claimed
from rednines.table.game import Millis

# If a worker dies after claiming work, another worker can claim it after this long.
_LEASE: Millis = 3000
# The pause after a claim that got less than a full batch, so that the next claim gets more work.
_CLAIM_PAUSE_SECONDS = 0.02


class Job(NamedTuple):
    """How the work of one queue is claimed and done."""

    do: Callable[[Queue, Claimed], None]
    batch: int
    shards_at_once: int
    lease: Millis = _LEASE


class Chore(NamedTuple):
    """Work that comes from no queue, and is repeated after a pause."""

    name: str
    do: Callable[[], object]
    pause_seconds: float


class Jobs:
    """A worker's background jobs. `work` does one batch from a queue, and `start` runs them all."""

    def __init__(self, service: Service) -> None:
        store = service.store
        self._service = service
        self.tasks = tasks = GameTasks(service)
        self._timekeeper = Timekeeper(service)
        # The expiry job waits for this event. Otherwise it could remove a game from release 1.x
        # before the migration has arranged for that game to get a result.
        self.is_migrated = threading.Event()
        self.sender = webhooks.Sender(service)
        self.pollers = {
            shard: ShardPoller(store.queues, shard, service.clock) for shard in store.keys.shards
        }
        store.queues.on_due = self._set_alarm
        # Turns get large batches, or one busy tenant's games would make other tenants' turns late.
        self._jobs = {
            Queue.CLOCKS: Job(self._advance, 32, 16),
            Queue.BOTS: Job(self._advance, 32, 16),
            Queue.EXPIRY: Job(partial(tasks.run, tasks.sweep), 16, 4),
            Queue.ARCHIVE: Job(partial(tasks.run, tasks.archive), 2, 4),
            Queue.OUTBOX: Job(self._deliver, 128, 16, webhooks.LEASE),
        }
        self.chores = [
            Chore("time", self._timekeeper.tick, POLL_SECONDS),
            Chore("inspect", partial(inspection.inspect_redis, service), inspection.PAUSE_SECONDS),
            Chore("replicas", partial(store.client.server_infos, "replication"), 1),
            Chore("files", self._follow_files, 1),
        ]
        if service.is_embedded:
            scrub = partial(scrubbing.scrub, store)
            self.chores.append(Chore("scrub", scrub, scrubbing.PAUSE_SECONDS))
        if pause := store.client.upkeep_seconds:
            self.chores.append(Chore("redis", store.client.upkeep, pause))

    def start(self) -> None:
        loops = Loops(self._service)
        for queue, job in self._jobs.items():
            slots = threading.Semaphore(job.shards_at_once)
            for shard in self.pollers:
                loops.start(queue, partial(self._work_when_due, queue, shard, slots))
        for poller in self.pollers.values():
            loops.start("poll", poller.poll_and_pause)
        for chore in self.chores:
            loops.start(*chore)

    def work(self, queue: Queue, shard: Shard) -> Claimed:
        """Claim a batch of the work that is due in one shard's queue, and do it."""
        service, job, alarm = self._service, self._jobs[queue], self.pollers[shard].alarms[queue]
        # Clear the queue's wake-up time first, so that work added during the claim sets it again.
        was_due, alarm.due = alarm.due, math.inf
        try:
            claimed = service.store.queues.claim(queue, shard, service.now(), job.lease, job.batch)
        except Exception:
            alarm.set_by(int(was_due))
            raise
        alarm.set_by(claimed.next_due)
        job.do(queue, claimed)
        return claimed

    def _work_when_due(self, queue: Queue, shard: Shard, slots: threading.Semaphore) -> None:
        if queue is Queue.EXPIRY:
            self.is_migrated.wait()
        self.pollers[shard].alarms[queue].wait()
        if self._service.feeds.is_draining:
            return
        with slots:
            claimed = self.work(queue, shard)
        if len(claimed.members) < self._jobs[queue].batch:
            time.sleep(_CLAIM_PAUSE_SECONDS)

    def _set_alarm(self, shard: Shard, queue: Queue, due: Millis) -> None:
        self.pollers[shard].alarms[queue].set_by(due)

    def _advance(self, queue: Queue, claimed: Claimed) -> None:
        # Just after Redis's clock jumps, skip the games. They are claimed again after their lease.
        if claimed.members and self._timekeeper.is_steady():
            self.tasks.run(self.tasks.advance, queue, claimed)

    def _deliver(self, queue: Queue, claimed: Claimed) -> None:
        self.sender.take(claimed.members, claimed.until)

    def _follow_files(self) -> None:
        service = self._service
        # The settings files are read in a real thread, since thousands of tenants take seconds.
        if service.tenants.reload(gevent.get_hub().threadpool.apply):
            service.feeds.wake_all()  # This ends the streams of any API key that was removed.
        service.metrics.reopen_removed_files()
