"""What a command works with: the game, the caller and the time, and a place for its changes."""

from collections.abc import Callable
from functools import cached_property

from rednines.access.callers import Role
from rednines.access.tokens import Grant, Signer
from rednines.application.admission import Access
from rednines.application.idempotency import Receipt
from rednines.store.games import GameStore, Snapshot, Write
from rednines.table import allowances
from rednines.table.events import Change
from rednines.table.game import Actor, Millis, TokenHash

_ACTORS = {Role.HOST: Actor.HOST, Role.TENANT: Actor.PLATFORM}


class Transaction:
    """One attempt at a command. Nothing is written until the command has returned."""

    def __init__(
        self, access: Access, now: Millis, games: GameStore, new_signer: Callable[[], Signer]
    ) -> None:
        self.access = access
        self.game = access.snapshot.game
        self.now = now
        self.writes: list[Write] = []
        self._games = games
        self._new_signer = new_signer
        self._grant: Grant | None = None

    @cached_property
    def signer(self) -> Signer:
        return self._new_signer()

    def actor(self, seat: int | None = None) -> Actor:
        """Who the caller is to the player in that seat."""
        own = Actor.PLAYER if self.access.viewer.seat == seat else Actor.OTHER_PLAYER
        return _ACTORS.get(self.access.caller.role, own)

    def save(self, change: Change, allowance: allowances.Allowance | None = None) -> None:
        """Keep a change to the game. With an allowance, it counts against the caller's own."""
        if allowance:
            change = allowances.spend(change, allowance, self.access.party)
        self.writes.append(Write(self.access.snapshot, change))

    def load_rematch(self) -> Snapshot | None:
        return self._games.load_if_named(self.game.rematch_id)

    def save_rematch(self, loaded: Snapshot | None, change: Change) -> None:
        """Call it after `save`. The answer is then about the rematch."""
        self.writes.append(Write(loaded, change))

    def hand_over(self, seat: int, token_hash: TokenHash) -> None:
        """Answer with the seat's token, now and on each repeat."""
        self._grant = Grant(seat, token_hash.nonce)

    def receipt(self, fingerprint: str) -> Receipt:
        if self._grant is None:
            return Receipt(fingerprint)
        other_game = self.writes[-1].change.game.id if len(self.writes) > 1 else ""
        return Receipt(fingerprint, self.signer.id, (self._grant,), other_game)
