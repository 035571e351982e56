"""Holds: a pause, everyone being away, or a break between rounds. Each stops a game in play.

Commands change only the causes (`paused_at`, `break_until`, a seat's `away` and `ready`). `update`
works out the hold from them, and announces it.
"""

from rednines.table import clocks
from rednines.table.events import Change
from rednines.table.game import Game, Hold, HoldReason, Kind, Status

_PAUSE = Hold(HoldReason.PAUSED)


def update(change: Change) -> None:
    game = change.game
    if game.break_until and (game.break_until <= change.now or _is_ready_to_go_on(game)):
        change.update(break_until=None)
    hold = _hold_of(change.game)
    if hold == game.hold:
        return
    clocks.stop(change)
    change.update(hold=hold, turn_started_at=None)
    by = change.by if _PAUSE in (game.hold, hold) else None
    if hold:
        change.emit("hold_started", reason=hold.reason, until=hold.until, by=by)
    else:
        clear_ready(change)
        change.emit("hold_ended", by=by)


def not_ready(game: Game) -> list[int]:
    """The humans who are at the table and have not said that they are ready."""
    return [
        number
        for number, seat in enumerate(game.seats)
        if seat.kind is Kind.HUMAN and not seat.away and not seat.ready
    ]


def is_in_break(game: Game) -> bool:
    return game.hold is not None and game.hold.reason is HoldReason.BREAK


def clear_ready(change: Change) -> None:
    for number, seat in enumerate(change.game.seats):
        if seat.ready:
            change.update_seat(number, ready=False)


def _hold_of(game: Game) -> Hold | None:
    if game.status is not Status.PLAYING:
        return None
    if game.paused_at is not None:
        return _PAUSE
    if _is_everyone_away(game):
        return Hold(HoldReason.AWAY)
    return Hold(HoldReason.BREAK, game.break_until) if game.break_until else None


def _is_ready_to_go_on(game: Game) -> bool:
    # With everyone away the break stays, so that a player who comes back in time still gets it.
    return not not_ready(game) and not _is_everyone_away(game)


def _is_everyone_away(game: Game) -> bool:
    has_humans = False
    for seat in game.seats:
        if seat.kind is Kind.HUMAN:
            if not seat.away:
                return False
            has_humans = True
    return has_humans
