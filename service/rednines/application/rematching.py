"""Asking for a rematch, and declining one."""

import secrets

from rednines.access.callers import Caller, NoSuchGame, Role
from rednines.access.tokens import Grant, digest, family_of, new_rematch_id
from rednines.application.idempotency import secret_changed
from rednines.application.meter import Meter, size_of
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.table import allowances, checks, rematches
from rednines.table.events import Change
from rednines.table.game import Game, TokenHash


def request(tx: Transaction, meter: Meter) -> None:
    seat = tx.acting_seat()
    rematches.check_possible(tx.game)
    rematch = tx.load_other(tx.game.rematch_id)
    if rematch and not rematches.was_called_off(rematch):
        old, new = Change(tx.game), Change(rematch)
    else:
        new_id = new_rematch_id(tx.game.id)
        old, new = rematches.offer(tx.game, tx.now, new_id, secrets.token_hex(32))
        allowances.spend(old, allowances.REMATCHES, seat)
        _count_as_a_new_game(tx, meter)
    token_hash = tx.signer.new_token_hash(new.game.id, seat)
    taken = rematches.accept(tx.game, new.game, new.game.time_at(tx.now), seat, token_hash)
    taken.events[:0] = new.events
    tx.save(old, taken)
    tx.hand_over(Grant(seat, _token_hash_in(taken.game, seat, tx).nonce))


def requested(tx: Transaction) -> Game:
    """The rematch in which `request` seated the caller. For a retry, it is loaded from Redis."""
    if not tx.is_repeat:
        return tx.changes[-1].game
    # The receipt (the stored outcome of the first request) has no game id if 1.0.0 wrote it.
    loaded = tx.service.store.games.load(tx.receipt.game_id or tx.game.rematch_id or "")
    if loaded is None:
        raise NoSuchGame
    return loaded.game


def decline(tx: Transaction) -> None:
    seat = tx.acting_seat()
    rematch = existing(tx)
    declined = rematches.decline(rematch, rematch.time_at(tx.now), seat, tx.actor(seat))
    tx.save(Change(tx.game), declined)


def existing(tx: Transaction) -> Game:
    if rematch := tx.load_other(tx.game.rematch_id):
        return rematch
    raise Refusal("not_found", "This game has no rematch now. A player may ask for one.")


def _count_as_a_new_game(tx: Transaction, meter: Meter) -> None:
    if tx.game.tenant is None:
        meter.count("games", cost=size_of(tx.game))
        return
    if tx.caller.role is Role.SEAT:
        # Each rematch has new tokens, which would reset a limit per token. So a game and all its
        # rematches share one such limit.
        meter.count("games", Caller(Role.SEAT, family_of(tx.game.id)))
    meter.count("games", Caller(Role.TENANT, tx.game.tenant), size_of(tx.game))


def _token_hash_in(rematch: Game, number: int, tx: Transaction) -> TokenHash:
    """The hash of the seat's token in the rematch. Refuses if the caller may not have the token."""
    seat = checks.human_at(rematch, number)
    assert seat.token_hash
    stored = seat.token_hash
    if stored.nonce != seat.rematch_nonce and tx.caller.role is not Role.TENANT:
        raise Refusal("unauthorized", "Your token in the rematch was reissued. Use the new one.")
    if stored.digest != digest(tx.signer.token(rematch.id, Grant(number, stored.nonce))):
        raise secret_changed()
    return seat.token_hash
