"""The jobs of a worker: what it does with each queue's due work."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import gevent

from rednines.application.service import Service
from rednines.jobs import inspection, scrubbing, upgrade, webhooks
from rednines.jobs.game_tasks import GameTasks
from rednines.jobs.loops import start_loop
from rednines.jobs.scheduler import POLL_SECONDS, Alarm, ShardPoller
from rednines.jobs.timekeeping import Timekeeper
from rednines.store.keys import Queue, Shard
from rednines.store.queues import Claimed
from rednines.table.game import Millis

# If a worker dies with a claim, another takes the work up after this long.
_LEASE: Millis = 3000
# Work that falls due within this time is claimed together.
_CLAIM_PAUSE_SECONDS = 0.05


class Job(NamedTuple):
    """How the work of one queue is claimed and done."""

    do: Callable[[Queue, Shard, Claimed], None]
    batch: int
    shards_at_once: int
    lease: Millis = _LEASE


def start_jobs(service: Service) -> None:
    store, tasks, sender = service.store, GameTasks(service), webhooks.Sender(service)
    timekeeper = Timekeeper(service)

    def advance(queue: Queue, shard: Shard, claimed: Claimed) -> None:
        # Around a step of the clock they are left alone, and are claimed again after their lease.
        if claimed.members and timekeeper.is_steady():
            tasks.run(tasks.advance, queue, shard, claimed)

    # Bots and archives take CPU, so few run at once and requests get their turn in between.
    jobs = {
        Queue.CLOCKS: Job(advance, 32, 16),
        Queue.BOTS: Job(advance, 2, 4),
        Queue.EXPIRY: Job(partial(tasks.run, tasks.sweep), 16, 4),
        Queue.ARCHIVE: Job(partial(tasks.run, tasks.archive), 2, 4),
        Queue.OUTBOX: Job(
            lambda queue, shard, claimed: sender.take(claimed.members, claimed.until),
            batch=128,
            shards_at_once=16,
            lease=webhooks.LEASE,
        ),
    }
    pollers = {shard: ShardPoller(store.queues, shard) for shard in store.keys.shards}
    store.queues.on_due = lambda shard, queue, due: pollers[shard].alarms[queue].set_by(due)
    for queue, job in jobs.items():
        slots = threading.Semaphore(job.shards_at_once)
        for shard, poller in pollers.items():
            step = partial(_work, service, queue, job, shard, poller.alarms[queue], slots)
            start_loop(service, queue, step)
    for poller in pollers.values():
        start_loop(service, "poll", poller.poll)
    start_loop(service, "time", timekeeper.tick, POLL_SECONDS)
    start_loop(
        service, "inspect", partial(inspection.inspect_redis, service), inspection.PAUSE_SECONDS
    )
    start_loop(service, "upgrade", upgrade.Upgrade(service).look, upgrade.PAUSE_SECONDS)
    start_loop(service, "files", partial(_follow_files, service), 1)
    if service.is_embedded:
        start_loop(service, "scrub", partial(scrubbing.scrub, store), scrubbing.PAUSE_SECONDS)
    if pause := store.client.upkeep_seconds:
        start_loop(service, "redis", store.client.upkeep, pause)


def _work(
    service: Service, queue: Queue, job: Job, shard: Shard, alarm: Alarm, slots: threading.Semaphore
) -> None:
    """Wait until the queue has work due, claim a batch of it, and do that."""
    alarm.wait()
    if service.feeds.is_draining:
        return
    with slots:
        # Cleared before the claim, so that work which is added during it sets the alarm again.
        was_due, alarm.due = alarm.due, math.inf
        try:
            claimed = service.store.queues.claim(queue, shard, service.now(), job.lease, job.batch)
        except Exception:
            alarm.set_by(int(was_due))
            raise
        alarm.set_by(claimed.next_due)
        job.do(queue, shard, claimed)
    if len(claimed.members) < job.batch:
        time.sleep(_CLAIM_PAUSE_SECONDS)


def _follow_files(service: Service) -> None:
    # In a thread, since thousands of tenants take seconds to read.
    if service.tenants.reload(gevent.get_hub().threadpool.apply):
        service.feeds.wake_all()  # A key that was removed loses its streams.
    service.metrics.reopen_removed_files()
