"""The end of a game, and its result: each seat's place, and who forfeited."""

from collections.abc import Collection

from rednines.rules.places import Place, Standing, places
from rednines.table import clocks, holds
from rednines.table.events import Draft
from rednines.table.game import EndReason, Game, Status


def finish(draft: Draft) -> None:
    _end(draft, Status.FINISHED, EndReason.COMPLETED)
    _give_places(draft)
    draft.emit("game_finished", winners=winners(draft.game), scores=draft.game.totals)


def abandon(draft: Draft, reason: EndReason, stallers: Collection[int] = ()) -> None:
    """Only a game that its players ended has places: they all left, or `stallers` let it expire."""
    if reason is EndReason.DESERTED or stallers:
        _give_places(draft, stallers)
    _end(draft, Status.ABANDONED, reason)
    draft.emit("game_abandoned", reason=reason)


def winners(game: Game) -> list[int]:
    if game.status is not Status.FINISHED:
        return []
    return [n for n, seat in enumerate(game.seats) if Place(seat.place or 0, seat.forfeited).wins]


def _end(draft: Draft, status: Status, reason: EndReason) -> None:
    draft.update(status=status, end_reason=reason, ended_at=draft.now)
    draft.update(turn_started_at=None, paused_at=None, break_until=None)
    clocks.reset(draft)
    holds.update(draft)


def _give_places(draft: Draft, stallers: Collection[int] = ()) -> None:
    game = draft.game
    standings = [
        Standing(
            total=game.totals[number],
            own_turns=game.own_turns[number],
            missed_turns=game.missed_turns[number],
            left_at=seat.gone_at_version if seat.left else None,
            stalled_at=seat.gone_at_version if number in stallers else None,
        )
        for number, seat in enumerate(game.seats)
    ]
    for number, place in enumerate(places(standings, game.rules)):
        draft.update_seat(number, place=place.number, forfeited=place.forfeited)
