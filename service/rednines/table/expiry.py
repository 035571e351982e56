"""Expiry of idle games. A game made with an API key may have stakes, so it ends with a result."""

from rednines.table import results
from rednines.table.events import Change
from rednines.table.game import Actor, EndReason, Game, Millis


def is_due(game: Game, now: Millis) -> bool:
    return game.owes_result and game.expires_at <= now and not _plays_on(game)


def expire(game: Game, now: Millis) -> Change:
    change = Change(game, now)
    results.abandon(change, EndReason.EXPIRED, Actor.CLOCK)
    return change


def _plays_on(game: Game) -> bool:
    """Whether the game will end by itself, so that even a long outage must not expire it."""
    return game.must_end and game.is_running and not game.frozen_at


def keep_alive(change: Change, before: Game | None, now: Millis, lifetime: Millis) -> None:
    """Postpone the expiry after an event or a new deadline, but not for only erasing a name."""
    game = change.game
    if change.events or before is None or before.deadline != game.deadline:
        busy_until = max(now, game.deadline or 0, game.break_until or 0, game.away_until or 0)
        if game.frozen_at:  # A test game whose clock is frozen still expires by real time.
            busy_until = now
            change.update(changed_at=now)
        change.update(expires_at=busy_until + lifetime)
