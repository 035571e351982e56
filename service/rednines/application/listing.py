"""Pages of games: a lobby, a tenant's search, all the games of one player, and the results.

The function `results` has its own kind of cursor. All other pages come newest first, and their
cursor is a position: a game's creation time and id. Every index list in Redis is sorted by
position, so a cursor stays valid when games change, and when the next page is read from other index
lists.
"""

import re
import struct
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from rednines.access.tokens import GAME_ID
from rednines.rules.refusal import Refusal
from rednines.store import index
from rednines.store.connection.base import WritesRefused
from rednines.store.format import Unreadable
from rednines.store.index import Lists, Span
from rednines.store.keys import TAGS
from rednines.store.redis_store import Store
from rednines.store.snapshots import Snapshot
from rednines.table.game import Game, Kind, Millis

# A game created without an API key leaves the public lobby after this long with no change.
LOBBY_PATIENCE: Millis = 3600 * 1000
# One request scans at most this many games. It then returns a short page, with a cursor.
_MOST_SCANNED = 1000
_PAGE = 100
_POSITION = re.compile(rf"[0-9]{{13}}\|{GAME_ID.pattern}")
_RESULT_NUMBERS = struct.Struct(f">{len(TAGS)}Q")


class Listing(NamedTuple):
    games: list[Game]
    cursor: str | None  # for the next page, or None if no game is left
    newer: Unreadable | None  # a game that was skipped because a newer release stored it, if any
    damaged: list[str]  # the positions of the damaged games that were skipped

    @property
    def damaged_ids(self) -> list[str]:
        return list(map(index.game_id_at, self.damaged))

    def up_to(self, last: Game) -> "Listing":
        """This page, cut off after the game `last`."""
        end = index.position(last)
        games = [game for game in self.games if index.position(game) >= end]
        damaged = [position for position in self.damaged if position > end]
        return Listing(games, _to_cursor(end.encode()), self.newer, damaged)

    def whole(self) -> "Listing":
        """Return this page, or raise if it skipped a game that a newer release stored."""
        if self.newer:
            raise self.newer
        return self


class Filters(NamedTuple):
    """The filters of a tenant's search. A game must match all that are given."""

    status: str | None = None
    external_id: str | None = None
    on_turn: bool = False
    label: tuple[str, str] | None = None  # a name in the metadata, and its value
    created_after: Millis | None = None
    created_before: Millis | None = None

    def accept(self, found: Snapshot) -> bool:
        """Whether the game matches. Creation times are left to the range of the index scan."""
        game, round = found.game, found.game.round_in_play
        if self.status not in (None, game.status):
            return False
        if self.label and self.label not in (game.metadata or {}).items():
            return False
        seats = game.seats
        if self.on_turn:
            seat = seats[round.turn] if round and not game.hold else None
            seats = (seat,) if seat and seat.kind is Kind.HUMAN and not seat.away else ()
        return not self.external_id or any(one.external_id == self.external_id for one in seats)


def lobby(
    store: Store, tenant: str | None, ttl: Millis, now: Millis, cursor: str | None, limit: int
) -> Listing:
    name = index.lobby(tenant)

    def is_alive(snapshot: Snapshot) -> bool:
        game = snapshot.game
        # A game stored in format 1 has no `changed_at`, so that time is worked out from its expiry.
        changed_at = game.changed_at or game.expires_at - ttl
        if index.is_in_lobby(game) and (tenant or now - changed_at < LOBBY_PATIENCE):
            return True
        with suppress(WritesRefused):
            store.index.delist(name, game, snapshot.commit)
        return False

    return _scan(store, (name,), _rest_of(Span(), cursor), limit, is_alive)


def games_of_tenant(
    store: Store, tenant: str, filters: Filters, cursor: str | None, limit: int
) -> Listing:
    span = _rest_of(index.created(filters.created_after, filters.created_before), cursor)
    status = filters.status or ("playing" if filters.on_turn else None)
    lists = index.of_tenant(tenant, status, filters.external_id)
    if filters.label:
        labelled = index.with_label(tenant, *filters.label)
        has_choice = status or filters.external_id
        lists = store.index.shortest((labelled, lists), span) if has_choice else labelled
    found = _scan(store, lists, span, limit, filters.accept)
    is_search = (filters.label, filters.created_after, filters.created_before) != (None,) * 3
    return found.whole() if is_search else found


