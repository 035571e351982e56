"""A tenant's game that is left alone until it expires. It may have stakes, so it gets a result."""

from rednines.table import results, turns
from rednines.table.events import Change
from rednines.table.game import Actor, EndReason, Game, HoldReason, Kind, Millis


def is_due(game: Game, now: Millis) -> bool:
    return game.owes_result and game.expires_at <= now


def expire(game: Game, now: Millis) -> Change:
    change = Change(game, now)
    results.abandon(change, EndReason.EXPIRED, Actor.CLOCK, _stallers(game))
    return change


def _stallers(game: Game) -> list[int]:
    """The players who could have kept the game going, and did not."""
    if game.hold:
        return game.seats_of_kind(Kind.HUMAN) if game.hold.reason is HoldReason.AWAY else []
    round = game.round_in_play
    if round is None or game.options.turn_seconds or turns.awaits_automatic_turn(game):
        return []
    return [round.turn]
