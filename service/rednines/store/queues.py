"""The queues that background work is claimed from, and the alarms that say when to look."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Queue, Shard
from rednines.table.clocks import LONGEST_GRACE, Interruptions
from rednines.table.game import Millis

# An outage that ended longer ago than this changes no deadline, so no heartbeat is needed earlier.
HEARTBEAT_AHEAD: Millis = LONGEST_GRACE + 5000
_CLAIM = Script("claim", "shard", "claiming")
_CLAIM_TURNS = Script("claim_turns", "shard", "claiming")
_HEARTBEAT = Script("heartbeat", "shard")
_POSTPONE = Script("postpone", "shard")
_PAGE = 500


class Claimed(NamedTuple):
    """The work that one worker has taken from a queue."""

    members: list[str]
    until: Millis  # after this, another worker may take it
    next_due: Millis | None
    interruptions: Interruptions  # for clocks and bots only


class Queues:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._shards = keys.shards
        # Told of the work that this worker adds, so that its jobs need not wait for a poll.
        self.on_due: Callable[[Shard, Queue, Millis], None] = lambda shard, queue, due: None

    def alarms(self, shard: Shard, heartbeat_at: Millis | None = None) -> dict[str, Millis]:
        """For each queue with work, a time no later than when its first work is due."""
        if heartbeat_at:
            found = self._client.run(_HEARTBEAT, shard.shared_keys, heartbeat_at, confirmed=True)
        else:
            found = self._client.call("ZRANGE", shard.alarms, 0, -1, "WITHSCORES")
        return {name.decode(): millis(at) for name, at in zip(found[::2], found[1::2], strict=True)}

    def claim(self, queue: Queue, shard: Shard, now: Millis, lease: Millis, count: int) -> Claimed:
        """Like a play, a claim of turns fails while no replica confirms, which is an outage."""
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
        """`until` is the end of the claim on the member."""
        self._client.run(_POSTPONE, (*shard.shared_keys, shard.queues[queue]), member, until, due)
        self.on_due(shard, queue, due)

    def bring_forward(self, queue: Queue, shard: Shard, now: Millis, until: Millis) -> None:
        """Make all the work due now that was due by `until`."""
        key, later = shard.queues[queue], (f"({now}", until, "LIMIT", 0, _PAGE)
        while members := self._client.call("ZRANGEBYSCORE", key, *later):
            self._client.call("ZADD", key, "XX", "LT", *(x for one in members for x in (now, one)))
        self._client.call("ZADD", shard.alarms, "LT", now, queue.value)

    def game_ids(self, *shards: Shard) -> Iterator[list[str]]:
        """The stored games of these shards or of all, in pages. Each waits for its expiry."""
        for shard in shards or self._shards:
            expiry = shard.queues[Queue.EXPIRY]
            # All at once: the order changes as games are committed, so a page could skip one.
            ids = [one.decode() for one in self._client.call("ZRANGE", expiry, 0, -1)]
            yield from (ids[start : start + _PAGE] for start in range(0, len(ids), _PAGE))

    def time(self) -> Millis:
        seconds, microseconds = self._client.call("TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000


def millis(score: Any) -> Millis:
    return int(float(score))
