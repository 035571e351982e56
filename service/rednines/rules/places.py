"""Who places where. Nobody gains by leaving, or by letting the service play."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rednines.rules.house_rules import HouseRules

# A seat's rank among the others, of which the lowest comes first. It starts with 0 unless the seat
# has forfeited.
_Order = tuple[int, int]


class Standing(NamedTuple):
    """What decides a seat's place."""

    total: int
    # Of the turns in which it had to lay a card: its player's own, and those that the service took.
    own_turns: int = 0
    missed_turns: int = 0
    left_at: int | None = None  # the game's version when its player left
    stalled_at: int | None = None  # only in the record of a game that expired under version 2

    @property
    def is_absent(self) -> bool:
        return self.missed_turns > self.own_turns


class Place(NamedTuple):
    number: int
    forfeited: bool


def places(standings: Sequence[Standing], rules: HouseRules) -> list[Place]:
    """By seat, or empty if the game has no places. Level seats share a place, as in 1, 1, 3."""
    orders = list(map(_EARLIER_ORDERS.get(rules.version, _order), standings))
    if rules.version not in _EARLIER_ORDERS and all(forfeited for forfeited, _ in orders):
        return []
    return [Place(1 + sum(other < order for other in orders), order[0] > 0) for order in orders]


def _order(standing: Standing) -> _Order:
    has_forfeited = standing.left_at is not None or standing.is_absent
    return (1, 0) if has_forfeited else (0, standing.total)


def _order_in_version_2(standing: Standing) -> _Order:
    """Those who forfeited had three groups, and of those who went, the last to go placed best."""
    if standing.stalled_at is not None:
        return 3, -standing.stalled_at
    if standing.left_at is not None:
        return 2, -standing.left_at
    return (1, 0) if standing.is_absent else (0, standing.total)


# For stored games and exported records, which keep the version that they were created with.
_EARLIER_ORDERS: dict[int, Callable[[Standing], _Order]] = {
    1: lambda standing: (0, standing.total),
    2: _order_in_version_2,
}
