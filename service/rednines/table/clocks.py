"""A turn's clock. Time that a player has used stays used, however often the clock stops."""

from rednines.table.events import Draft
from rednines.table.game import Game, Millis

# When its clock starts again, a turn has at least this much time, but only once.
LEAST_TIME: Millis = 5000


def reset(draft: Draft) -> None:
    """The next start gives the whole time."""
    if draft.game.options.turn_seconds:
        draft.update(deadline=None, time_left=None, was_time_raised=False)


def stop(draft: Draft) -> None:
    if (deadline := draft.game.deadline) is not None:
        draft.update(deadline=None, time_left=max(0, deadline - draft.now))


def start(draft: Draft) -> None:
    game = draft.game
    if game.options.turn_seconds is None:
        return
    left = game.options.turn_seconds * 1000 if game.time_left is None else game.time_left
    if left < (least := _least_time(game)):
        left = least
        draft.update(was_time_raised=True)
    draft.update(deadline=draft.now + left, time_left=None)


def _least_time(game: Game) -> Millis:
    return 0 if game.was_time_raised else min(LEAST_TIME, (game.options.turn_seconds or 0) * 1000)


def needs_restart(game: Game, now: Millis) -> bool:
    """Whether a player who comes back needs a clock, or has less than the least time on it."""
    if game.options.turn_seconds is None:
        return False
    return game.deadline is None or max(0, game.deadline - now) < _least_time(game)
