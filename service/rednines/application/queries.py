"""Reads that go beyond one game's state: results, the games that cannot be read, and event logs."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gevent.pool import Pool

from rednines.access.callers import NoSuchGame
from rednines.application import cursors
from rednines.store.connection.base import RedisFault, Unavailable, WritesRefused
from rednines.store.format import Unreadable
from rednines.store.games import Page, Snapshot
from rednines.store.keys import TAGS
from rednines.store.redis_store import Store
from rednines.table.events import Event
from rednines.table.game import Game

_MOST_UNREADABLE = 1000
_READS_AT_ONCE = 100
_EVENTS_AT_ONCE = 1000
_RESULT_NUMBERS = struct.Struct(f">{len(TAGS)}Q")


def results(
    store: Store, tenant: str, cursor: str | None, limit: int
) -> tuple[list[Game], str, bool]:
    """Games that are over, the next cursor, and whether more are there already.

    The cursor holds the number of the last result seen in each shard, and no clock's time.
    """
    numbers = _result_numbers(tenant, cursor) if cursor else [0] * len(TAGS)
    found = store.index.results_after(tenant, numbers, limit + 1)
    games = []
    for loaded in store.games.load_each([result.game_id for result in found[:limit]]):
        if isinstance(loaded, Snapshot):
            games.append(loaded.game)
        elif loaded.is_newer:
            raise loaded  # An upgraded instance can answer. Going past it would lose a result.
    for result in found[:limit]:
        numbers[result.shard] = result.number
    return (
        games,
        cursors.encode(_with_checksum(tenant, _RESULT_NUMBERS.pack(*numbers))),
        len(found) > limit,
    )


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


def _result_numbers(tenant: str, cursor: str) -> list[int]:
    given = cursors.decode(cursor)
    packed = given[: _RESULT_NUMBERS.size]
    if len(packed) < _RESULT_NUMBERS.size or given != _with_checksum(tenant, packed):
        raise cursors.invalid()
    return list(_RESULT_NUMBERS.unpack(packed))


def _with_checksum(tenant: str, packed: bytes) -> bytes:
    """A cursor that is damaged, or another tenant's, would skip results without a sign."""
    return packed + zlib.crc32(tenant.encode() + packed).to_bytes(4)
