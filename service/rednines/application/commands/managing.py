"""Pausing, resuming and aborting a game, and changing its options."""

from rednines.access.callers import Role
from rednines.access.policies import require_key
from rednines.application.transaction import Transaction
from rednines.table import allowances, management


def pause(tx: Transaction) -> None:
    change = management.pause(tx.game, tx.now, tx.actor())
    allowances.spend(change, allowances.PAUSES, tx.caller_name)
    tx.save(change)


def resume(tx: Transaction) -> None:
    if tx.caller.role is Role.SEAT:
        management.check_player_may_resume(tx.game, tx.now)
    tx.save(management.resume(tx.game, tx.now, tx.actor()))


def abort(tx: Transaction) -> None:
    tx.save(management.abort(tx.game, tx.now, tx.actor()))


def update(tx: Transaction, changes: dict[str, bool]) -> None:
    if tx.game.tenant and tx.game.options.sealed and changes.get("sealed") is False:
        # The seal keeps the seed from the host of a tenant's game too.
        require_key(tx.caller, sealed=False)
    change = management.change_options(tx.game, tx.now, changes, tx.actor())
    allowances.spend(change, allowances.UPDATES, tx.caller_name)
    tx.save(change)
