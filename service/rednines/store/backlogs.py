"""Figures of the whole deployment, read in one round trip."""

from typing import Any, NamedTuple

from rednines.store.connection.base import Command, RedisClient
from rednines.store.keys import Keys, Queue, Shard
from rednines.store.outbox import FAILED_RANGE
from rednines.store.queues import millis
from rednines.table.game import Millis

_FIRST = (0, 0, "WITHSCORES")


class Backlogs(NamedTuple):
    lags: dict[Queue, Millis]  # how long the work that is most overdue has waited
    games: int
    webhooks_owed: int
    webhooks_failed: int
    are_clocks_held: bool


def read_backlogs(client: RedisClient, keys: Keys, now: Millis) -> Backlogs:
    asked = [one for shard in keys.shards for one in _questions(shard).items()]
    replies = client.call_each([command for _, command in asked])

    def all_of(name: str) -> list[Any]:
        return [reply for (one, _), reply in zip(asked, replies, strict=True) if one == name]

    def lag(*names: str) -> Millis:
        return now - min([now, *(millis(one[1]) for name in names for one in all_of(name) if one)])

    return Backlogs(
        # A delivery can wait out many leases, so its lag counts from its first claim.
        {queue: lag(queue) for queue in Queue} | {Queue.OUTBOX: lag(Queue.OUTBOX, "claimed")},
        sum(all_of("games")),
        sum(all_of("owed")),
        sum(all_of("failed")),
        b"1" in all_of("held"),
    )


def _questions(shard: Shard) -> dict[str, Command]:
    return {
        **{queue: ("ZRANGE", key, *_FIRST) for queue, key in shard.queues.items()},
        "claimed": ("ZRANGE", shard.claimed, *_FIRST),
        "games": ("ZCARD", shard.queues[Queue.EXPIRY]),
        "owed": ("ZCARD", shard.queues[Queue.OUTBOX]),
        "failed": ("ZLEXCOUNT", shard.index, *FAILED_RANGE),
        "held": ("HGET", shard.status, "held"),
    }
