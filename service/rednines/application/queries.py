"""Reads that go beyond one game's state: event logs, records, and the games that are unreadable."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import orjson
from cachetools import LRUCache
from gevent.lock import Semaphore
from gevent.pool import Pool

from rednines.access.callers import NoSuchGame
from rednines.store.connection.base import RedisFault, Unavailable, WritesRefused
from rednines.store.format import Unreadable
from rednines.store.games import Page, Snapshot
from rednines.store.redis_store import Store
from rednines.table.events import Event
from rednines.table.game import Game
from rednines.table.record import history
from rednines.table.view import event_view

_MOST_UNREADABLE = 1000
_READS_AT_ONCE = 100
_EVENTS_AT_ONCE = 1000
_RECORDS_KEPT = 8


def unreadable_games(store: Store) -> list[Unreadable]:
    """The games that were found unreadable and still are."""

    def trouble_with(game_id: str) -> Exception | None:
        try:
            store.games.read(game_id, 0, 2**31)  # The damage may be in its events.
            with suppress(WritesRefused):
                store.index.clear_unreadable(game_id)
        except (Unreadable, Unavailable, RedisFault) as error:
            return error
        return None

    marked = store.index.marked_unreadable(_MOST_UNREADABLE)
    found = {
        one.game_id: one for one in store.games.load_each(marked) if isinstance(one, Unreadable)
    }
    # Side by side, so that a distant Redis is not waited for once for each game.
    unsure = [one for one in marked if one not in found]
    for trouble in Pool(_READS_AT_ONCE).map(trouble_with, unsure):
        if isinstance(trouble, Unreadable):
            found[trouble.game_id] = trouble
        elif trouble:
            raise trouble
    return list(found.values())


def read_events(store: Store, game_id: str, after: int, limit: int) -> Page:
    page = store.games.read(game_id, after, limit)
    if page is None:
        raise NoSuchGame
    return page


def event_pages(store: Store, game: Game) -> Iterator[Sequence[Event]]:
    """The events up to the game's version, even if it has moved on since it was loaded.

    In pages, so that a long game holds up neither Redis nor the worker's other requests.
    """
    for after in range(0, game.version, _EVENTS_AT_ONCE):
        yield read_events(store, game.id, after, min(_EVENTS_AT_ONCE, game.version - after)).events


class Records:
    """Renders a record's deals and events, which at a large table are half a megabyte.

    It does one at a time, and keeps the latest few for their other readers.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = Semaphore()
        self._rendered: LRUCache[str, bytes] = LRUCache(_RECORDS_KEPT)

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
