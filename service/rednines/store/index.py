"""Lists of games. Each shard has one sorted set, whose members sort as list|position|game id."""

import hashlib
import heapq
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from rednines.store.connection.base import RedisClient, Unavailable
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys
from rednines.table.game import Game, Kind, Status

_UNREADABLE = "unreadable|"
_DELIST = Script("delist")


def lobby(tenant: str | None) -> str:
    return f"lobby:{tenant or ''}|"


def of_tenant(tenant: str, status: str | None = None, external_id: str | None = None) -> str:
    """The smallest list that holds all such games. It may hold others too."""
    if external_id and status in (Status.FINISHED, Status.ABANDONED):
        status = None  # Most of a player's games are over, so those lists would save little.
    return f"games:{tenant}:{status or ''}:{_hashed(external_id) if external_id else ''}|"


def of_former_player(tenant: str, external_id: str) -> str:
    return f"former:{tenant}:{_hashed(external_id)}|"


def results(tenant: str) -> str:
    """Ordered by the number that the commit gives a game when it ends."""
    return f"results:{tenant}|"


def by_creation_key(creation_key: str) -> str:
    return f"origin:{creation_key}|"


def position(game: Game) -> str:
    return f"{game.created_at:013}|{game.id}"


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
        lists += [
            of_tenant(tenant, status, one) for one in players for status in (None, game.status)
        ]
        lists += [of_former_player(tenant, one.external_id) for one in game.former_players]
    return [name + position(game) for name in dict.fromkeys(lists)]


def are_entries_unchanged(before: Game, after: Game) -> bool:
    """A quick test, which is true for an ordinary play or timeout."""
    return (
        before.status is after.status is Status.PLAYING
        and (before.seats is after.seats or _players(before) == _players(after))
        and before.former_players is after.former_players
    )


class Result(NamedTuple):
    """A game's place in a list of results. The numbers rise within each shard."""

    number: int
    shard: int
    game_id: str


class Index:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._keys = keys

    def newest(self, name: str, before: str | None, count: int) -> list[str]:
        """Positions in a list, newest first, over all the shards."""
        bounds = (f"({name}{before or '~'}", f"[{name}", "LIMIT", 0, count)
        found = self._client.call_each(
            [("ZREVRANGEBYLEX", shard.index, *bounds) for shard in self._keys.shards]
        )
        newest = islice(heapq.merge(*found, reverse=True), count)
        return [entry.decode().removeprefix(name) for entry in newest]

    def results_after(self, tenant: str, numbers: Sequence[int], count: int) -> list[Result]:
        """The oldest results beyond the number that is given for each shard."""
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

    def delist(self, name: str, game: Game, commit: str) -> None:
        """The game's next commit lists it again, if it then belongs there."""
        shard = self._keys.of_game(game.id)
        self._client.run(_DELIST, (shard.game(game.id), shard.index), commit, name + position(game))

    def mark_unreadable(self, game_ids: Sequence[str]) -> None:
        marks = [("ZADD", self._keys.of_game(one).index, 0, _UNREADABLE + one) for one in game_ids]
        with suppress(Unavailable):  # The next read finds them again.
            self._client.call_each(marks)

    def clear_unreadable(self, game_id: str) -> None:
        self._client.call("ZREM", self._keys.of_game(game_id).index, _UNREADABLE + game_id)

    def marked_unreadable(self, count: int) -> list[str]:
        return self.newest(_UNREADABLE, None, count)


def _players(game: Game) -> list[str | None]:
    return [seat.external_id for seat in game.seats]


def _hashed(external_id: str) -> str:
    """So that a platform's text is never part of a name."""
    return hashlib.sha256(external_id.encode()).hexdigest()[:24]
