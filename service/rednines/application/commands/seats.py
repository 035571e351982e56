"""Joining, getting ready, starting, leaving, and new tokens."""

from rednines.access.policies import require_key
from rednines.access.tokens import Grant, digest
from rednines.application.commands.playing import own_seat_only
from rednines.application.transaction import Transaction
from rednines.rules.values import replace
from rednines.table import allowances, erasure, seating
from rednines.table.game import Actor, Seat


def join(tx: Transaction, player: Seat, wanted_seat: int | None) -> None:
    require_key(tx.caller, external_id=player.external_id)
    seat = seating.seat_for(tx.game, wanted_seat, player.external_id)
    token_hash = tx.signer.new_token_hash(tx.game.id, seat)
    change = seating.join(tx.game, tx.now, seat, replace(player, token_hash=token_hash))
    has_key = tx.caller.tenant is not None
    if joiner := player.external_id if has_key else tx.address():
        # Too short a hash to find the player or the address from.
        whose = digest(f"{tx.game.id} {joiner}")[:3]
        allowances.spend(change, allowances.JOINS_BY_ONE, whose)
    allowances.spend(change, allowances.JOINS, "tenant" if has_key else "public")
    tx.save(change)
    tx.hand_over(Grant(seat, token_hash.nonce))


def mark_ready(tx: Transaction, entropy: str | None) -> None:
    tx.save(seating.mark_ready(tx.game, tx.now, tx.acting_seat(), entropy))


def start(tx: Transaction) -> None:
    tx.save(seating.start(tx.game, tx.now))


def leave(tx: Transaction, seat: int, expected_version: int | None) -> None:
    by = tx.actor(seat)
    if by is Actor.OTHER_PLAYER:
        raise own_seat_only(tx)
    tx.save(seating.leave(tx.game, tx.now, seat, by, expected_version))


def erase(tx: Transaction, seat: int, expected_version: int | None) -> None:
    require_key(tx.caller, erase=True)
    tx.save(erasure.erase_seat(tx.game, tx.now, seat, expected_version))


def reissue_token(tx: Transaction, seat: int) -> None:
    token_hash = tx.signer.new_token_hash(tx.game.id, seat)
    change = seating.reissue(tx.game, tx.now, seat, token_hash)
    allowances.spend(change, allowances.TOKENS, seat)
    tx.save(change)
    tx.hand_over(Grant(seat, token_hash.nonce))
