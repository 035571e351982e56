"""Limits on the commands that could make one game grow without end.

Each caller has its own count, except for `JOINS`, of which one player can use a tenth. Plays,
aborts and the commands that undo a limited command (resume, back, leave) are never counted, so a
game can always reach its end.
"""

from typing import NamedTuple

from rednines.rules.refusal import Refusal
from rednines.table.events import Change


class Allowance(NamedTuple):
    what: str
    limit: int


JOINS_BY_ONE = Allowance("joins by one player", 100)
JOINS = Allowance("joins", 1000)
ABSENCES = Allowance("absences of one seat", 200)
PAUSES = Allowance("pauses", 500)
UPDATES = Allowance("changes of options", 200)
TOKENS = Allowance("new tokens for one seat", 500)
REMATCHES = Allowance("rematches", 20)


def spend(change: Change, allowance: Allowance, whose: object) -> None:
    """Count a change against an allowance. A change that adds no event is not counted."""
    if not change.events:
        return
    name, used = f"{allowance.what}:{whose}", change.game.allowances_used or {}
    count = used.get(name, 0) + 1
    if count > allowance.limit:
        raise Refusal(
            "limit_reached",
            f"This game takes at most {allowance.limit} {allowance.what} from this caller. "
            "It can still be played to its end.",
            limit=allowance.limit,
        )
    change.update(allowances_used={**used, name: count})
