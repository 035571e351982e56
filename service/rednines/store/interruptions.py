"""Records what must not cost a player time: outages, clock jumps, and `rednines clocks hold`."""

from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys
from rednines.store.queues import millis
from rednines.table.game import Millis

_STEP = Script("step")


class InterruptionStore:
    """Writes what extends turn deadlines. Redis's own outages are recorded by lua/shard.lua."""

    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._statuses = [shard.status for shard in keys.shards]

    def end_outage(self, now: Millis) -> None:
        self._client.call_each([("HSET", key, "recovered_at", now) for key in self._statuses])

    def hold_clocks(self) -> None:
        self._client.call_each([("HSET", key, "held", 1) for key in self._statuses], confirmed=True)

    def release_clocks(self, now: Millis) -> None:
        ended = ("held", 0, "recovered_at", now)
        self._client.call_each([("HSET", key, *ended) for key in self._statuses], confirmed=True)

    def note_step(self, now: Millis, step: Millis) -> None:
        self._client.call_each([_STEP.command([key], now, step) for key in self._statuses])

    def last_heartbeat(self) -> Millis:
        beats = self._client.call_each([("HGET", key, "beat_at") for key in self._statuses])
        return max(millis(beat or 0) for beat in beats)
