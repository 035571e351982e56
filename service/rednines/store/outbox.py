"""The webhook outbox: (game, endpoint) pairs, each with a cursor into the game's event log."""

from typing import NamedTuple, Self

import orjson

from rednines.settings import Endpoint
from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Queue
from rednines.store.queues import Queues
from rednines.table.events import Event
from rednines.table.game import Game, Kind, Millis

_SETTLE = Script("settle", "shard", "owing")
GIVEN_UP_RANGE = ("[failed|", "(failed|~")


class Pair(NamedTuple):
    """A game and an endpoint. The pair's webhooks are delivered one at a time, in order."""

    game_id: str
    endpoint_id: str

    @property
    def cursor_field(self) -> str:
        return f"hook:{self.endpoint_id}"

    def record_field(self, seq: int) -> str:
        return f"failure:{self.endpoint_id}:{seq:010}"


class Claim(NamedTuple):
    """A lease that lets one worker deliver a pair's webhooks."""

    pair: Pair
    until: Millis  # also the pair's score in the outbox, which any later claim changes


class Cursor(NamedTuple):
    """How far the deliveries of a pair have got."""

    after: int  # the seq of the last event that has been dealt with
    attempts: int = 0  # failed attempts at the next event that the endpoint wants
    # Where the cursor was before a requested retry moved it back. Up to that event, only the
    # deliveries that have failed are sent again.
    reached: int | None = None

    @classmethod
    def of(cls, stored: bytes, reached: bytes | None = None) -> Self:
        after, attempts = map(int, stored.split())
        return cls(after, attempts, int(reached) if reached else None)


class Delivery(NamedTuple):
    """One event for one endpoint."""

    game_id: str
    endpoint_id: str
    seq: int
    # The event's time. It is in the id, as a failover can lose an event and reuse its `seq`.
    at: Millis

    @property
    def id(self) -> str:
        return f"msg_{self.game_id}_{self.endpoint_id}_{self.seq}_{self.at}"

    @property
    def pair(self) -> Pair:
        return Pair(self.game_id, self.endpoint_id)

    @property
    def record_field(self) -> str:
        return self.pair.record_field(self.seq)

    @property
    def given_up_entry(self) -> str:
        return "|".join(["failed", *map(str, self)])

    def entry(self, tenant: str) -> str:
        """Return the delivery's entry in its tenant's list of failing deliveries."""
        return f"{list_of(tenant, self.game_id)}{self.endpoint_id}|{self.seq:010}|{self.at}"

    @classmethod
    def of(cls, entry: str) -> Self:
        """Parse an index entry that `entry` or `given_up_entry` made."""
        *_, game_id, endpoint_id, seq, at = entry.split("|")
        return cls(game_id, endpoint_id, int(seq), int(at))


class Failed(NamedTuple):
    """A delivery that has failed and not yet succeeded."""

    tenant: str
    delivery: Delivery
    type: str
    attempts: int
    error: str
    due: Millis | None  # the time of the next attempt, or None once the delivery is given up

    def for_lua(self) -> bytes:
        record = {"type": self.type, "attempts": self.attempts, "error": self.error}
        return orjson.dumps(
            {
                "tenant": self.tenant,
                "entry": self.delivery.entry(self.tenant),
                "field": self.delivery.record_field,
                "record": orjson.dumps(record).decode(),
                "given_up": not self.due and self.delivery.given_up_entry,
            }
        )


def list_of(tenant: str | None, game_id: str | None) -> str:
    """Return the index prefix of failing deliveries: all of them, a tenant's, or one game's."""
    return "|".join([*filter(None, ("failing", tenant, game_id)), ""])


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
        fields = (pair.cursor_field, f"reached:{pair.endpoint_id}")
        stored, reached = self._client.call("HMGET", key, *fields)
        return Cursor.of(stored, reached) if stored else None

    def settle(
        self, claim: Claim, cursor: Cursor, due: Millis, failed: Failed | None = None
    ) -> str | None:
        """Move the cursor and make the pair due at `due`, which is also the claim's new end.

        Returns the game's commit id, or None if no event is left or the claim has been lost.
        """
        game_id = claim.pair.game_id
        keys = self._keys.for_script(game_id)
        moved = (cursor.after, cursor.attempts, due, failed.for_lua() if failed else "")
        commit = self._client.run(_SETTLE, keys, *claim.pair, claim.until, *moved)
        if commit is None:
            return None
        self._queues.on_due(self._keys.of_game(game_id), Queue.OUTBOX, due)
        return str(commit.decode())
