"""The webhook outbox: (game, endpoint) pairs, each with a cursor into the game's event log."""

from typing import NamedTuple

from rednines.settings import Endpoint
from rednines.store.keys import Keys, Queue
from rednines.store.link import Link, Script
from rednines.table.events import Event
from rednines.table.game import Game, Kind, Millis

_SETTLE = Script("settle")
_FAILED = ("[failed|", "(failed|~")


class Pair(NamedTuple):
    game_id: str
    endpoint_id: str

    @property
    def cursor_field(self) -> str:
        return f"hook:{self.endpoint_id}"


class Cursor(NamedTuple):
    after: int  # the last event that needs nothing more
    attempts: int = 0  # at the next event that the endpoint wants


class Delivery(NamedTuple):
    game_id: str
    endpoint_id: str
    seq: int

    @property
    def id(self) -> str:
        return f"msg_{self.game_id}_{self.endpoint_id}_{self.seq}"


def wants(endpoint: Endpoint, game: Game, event: Event) -> bool:
    if event.type == "turn_started" and game.seats[event.facts["seat"]].kind is not Kind.HUMAN:
        return False
    return event.type in endpoint.types


class Outbox:
    def __init__(self, link: Link, keys: Keys) -> None:
        self._link = link
        self._keys = keys

    def cursor(self, pair: Pair) -> Cursor:
        key = self._keys.of_game(pair.game_id).game(pair.game_id)
        stored = self._link.call("HGET", key, pair.cursor_field)
        return Cursor(*map(int, stored.split())) if stored else Cursor(0)

    def settle(
        self, pair: Pair, old: Cursor, new: Cursor, due: Millis, failed: Delivery | None = None
    ) -> bool:
        """Move the cursor and say when to go on. False if this sender has nothing more to do."""
        game_id = pair.game_id
        shard = self._keys.of_game(game_id)
        keys = (shard.game(game_id), shard.events(game_id), shard.queues[Queue.OUTBOX], shard.index)
        as_read, entry = f"{old.after} {old.attempts}", _entry(failed) if failed else ""
        member = "|".join(pair)
        return bool(
            self._link.run(_SETTLE, keys, member, pair.cursor_field, as_read, *new, due, entry)
        )

    def failed(self) -> list[Delivery]:
        """The deliveries that were given up, in order within each game."""
        commands = [("ZRANGEBYLEX", shard.index, *_FAILED) for shard in self._keys.shards]
        entries = [entry for found in self._link.call_each(commands) for entry in found]
        parts = (entry.decode().split("|") for entry in entries)
        return sorted(Delivery(game, endpoint, int(seq)) for _, game, endpoint, seq in parts)

    def count_failed(self) -> int:
        commands = [("ZLEXCOUNT", shard.index, *_FAILED) for shard in self._keys.shards]
        return sum(self._link.call_each(commands))

    def clear_failed(self, delivery: Delivery) -> None:
        self._link.call("ZREM", self._keys.of_game(delivery.game_id).index, _entry(delivery))


def _entry(delivery: Delivery) -> str:
    return f"failed|{delivery.game_id}|{delivery.endpoint_id}|{delivery.seq}"
