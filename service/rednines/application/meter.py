"""Counts a request against its caller's rate limits, and as a sign that its player is present."""

import math
from collections.abc import Callable
from contextlib import suppress

from rednines.access.callers import Caller, Role
from rednines.access.tokens import digest
from rednines.application.service import Service
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.store.games import Visit
from rednines.store.limits import WHOSE_LENGTH, Quota, RateLimited
from rednines.table.game import Game

_KINDS_OF_LIMIT = {
    Role.SEAT: "token",
    Role.HOST: "token",
    Role.TENANT: "tenant",
    Role.ANYONE: "address",
}


def quota_of(service: Service, what: str, caller: Caller) -> Quota | None:
    """The caller's limit on "requests", "games" or "streams", if it has one."""
    limits = service.tenants.roster.limits(caller.tenant)
    if limits is None:
        return None
    kind = _KINDS_OF_LIMIT[caller.role]
    whose = caller.id if caller.has_token else digest(f"{kind} {caller.id}")
    return Quota(what, whose[:WHOSE_LENGTH], getattr(limits, f"{kind}_{what}"))


def size_of(game: Game) -> int:
    """The game's cost against the limit on new games. Four seats and four rounds cost 1."""
    return math.ceil(len(game.seats) * game.rules.rounds / 16)


class Meter:
    """Counts one request against the rate limits. Raises RateLimited if one is exceeded."""

    def __init__(self, service: Service, address: Callable[[], str]) -> None:
        self._service = service
        self._address = address  # a function, since few requests need it
        self._counted: set[Quota] = set()

    def load(self, tx: Transaction) -> None:
        """Load the game. That Redis call also counts a token's request and a seat's presence."""
        if not tx.caller.has_token:
            self.count("requests", tx.caller)
        try:
            tx.load(self._visit(tx.caller))
        except Refusal as refusal:
            if tx.caller.has_token and not isinstance(refusal, RateLimited):
                self.count_wrong_credential()
            raise

    def count(self, what: str, caller: Caller | None = None, cost: int = 1) -> None:
        """Charge the caller's limit, or else the address's, once even if the command is retried."""
        quota = quota_of(self._service, what, caller or Caller(Role.ANYONE, self._address()))
        if quota and quota not in self._counted:
            self._counted.add(quota)
            self._service.store.limiter.spend(quota, cost=cost)

    def count_wrong_credential(self) -> None:
        """Count a wrong key or token against the client's address: made-up ones cost nothing."""
        with suppress(Unavailable):  # The credential is wrong whether or not Redis answers.
            self.count("requests")

    def _visit(self, caller: Caller) -> Visit | None:
        now = self._service.clock.now()
        if caller.has_token:
            quota = quota_of(self._service, "requests", caller)
            if quota or caller.role is Role.SEAT:
                return Visit(caller.id[:WHOSE_LENGTH], None, quota, now)
        elif caller.tenant and caller.acts_as is not None and not caller.is_staff:
            return Visit(f"@{caller.tenant}", caller.acts_as, None, now)
        return None
