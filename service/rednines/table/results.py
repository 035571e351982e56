"""The end of a game, and its result: each seat's place, and who forfeited."""

from rednines.rules.places import Standing, places
from rednines.table import clocks, holds
from rednines.table.events import Change
from rednines.table.game import Actor, EndReason, Status


def finish(change: Change) -> None:
    _end(change, Status.FINISHED, EndReason.COMPLETED)
    _give_places(change)
    change.emit("game_finished", winners=change.game.winners, scores=change.game.totals)


def abandon(change: Change, reason: EndReason, by: Actor) -> None:
    """End the game early. Its seats get places only if the reason is that players deserted it."""
    change.by = by
    if reason is EndReason.DESERTED:
        _give_places(change)
    _end(change, Status.ABANDONED, reason)
    change.emit("game_abandoned", reason=reason, by=by)


def _end(change: Change, status: Status, reason: EndReason) -> None:
    change.update(status=status, end_reason=reason, ended_at=change.now)
    change.update(turn_started_at=None, paused_at=None, break_until=None)
    clocks.reset(change)
    holds.update(change)


def _give_places(change: Change) -> None:
    game = change.game
    standings = [
        Standing(
            total=game.totals[number],
            own_turns=game.own_turns[number],
            missed_turns=game.missed_turns[number],
            left_at=seat.gone_at_version if seat.left else None,
        )
        for number, seat in enumerate(game.seats)
    ]
    for number, place in enumerate(places(standings, game.rules)):
        change.update_seat(number, place=place.number, forfeited=place.forfeited)
