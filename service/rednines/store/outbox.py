"""The webhook outbox: (game, endpoint) pairs, each with a cursor into the game's event log."""

from typing import NamedTuple

from rednines.settings import Endpoint
from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Queue
from rednines.store.queues import Queues
from rednines.table.events import Event
from rednines.table.game import Game, Kind, Millis

_SETTLE = Script("settle", "shard")
_CLEAR_FAILED = Script("clear_failed", "shard")
FAILED_RANGE = ("[failed|", "(failed|~")


class Pair(NamedTuple):
    """A game and an endpoint. Its deliveries go one at a time, in order."""

    game_id: str
    endpoint_id: str

    @property
    def cursor_field(self) -> str:
        return f"hook:{self.endpoint_id}"


class Claim(NamedTuple):
    """One worker's right to serve a pair for a while."""

    pair: Pair
    until: Millis  # its score in the outbox, which any later claim changes


class Cursor(NamedTuple):
    """How far the deliveries of a pair have got."""

    after: int  # the last event that needs nothing more
    attempts: int = 0  # at the next event that the endpoint wants


class Delivery(NamedTuple):
    """One event for one endpoint."""

    game_id: str
    endpoint_id: str
    seq: int
    at: Millis  # After a failover one seq can name two events, and the second is no repeat.

    @property
    def id(self) -> str:
        return f"msg_{self.game_id}_{self.endpoint_id}_{self.seq}_{self.at}"


def wants(endpoint: Endpoint, game: Game, event: Event) -> bool:
    if event.type == "turn_started" and game.seats[event.facts["seat"]].kind is not Kind.HUMAN:
        return False
    return event.type in endpoint.types


class Outbox:
    def __init__(self, client: RedisClient, keys: Keys, queues: Queues) -> None:
        self._queues = queues
        self._client = client
        self._keys = keys

    def cursor(self, pair: Pair) -> Cursor | None:
        key = self._keys.of_game(pair.game_id).game(pair.game_id)
        stored = self._client.call("HGET", key, pair.cursor_field)
        return Cursor(*map(int, stored.split())) if stored else None

    def settle(
        self, claim: Claim, cursor: Cursor, due: Millis, failed: Delivery | None = None
    ) -> str | None:
        """Move the cursor and say when to go on, which is also the new end of the claim.

        Returns the game's commit id, or None if nothing is left or the claim has been lost.
        """
        game_id, shard = claim.pair.game_id, self._keys.of_game(claim.pair.game_id)
        keys = (*shard.shared_keys, shard.game(game_id), shard.events(game_id))
        entry = _entry(failed) if failed else ""
        commit = self._client.run(_SETTLE, keys, *claim.pair, claim.until, *cursor, due, entry)
        if commit is None:
            return None
        self._queues.on_due(shard, Queue.OUTBOX, due)
        return str(commit.decode())

    def failed(self) -> list[Delivery]:
        """The deliveries that were given up, in order within each game."""
        commands = [("ZRANGEBYLEX", shard.index, *FAILED_RANGE) for shard in self._keys.shards]
        entries = [entry for found in self._client.call_each(commands) for entry in found]
        parts = (entry.decode().split("|") for entry in entries)
        return sorted(Delivery(game, to, int(seq), int(at)) for _, game, to, seq, at in parts)

    def clear_failed(self, delivery: Delivery) -> None:
        game_id, shard = delivery.game_id, self._keys.of_game(delivery.game_id)
        keys = (*shard.shared_keys, shard.game(game_id))
        self._client.run(_CLEAR_FAILED, keys, game_id, _entry(delivery))


def _entry(delivery: Delivery) -> str:
    return "|".join(["failed", *map(str, delivery)])
