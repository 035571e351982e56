"""Removing a player's name and id from a game. A player who is still playing leaves it too."""

from rednines.rules.values import replace
from rednines.table import checks, seating, turns
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Millis


def erase_player(game: Game, now: Millis, external_id: str) -> Change:
    seats = [number for number, seat in enumerate(game.seats) if seat.external_id == external_id]
    return _erase(game, now, seats, {external_id})


def erase_seat(game: Game, now: Millis, number: int, expected_version: int | None) -> Change:
    """Erase the seat's player or, if it has none now, those who have left it."""
    seat = checks.seat_at(game, number)
    checks.version(game, expected_version)
    if seat.kind in (Kind.HUMAN, Kind.RESERVED) or seat.left:
        return _erase(game, now, [number], {seat.external_id})
    if ids := {former.external_id for former in game.former_players if former.seat == number}:
        return _erase(game, now, [], {*ids})
    raise checks.not_human(number, seat)


def _erase(game: Game, now: Millis, seats: list[int], ids: set[str | None]) -> Change:
    others = tuple(former for former in game.former_players if former.external_id not in ids)
    change = Change(replace(game, former_players=others), now)
    change.erases = True
    for number in seats:
        change.update_seat(number, name=None, external_id=None, token_hash=None, erased=True)
        # If the game is over, the seat is not vacated, so the result does not change.
        if not change.game.is_over and not game.seats[number].left:
            seating.vacate(change, number, Actor.PLATFORM)
    return turns.go_on(change) if change.game.version > game.version else change
