"""Time that passes only when a test says so."""

import math
import time
from contextlib import suppress

import gevent
import redis
from gevent.event import Event
from gevent.pool import Group

from rednines.application.clock import Clock

DAY = 24 * 3600
# Redis's own clock cannot be moved, so the test's clock starts a day ahead of it. Redis then never
# expires a game by itself, and a real pause between two heartbeats looks to the service like an
# outage that ended long ago.
_LEAD_SECONDS = DAY

# Expires keys as if the test's time had really passed. A key with under an hour left was given a
# duration, such as a rate limit's minute, so its TTL is shortened. Any other expiry is an absolute
# time by the test's clock, so the key is deleted once that time is reached.
_AGE_KEYS = """#!lua flags=allow-oom
local passed, now = tonumber(ARGV[1]), tonumber(ARGV[2])
for _, key in ipairs(redis.call('KEYS', '*')) do
  local left = redis.call('PTTL', key)
  if left >= 3600000 then
    if redis.call('PEXPIRETIME', key) <= now then redis.call('DEL', key) end
  elseif left >= 0 then
    redis.call('PEXPIRE', key, left - passed)
  end
end
"""


class Timeline:
    """The `clock` fixture. The instances use `now`, in milliseconds, as Redis's time."""

    def __init__(self):
        self.now = (int(time.time()) + _LEAD_SECONDS) * 1000
        self.elapsed = 0
        self.instances = []
        self.timers = set()  # timers that have not fired yet

    def run_jobs(self, *queues, wait=True):
        """Have every instance do what is due now. `InProcessInstance.run_jobs` has the options."""
        Group().map(lambda instance: instance.run_jobs(*queues, wait=wait), list(self.instances))

    def advance(self, seconds):
        """Let the time pass, with each job done at the moment when it falls due."""
        end = self.elapsed + round(seconds * 1000)
        self.run_jobs()
        while self.elapsed < end:
            self._advance_at_most(end - self.elapsed)

    def advance_until(self, condition, what="the condition", seconds=2 * DAY):
        """Advance the time, running jobs, until the condition is true. Return its value."""
        start = self.elapsed
        self.run_jobs()
        while not (value := condition()):
            assert self.elapsed - start < seconds * 1000, f"gave up waiting for {what}"
            # Periodic chores have no due time to jump to, so the steps start short and double.
            self._advance_at_most(max(1000, self.elapsed - start))
        return value

    def skip(self, seconds):
        """Advance the time without running jobs. Timers still fire, and keys still expire."""
        end = self.elapsed + round(seconds * 1000)
        while self.elapsed < end:
            self._move(min(end - self.elapsed, self._time_to_next_timer()))

    def step(self, seconds):
        """Set Redis's clock forward or back, while the workers' monotonic clocks stand still."""
        self.now += round(seconds * 1000)

    def _advance_at_most(self, millis):
        waits = (instance.time_to_next_work() for instance in self.instances)
        self._move(min(millis, self._time_to_next_timer(), *waits))
        self.run_jobs()

    def _time_to_next_timer(self):
        return min((timer.at for timer in self.timers), default=math.inf) - self.elapsed

    def _move(self, millis):
        millis = max(1, math.ceil(millis))
        self.now += millis
        self.elapsed += millis
        for server in {instance.redis for instance in self.instances}:
            with suppress(redis.ConnectionError):  # A test may have stopped it.
                server.client.eval(_AGE_KEYS, 0, millis, self.now)
        due = [timer for timer in self.timers if timer.at <= self.elapsed]
        for timer in due:
            timer.fire()
        for timer in due:
            assert timer.closed.wait(30), "what a timer woke has not finished"


class WorkerClock(Clock):
    """The clock of one instance. Set `error` to make its local time wrong by that many ms."""

    def __init__(self, timeline):
        self._timeline, self.error = timeline, 0
        super().__init__()

    def local(self):
        return self._timeline.now + self.error

    def monotonic(self):
        return self._timeline.elapsed

    def call_at(self, monotonic, callback):
        return _Timer(self._timeline, monotonic, callback)

    def sleep(self, seconds):
        is_over = Event()
        timer = self.call_at(self.monotonic() + round(seconds * 1000), is_over.set)
        is_over.wait()
        timer.close()

    def set_by(self, read_redis_time):
        def read():
            read_redis_time()  # A real read still costs a command, and fails while Redis is down.
            return self._timeline.now

        return super().set_by(read)


class _Timer:
    """A timer on the timeline. After firing it, the timeline waits until its owner closes it."""

    def __init__(self, timeline, at, callback):
        self.at, self.closed = at, Event()
        self._timers, self._callback = timeline.timers, callback
        self._timers.add(self)
        if at <= timeline.elapsed:
            self.fire()

    def fire(self):
        self._timers.remove(self)
        gevent.get_hub().loop.run_callback(self._callback)

    def close(self):
        self._timers.discard(self)
        self.closed.set()
