"""Which limit applies to which caller."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rednines.access.callers import Caller, Role
from rednines.access.tokens import digest
from rednines.application import clock
from rednines.store.connection.base import Unavailable
from rednines.store.limits import WHOSE_LENGTH, Limiter, Quota
from rednines.table.game import Millis
from rednines.tenants import Tenants

# How long an open stream or long poll counts without being renewed. A long poll is shorter.
LEASE: Millis = 45_000
_KINDS = {Role.ANYONE: "address", Role.TENANT: "tenant"}


class RateLimits:
    """`what` is "requests", "games" or "streams"."""

    def __init__(self, limiter: Limiter, tenants: Tenants) -> None:
        self._limiter = limiter
        self._tenants = tenants

    def quota(self, caller: Caller, what: str) -> Quota | None:
        limits = self._tenants.roster.limits(caller.tenant)
        if limits is None:
            return None
        kind = _KINDS.get(caller.role, "token")
        whose = caller.id if kind == "token" else digest(f"{kind} {caller.id}")
        return Quota(what, whose[:WHOSE_LENGTH], getattr(limits, f"{kind}_{what}"))

    def spend(self, caller: Caller, what: str) -> None:
        if quota := self.quota(caller, what):
            self._limiter.spend(quota)

    @contextmanager
    def open_stream(self, caller: Caller) -> Iterator[Callable[[], None]]:
        """Count a stream or long poll while it is open. Gives the function to renew its lease."""
        quota = self.quota(caller, "streams")
        if quota is None:
            yield lambda: None
            return
        lease = secrets.token_hex(8)

        def renew() -> None:
            self._limiter.hold(quota, lease, clock.now(), LEASE)

        renew()
        try:
            yield renew
        finally:
            with suppress(Unavailable):  # The lease runs out by itself.
                self._limiter.release(quota, lease)
