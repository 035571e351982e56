"""Pages of games, newest first: a lobby, a tenant's search, and all the games of one player.

A cursor is a position, which is the same in every list. So it stays valid whatever changes, and
whichever lists the next page is read from.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from rednines.access.tokens import GAME_ID
from rednines.application import cursors
from rednines.rules.refusal import Refusal
from rednines.store import index
from rednines.store.connection.base import WritesRefused
from rednines.store.format import Unreadable
from rednines.store.games import Snapshot
from rednines.store.index import Lists, Span
from rednines.store.redis_store import Store
from rednines.table.game import Game, Kind, Millis

# A game leaves the anonymous lobby after this long with no change.
LOBBY_PATIENCE: Millis = 3600 * 1000
# One request looks at no more games than this. A page that is short for that has a cursor.
_MOST_SCANNED = 1000
_PAGE = 100
_POSITION = re.compile(rf"[0-9]{{13}}\|{GAME_ID.pattern}")


class Listing(NamedTuple):
    games: list[Game]
    cursor: str | None  # where to go on, if any may be left
    newer: Unreadable | None  # a game that was passed over, which an upgraded instance can read
    damaged: list[str]  # the positions of the damaged games that were passed over

    @property
    def damaged_ids(self) -> list[str]:
        return list(map(index.game_id_at, self.damaged))

    def up_to(self, last: Game) -> "Listing":
        """The start of this page, which ends with that game."""
        end = index.position(last)
        games = [game for game in self.games if index.position(game) >= end]
        damaged = [position for position in self.damaged if position > end]
        return Listing(games, cursors.encode(end.encode()), self.newer, damaged)

    def whole(self) -> "Listing":
        """For an answer that must not lack a game without a sign."""
        if self.newer:
            raise self.newer
        return self


class Filters(NamedTuple):
    """What a tenant asks of its games. All that is given must hold."""

    status: str | None = None
    external_id: str | None = None
    on_turn: bool = False
    label: tuple[str, str] | None = None  # a name in the metadata, and its value
    created_after: Millis | None = None
    created_before: Millis | None = None

    def accept(self, found: Snapshot) -> bool:
        """The times need no check, since they bound the positions that are read."""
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
        changed_at = game.changed_at or game.expires_at - ttl  # Format 1 has only the expiry.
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


def has_player(game: Game, external_id: str) -> bool:
    return external_id in [one.external_id for one in game.seats + game.former_players]


def game_damaged(game_id: str) -> Refusal:
    detail = f"Game {game_id} holds this player, and is damaged. Delete it, and then ask again."
    return Refusal("game_damaged", detail, game_id=game_id)


def pages(store: Store, lists: Lists) -> Iterator[list[Snapshot | Unreadable]]:
    """All the games of the lists, for a job."""
    span = Span()
    while positions := store.index.newest(lists, span, _PAGE):
        yield store.games.load_each([index.game_id_at(one) for one in positions])
        span = Span(before=positions[-1])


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
                return Listing(games, cursors.encode(position.encode()), newer, damaged)
        if len(positions) <= count:
            return Listing(games, None, newer, damaged)
        span, count = span._replace(before=position), _PAGE


def _rest_of(span: Span, cursor: str | None) -> Span:
    if not cursor:
        return span
    position = cursors.decode(cursor).decode("latin-1")
    if not _POSITION.fullmatch(position):
        raise cursors.invalid()
    return span._replace(before=min(span.before, position))
