"""The figures for metrics that cover the whole deployment, read from Redis in one round trip."""

from collections import Counter
from typing import Any, NamedTuple

from rednines.store.connection.base import Command, RedisClient
from rednines.store.keys import Keys, Queue, Shard
from rednines.store.outbox import GIVEN_UP_RANGE
from rednines.store.queues import millis
from rednines.table.game import Millis

_FIRST = (0, 0, "WITHSCORES")
# A metrics scrape reads at most this many webhook deliveries per shard to count them by endpoint.
MOST_ATTRIBUTED = 1000


class Backlogs(NamedTuple):
    lags: dict[Queue, Millis]  # how long the work that is most overdue has waited
    games: int
    # The two counts are by endpoint id. Deliveries beyond MOST_ATTRIBUTED in a shard go under "".
    webhooks_owed: Counter[str]
    webhooks_failed: Counter[str]
    are_clocks_held: bool


def read_backlogs(client: RedisClient, keys: Keys, now: Millis) -> Backlogs:
    asked = [one for shard in keys.shards for one in _questions(shard).items()]
    replies = client.call_each([command for _, command in asked])

    def all_of(name: str) -> list[Any]:
        return [reply for (one, _), reply in zip(asked, replies, strict=True) if one == name]

    def lag(*names: str) -> Millis:
        return now - min([now, *(millis(one[1]) for name in names for one in all_of(name) if one)])

    def by_endpoint(name: str, place: int) -> Counter[str]:
        members = [member for some in all_of(f"some {name}") for member in some]
        counts = Counter(member.split(b"|")[place].decode() for member in members)
        # Count a remainder only where the sample hit its limit. Elsewhere, a difference between the
        # total and the sample only means that the set changed between the two commands.
        totals = zip(all_of(name), all_of(f"some {name}"), strict=True)
        counts[""] = sum(
            max(n - len(some), 0) for n, some in totals if len(some) == MOST_ATTRIBUTED
        )
        return counts

    return Backlogs(
        # Leasing a webhook overwrites its due time, so its first due time is read from `claimed`.
        {queue: lag(queue) for queue in Queue} | {Queue.OUTBOX: lag(Queue.OUTBOX, "claimed")},
        sum(all_of("games")),
        by_endpoint("owed", 1),
        by_endpoint("failed", 2),
        b"1" in all_of("held"),
    )


def _questions(shard: Shard) -> dict[str, Command]:
    return {
        **{queue: ("ZRANGE", key, *_FIRST) for queue, key in shard.queues.items()},
        "claimed": ("ZRANGE", shard.claimed, *_FIRST),
        "games": ("ZCARD", shard.queues[Queue.EXPIRY]),
        "owed": ("ZCARD", shard.queues[Queue.OUTBOX]),
        "some owed": ("ZRANGE", shard.queues[Queue.OUTBOX], 0, MOST_ATTRIBUTED - 1),
        "failed": ("ZLEXCOUNT", shard.index, *GIVEN_UP_RANGE),
        "some failed": ("ZRANGEBYLEX", shard.index, *GIVEN_UP_RANGE, "LIMIT", 0, MOST_ATTRIBUTED),
        "held": ("HGET", shard.status, "held"),
    }
