"""Reads that go beyond one game's state: lists of games, results, and event logs."""

import re
import struct
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from gevent.pool import Pool

from rednines.access.callers import NoSuchGame
from rednines.access.tokens import GAME_ID
from rednines.application import clock
from rednines.rules.refusal import Refusal
from rednines.store import index
from rednines.store.connection.base import RedisFault, Unavailable, WritesRefused
from rednines.store.format import Unreadable
from rednines.store.games import Page, Snapshot
from rednines.store.keys import TAGS
from rednines.store.redis_store import Store
from rednines.table.game import Game, Kind, Millis

# A game leaves the anonymous lobby after this long with no change.
LOBBY_PATIENCE: Millis = 3600 * 1000
# One request looks at no more games than this. A page that is short for that has a cursor.
_MOST_SCANNED = 1000
_MOST_UNREADABLE = 1000
_PAGE = 100
_POSITION = re.compile(rf"[0-9]{{13}}\|{GAME_ID.pattern}")
_RESULT_NUMBERS = struct.Struct(f">{len(TAGS)}Q")

Listing = tuple[list[Game], str | None]  # games, and where to go on if any may be left


def lobby(store: Store, tenant: str | None, ttl: Millis, cursor: str | None, limit: int) -> Listing:
    name = index.lobby(tenant)

    def is_alive(snapshot: Snapshot) -> bool:
        game = snapshot.game
        changed_at = game.changed_at or game.expires_at - ttl  # Format 1 has only the expiry.
        if index.is_in_lobby(game) and (tenant or clock.now() - changed_at < LOBBY_PATIENCE):
            return True
        with suppress(WritesRefused):
            store.index.delist(name, game, snapshot.commit)
        return False

    return _page(store, name, cursor, limit, is_alive)


def games_of_tenant(
    store: Store,
    tenant: str,
    *,
    status: str | None,
    external_id: str | None,
    on_turn: bool,
    cursor: str | None,
    limit: int,
) -> Listing:
    name = index.of_tenant(tenant, status or ("playing" if on_turn else None), external_id)
    return _page(store, name, cursor, limit, partial(_matches, status, external_id, on_turn))


def _scan(
    store: Store, name: str, before: str | None, limit: int, keep: Callable[[Snapshot], bool]
) -> Listing:
    """The newest games of a list that `keep` accepts. Games that cannot be read are left out."""
    games: list[Game] = []
    scanned, count = 0, limit
    while scanned < _MOST_SCANNED:
        positions = store.index.newest(name, before, count + 1)
        loaded = store.games.load_each([index.game_id_at(one) for one in positions[:count]])
        found = {one.game.id: one for one in loaded if isinstance(one, Snapshot)}
        for before in positions[:count]:
            if (snapshot := found.get(index.game_id_at(before))) and keep(snapshot):
                games.append(snapshot.game)
            if len(games) == limit:
                return games, None if before == positions[-1] else before
        if len(positions) <= count:
            return games, None
        scanned, count = scanned + count, _PAGE
    return games, before


def pages(store: Store, name: str, size: int = _PAGE) -> Iterator[list[Snapshot | Unreadable]]:
    """All the games of a list, newest first."""
    before = None
    while positions := store.index.newest(name, before, size):
        yield store.games.load_each([index.game_id_at(one) for one in positions])
        before = positions[-1]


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
        _encode(_with_checksum(tenant, _RESULT_NUMBERS.pack(*numbers))),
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
    for trouble in Pool(_PAGE).map(trouble_with, [one for one in marked if one not in found]):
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


def _page(
    store: Store, name: str, cursor: str | None, limit: int, keep: Callable[[Snapshot], bool]
) -> Listing:
    """The cursor is a position in the list, so it stays valid whatever changes."""
    before = _decode(cursor).decode("latin-1") if cursor else None
    if before is not None and not _POSITION.fullmatch(before):
        raise _invalid_cursor()
    games, position = _scan(store, name, before, limit, keep)
    return games, position and _encode(position.encode())


def _matches(status: str | None, external_id: str | None, on_turn: bool, found: Snapshot) -> bool:
    game, round = found.game, found.game.round_in_play
    if status not in (None, game.status):
        return False
    if on_turn:
        seat = game.seats[round.turn] if round and not game.hold else None
        return bool(
            seat and seat.kind is Kind.HUMAN and not seat.away and seat.external_id == external_id
        )
    return external_id is None or any(seat.external_id == external_id for seat in game.seats)


def _result_numbers(tenant: str, cursor: str) -> list[int]:
    given = _decode(cursor)
    packed = given[: _RESULT_NUMBERS.size]
    if len(packed) < _RESULT_NUMBERS.size or given != _with_checksum(tenant, packed):
        raise _invalid_cursor()
    return list(_RESULT_NUMBERS.unpack(packed))


def _with_checksum(tenant: str, packed: bytes) -> bytes:
    """A cursor that is damaged, or another tenant's, would skip results without a sign."""
    return packed + zlib.crc32(tenant.encode() + packed).to_bytes(4)


def _encode(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def _decode(cursor: str) -> bytes:
    try:
        return urlsafe_b64decode(cursor + "==")
    except ValueError:
        raise _invalid_cursor() from None


def _invalid_cursor() -> Refusal:
    return Refusal("invalid_cursor", "Send a `next_cursor` exactly as given, or no cursor.")
