"""Rendering the deals and events of a record, which at a large table are half a megabyte."""

import orjson
from cachetools import LRUCache
from gevent.lock import Semaphore

from rednines.application.queries import event_pages
from rednines.store.games import Snapshot
from rednines.store.redis_store import Store
from rednines.table.record import history
from rednines.table.view import event_view

_KEPT = 8


class Records:
    """Renders one history at a time, and keeps the latest few for their other readers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = Semaphore()
        self._rendered: LRUCache[str, bytes] = LRUCache(_KEPT)

    def history(self, snapshot: Snapshot) -> bytes:
        """A JSON object with the `deals` and `events` of a game that is over."""
        name = snapshot.game.id + snapshot.commit
        if known := self._rendered.get(name):
            return known
        with self._lock:
            if name not in self._rendered:
                self._rendered[name] = self._render(snapshot)
            return self._rendered[name]

    def _render(self, snapshot: Snapshot) -> bytes:
        game = snapshot.game
        pages = [
            orjson.dumps(list(map(event_view, events)))[1:-1]
            for events in event_pages(self._store, game)
        ]
        return orjson.dumps(history(game, orjson.Fragment(b"[%b]" % b",".join(pages))))
