"""The queues that background work is claimed from, and the alarms that say when work is due."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Queue, Shard
from rednines.table.clocks import LONGEST_GRACE, Interruptions
from rednines.table.game import Millis

# Workers detect outages as gaps in a heartbeat that they write to each shard. It is needed only
# this long before a turn's deadline, since an outage that ended earlier would not extend the turn.
HEARTBEAT_AHEAD: Millis = LONGEST_GRACE + 5000
_CLAIM = Script("claim", "shard", "claiming")
_CLAIM_TURNS = Script("claim_turns", "shard", "claiming")
_HEARTBEAT = Script("heartbeat", "shard")
_POSTPONE = Script("postpone", "shard")
_PAGE = 500


class Claimed(NamedTuple):
    """The work that one worker has taken from a queue."""

    members: list[str]
    until: Millis  # the end of the lease, after which another worker may claim the work
    next_due: Millis | None
    interruptions: Interruptions  # outages and the like; set only for the clocks and bots queues


class Queues:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._shards = keys.shards
        # Called when this worker adds work, so that its jobs need not wait for the next poll.
        self.on_due: Callable[[Shard, Queue, Millis], None] = lambda shard, queue, due: None

    def alarms(self, shard: Shard, heartbeat_at: Millis | None = None) -> dict[str, Millis]:
        """For each queue with work, a time no later than when its first work is due."""
        if heartbeat_at:
            found = self._client.run(_HEARTBEAT, shard.shared_keys, heartbeat_at, confirmed=True)
        else:
            found = self._client.call("ZRANGE", shard.alarms, 0, -1, "WITHSCORES")
        return {name.decode(): millis(at) for name, at in zip(found[::2], found[1::2], strict=True)}

    def claim(self, queue: Queue, shard: Shard, now: Millis, lease: Millis, count: int) -> Claimed:
        """Take a lease on up to `count` members of the queue that are due.

        Claiming from the clocks or bots queue fails while no replica acknowledges writes. Plays
        fail then too, so no turn times out while its player cannot play.
        """
        of_turns = queue in (Queue.CLOCKS, Queue.BOTS)
        script = _CLAIM_TURNS if of_turns else _CLAIM
        keys = (*shard.shared_keys, shard.queues[queue])
        members, next_due, status = self._client.run(
            script, keys, now, now + lease, count, confirmed=of_turns
        )
        return Claimed(
            [member.decode() for member in members],
            now + lease,
            next_due and millis(next_due),
            Interruptions(*(millis(value or 0) for value in status)),
        )

    def postpone(self, queue: Queue, shard: Shard, member: str, until: Millis, due: Millis) -> None:
        """Move claimed work to `due`, unless its time is no longer `until`, the claim's end."""
        self._client.run(_POSTPONE, (*shard.shared_keys, shard.queues[queue]), member, until, due)
        self.on_due(shard, queue, due)

    def bring_forward(self, queue: Queue, shard: Shard, now: Millis, until: Millis) -> None:
        """Take all the work that is scheduled up to `until`, and make it due now."""
        key, later = shard.queues[queue], (f"({now}", until, "LIMIT", 0, _PAGE)
        while members := self._client.call("ZRANGEBYSCORE", key, *later):
            self._client.call("ZADD", key, "XX", "LT", *(x for one in members for x in (now, one)))
        self._client.call("ZADD", shard.alarms, "LT", now, queue.value)

    def game_ids(self, *shards: Shard) -> Iterator[list[str]]:
        """Yield pages of game ids from these shards, or all. The expiry queue has every game."""
        for shard in shards or self._shards:
            expiry = shard.queues[Queue.EXPIRY]
            # Read all the ids at once. Commits reorder the queue, so paging could skip a game.
            ids = [one.decode() for one in self._client.call("ZRANGE", expiry, 0, -1)]
            yield from (ids[start : start + _PAGE] for start in range(0, len(ids), _PAGE))

    def time(self) -> Millis:
        seconds, microseconds = self._client.call("TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000


def millis(score: Any) -> Millis:
    return int(float(score))
