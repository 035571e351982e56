"""One worker, built in this process as `rednines.app` builds it, but with no job started."""

import io
import logging
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from gevent.pool import Group

from rednines import logs
from rednines.application.service import Service
from rednines.factory import make_app
from rednines.jobs.runner import Jobs
from rednines.metrics import Metrics
from rednines.settings import read_settings
from rednines.store.keys import Queue
from tests.fast.harness.timeline import WorkerClock
from tests.fast.harness.transport import FlaskTransport
from tests.support.client import Api
from tests.support.servers import USUAL_SETTINGS, environment, free_port

_MOST_PASSES = 100_000


class InProcessInstance:
    """After `stop`, `start` builds a new worker from the current value of `settings`.

    A process has only one logger, so `log` also contains the lines of other instances that ran at
    the same time.
    """

    url = f"http://127.0.0.1:{free_port()}"  # Nothing listens there.

    def __init__(self, timeline, redis, settings):
        self.redis, self.settings = redis, USUAL_SETTINGS | settings
        self._timeline, self._log, self._running = timeline, io.StringIO(), ExitStack()
        self._transport = FlaskTransport()
        self.api = Api(self.url, transport=self._transport, wait_until=timeline.advance_until)

    @property
    def log(self):
        return self._log.getvalue()

    def start(self):
        settings = read_settings(environment(**self.settings))
        self._running.enter_context(_logging_to(self._log, settings))
        self.service = Service(settings, WorkerClock(self._timeline), _OwnMetrics())
        self.app = self._transport.app = make_app(self.service)
        self.jobs, self._chores_due = Jobs(self.service), defaultdict(int)
        self._timeline.instances.append(self)
        self._running.callback(self._drain)
        return self

    def stop(self):
        """Stop as on SIGTERM: open streams and long polls end, and no more jobs run."""
        self._running.close()

    def run_jobs(self, *queues, wait=True):
        """Run all the work that is due now: the periodic chores and every queue, or only `queues`.

        With `wait=False`, return without waiting for the webhooks that are still being sent.
        """
        if not queues:
            self._do_chores()
        for _ in range(_MOST_PASSES):
            Group().map(lambda poller: poller.poll(), self.jobs.pollers.values())
            now = self.service.clock.now()
            due = [
                work for at, work in self._alarms() if at <= now and work[0] in (queues or Queue)
            ]
            Group().map(lambda work: self.jobs.work(*work), due)
            self.jobs.tasks.advancing.join()
            is_sending = wait and len(self.jobs.sender.sending) > 0
            if is_sending:
                self.jobs.sender.sending.join()
            elif not due:
                return
        raise AssertionError(f"the work of {due} never ends")

    def time_to_next_work(self):
        return min(at for at, _ in self._alarms()) - self.service.clock.now()

    def _alarms(self):
        return [
            (alarm.due, (queue, shard))
            for shard, poller in self.jobs.pollers.items()
            for queue, alarm in poller.alarms.items()
        ]

    def _do_chores(self):
        now = self.service.clock.monotonic()
        for chore in self.jobs.chores:
            if self._chores_due[chore.name] <= now:
                self._chores_due[chore.name] = now + chore.pause_seconds * 1000
                chore.do()

    def _drain(self):
        self._timeline.instances.remove(self)
        self.service.feeds.drain()
        self.jobs.tasks.advancing.kill()
        self.jobs.sender.sending.kill()
        self._transport.finish()


class _OwnMetrics(Metrics):
    """Keeps counts in memory, since instances in one process cannot each have a metrics folder."""

    def counts(self):
        return self.registry.collect()


@contextmanager
def _logging_to(stream, settings):
    """Send the service's log to `stream`, through gunicorn's logger, whose handlers it uses."""
    handler, gunicorn = logging.StreamHandler(stream), logging.getLogger("gunicorn.error")
    gunicorn.addHandler(handler)
    logs.configure(settings)
    try:
        yield
    finally:
        for logger in (gunicorn, logs.log):
            logger.removeHandler(handler)
