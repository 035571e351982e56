"""The seats' final places. Nobody gains by leaving, or by letting the service play for them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rednines.rules.house_rules import HouseRules

# A seat's sort key: the lowest gets first place. Its first number is 0 unless the seat forfeited.
_Order = tuple[int, int]


class Standing(NamedTuple):
    """What decides a seat's place."""

    total: int
    # The turns in which the seat had to lay a card, split by who played: its player or the service.
    own_turns: int = 0
    missed_turns: int = 0
    left_at: int | None = None  # the game's version when its player left
    # Only in old records: set if the game expired while waiting for this seat.
    stalled_at: int | None = None

    @property
    def is_absent(self) -> bool:
        return self.missed_turns > self.own_turns


class Place(NamedTuple):
    number: int
    forfeited: bool


def places(standings: Sequence[Standing], rules: HouseRules) -> list[Place]:
    """Return each seat's place, or [] if the game has none. Ties share a place, as in 1, 1, 3."""
    orders = list(map(_EARLIER_ORDERS.get(rules.version, _order), standings))
    if rules.version not in _EARLIER_ORDERS and all(forfeited for forfeited, _ in orders):
        return []
    return [Place(1 + sum(other < order for other in orders), order[0] > 0) for order in orders]


def _order(standing: Standing) -> _Order:
    has_forfeited = standing.left_at is not None or standing.is_absent
    return (1, 0) if has_forfeited else (0, standing.total)


def _order_in_version_2(standing: Standing) -> _Order:
    """The sort key under version 2 of the rules, which had three groups of forfeited seats.

    Players who missed most turns come first, then those who left, then those whom an expired game
    was waiting for. In the last two groups, the player who stayed longest comes first.
    """
    if standing.stalled_at is not None:
        return 3, -standing.stalled_at
    if standing.left_at is not None:
        return 2, -standing.left_at
    return (1, 0) if standing.is_absent else (0, standing.total)


# Sort keys of older rules versions, which stored games and exported records still use.
_EARLIER_ORDERS: dict[int, Callable[[Standing], _Order]] = {
    1: lambda standing: (0, standing.total),
    2: _order_in_version_2,
}
