"""Webhook deliveries that have failed and not yet succeeded.

Each has a record in its game's hash, and an entry in its tenant's list in the index. A delivery
that has been given up has a second index entry, under its game. That entry keeps the game stored
for a week, and is what the metric of failed webhooks counts. A record with neither that entry nor a
pending retry is erased when it is next read, by workers of release 2.0.0 too.
"""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from rednines.slices import in_slices
from rednines.store.connection.base import Command, RedisClient, RedisFault, WritesRefused
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Queue
from rednines.store.outbox import Delivery, Failed, list_of
from rednines.store.queues import Queues, millis
from rednines.table.game import Millis

_FAILURE = Script("failure")
_REWIND = Script("rewind", "shard", "owing")
_CLEAR = Script("clear_failed", "shard")
_PLACE_KEPT: Millis = 60_000
_AT_ONCE = 50


class Failures:
    def __init__(self, client: RedisClient, keys: Keys, queues: Queues) -> None:
        self._client = client
        self._keys = keys
        self._queues = queues

    def page(
        self, tenant: str | None, game_id: str | None, after: str | None, count: int
    ) -> tuple[list[Failed], str | None]:
        """Return a page of failed deliveries, and the `after` for the next page if there is one.

        The order is by tenant, game, endpoint and event. With no `tenant`, all tenants are listed.
        """
        name = list_of(tenant, game_id)
        bounds = (f"({after or name}", f"({name}~", "LIMIT", 0, count + 1)
        shards = [self._keys.of_game(game_id)] if game_id else self._keys.shards
        found = self._client.call_each([("ZRANGEBYLEX", one.index, *bounds) for one in shards])
        entries = [entry.decode() for entry in islice(heapq.merge(*found), count + 1)]
        return list(self._read(entries[:count])), entries[-2] if len(entries) > count else None

    def attempts_at(self, deliveries: Sequence[Delivery]) -> dict[Delivery, int]:
        """Return how often each of one game's deliveries has failed, omitting any that has not."""
        if not deliveries:
            return {}
        key = self._game_key(deliveries[0].game_id)
        records = self._client.call("HMGET", key, *(one.record_field for one in deliveries))
        found = zip(deliveries, records, strict=True)
        return {one: orjson.loads(record)["attempts"] for one, record in found if record}

    def make_due(self, deliveries: Sequence[Delivery], now: Millis) -> int:
        """Schedule these failed deliveries for a retry, and return how many were scheduled.

        Each (game, endpoint) pair is rewound to its earliest failure, and resends from there on.
        """
        firsts = {one.pair: one.seq for one in sorted(deliveries, reverse=True)}
        replies = self._each(
            [
                _REWIND.command(self._keys.for_script(pair.game_id), *pair, seq, now)
                for pair, seq in firsts.items()
            ]
        )
        due = {pair for pair, reply in zip(firsts, replies, strict=True) if reply == 1}
        for pair in due:
            self._queues.on_due(self._keys.of_game(pair.game_id), Queue.OUTBOX, now)
        return sum(one.pair in due for one in deliveries)

    def clear(self, tenant: str, delivery: Delivery) -> None:
        names = (delivery.record_field, delivery.entry(tenant), delivery.given_up_entry)
        self._client.run(_CLEAR, self._keys.for_script(delivery.game_id), delivery.game_id, *names)

    def place_of_retry(self, tenant: str, game_id: str | None) -> str | None:
        """Return the index entry at which the tenant's bulk retry stopped, so that it can go on.

        `game_id` selects a retry of one game. Returns None if no retry stopped in the last minute.
        """
        place = self._client.call("GET", self._place_key(tenant, game_id))
        return place.decode() if place else None

    def keep_place_of_retry(self, tenant: str, game_id: str | None, entry: str | None) -> None:
        key = self._place_key(tenant, game_id)
        self._client.call(*(("SET", key, entry, "PX", _PLACE_KEPT) if entry else ("DEL", key)))

    def _read(self, entries: Sequence[str]) -> Iterator[Failed]:
        listed = [(entry.split("|")[1], Delivery.of(entry)) for entry in entries]
        replies = self._each([self._question(one) for _, one in listed])
        for (tenant, one), reply in zip(listed, replies, strict=True):
            if reply is None:
                with suppress(WritesRefused):
                    self.clear(tenant, one)
            elif not isinstance(reply, RedisFault):
                record, due = reply
                yield Failed(tenant, one, **orjson.loads(record), due=due and millis(due))

    def _question(self, one: Delivery) -> Command:
        shard = self._keys.of_game(one.game_id)
        keys = (shard.game(one.game_id), shard.queues[Queue.OUTBOX], shard.index)
        return _FAILURE.command(keys, *one.pair, one.seq, one.record_field, one.given_up_entry)

    def _each(self, commands: Sequence[Command]) -> list[Any]:
        """Run the commands. A damaged game's error is returned as its reply, and is not raised."""
        replies = []
        for start in in_slices(range(0, len(commands), _AT_ONCE)):
            some = commands[start : start + _AT_ONCE]
            replies += self._client.call_each(some, faults_as_values=True)
        for reply in replies:
            if isinstance(reply, RedisFault) and reply.code != "WRONGTYPE":
                raise reply
        return replies

    def _game_key(self, game_id: str) -> str:
        return self._keys.of_game(game_id).game(game_id)

    def _place_key(self, tenant: str, game_id: str | None) -> str:
        return self._keys.of_name(tenant).limit(f"retry:{tenant}:{game_id or ''}")
