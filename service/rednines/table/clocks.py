"""A turn's clock. Time that a player has used stays used, however often the clock stops."""

from typing import NamedTuple

from rednines.rules.refusal import Refusal
from rednines.table.events import Change
from rednines.table.game import Game, Millis

# When a stopped clock restarts, the time left is raised to at least this, once per turn.
LEAST_TIME: Millis = 5000
# After an outage a player gets the turn's length again, but no more than this.
LONGEST_GRACE: Millis = 30_000
# If the service's clock jumps by more than this, the clock is taken to have been set.
LEAST_STEP: Millis = 1000
# The times at which a test may freeze a game's clock: the years 1971 to 2199. Zero would mean
# "not frozen", and lists of games sort by times of at most 13 digits.
_FROZEN_TIMES = range(31_536_000_000, 7_258_118_400_000)


class Interruptions(NamedTuple):
    """Outages and clock changes of the service, which must not cost any player their time."""

    recovered_at: Millis = 0  # the end of the last outage
    stepped_at: Millis = 0  # when the service's clock last jumped forward
    step: Millis = 0  # the size of that jump
    is_held: int = False  # true while the operator suspends all timeouts (`rednines clocks hold`)


def reset(change: Change) -> None:
    """Clear the turn's clock, so that the next `start` gives a full turn's time."""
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
    """Extend a deadline that has passed, if an outage or a clock jump took the player's time.

    No event is added, so the version stays and a retried play's `expected_version` still matches.
    """
    game = change.game
    if game.deadline is None or game.deadline > change.now:
        return
    whole, started_at = (game.options.turn_seconds or 0) * 1000, game.turn_started_at or 0
    change.update(deadline=allowed_until(game.deadline, started_at, whole, interruptions))


def allowed_until(
    deadline: Millis, started_at: Millis, whole: Millis, interruptions: Interruptions
) -> Millis:
    """Return the deadline of a wait of length `whole`, extended for any outage or clock jump."""
    recovered_at, stepped_at, step, _ = interruptions
    if started_at < recovered_at:
        deadline = max(deadline, recovered_at + min(whole, LONGEST_GRACE))
    if started_at < stepped_at:
        deadline = max(deadline, min(started_at + step, stepped_at) + whole)
    return deadline


def undo_step_back(change: Change) -> None:
    """If the service's clock was set back, restart any turn or break that began in the future."""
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
    """Whether a returning player's clock is not running, or has less than the minimum left."""
    if game.options.turn_seconds is None:
        return False
    return game.deadline is None or max(0, game.deadline - now) < _least_time(game)
