"""Wakes a worker's readers (its open streams and long polls) when their game changes.

All the readers of one game share a `Feed`, so each commit is read from Redis at most once for them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gevent import hub
from gevent.lock import Semaphore

from rednines import slices
from rednines.application.clock import Clock, Timer
from rednines.application.queries import read_events
from rednines.application.shares import Shares
from rednines.metrics import Metrics
from rednines.store.connection.base import Unavailable
from rednines.store.connection.subscription import Subscription
from rednines.store.presence import PRESENCE_MESSAGE
from rednines.store.redis_store import Store
from rednines.store.snapshots import MOST_EVENTS_KEPT, Page, Snapshot
from rednines.table.game import Millis

# After this long a game is read from Redis again, in case a notification of a change was lost.
_TRUSTED: Millis = 5000
_UNKNOWN = "unknown"  # stands for the commit's id while a read is in progress


class Waiter:
    """The part of a reader that sleeps until its feed wakes it, or until its time is up.

    A woken reader waits its turn in `lane`, a queue of the scheduler in slices.py, so that
    thousands of readers do not all run at once.
    """

    def __init__(self, clock: Clock, owner: str, lane: slices.Lane) -> None:
        self.clock = clock
        self.owner = owner
        self.lane = lane
        self.is_ended = False
        self.follows_presence = False
        self._sleep: Any = None
        self._is_woken = False
        self._timer: Timer | None = None
        self._timer_at: float | None = None

    def wait(self, until: float) -> bool:
        """Sleep until the monotonic time `until`. Returns True early if woken or ended."""
        if not (self._is_woken or self.is_ended):
            self._set_timer(until)
            self._sleep = hub.Waiter()
            self._sleep.get()
        return self._is_woken or self.is_ended

    def wake(self) -> None:
        self._is_woken = True
        self._stop_sleeping()

    def end(self) -> None:
        self.is_ended = True
        self.wake()

    def _set_timer(self, until: float) -> None:
        """Keep the timer if `until` is unchanged, as it is for a stream across many plays."""
        if until != self._timer_at:
            self._close_timer()
            self._timer, self._timer_at = self.clock.call_at(until, self._time_is_up), until

    def _time_is_up(self) -> None:
        self._timer_at = None
        self._stop_sleeping()

    def _stop_sleeping(self) -> None:
        sleep, self._sleep = self._sleep, None
        if sleep:
            slices.resume(sleep, self.lane)

    def _close_timer(self) -> None:
        if self._timer:
            self._timer.close()


class _ReadLock:
    """A lock around reads of Redis. If a read fails, all who were queued behind it fail too.

    Otherwise, during an outage, each of them would wait for its own timeout, one after another.
    """

    def __init__(self) -> None:
        self._semaphore = Semaphore()
        self._failures = 0
        self._reason = ""

    def __enter__(self) -> None:
        failures = self._failures
        self._semaphore.acquire()
        if self._failures != failures:
            self._semaphore.release()
            raise Unavailable(self._reason)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Unavailable):
            self._failures, self._reason = self._failures + 1, str(error)
        self._semaphore.release()


class Feed:
    """The readers of one game on this worker, and the game's latest known commit."""

    def __init__(self, store: Store, clock: Clock, game_id: str) -> None:
        self.readers: set[Waiter] = set()
        self._store = store
        self._clock = clock
        self._game_id = game_id
        self._lock = _ReadLock()
        self._commit = ""
        self._trusted_until: Millis = 0
        self._presence: dict[str, Millis] = {}
        self._presence_trusted_until: Millis = 0

    def wake(self, message: str) -> None:
        """Wake the readers.

        `message` is a commit's id, PRESENCE_MESSAGE, or "" to reread both the game and presence.
        """
        if message in (PRESENCE_MESSAGE, ""):
            self._presence_trusted_until = 0
        if message != PRESENCE_MESSAGE:
            self._commit, self._trusted_until = message, self._clock.monotonic() + _TRUSTED
        for reader in self.readers:
            if message != PRESENCE_MESSAGE or reader.follows_presence:
                reader.wake()

    def presence(self, fresh: bool) -> dict[str, Millis]:
        """When each connected player stops counting as connected. `fresh` skips the cache."""
        with self._lock:
            now = self._clock.now()
            if fresh or now >= min([self._presence_trusted_until, *self._presence.values()]):
                self._presence_trusted_until = now + _TRUSTED
                try:
                    self._presence = self._store.presence.connected_until(self._game_id, now)
                except BaseException:
                    self._presence_trusted_until = 0
                    raise
            return self._presence

    def read_shared(self, after: int, loaded: Snapshot | None = None) -> Page:
        """The game and its events after `after`, from the worker's cache if they are there.

        Otherwise one reader reads Redis and fills the cache for the rest. The result is never older
        than `loaded`, a state that the caller has already seen but whose notification may not have
        arrived.
        """
        with self._lock:
            now = self._clock.monotonic()
            page = self._recall(after) if now < self._trusted_until else None
            if page and (loaded is None or page.snapshot.is_as_new_as(loaded)):
                return page
            # Set before the read, to detect a notification during it and keep that commit's id.
            self._commit, self._trusted_until = _UNKNOWN, now + _TRUSTED
            page = read_events(self._store, self._game_id, after, MOST_EVENTS_KEPT)
            if self._commit == _UNKNOWN:
                self._commit = page.snapshot.commit
            return page

    def _recall(self, after: int) -> Page | None:
        page = self._store.games.recall(self._game_id, self._commit)
        if page is None:
            return None
        missed, kept = page.snapshot.game.version - after, len(page.events)
        if not 0 <= missed <= kept:
            return None
        return page if missed == kept else Page(page.snapshot, page.events[kept - missed :])


class Feeds:
    """All the readers on this worker."""

    def __init__(self, store: Store, clock: Clock, metrics: Metrics, capacity: int) -> None:
        self.is_draining = False
        self._store = store
        self._clock = clock
        self._metrics = metrics
        self._places = Shares("streams and long polls", capacity)
        self._feeds: dict[str, Feed] = {}
        self._subscription = Subscription(store.client, store.keys, self._wake)

    @contextmanager
    def following(self, game_id: str, reader: Waiter) -> Iterator[Feed]:
        self._places.check(reader.owner)
        is_first = game_id not in self._feeds
        feed = self._feeds.setdefault(game_id, Feed(self._store, self._clock, game_id))
        reader.is_ended = self.is_draining
        feed.readers.add(reader)
        self._places.take(reader.owner)
        self._metrics.count_readers(+1)
        try:
            if is_first:
                self._subscription.follow(game_id)
            yield feed
        finally:
            self._places.give_back(reader.owner)
            self._metrics.count_readers(-1)
            feed.readers.remove(reader)
            if not feed.readers:
                del self._feeds[game_id]
                self._subscription.unfollow(game_id)

    def drain(self) -> None:
        """End every reader, now and from now on, so that the worker can stop."""
        self.is_draining = True
        self._subscription.close()
        for feed in self._feeds.values():
            for reader in feed.readers:
                reader.end()

    def wake_all(self) -> None:
        """Have every reader check its credential again."""
        for feed in self._feeds.values():
            for reader in feed.readers:
                reader.wake()

    def _wake(self, game_id: str, message: str) -> None:
        if feed := self._feeds.get(game_id):
            feed.wake(message)