def games_of_player(
    store: Store, tenant: str, external_id: str, cursor: str | None, limit: int
) -> Listing:
    """Every game that has the player's id. An export shows these, and an erasure changes them."""
    lists, span = index.of_player(tenant, external_id), _rest_of(Span(), cursor)
    return _scan(store, lists, span, limit, lambda found: has_player(found.game, external_id))


def results(
    store: Store, tenant: str, cursor: str | None, limit: int
) -> tuple[list[Game], str, bool]:
    """Games that are over, the next cursor, and whether more results are already waiting.

    The cursor has the sequence number of the last result seen in each shard (group of Redis keys),
    so it does not depend on any clock.
    """
    numbers = _result_numbers(tenant, cursor) if cursor else [0] * len(TAGS)
    found = store.index.results_after(tenant, numbers, limit + 1)
    games = []
    for loaded in store.games.load_each([result.game_id for result in found[:limit]]):
        if isinstance(loaded, Snapshot):
            games.append(loaded.game)
        elif loaded.is_newer:
            # Skipping the game would lose its result. An upgraded instance can read it.
            raise loaded
    for result in found[:limit]:
        numbers[result.shard] = result.number
    cursor = _to_cursor(_with_checksum(tenant, _RESULT_NUMBERS.pack(*numbers)))
    return games, cursor, len(found) > limit


def has_player(game: Game, external_id: str) -> bool:
    return external_id in [one.external_id for one in game.seats + game.former_players]


def invalid_cursor() -> Refusal:
    return Refusal("invalid_cursor", "Send a `next_cursor` exactly as given, or no cursor.")


def game_damaged(game_id: str) -> Refusal:
    detail = f"Game {game_id} holds this player, and is damaged. Delete it, and then ask again."
    return Refusal("game_damaged", detail, game_id=game_id)


def _scan(
    store: Store, lists: Lists, span: Span, limit: int, keep: Callable[[Snapshot], bool]
) -> Listing:
    """The newest games that `keep` accepts. Games that cannot be read are left out."""
    games: list[Game] = []
    damaged: list[str] = []
    scanned, count, newer = 0, limit, None
    while True:
        positions = store.index.newest(lists, span, count + 1)
        ids = [index.game_id_at(one) for one in positions[:count]]
        loaded = {
            one.game.id if isinstance(one, Snapshot) else one.game_id: one
            for one in store.games.load_each(ids)
        }
        for position in positions[:count]:
            found = loaded.get(index.game_id_at(position))
            if isinstance(found, Unreadable) and found.is_newer:
                newer = found
            elif isinstance(found, Unreadable):
                damaged.append(position)
            elif found and keep(found):
                games.append(found.game)
            scanned += 1
            if position != positions[-1] and (len(games) == limit or scanned == _MOST_SCANNED):
                return Listing(games, _to_cursor(position.encode()), newer, damaged)
        if len(positions) <= count:
            return Listing(games, None, newer, damaged)
        span, count = span._replace(before=position), _PAGE


def _rest_of(span: Span, cursor: str | None) -> Span:
    if not cursor:
        return span
    position = _from_cursor(cursor).decode("latin-1")
    if not _POSITION.fullmatch(position):
        raise invalid_cursor()
    return span._replace(before=min(span.before, position))


def _result_numbers(tenant: str, cursor: str) -> list[int]:
    given = _from_cursor(cursor)
    packed = given[: _RESULT_NUMBERS.size]
    if len(packed) < _RESULT_NUMBERS.size or given != _with_checksum(tenant, packed):
        raise invalid_cursor()
    return list(_RESULT_NUMBERS.unpack(packed))


def _with_checksum(tenant: str, packed: bytes) -> bytes:
    """Append a checksum, since a corrupt cursor or another tenant's would silently skip results."""
    return packed + zlib.crc32(tenant.encode() + packed).to_bytes(4)


def _to_cursor(data: bytes) -> str:
    """Encode a cursor so that it is opaque to clients and safe in a URL."""
    return urlsafe_b64encode(data).decode().rstrip("=")


def _from_cursor(cursor: str) -> bytes:
    try:
        return urlsafe_b64decode(cursor + "==")
    except ValueError:
        raise invalid_cursor() from None
