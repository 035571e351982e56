"""The work of the queues whose members are games: turns, expiry and archiving."""

import logging
from collections.abc import Callable
from functools import partial

import gevent
from cachetools import LRUCache
from gevent.pool import Group

from rednines import logs, slices
from rednines.access.callers import NoSuchGame
from rednines.application.service import Service
from rednines.application.shares import OverShare, Shares
from rednines.application.transaction import Transaction, load_game
from rednines.jobs.tasks import attempt
from rednines.store.commits import next_due
from rednines.store.keys import Queue
from rednines.store.queues import Claimed
from rednines.table import expiry, turns
from rednines.table.events import Change
from rednines.table.game import Game, Millis

Task = Callable[[Queue, str, Claimed], None]

# The memory allowed for claimed games that wait in this worker for a timeout or a bot's turn to be
# processed. Games that do not fit are postponed, and wait in Redis.
WAITING_BYTES = 50_000_000
_BYTES_OF_A_TASK = 15_000
# Bots with no delay take many turns in one task, so their games count this many times their size.
_WEIGHT_OF_UNPACED = 8
_BETWEEN_PUT_OFF: Millis = 4
_FIRST_BACK_OFF: Millis = 6000
LONGEST_BACK_OFF: Millis = 600_000
_FAILURES_KEPT = 10_000


class GameTasks:
    """The tasks for claimed games. `run` does one for each game, and postpones games that fail."""

    def __init__(self, service: Service) -> None:
        self.advancing = Group()  # the greenlets that are advancing a game, or waiting to
        self._service = service
        self._store = service.store
        self._clock = service.clock
        self._back_offs: LRUCache[tuple[str, object], Millis] = LRUCache(_FAILURES_KEPT)
        self._places = Shares("turns", WAITING_BYTES)
        self._put_off_until: dict[slices.Lane, Millis] = {}

    def run(self, task: Task, queue: Queue, claimed: Claimed) -> None:
        gevent.joinall(
            [gevent.spawn(self._run_one, task, queue, one, claimed) for one in claimed.members]
        )

    def advance(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        """Load a due game to learn its tenant, then run its timeout or bot's turn in a greenlet.

        That greenlet waits only behind its own tenant's work, so a busy tenant blocks no other.
        """
        try:
            tx = load_game(self._service, game_id)
        except NoSuchGame:
            self.sweep(queue, game_id, claimed)
        else:
            task = partial(self._advance_in_its_lane, tx)
            self.advancing.spawn(self._run_one, task, queue, game_id, claimed)

    def sweep(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        self._store.games.sweep(game_id, self._clock.now())

    def archive(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        self._store.archive.pack(game_id)

    def _run_one(self, task: Task, queue: Queue, game_id: str, claimed: Claimed) -> None:
        if error := attempt(queue, partial(task, queue, game_id, claimed), game_id):
            due = self._clock.now() + self._back_off(game_id, error)
            attempt(queue, partial(self._postpone, queue, game_id, claimed, due), game_id)

    def _advance_in_its_lane(
        self, tx: Transaction, queue: Queue, game_id: str, claimed: Claimed
    ) -> None:
        is_unpaced = turns.automatic_turn_at(tx.game) == 0
        lane = (tx.game.tenant or "", "bots" if is_unpaced else "clocks")
        size = _BYTES_OF_A_TASK + tx.snapshot.bytes_in_memory
        slices.work_in(lane)
        try:
            with self._places.holding(lane, size * (_WEIGHT_OF_UNPACED if is_unpaced else 1)):
                slices.give_way()
                tx.run(lambda tx: tx.save(self._what_is_due(tx.game, tx.now, claimed)))
        except OverShare:
            self._put_off(lane, queue, game_id, claimed)
            return
        except NoSuchGame:
            return
        if tx.has_committed:
            _log_commit(queue, tx.changes[0])
        elif (due := next_due(tx.game, tx.real_time)) and due[0] is queue and due[1] > tx.real_time:
            # The game was claimed before it was due, as happens after Redis's clock jumps.
            self._postpone(queue, game_id, claimed, due[1])

    def _what_is_due(self, game: Game, now: Millis, claimed: Claimed) -> Change:
        if expiry.is_due(game, self._clock.now()) and not claimed.interruptions.is_held:
            return expiry.expire(game, now)
        if game.frozen_at:  # Outages and clock jumps do not affect a clock frozen for a test.
            return turns.advance(game, now)
        return turns.advance(game, now, claimed.interruptions)

    def _put_off(self, lane: slices.Lane, queue: Queue, game_id: str, claimed: Claimed) -> None:
        """Postpone a game whose lane (its tenant's work of one kind) has too much waiting.

        Each such game gets a later time than the last, so that they fall due one by one and do not
        crowd out other tenants' games.
        """
        due = max(self._put_off_until.get(lane, 0), self._clock.now()) + _BETWEEN_PUT_OFF
        self._put_off_until[lane] = due
        self._service.metrics.put_off.labels(lane[0]).inc()
        self._postpone(queue, game_id, claimed, due)

    def _postpone(self, queue: Queue, game_id: str, claimed: Claimed, due: Millis) -> None:
        shard = self._store.keys.of_game(game_id)
        self._store.queues.postpone(queue, shard, game_id, claimed.until, due)

    def _back_off(self, game_id: str, error: Exception) -> Millis:
        """Return the retry delay, which doubles at each failure of a game.

        For an unreadable game, the delay starts again when its stored commit changes.
        """
        state = (game_id, getattr(error, "commit", None))
        wait = self._back_offs.get(state, _FIRST_BACK_OFF)
        self._back_offs[state] = min(2 * wait, LONGEST_BACK_OFF)
        return wait


def _log_commit(queue: Queue, change: Change) -> None:
    game, events = change.game, change.events
    logs.event(
        logging.INFO,
        "commit",
        job=queue,
        game_id=game.id,
        tenant=game.tenant,
        seat=events[0].facts.get("seat") if events else None,
        version=game.version,
        events=list(dict.fromkeys(event.type for event in events)),
    )
