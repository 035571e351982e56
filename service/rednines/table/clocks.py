"""A turn's clock. Time that a player has used stays used, however often the clock stops."""

from typing import NamedTuple

from rednines.rules.refusal import Refusal
from rednines.table.events import Change
from rednines.table.game import Game, Millis

# When its clock starts again, a turn has at least this much time, but only once.
LEAST_TIME: Millis = 5000
# After an outage a player gets the turn's length again, but no more than this.
LONGEST_GRACE: Millis = 30_000
# The service's clock has stepped if it is off by more than this.
LEAST_STEP: Millis = 1000
# The years 1971 to 2199. Zero stands for no time, and lists sort by a time of 13 digits.
_FROZEN_TIMES = range(31_536_000_000, 7_258_118_400_000)


class Interruptions(NamedTuple):
    """What has happened to the service that no player should pay for."""

    recovered_at: Millis = 0  # the end of the last outage
    stepped_at: Millis = 0  # when its clock last stepped forward,
    step: Millis = 0  # and how far
    is_held: int = False  # whether the operator holds the clocks


def reset(change: Change) -> None:
    """The next start gives the whole time."""
    if change.game.options.turn_seconds:
        change.update(deadline=None, time_left=None, was_time_raised=False)


def stop(change: Change) -> None:
    if (deadline := change.game.deadline) is not None:
        change.update(deadline=None, time_left=max(0, deadline - change.now))


def start(change: Change) -> None:
    game = change.game
    if game.options.turn_seconds is None:
        return
    left = game.options.turn_seconds * 1000 if game.time_left is None else game.time_left
    if left < (least := _least_time(game)):
        left = least
        change.update(was_time_raised=True)
    change.update(deadline=change.now + left, time_left=None)


def allow_for(change: Change, interruptions: Interruptions) -> None:
    """Move a deadline that has come, if the player has not had the time that it stood for.

    There is no event, so that a play that is being retried with `expected_version` still fits.
    """
    game = change.game
    if game.deadline is None or game.deadline > change.now:
        return
    whole, started_at = (game.options.turn_seconds or 0) * 1000, game.turn_started_at or 0
    change.update(deadline=allowed_until(game.deadline, started_at, whole, interruptions))


def allowed_until(
    deadline: Millis, started_at: Millis, whole: Millis, interruptions: Interruptions
) -> Millis:
    """When a time of that length really ends, given what has interrupted it since it started."""
    recovered_at, stepped_at, step, _ = interruptions
    if started_at < recovered_at:
        deadline = max(deadline, recovered_at + min(whole, LONGEST_GRACE))
    if started_at < stepped_at:
        deadline = max(deadline, min(started_at + step, stepped_at) + whole)
    return deadline


def undo_step_back(change: Change) -> None:
    """After the service's clock has stepped back, whatever began in its future begins now."""
    game, now = change.game, change.now
    if (game.turn_started_at or 0) > now + LEAST_STEP:
        whole = (game.options.turn_seconds or 0) * 1000
        change.update(turn_started_at=now, deadline=game.deadline and now + whole)
    if (game.break_until or 0) > (longest := now + game.options.break_seconds * 1000) + LEAST_STEP:
        change.update(break_until=longest)


def check_frozen_time(time: Millis) -> None:
    if time not in _FROZEN_TIMES:
        raise Refusal("sandbox_limit", "A frozen clock must stay within the years 1971 to 2199.")


def _least_time(game: Game) -> Millis:
    return 0 if game.was_time_raised else min(LEAST_TIME, (game.options.turn_seconds or 0) * 1000)


def needs_restart(game: Game, now: Millis) -> bool:
    """Whether a player who comes back needs a clock, or has less than the least time on it."""
    if game.options.turn_seconds is None:
        return False
    return game.deadline is None or max(0, game.deadline - now) < _least_time(game)
