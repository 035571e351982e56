"""The unit of work. Every change is loaded, checked and committed here; a read skips the commit."""

import random
import time
from collections.abc import Callable
from functools import cached_property
from typing import Concatenate, ParamSpec

from rednines import slices
from rednines.access import policies
from rednines.access.callers import SERVICE, Caller, NoSuchGame, recognise
from rednines.access.policies import Policy
from rednines.access.tokens import GAME_ID, Grant, Signer
from rednines.application import etags
from rednines.application.idempotency import IdempotencyKey, Receipt, secret_changed
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.store.games import Visit
from rednines.store.snapshots import Snapshot
from rednines.table import expiry
from rednines.table.checks import human_at
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Millis
from rednines.table.view import SPECTATOR, Viewer

Arguments = ParamSpec("Arguments")

_ATTEMPTS = 40
_HUMAN = Kind.HUMAN


class Transaction:
    """One caller's read or change of one game, or its creation of a game.

    A command gets the transaction, applies the game logic in `table/`, and calls `save`. Nothing is
    written until the command has returned. If another commit came first, the command runs again.
    """

    def __init__(
        self, service: Service, caller: Caller, policy: Policy, game_id: str | None
    ) -> None:
        self.service = service
        self.caller = caller
        self.game_id = game_id
        self.key: IdempotencyKey | None = None
        self.if_match: str | None = None
        self.viewer: Viewer = SPECTATOR
        self.receipt = Receipt()
        self.is_repeat = False
        self.has_committed = False  # stays False if the command changed nothing
        self.changes: list[Change] = []
        self._policy = policy
        self._snapshot: Snapshot | None = None
        self._stored_receipt: bytes | None = None
        self._loaded: dict[str, Snapshot] = {}  # the commit fails if any of these has changed

    def load(self, visit: Visit | None = None) -> None:
        """Load the game and any receipt (a retried request's stored outcome), and set `viewer`."""
        games, field = self.service.store.games, self.key.field if self.key else ""
        if self.game_id is None:
            if field:
                self._snapshot, self._stored_receipt = games.load_created_by(field)
            return
        if not GAME_ID.fullmatch(self.game_id):
            raise NoSuchGame("That is not a game's id. Send the `id` of a game, whole.")
        snapshot, receipt = games.load_with_receipt(self.game_id, field, visit)
        if snapshot is None:
            raise NoSuchGame
        if not (receipt and self._policy.outlives_token):
            self.viewer = recognise(snapshot.game, self.caller)
        self._snapshot, self._stored_receipt = snapshot, receipt

    def check(self) -> None:
        self._policy.check(self.game if self.has_game else None, self.caller)
        if (seat := self.caller.acts_as) is not None:
            policies.require_key(self.caller, seat=seat)
            human_at(self.game, seat)

    def run(
        self,
        command: Callable[Concatenate["Transaction", Arguments], None],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> None:
        """After `load`: check, decide and commit. If another commit came first, start again."""
        for attempt in range(_ATTEMPTS):
            if self.key and self._stored_receipt:
                self.receipt, self.is_repeat = self.key.check_repeat(self._stored_receipt), True
                return
            self.check()
            if self.if_match and self.has_game:
                etags.check_if_match(self.if_match, self.snapshot)
            if self.has_automatic_turns:
                slices.give_way()
            self._begin()
            command(self, *arguments, **named)
            if self._commit():
                return
            self.service.metrics.conflicts.inc()
            if attempt > 1:
                time.sleep(random.uniform(0, 0.001 * attempt))
            self.load()
        raise Unavailable("a game is changing too fast")

    @property
    def has_game(self) -> bool:
        return self._snapshot is not None

    @property
    def has_automatic_turns(self) -> bool:
        """Whether a change may also play the turns of bots or away seats, which takes CPU time."""
        if self._snapshot and not self._snapshot.game.options.bot_delay_ms:
            for seat in self._snapshot.game.seats:
                if seat.away or seat.kind is not _HUMAN:
                    return True
        return False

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
        assert self._snapshot
        return self._snapshot.game

    @cached_property
    def signer(self) -> Signer:
        return self.service.signer()

    def acting_seat(self) -> int:
        if self.viewer.seat is None:
            detail = "An API key acts for a player only with ?seat=N. Name the seat."
            raise Refusal("forbidden", detail)
        return self.viewer.seat

    def actor(self, seat: int | None = None) -> Actor:
        """How an event about `seat` names the caller. With no seat, the event is about the game."""
        return self.caller.actor(is_own_seat=seat in (None, self.viewer.seat))

    @property
    def caller_name(self) -> str:
        """The caller's name within this game: the number of its seat, or else its role."""
        return str(self.caller.role) if self.viewer.seat is None else str(self.viewer.seat)

    def load_other(self, game_id: str | None) -> Game | None:
        """Load a second game to change, such as the rematch. Both need one Redis hash tag."""
        loaded = game_id and self.service.store.games.load(game_id)
        if loaded:
            self._loaded[loaded.game.id] = loaded
        return loaded.game if loaded else None

    def save(self, *changes: Change) -> None:
        """Add changes to the commit. Pass this game's change first, then any to its rematch."""
        self.changes += changes

    def delete(self) -> None:
        self._is_deleted = True

    def hand_over(self, *grants: Grant) -> None:
        """Record which tokens of the last saved game the answer gives, so a retry gets them too."""
        other_game = self.changes[-1].game.id if len(self.changes) > 1 else ""
        self.receipt = Receipt(self.signer.id, grants, other_game)

    def tokens(self, game_id: str) -> dict[int | None, str]:
        """Derive the answer's tokens from the receipt, by seat. The host's has the key `None`."""
        if self.receipt.signer_id != self.signer.id:
            raise secret_changed()
        return {grant.seat: self.signer.token(game_id, grant) for grant in self.receipt.grants}

    def _begin(self) -> None:
        self.real_time = self.service.now()
        self.now = self.game.time_at(self.real_time) if self._snapshot else self.real_time
        self.changes, self.receipt, self._is_deleted = [], Receipt(), False
        self._loaded = {self.game.id: self._snapshot} if self._snapshot else {}

    def _commit(self) -> bool:
        """Write the saved changes. Returns False if another commit came first."""
        games = self.service.store.games
        if self._is_deleted:
            return games.delete(self.game.id, self.snapshot.commit)
        for change in self.changes:
            before = self._loaded.get(change.game.id)
            lifetime = self.service.tenants.roster.game_ttl_seconds(change.game.tenant) * 1000
            expiry.keep_alive(change, before.game if before else None, self.real_time, lifetime)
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


def load_game(service: Service, game_id: str) -> Transaction:
    """Load a game for a change that the service itself makes, as in a job."""
    tx = Transaction(service, SERVICE, policies.INTERNAL, game_id)
    tx.load()
    return tx


def change_game(
    service: Service, game_id: str, decide: Callable[[Game, Millis], Change]
) -> Transaction | None:
    """Commit the change that `decide` returns, as the service. Returns None if the game is gone."""
    try:
        tx = load_game(service, game_id)
        tx.run(lambda tx: tx.save(decide(tx.game, tx.now)))
    except NoSuchGame:
        return None
    return tx
