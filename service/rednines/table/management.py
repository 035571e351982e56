"""What a host or a platform can do to a game: pause, resume, abort, and change its options."""

import math
from typing import Any

from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.table import checks, clocks, results, turns
from rednines.table.events import Change
from rednines.table.game import Actor, EndReason, Game, Millis

LONG_PAUSE: Millis = 120_000


def pause(game: Game, now: Millis, by: Actor) -> Change:
    checks.round_in_play(game)
    if game.paused_at is not None:
        return Change(game)
    change = Change(replace(game, paused_at=now), now, by)
    if by is Actor.PLATFORM:  # A host may be playing, and must not gain time by a pause.
        clocks.reset(change)
    return turns.go_on(change)


def resume(game: Game, now: Millis, by: Actor) -> Change:
    checks.round_in_play(game)
    if not game.hold:
        return Change(game)
    return turns.go_on(Change(replace(game, paused_at=None, break_until=None), now, by))


def check_player_may_resume(game: Game, now: Millis) -> None:
    """Let a player end only a long pause, so a host who pauses and goes cannot stall the game."""
    checks.round_in_play(game)
    if game.paused_at is None:
        if game.break_until:
            detail = "A player cannot end a break. It ends early once all have called `markReady`."
            raise Refusal("forbidden", detail)
    elif (wait := game.paused_at + LONG_PAUSE - now) > 0:
        raise Refusal(
            "forbidden",
            f"A player may resume only a pause that has lasted {LONG_PAUSE // 1000} s.",
            seconds=math.ceil(wait / 1000),
        )


def abort(game: Game, now: Millis, by: Actor) -> Change:
    if game.is_over:
        raise checks.not_playing(game)
    change = Change(game, now)
    results.abandon(change, EndReason.ABORTED, by)
    return change


def change_options(game: Game, now: Millis, changes: dict[str, Any], by: Actor) -> Change:
    options = replace(game.options, **changes)
    if options == game.options:
        return Change(game)
    if options.sealed and not game.options.sealed and game.is_over:
        raise checks.not_playing(game)  # Its seed is already public.
    change = Change(replace(game, options=options), now)
    change.emit("options_changed", by=by)
    return change
