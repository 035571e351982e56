"""The unit of work. Every change takes this one path, and every read takes the start of it."""

import random
import time
from collections.abc import Callable
from functools import cached_property
from typing import Concatenate, ParamSpec

from rednines.access import policies
from rednines.access.callers import SERVICE, Caller, NoSuchGame, Role, recognise
from rednines.access.policies import Policy
from rednines.access.tokens import GAME_ID, Grant, Signer, digest
from rednines.application import etags
from rednines.application.idempotency import IdempotencyKey, Receipt, secret_changed
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.settings import Limits
from rednines.store.connection.base import Unavailable
from rednines.store.faults import Fault, FaultKind, scope_of
from rednines.store.games import Snapshot, Visit
from rednines.store.limits import WHOSE_LENGTH, Quota, RateLimited
from rednines.table.checks import human_at
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Millis
from rednines.table.view import SPECTATOR, Viewer

Arguments = ParamSpec("Arguments")

_ATTEMPTS = 40
_KINDS_OF_LIMIT = {
    Role.SEAT: "token",
    Role.HOST: "token",
    Role.TENANT: "tenant",
    Role.ANYONE: "address",
}


class Transaction:
    """What one caller does with one game, or with none yet.

    A command gets the transaction, decides with `table/`, and calls `save`. Nothing is written
    until the command has returned, and it runs again if another commit came first.
    """

    def __init__(
        self,
        service: Service,
        caller: Caller,
        policy: Policy,
        game_id: str | None,
        address: Callable[[], str] = str,
    ) -> None:
        self.service = service
        self.caller = caller
        self.address = address  # the caller's, which few requests need
        self.key: IdempotencyKey | None = None
        self.if_match: str | None = None
        self.operation: str | None = None  # of a request that may meet a sandbox's fault
        self.fault: Fault | None = None
        self.viewer: Viewer = SPECTATOR
        self.receipt = Receipt()
        self.is_repeat = False
        self.has_committed = False  # stays so if the command changed nothing
        self.changes: list[Change] = []
        self._snapshot: Snapshot | None = None
        self._policy = policy
        self._game_id = game_id
        self._loaded: dict[str, Snapshot] = {}  # the states that a commit must still find
        self._counted: set[Quota] = set()

    def run(
        self,
        command: Callable[Concatenate["Transaction", Arguments], None],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> None:
        for attempt in range(_ATTEMPTS):
            stored_receipt = self._load()
            if self.key and stored_receipt:
                self.receipt, self.is_repeat = self.key.check_repeat(stored_receipt), True
                return
            self._check_permission()
            if self.if_match and self.has_game:
                etags.check_if_match(self.if_match, self.snapshot)
            self._begin()
            command(self, *arguments, **named)
            if self._commit():
                return
            self.service.metrics.conflicts.inc()
            if attempt > 1:
                time.sleep(random.uniform(0, 0.001 * attempt))
        raise Unavailable("a game is changing too fast")

    def read(self) -> None:
        self._load()
        self._check_permission()

    @property
    def has_game(self) -> bool:
        return self._snapshot is not None

    @property
    def snapshot(self) -> Snapshot:
        """The game as it was loaded, and after `run` as it was committed."""
        assert self._snapshot
        return self._snapshot

    @snapshot.setter
    def snapshot(self, later: Snapshot) -> None:
        self._snapshot = later

    @property
    def game(self) -> Game:
        return self.snapshot.game

    @cached_property
    def signer(self) -> Signer:
        return self.service.signer()

    def acting_seat(self) -> int:
        if self.viewer.seat is None:
            detail = "An API key acts for a player only with ?seat=N. Name the seat."
            raise Refusal("forbidden", detail)
        return self.viewer.seat

    def actor(self, seat: int | None = None) -> Actor:
        """Who the caller is to the player in that seat, or with none to the game."""
        return self.caller.actor(is_own_seat=seat in (None, self.viewer.seat))

    @property
    def caller_name(self) -> str:
        """Within the game: the seat that the caller acts for, or else its role."""
        return self.caller.role.value if self.viewer.seat is None else str(self.viewer.seat)

    def quota(self, what: str, caller: Caller) -> Quota | None:
        """The caller's limit on "requests", "games" or "streams", if it has one."""
        limits = self.service.tenants.roster.limits(caller.tenant)
        if limits is None or caller.role is Role.SERVICE:
            return None
        kind = _KINDS_OF_LIMIT[caller.role]
        whose = caller.id if caller.has_token else digest(f"{kind} {caller.id}")
        return Quota(what, whose[:WHOSE_LENGTH], getattr(limits, f"{kind}_{what}"))

    def count(self, what: str, caller: Caller) -> None:
        """Count against a limit, but only once however many attempts it takes."""
        if (quota := self.quota(what, caller)) and quota not in self._counted:
            self._counted.add(quota)
            self.service.store.limiter.spend(quota)

    def load_rematch(self) -> Game | None:
        loaded = self.game.rematch_id and self.service.store.games.load(self.game.rematch_id)
        if loaded:
            self._loaded[loaded.game.id] = loaded
        return loaded.game if loaded else None

    def save(self, *changes: Change) -> None:
        """The game's change first, and then any to its rematch."""
        self.changes += changes

    def delete(self) -> None:
        self._is_deleted = True

    def hand_over(self, *grants: Grant) -> None:
        """Answer with these tokens of the last game saved, now and on each repeat."""
        other_game = self.changes[-1].game.id if len(self.changes) > 1 else ""
        self.receipt = Receipt(self.signer.id, grants, other_game)

    def tokens(self, game_id: str) -> dict[int | None, str]:
        """By seat, with the host's under None. None is stored, so a repeat derives them again."""
        if self.receipt.signer_id != self.signer.id:
            raise secret_changed()
        return {grant.seat: self.signer.token(game_id, grant) for grant in self.receipt.grants}

    def _load(self) -> bytes | None:
        """Count the request, load its game and recognise the caller. Returns the key's receipt."""
        caller, games, field = self.caller, self.service.store.games, self.key and self.key.field
        if not caller.has_token:
            self.count("requests", caller)
        if self._game_id is None:
            if self._has_sandbox(caller.tenant):
                self._meet_fault(caller.tenant, scope_of(caller))
            self._snapshot, receipt = games.load_created_by(field) if field else (None, None)
            return receipt
        try:
            if not GAME_ID.fullmatch(self._game_id):
                raise NoSuchGame("That is not a game's id. Send the `id` of a game, whole.")
            snapshot, receipt = games.load_with_receipt(self._game_id, field or "", self._visit())
            if snapshot is None:
                raise NoSuchGame
            if not (receipt and self._policy.outlives_token):
                self.viewer = recognise(snapshot.game, caller)
        except Refusal as refusal:
            if caller.has_token and refusal.code != "rate_limited":
                # Anyone can make up something like a token, so it counts against their address.
                self.count("requests", Caller(Role.ANYONE, self.address()))
            raise
        self._snapshot = snapshot
        if self._is_in_sandbox(snapshot.game):
            self._meet_fault(snapshot.game.tenant, snapshot.game.id)
        return receipt

    def _meet_fault(self, tenant: str | None, scope: str) -> None:
        """Once in a request. A fault that lets the change through is left to the HTTP layer."""
        operation, self.operation = self.operation, None
        if operation:
            now = self.service.clock.now()
            self.fault = self.service.store.faults.take(tenant, scope, operation, now)
        if self.fault and self.fault.kind == FaultKind.UNAVAILABLE:
            raise Unavailable("a fault of the sandbox")
        if self.fault and self.fault.kind == FaultKind.RATE_LIMITED:
            usual = Quota("requests", "", Limits().token_requests)
            raise RateLimited(self.quota("requests", self.caller) or usual, 1000)

    def _visit(self) -> Visit | None:
        """What the first load counts in its own round trip."""
        caller = self.caller
        if self._snapshot:
            return None
        if caller.has_token:
            quota = self.quota("requests", caller)
            if quota or caller.role is Role.SEAT:
                return Visit(caller.id[:WHOSE_LENGTH], None, quota, self.service.clock.now())
        elif caller.tenant and caller.acts_as is not None and not caller.is_staff:
            return Visit(f"@{caller.tenant}", caller.acts_as, None, self.service.clock.now())
        return None

    def _has_sandbox(self, tenant: str | None) -> bool:
        return self.service.tenants.roster.has_sandbox(tenant)

    def _is_in_sandbox(self, game: Game) -> bool:
        """It was made in one, and its tenant still has it."""
        return game.is_sandbox and self._has_sandbox(game.tenant)

    def _check_permission(self) -> None:
        if self._policy.needs_sandbox and self.has_game:
            policies.require_sandbox(self._is_in_sandbox(self.game))
        self._policy.check(self.game if self.has_game else None, self.caller)
        if (seat := self.caller.acts_as) is not None:
            policies.require_key(self.caller, seat=seat)
            human_at(self.game, seat)

    def _begin(self) -> None:
        self.real_time = self.service.now()
        self.now = self.game.time_at(self.real_time) if self._snapshot else self.real_time
        self.changes, self.receipt, self._is_deleted = [], Receipt(), False
        self._loaded = {self.game.id: self._snapshot} if self._snapshot else {}

    def _commit(self) -> bool:
        """False if another commit came first."""
        games = self.service.store.games
        if self._is_deleted:
            return games.delete(self.game.id, self.snapshot.commit)
        for change in self.changes:
            self._keep_alive(change)
            if self.caller.key_name:
                change.sign(self.caller.key_name)
        key = self.key
        receipt = {"field": key.field, "text": key.encode(self.receipt)} if key else None
        if receipt and not any(change.events for change in self.changes):
            receipt["quiet_caller"] = self.caller_name
        committed = games.commit(self.changes, self._loaded, self.real_time, receipt)
        if committed is None:
            return False
        self._snapshot, self.has_committed = committed, committed is not self._snapshot
        for change in self.changes:
            self.service.metrics.count_events(change)
        return True

    def _keep_alive(self, change: Change) -> None:
        """A game's lifetime starts again with each event, but not with an erasure."""
        game, before = change.game, self._loaded.get(change.game.id)
        if change.events or before is None or before.game.deadline != game.deadline:
            lifetime = self.service.tenants.roster.game_ttl_seconds(game.tenant) * 1000
            busy_until = max(
                self.real_time, game.deadline or 0, game.break_until or 0, game.away_until or 0
            )
            if game.frozen_at:  # Only what players see goes by its own clock.
                busy_until = self.real_time
                change.update(changed_at=self.real_time)
            change.update(expires_at=busy_until + lifetime)


def change_game(
    service: Service, game_id: str, decide: Callable[[Game, Millis], Change]
) -> Transaction | None:
    """A change that the service makes by itself. None if the game is gone."""
    tx = Transaction(service, SERVICE, policies.INTERNAL, game_id)
    try:
        tx.run(lambda tx: tx.save(decide(tx.game, tx.now)))
    except NoSuchGame:
        return None
    return tx
