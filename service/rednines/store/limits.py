"""Rate limits that all instances share: uses per minute, and streams open at once."""

import math
from contextlib import suppress

from rednines.rules.refusal import Refusal
from rednines.rules.values import Value
from rednines.store.connection.base import RedisClient, WritesRefused
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Shard
from rednines.table.game import Millis

# The number of characters of a token's hash that identify the caller in a quota.
WHOSE_LENGTH = 22
_PERIODS = {
    "requests": "a minute",
    "games": "a minute, and a large game counts as several",
    "streams": "and long polls at once",
}
_SPEND = Script("spend", "count")
_HOLD = Script("hold")


class Quota(Value, frozen=True):
    """How much of something one caller may use."""

    what: str  # requests, games or streams
    whose: str
    limit: int

    @property
    def name(self) -> str:
        return f"{self.what}:{self.whose}"


class RateLimited(Refusal):
    def __init__(self, quota: Quota, wait: Millis) -> None:
        self.retry_after = math.ceil(wait / 1000)
        period = _PERIODS[quota.what]
        super().__init__(
            "rate_limited",
            f"The limit is {quota.limit} {quota.what} {period}. Try again in {self.retry_after} s.",
            limit=quota.limit,
            seconds=self.retry_after,
        )


class Limiter:
    """Counts uses and open streams in Redis, and raises RateLimited when a quota is exceeded.

    Counting is a write. While Redis refuses writes, nothing is counted, so that reads still work.
    """

    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._keys = keys

    def spend(self, quota: Quota, shard: Shard | None = None, cost: int = 1) -> None:
        key = shard.limit(quota.name) if shard else self._key(quota)
        with suppress(WritesRefused):
            if wait := self._client.run(_SPEND, [key], quota.limit, cost):
                raise RateLimited(quota, wait)

    def hold(self, quota: Quota, lease: str, now: Millis, duration: Millis) -> None:
        with suppress(WritesRefused):
            if not self._client.run(_HOLD, [self._key(quota)], lease, now, duration, quota.limit):
                raise RateLimited(quota, 5000)

    def release(self, quota: Quota, lease: str) -> None:
        self._client.call("ZREM", self._key(quota), lease)

    def _key(self, quota: Quota) -> str:
        return self._keys.of_name(quota.name).limit(quota.name)
