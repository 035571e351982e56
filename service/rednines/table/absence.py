"""Players who are away for a while. They keep their seats, and the service plays their turns."""

import math

from rednines.rules.refusal import Refusal
from rednines.table import checks, turns
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Millis

# How long a turn must have lasted before another player may mark its seat away.
PATIENCE: Millis = 30_000


def mark_away(game: Game, now: Millis, number: int, by: Actor) -> Change:
    round = checks.round_in_play(game)
    if checks.human_at(game, number).away:
        return Change(game)
    if by is Actor.OTHER_PLAYER:
        started_at = game.turn_started_at if round.turn == number else None
        wait = PATIENCE if started_at is None else started_at + PATIENCE - now
        if wait > 0:
            seconds = math.ceil(wait / 1000)
            raise Refusal(
                "too_early",
                f"Seat {number} can be marked away once its turn has lasted {PATIENCE // 1000} s. "
                f"That is at least {seconds} s from now.",
                seat=number,
                seconds=seconds,
            )
    change = Change(game, now)
    turns.send_away(change, number, by)
    return turns.go_on(change)


def mark_back(game: Game, now: Millis, number: int) -> Change:
    checks.round_in_play(game)
    if not checks.human_at(game, number).away:
        return Change(game)
    change = Change(game, now)
    turns.bring_back(change, number)
    return turns.go_on(change)
