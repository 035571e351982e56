"""Reads beyond one game's state: event logs, records, and games whose stored data is unreadable."""

from collections.abc import Iterator
from contextlib import suppress

from gevent.pool import Pool

from rednines.access.callers import NoSuchGame
from rednines.slices import FEW_EVENTS, give_way, in_slices
from rednines.store.connection.base import RedisFault, Unavailable, WritesRefused
from rednines.store.format import Unreadable
from rednines.store.redis_store import Store
from rednines.store.snapshots import Page
from rednines.table.events import Event
from rednines.table.game import Game

_MOST_UNREADABLE = 1000
_READS_AT_ONCE = 100
_EVENTS_AT_ONCE = 2000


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
    # Read concurrently, so that the round trips to a distant Redis overlap.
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


def all_events(store: Store, game: Game) -> Iterator[Event]:
    """The events up to `game.version`, even if the stored game has changed since it was loaded.

    It reads a page at a time and yields to other greenlets, so that a long game blocks neither
    Redis nor the worker.
    """
    for after in range(0, game.version, _EVENTS_AT_ONCE):
        count = min(_EVENTS_AT_ONCE, game.version - after)
        yield from in_slices(read_events(store, game.id, after, count).events, FEW_EVENTS)
        give_way()
