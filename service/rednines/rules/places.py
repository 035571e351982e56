"""Who places where. Nobody gains by leaving, or by letting the service play."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from rednines.rules.house_rules import HouseRules

_FORFEITS_SINCE_VERSION = 2


class Standing(NamedTuple):
    """What decides a seat's place. Its times only have to be in order."""

    total: int
    # Of the turns in which it had to lay a card: its player's own, and those that the service took.
    own_turns: int = 0
    missed_turns: int = 0
    left_at: int | None = None
    stalled_at: int | None = None  # if the game expired while it waited for this player


class Place(NamedTuple):
    number: int
    forfeited: bool


class _Group(IntEnum):
    """From the best to the worst."""

    PLAYED = 0
    ABSENT = 1
    LEFT = 2
    STALLED = 3


def places(standings: Sequence[Standing], rules: HouseRules) -> list[Place]:
    """By seat. Seats that are level share a place, and the next place is skipped: 1, 1, 3."""
    if rules.version < _FORFEITS_SINCE_VERSION:
        standings = [Standing(standing.total) for standing in standings]
    orders = list(map(_order, standings))
    return [
        Place(1 + sum(other < order for other in orders), order[0] is not _Group.PLAYED)
        for order in orders
    ]


def _order(standing: Standing) -> tuple[_Group, int]:
    """The lowest comes first. Of those who went, the last to go places best."""
    if standing.stalled_at is not None:
        return _Group.STALLED, -standing.stalled_at
    if standing.left_at is not None:
        return _Group.LEFT, -standing.left_at
    if standing.missed_turns > standing.own_turns:
        return _Group.ABSENT, 0
    return _Group.PLAYED, standing.total
