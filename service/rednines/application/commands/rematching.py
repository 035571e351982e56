"""Asking for a rematch, and declining one."""

import secrets

from rednines.access.callers import Caller, Role
from rednines.access.tokens import Grant, digest, family_of, new_rematch_id
from rednines.application.answers import secret_changed
from rednines.application.rate_limits import RateLimits
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.table import allowances, checks, rematches
from rednines.table.events import Change
from rednines.table.game import Game, TokenHash


def request(tx: Transaction, limits: RateLimits, address: str) -> None:
    seat = tx.access.seat
    rematches.check_possible(tx.game)
    loaded = tx.load_rematch()
    if loaded and not rematches.was_called_off(loaded.game):
        old, new = Change(tx.game), Change(loaded.game)
    else:
        loaded, new_id = None, new_rematch_id(tx.game.id)
        old, new = rematches.offer(tx.game, tx.now, new_id, secrets.token_hex(32))
        old = allowances.spend(old, allowances.REMATCHES, seat)
        _count_as_a_new_game(tx, limits, address)
    token_hash = tx.signer.new_token_hash(new.game.id, seat)
    taken = rematches.accept(tx.game, new.game, tx.now, seat, token_hash)
    tx.save(old)
    tx.save_rematch(loaded, Change(taken.game, new.events + taken.events))
    tx.hand_over(seat, _token_hash_in(taken.game, seat, tx))


def decline(tx: Transaction) -> None:
    seat = tx.access.seat
    loaded = tx.load_rematch()
    if loaded is None:
        raise no_rematch()
    tx.save(Change(tx.game))
    tx.save_rematch(loaded, rematches.decline(loaded.game, tx.now, seat, tx.actor(seat)))


def no_rematch() -> Refusal:
    return Refusal("not_found", "This game has no rematch now. A player may ask for one.")


def _count_as_a_new_game(tx: Transaction, limits: RateLimits, address: str) -> None:
    if tx.game.tenant is None:
        limits.spend(Caller(Role.ANYONE, address), "games")
        return
    if tx.access.caller.role is Role.SEAT:
        # Each rematch has new tokens, so a game and all its rematches count as one token.
        limits.spend(Caller(Role.SEAT, family_of(tx.game.id)), "games")
    limits.spend(Caller(Role.TENANT, tx.game.tenant), "games")


def _token_hash_in(rematch: Game, number: int, tx: Transaction) -> TokenHash:
    """The seat's token in the rematch, provided that the caller may have it."""
    seat = checks.human_at(rematch, number)
    assert seat.token_hash
    nonce, stored_digest = seat.token_hash
    if nonce != seat.rematch_nonce and tx.access.caller.role is not Role.TENANT:
        raise Refusal("unauthorized", "Your token in the rematch was reissued. Use the new one.")
    if stored_digest != digest(tx.signer.token(rematch.id, Grant(number, nonce))):
        raise secret_changed()
    return seat.token_hash
