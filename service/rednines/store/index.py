"""Lists of games. A shard keeps all its lists in one sorted set, as `list|position|game id`.

A position is a sort key: the game's creation time or, in a list of results, a rising number.
"""

import hashlib
import heapq
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rednines.store.connection.base import RedisClient, Unavailable
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys
from rednines.table.game import Game, Kind, Millis, Status

_UNREADABLE = "unreadable|"
_DELIST = Script("delist")
_LAST_TIME: Millis = 10**13 - 1

# The names of several lists that are read as one. They must be in the order in which a game moves
# between them, so that a game which moves during the read is not missed.
Lists = tuple[str, ...]


class Span(NamedTuple):
    """A range of positions in a list, from `since` (included) to `before` (excluded)."""

    since: str = ""
    before: str = "~"


def lobby(tenant: str | None) -> str:
    return f"lobby:{tenant or ''}|"


def of_tenant(tenant: str, status: str | None = None, external_id: str | None = None) -> Lists:
    """Return the smallest lists that contain all the matching games, and possibly others."""
    return (_games(tenant, status, external_id),)


def with_label(tenant: str, name: str, value: str) -> Lists:
    """Return the lists that contain all the games with this metadata entry, and possibly others."""
    return (_labelled(tenant, name, value),)


def of_player(tenant: str, external_id: str) -> Lists:
    """Return the lists of the games in which the player has a seat, and of those they have left."""
    return _games(tenant, None, external_id), _former(tenant, external_id)


def results(tenant: str) -> str:
    """Name the list of a tenant's results, ordered by the number that each game gets as it ends."""
    return f"results:{tenant}|"


def by_creation_key(creation_key: str) -> str:
    return f"origin:{creation_key}|"


def position(game: Game) -> str:
    return f"{_sortable(game.created_at)}|{game.id}"


def created(since: Millis | None, before: Millis | None) -> Span:
    return Span(_sortable(since or 0), _sortable(_LAST_TIME if before is None else before))


def game_id_at(position: str) -> str:
    return position.rpartition("|")[2]


def is_in_lobby(game: Game) -> bool:
    is_dead = game.is_vacated and game.tenant is None
    is_open = game.status is Status.WAITING and bool(game.seats_of_kind(Kind.OPEN))
    return game.options.listed and is_open and not is_dead


def entries(game: Game) -> list[str]:
    lists = [by_creation_key(game.creation_key)] if game.creation_key else []
    if is_in_lobby(game):
        lists.append(lobby(game.tenant))
    if tenant := game.tenant:
        players = [None, *_players(game)]
        lists += [_games(tenant, status, one) for one in players for status in (None, game.status)]
        lists += [_former(tenant, one.external_id) for one in game.former_players]
        lists += [_labelled(tenant, *label) for label in (game.metadata or {}).items()]
    return [name + position(game) for name in dict.fromkeys(lists)]


def are_entries_unchanged(before: Game, after: Game) -> bool:
    """Check cheaply that a game's index entries need no update, as after an ordinary play."""
    return (
        before.status is after.status is Status.PLAYING
        and (before.seats is after.seats or _players(before) == _players(after))
        and before.former_players is after.former_players
    )


class Result(NamedTuple):
    """A game's position in a list of results. The numbers rise within each shard."""

    number: int
    shard: int
    game_id: str


class Index:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._keys = keys

    def newest(self, lists: Lists, span: Span, count: int) -> list[str]:
        """Return the positions of the newest `count` games in the lists, over all the shards."""
        found = self._client.call_each(
            [
                ("ZREVRANGEBYLEX", key, high, low, "LIMIT", 0, count)
                for key, low, high in self._ranges(lists, span)
            ]
        )
        positions = {entry.partition(b"|")[2] for listed in found for entry in listed}
        return [one.decode() for one in heapq.nlargest(count, positions)]

    def shortest(self, choices: Sequence[Lists], span: Span) -> Lists:
        def length(lists: Lists) -> int:
            counts = [("ZLEXCOUNT", *one) for one in self._ranges(lists, span)]
            return sum(self._client.call_each(counts))

        return min(choices, key=length)

    def results_after(self, tenant: str, numbers: Sequence[int], count: int) -> list[Result]:
        """Return the oldest results after `numbers`, the last number seen in each shard."""
        name = results(tenant)
        found = self._client.call_each(
            [
                (
                    "ZRANGEBYLEX",
                    shard.index,
                    f"({name}{after:016}|~",
                    f"({name}~",
                    "LIMIT",
                    0,
                    count,
                )
                for shard, after in zip(self._keys.shards, numbers, strict=True)
            ]
        )
        parts = [(n, one.decode().split("|")) for n, listed in enumerate(found) for one in listed]
        return sorted(Result(int(number), n, game) for n, (_, number, game) in parts)[:count]

    def game_created_by(self, creation_key: str) -> str | None:
        name = by_creation_key(creation_key)
        key = self._keys.of_name(creation_key).index
        found = self._client.call("ZRANGEBYLEX", key, f"[{name}", f"({name}~")
        return game_id_at(found[0].decode()) if found else None

    def is_of_tenant(self, game_id: str, tenant: str) -> bool:
        """Check ownership by the game's index entries, which survive damage to the game itself."""
        listed = self._client.call("HGET", self._keys.of_game(game_id).entries, game_id) or b""
        return any(entry.startswith(of_tenant(tenant)) for entry in listed.decode().split())

    def delist(self, name: str, game: Game, commit: str) -> None:
        """Remove a game from one list. A later commit adds it again if it then belongs there."""
        shard = self._keys.of_game(game.id)
        self._client.run(_DELIST, (shard.game(game.id), shard.index), commit, name + position(game))

    def mark_unreadable(self, game_ids: Sequence[str]) -> None:
        marks = [("ZADD", self._keys.of_game(one).index, 0, _UNREADABLE + one) for one in game_ids]
        with suppress(Unavailable):  # The next read of these games marks them again.
            self._client.call_each(marks)

    def clear_unreadable(self, game_id: str) -> None:
        self._client.call("ZREM", self._keys.of_game(game_id).index, _UNREADABLE + game_id)

    def marked_unreadable(self, count: int) -> list[str]:
        return self.newest((_UNREADABLE,), Span(), count)

    def _ranges(self, lists: Lists, span: Span) -> list[tuple[str, str, str]]:
        return [
            (shard.index, f"[{name}{span.since}", f"({name}{span.before}")
            for name in lists
            for shard in self._keys.shards
        ]


def _games(tenant: str, status: str | None, external_id: str | None) -> str:
    if not status and not external_id:
        return f"all:{tenant}|"
    if external_id and status in (Status.FINISHED, Status.ABANDONED):
        # Most of a player's games are over, so ended ones need no list apart from the full list.
        status = None
    return f"games:{tenant}:{status or ''}:{_hashed(external_id) if external_id else ''}|"


def _former(tenant: str, external_id: str) -> str:
    return f"former:{tenant}:{_hashed(external_id)}|"


def _labelled(tenant: str, name: str, value: str) -> str:
    # A short hash saves memory. A search checks each game, so a collision costs only a read.
    return f"label:{tenant}:{_hashed(f'{len(name)}:{name}{value}')[:10]}|"


def _players(game: Game) -> list[str | None]:
    return [seat.external_id for seat in game.seats]


def _sortable(time: Millis) -> str:
    return f"{max(0, min(time, _LAST_TIME)):013}"


def _hashed(text: str) -> str:
    """Hash text that a tenant supplied, so that it never appears in the name of a list."""
    return hashlib.sha256(text.encode()).hexdigest()[:24]
