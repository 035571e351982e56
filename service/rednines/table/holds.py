"""Holds: a pause, everyone being away, or a break between rounds. Each stops a game in play.

Commands change only the causes (`paused_at`, `break_until`, a seat's `away` and `ready`). `update`
works out the hold from them, and announces it in an event.
"""

from rednines.table import clocks
from rednines.table.clocks import Interruptions
from rednines.table.events import Change
from rednines.table.game import Game, Hold, HoldReason, Kind, Millis, Status

_PAUSE = Hold(HoldReason.PAUSED)
# The total time that a game with possible stakes (`must_end`) waits while every player is away.
# If one turn is longer than this, the game waits for the length of a turn.
_LEAST_PATIENCE: Millis = 300_000


def update(change: Change) -> None:
    _time_the_wait(change)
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


def give_up_waiting(change: Change, interruptions: Interruptions) -> None:
    """Stop waiting for players who are all away, once their time to return has run out."""
    game, now = change.game, change.now
    if game.away_since is None or game.away_until is None:
        return
    patience = _patience_left(game)
    if game.away_since > now + clocks.LEAST_STEP:  # The service's clock has stepped back.
        change.update(away_since=now, away_until=now + patience)
    elif game.away_until <= now and not interruptions.is_held:
        until = clocks.allowed_until(game.away_until, game.away_since, patience, interruptions)
        change.update(away_until=until)
        if until <= now:
            _stop_waiting(change, until)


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
    if _waits_for_the_away(game):
        return Hold(HoldReason.AWAY, game.away_until)
    return Hold(HoldReason.BREAK, game.break_until) if game.break_until else None


def _is_ready_to_go_on(game: Game) -> bool:
    # If everyone is away, the break goes on, so that a player who returns in time still has it.
    return not not_ready(game) and not _waits_for_the_away(game)


def _waits_for_the_away(game: Game) -> bool:
    return _is_everyone_away(game) and (not game.must_end or _patience_left(game) > 0)


def _time_the_wait(change: Change) -> None:
    """Start or stop the timer of the wait for away players. It does not run during a pause."""
    game = change.game
    if game.must_end and _waits_for_the_away(game) and game.is_running:
        if game.away_until is None:
            change.update(away_since=change.now, away_until=change.now + _patience_left(game))
    elif game.away_until is not None:
        _stop_waiting(change, game.away_until)


def _stop_waiting(change: Change, until: Millis) -> None:
    """End the wait and add up the time used, so that returning and going again gains nothing."""
    game = change.game
    spent = max(0, _patience_left(game) - max(0, until - change.now))
    change.update(away_since=None, away_until=None, away_time_used=game.away_time_used + spent)


def _patience_left(game: Game) -> Millis:
    """How much longer the game may wait for away players, not counting the present wait."""
    return max(_LEAST_PATIENCE, (game.options.turn_seconds or 0) * 1000) - game.away_time_used


def _is_everyone_away(game: Game) -> bool:
    has_humans = False
    for seat in game.seats:
        if seat.kind is Kind.HUMAN:
            if not seat.away:
                return False
            has_humans = True
    return has_humans
