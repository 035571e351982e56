"""The sandbox's commands. Each changes a game in one commit, however many turns it plays."""

import math
from collections.abc import Callable, Iterable

from rednines.application.commands import create
from rednines.application.idempotency import Receipt
from rednines.application.meter import Meter
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.sandbox import states, steps
from rednines.sandbox.faults import Fault, Faults, scope_of
from rednines.slices import in_slices
from rednines.table.events import Change

Command = Callable[[Transaction], None]

# A command is retried when another commit comes first. In a game with running bots or clocks that
# can happen on every attempt, so no new attempt starts after this time.
_TRYING_SECONDS = 2


def advance_clock(seconds: float) -> Command:
    return _in_one_commit(lambda tx: steps.advance_clock(tx.game, round(seconds * 1000)))


def autoplay(turns: int | None, until: str | None) -> Command:
    return _in_one_commit(lambda tx: steps.autoplay(tx.game, tx.now, turns, until))


def drop_streams(tx: Transaction) -> None:
    """Increment `disconnections`. The game's streams and long polls see the change, and end."""
    tx.save(Change(replace(tx.game, disconnections=tx.game.disconnections + 1)))


def set_up(
    tx: Transaction, meter: Meter, name: str, seats: int, operation: str | None, has_game: bool
) -> None:
    """Create a game in a named state (a test scenario), and queue any fault that the state injects.

    `operation` limits the fault to one operation. `has_game` says if its path has a game id.
    """
    state = states.named(name)
    create(
        tx,
        meter,
        state.seats(seats),
        state.all_options(),
        seed=states.SEED,
        position=state.position(seats),
        frozen_at=states.TIME,
    )
    (created,) = tx.changes
    steps.as_one(created, state.then(created.game))
    if state.fault:
        fault = Fault(state.fault, created.game.id if has_game else scope_of(tx.caller), operation)
        Faults(tx.service).add(tx.caller.tenant, fault, 1)


def add_fault(
    tx: Transaction, kind: str, operation: str | None, times: int, seconds: float
) -> None:
    """Queue a fault. The record that detects a retry has its own Redis key and expiry."""
    tenant = tx.game.tenant if tx.has_game else tx.caller.tenant
    scope = tx.game.id if tx.has_game else scope_of(tx.caller)
    faults, key = Faults(tx.service), tx.key
    if key and (receipt := faults.receipt(key.field)):
        tx.receipt, tx.is_repeat = key.check_repeat(receipt), True
        return
    fault = Fault(kind, scope, operation, seconds)
    faults.add(tenant, fault, times, key.field if key else "")
    if key:
        faults.keep_receipt(key.field, key.encode(Receipt()))


def _in_one_commit(changes: Callable[[Transaction], Iterable[Change]]) -> Command:
    give_up_at = math.inf

    def command(tx: Transaction) -> None:
        nonlocal give_up_at
        now = tx.service.clock.monotonic()
        if now > give_up_at:
            raise Refusal(
                "sandbox_limit",
                f"For {_TRYING_SECONDS} s the game kept changing before this was done. Ask for "
                "less at a time, or give the game a `frozen_time` and its bots a `bot_delay_ms`.",
            )
        give_up_at = min(give_up_at, now + _TRYING_SECONDS * 1000)
        change = Change(tx.game)
        # Mark the events as automatic, so that they do not carry the name of the caller's API key.
        change.automatic_after = tx.game.version
        tx.save(steps.as_one(change, in_slices(changes(tx))))

    return command
