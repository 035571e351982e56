"""The work of the queues whose members are games: turns, expiry and archiving."""

import logging
from collections.abc import Callable
from functools import partial

import gevent
from cachetools import LRUCache

from rednines import logs
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.jobs.tasks import attempt
from rednines.store.commits import next_due
from rednines.store.keys import Queue, Shard
from rednines.store.queues import Claimed
from rednines.table import expiry, turns
from rednines.table.events import Change
from rednines.table.game import Game, Millis

_FIRST_BACK_OFF: Millis = 6000
_LONGEST_BACK_OFF: Millis = 600_000
_FAILURES_KEPT = 10_000


class GameTasks:
    """`run` does one of the tasks for each claimed game, and puts off a game whose task fails."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = service.store
        self._clock = service.clock
        self._back_offs: LRUCache[tuple[str, object], Millis] = LRUCache(_FAILURES_KEPT)

    def run(
        self,
        task: Callable[[Queue, str, Claimed], None],
        queue: Queue,
        shard: Shard,
        claimed: Claimed,
    ) -> None:
        def run_one(game_id: str) -> None:
            if error := attempt(queue, partial(task, queue, game_id, claimed), game_id):
                due = self._clock.now() + self._back_off(game_id, error)
                postpone = self._store.queues.postpone
                attempt(
                    queue, partial(postpone, queue, shard, game_id, claimed.until, due), game_id
                )

        gevent.joinall([gevent.spawn(run_one, game_id) for game_id in claimed.members])

    def advance(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        def decide(game: Game, now: Millis) -> Change:
            if expiry.is_due(game, self._clock.now()) and not claimed.interruptions.is_held:
                return expiry.expire(game, now)
            if game.frozen_at:  # No outage and no step has touched its clock.
                return turns.advance(game, now)
            return turns.advance(game, now, claimed.interruptions)

        tx = change_game(self._service, game_id, decide)
        if tx is None:
            self.sweep(queue, game_id, claimed)
        elif tx.has_committed:
            _log_commit(queue, tx.changes[0])
        elif (due := next_due(tx.game, tx.real_time)) and due[0] is queue and due[1] > tx.real_time:
            # It was claimed too early, as after a step of the clock.
            shard = self._store.keys.of_game(game_id)
            self._store.queues.postpone(queue, shard, game_id, claimed.until, due[1])

    def sweep(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        self._store.games.sweep(game_id, self._clock.now())

    def archive(self, queue: Queue, game_id: str, claimed: Claimed) -> None:
        self._store.archive.pack(game_id)

    def _back_off(self, game_id: str, error: Exception) -> Millis:
        """It doubles while one state keeps failing, and starts again once that state changes."""
        state = (game_id, getattr(error, "commit", None))
        wait = self._back_offs.get(state, _FIRST_BACK_OFF)
        self._back_offs[state] = min(2 * wait, _LONGEST_BACK_OFF)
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
