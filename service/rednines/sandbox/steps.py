"""Moving a game forward by a series of real game changes. Nothing here does I/O."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.table import checks, clocks, holds, management, turns
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Millis, Status


class Until(StrEnum):
    ROUND_END = "round_end"
    LAST_TURN = "last_turn"
    GAME_END = "game_end"


def advance_clock(game: Game, by: Millis) -> Iterator[Change]:
    """Move a frozen clock forward, making each change that falls due at its own due time."""
    if (now := game.frozen_at) is None:
        raise Refusal("clock_not_frozen", "Only a game that has a `frozen_time` can be advanced.")
    end = now + by
    clocks.check_frozen_time(end)
    while (due := turns.next_change_at(game)) is not None and due <= end:
        now = max(now, due)
        yield (step := turns.advance(game, now))
        game = step.game
    yield Change(replace(game, frozen_at=end))


def autoplay(game: Game, now: Millis, count: int | None, until: str | None) -> Iterator[Change]:
    """Play `count` turns, or up to the point `until`. Bots with no delay may play a few more."""
    if count is None and until is None:
        raise Refusal("missing_parameter", "Give `turns` or `until`.", name="until")
    if until == Until.GAME_END and game.status is Status.FINISHED:
        return  # Bots may have finished the game already, which is not an error.
    checks.round_in_play(game)
    taken = 0
    while not game.is_over and (count is None or taken < count):
        is_break = holds.is_in_break(game)
        step = management.resume(game, now, Actor.HOST) if is_break else _turn(game, now)
        if until == Until.LAST_TURN and step.game.is_over:
            return
        yield step
        game, types = step.game, [event.type for event in step.events]
        if until == Until.ROUND_END and "round_ended" in types:
            return
        # Ending a turn whose cards were laid earlier emits neither event, but counts as one turn.
        taken += types.count("cards_played") + types.count("passed") or not is_break


def as_one(first: Change, steps: Iterable[Change]) -> Change:
    """Merge the steps into the change `first`, and return it."""
    for step in steps:
        first.game = step.game
        first.events += step.events
    return first


def _turn(game: Game, now: Millis) -> Change:
    checks.not_on_hold(game)
    if turns.awaits_automatic_turn(game):
        return turns.hurry(game, now)
    round = checks.round_in_play(game)
    return turns.play(game, now, round.turn, plain_play(round), True, None)
