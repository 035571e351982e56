"""Pausing, resuming, aborting and deleting a game, and changing its options."""

from rednines.access.callers import NoSuchGame, Role
from rednines.access.policies import lacks_access, require_key
from rednines.application.transaction import Transaction
from rednines.settings import Access
from rednines.store.format import Unreadable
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
        if tx.caller.is_staff:
            raise lacks_access(tx.caller, Access.FULL)
    change = management.change_options(tx.game, tx.now, changes, tx.actor())
    allowances.spend(change, allowances.UPDATES, tx.caller_name)
    tx.save(change)


def delete(tx: Transaction) -> None:
    """It runs the transaction itself, since a tenant may delete a game that cannot be loaded."""
    try:
        tx.run(Transaction.delete)
    except Unreadable as error:
        store, tenant = tx.service.store, tx.caller.tenant
        # Without the game's state, no token can be recognised and no `If-Match` can be judged.
        if error.is_newer or tx.if_match or not tenant:
            raise
        if not store.index.is_of_tenant(error.game_id, tenant):
            raise NoSuchGame from None
        store.games.delete(error.game_id)
