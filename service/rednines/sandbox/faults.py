"""Faults waiting to be injected into sandbox requests, in one Redis sorted set per tenant."""

import secrets
from enum import StrEnum
from typing import NamedTuple

import orjson

from rednines.access.callers import Caller
from rednines.access.tokens import digest
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.queues import millis
from rednines.table.game import Millis

KEPT: Millis = 600_000
MOST_WAITING = 1000


class FaultKind(StrEnum):
    UNAVAILABLE = "unavailable"
    RATE_LIMITED = "rate_limited"
    LOST_REPLY = "lost_reply"
    SLOW = "slow"


class Fault(NamedTuple):
    """A fault for one request: the next in `scope`, and to `operation` if that is given."""

    kind: str
    scope: str  # a game's id, or `scope_of(caller)` for that caller's requests that name no game
    operation: str | None = None
    seconds: float = 0


def scope_of(caller: Caller) -> str:
    return digest(f"{caller.role} {caller.id}")[:16]


class Faults:
    """A fault's score in the sorted set is its expiry time, so the oldest fault is used first."""

    def __init__(self, service: Service) -> None:
        self._client = service.store.client
        self._keys = service.store.keys
        self._clock = service.clock

    def add(self, tenant: str | None, fault: Fault, times: int, name: str = "") -> None:
        """Queue `times` copies of a fault. A retry with the same `name` replaces unused copies."""
        key, name = self._key(f"of:{tenant or ''}"), name or secrets.token_hex(8)
        now = self._clock.now()
        self._client.call("ZREMRANGEBYSCORE", key, "-inf", now)
        if self._client.call("ZCARD", key) + times > MOST_WAITING:
            detail = f"At most {MOST_WAITING} faults may wait at once. Each waits 10 minutes."
            raise Refusal("sandbox_limit", detail)
        latest = self._client.call("ZRANGE", key, -1, -1, "WITHSCORES")
        until = max(now + KEPT, millis(latest[1]) + 1 if latest else 0)
        members = (orjson.dumps([name, number, *fault]) for number in range(times))
        self._client.call("ZADD", key, *(part for member in members for part in (until, member)))
        self._client.call("PEXPIREAT", key, until)

    def take(self, tenant: str | None, scope: str, operation: str) -> Fault | None:
        key = self._key(f"of:{tenant or ''}")
        for member in self._client.call("ZRANGEBYSCORE", key, self._clock.now(), "+inf"):
            fault = Fault(*orjson.loads(member)[2:])
            fits = fault.scope == scope and fault.operation in (None, operation)
            # If two requests race for a fault, only the one whose ZREM succeeds gets it.
            if fits and self._client.call("ZREM", key, member):
                return fault
        return None

    def receipt(self, name: str) -> bytes | None:
        stored: bytes | None = self._client.call("GET", self._key(f"receipt:{name}"))
        return stored

    def keep_receipt(self, name: str, receipt: str) -> None:
        self._client.call("SET", self._key(f"receipt:{name}"), receipt, "PX", KEPT)

    def _key(self, name: str) -> str:
        return self._keys.of_name(name).limit(f"faults:{name}")
