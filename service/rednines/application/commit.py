"""The one path for every change: load, decide, commit; and on a lost race, all three again."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rednines.access.tokens import Signer
from rednines.application import clock
from rednines.application.admission import Access, Admission
from rednines.application.idempotency import Receipt, check_repeat
from rednines.application.transaction import Transaction
from rednines.metrics import Metrics
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.store.games import NO_RECEIPT, NewReceipt, Snapshot, Write
from rednines.store.health import shared_secret
from rednines.store.limits import Quota
from rednines.store.redis_store import Store
from rednines.table.events import Change
from rednines.table.game import Game, Millis
from rednines.tenants import Tenants

_ATTEMPTS = 40
_STAGES = {"game_created", "game_started", "game_finished", "game_abandoned"}


class Outcome(NamedTuple):
    """A command that has taken effect, now or at an earlier request."""

    game: Game
    receipt: Receipt
    is_repeat: bool = False
    version: int | None = None  # of the game in the request's path, if the command ran now


class Committer:
    def __init__(
        self,
        store: Store,
        admission: Admission,
        tenants: Tenants,
        metrics: Metrics,
        secret_key: str | None,
    ) -> None:
        self._store = store
        self._admission = admission
        self._tenants = tenants
        self._metrics = metrics
        self._secret_key = secret_key

    def run(
        self,
        access: Access,
        fingerprint: str,
        if_match: str | None,
        command: Callable[..., None],
        *arguments: object,
        **named: object,
    ) -> Outcome:
        """Run a caller's command and commit it. Each new attempt checks the caller again."""
        for attempt in attempts():
            if attempt:
                access = self._admission.admit_again(access)
            if access.stored_receipt:
                return Outcome(access.game, check_repeat(access.stored_receipt, fingerprint), True)
            check_if_match(if_match, access.snapshot)
            transaction = Transaction(
                access, self.now(access.game.id), self._store.games, self.signer
            )
            command(transaction, *arguments, **named)
            receipt = transaction.receipt(fingerprint)
            kept = NewReceipt(access.receipt_field, receipt.encode(), access.party)
            if game := self.commit(transaction.writes, transaction.now, kept, access.unspent_quota):
                return Outcome(game, receipt, version=transaction.writes[0].change.game.version)
        raise AssertionError("attempts() ends by raising")

    def apply(self, game_id: str, decide: Callable[[Game, Millis], Change]) -> Write | None:
        """Change a game with no caller to check and no receipt. None if the game is gone."""
        for _ in attempts():
            loaded, _receipt = self._store.games.load(game_id)
            if loaded is None:
                break
            now = self.now(game_id)
            write = Write(loaded, decide(loaded.game, now))
            if self.commit([write], now):
                return write
        return None

    def commit(
        self,
        writes: Sequence[Write],
        now: Millis,
        receipt: NewReceipt = NO_RECEIPT,
        quota: Quota | None = None,
    ) -> Game | None:
        """The last game as committed, or None if another commit came first."""
        games = self._store.games
        if writes[0].loaded and all(write.changes_nothing for write in writes):
            is_done = not receipt.field or games.keep_receipt(writes[0].loaded, receipt)
            return writes[-1].change.game if is_done else None
        writes = [self._with_expiry(write, now) for write in writes]
        snapshot = games.commit(writes, now, receipt, quota)
        if snapshot is None:
            self._metrics.conflicts.inc()
            return None
        for write in writes:
            self._count(write.change)
        return snapshot.game

    def now(self, game_id: str) -> Millis:
        if not clock.is_set:
            clock.set_by(partial(self._store.queues.time, self._store.keys.of_game(game_id)))
        return clock.now()

    def signer(self) -> Signer:
        if self._secret_key:
            return Signer(self._secret_key.encode())
        # Read each time: a worker that kept it would disagree with the others if Redis lost it.
        return Signer(shared_secret(self._store.client, self._store.keys))

    def _with_expiry(self, write: Write, now: Millis) -> Write:
        """A game's lifetime starts again with each event, but not with an erasure."""
        game, events = write.change
        before = write.loaded and write.loaded.game
        if not events and before and before.deadline == game.deadline:
            return write
        busy_until = max(now, game.deadline or 0, game.break_until or 0)
        expires_at = busy_until + self._tenants.roster.game_ttl_seconds(game.tenant) * 1000
        return Write(write.loaded, Change(game._replace(expires_at=expires_at), events))

    def _count(self, change: Change) -> None:
        for event in change.events:
            if event.type in _STAGES:
                stage = event.type.removeprefix("game_")
                self._metrics.games.labels(stage).inc()
                self._metrics.tenant_games.labels(change.game.tenant or "", stage).inc()
            elif event.type == "timed_out":
                self._metrics.timeouts.inc()


def attempts() -> Iterator[int]:
    """Counts the attempts at one change, and pauses between them once several have lost."""
    for attempt in range(_ATTEMPTS):
        if attempt > 2:
            time.sleep(random.uniform(0, 0.001 * attempt))
        yield attempt
    raise Unavailable("a game is changing too fast")


def entity_tag_start(snapshot: Snapshot) -> str:
    """The part of an ETag that names the state. The rest names the viewer."""
    return f'"{snapshot.game.version}-{snapshot.commit}-'


def check_if_match(if_match: str | None, snapshot: Snapshot) -> None:
    # A search also finds the tag in a list, and in the weak form that compressing proxies make.
    if if_match and if_match != "*" and entity_tag_start(snapshot) not in if_match:
        raise precondition_failed()


def precondition_failed() -> Refusal:
    return Refusal(
        "precondition_failed",
        "The game has changed since the ETag in If-Match. Read it again, then decide.",
    )
