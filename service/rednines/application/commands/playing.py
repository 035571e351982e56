"""Plays, and players who step away from the table."""

from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.rules.round import Cards
from rednines.table import absence, allowances, turns
from rednines.table.game import Actor


def play(tx: Transaction, cards: Cards, ends_turn: bool, expected_version: int | None) -> None:
    by = Actor.PLATFORM if tx.caller.tenant else None
    tx.save(turns.play(tx.game, tx.now, tx.acting_seat(), cards, ends_turn, expected_version, by))


def mark_away(tx: Transaction, seat: int) -> None:
    by = tx.actor(seat)
    if by is Actor.OTHER_PLAYER and not tx.game.options.players_manage:
        raise own_seat_only(tx)
    change = absence.mark_away(tx.game, tx.now, seat, by)
    # For each seat apart, so that one bad connection cannot use up a platform's share for the rest.
    allowances.spend(change, allowances.ABSENCES, f"{tx.caller_name}/{seat}")
    tx.save(change)


def mark_back(tx: Transaction, seat: int) -> None:
    if tx.actor(seat) is Actor.OTHER_PLAYER:
        raise own_seat_only(tx)
    tx.save(absence.mark_back(tx.game, tx.now, seat))


def own_seat_only(tx: Transaction) -> Refusal:
    seat = tx.acting_seat()
    return Refusal("forbidden", f"This token can do that for seat {seat} only.", seat=seat)
