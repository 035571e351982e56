"""All that a bot may know: its own hand, and a summary of what every player can see."""

from collections.abc import Sequence
from typing import NamedTuple

from rednines.rules.round import Round


class Knowledge(NamedTuple):
    """What the seat on turn can see."""

    round: Round  # the other hands are emptied; the bot can still try plays on it
    card_counts: tuple[int, ...]
    totals: tuple[int, ...]


def knowledge(round: Round, totals: Sequence[int]) -> Knowledge:
    seen = Round(
        number=round.number,
        rules=round.rules,
        hands=tuple(round.hand if seat == round.turn else () for seat in range(len(totals))),
        turn=round.turn,
        lacks=round.lacks,
        pile=round.pile,
        next_rank=round.next_rank,
        set_rank=round.set_rank,
        last_to_lay=round.last_to_lay,
    )
    return Knowledge(seen, tuple(map(len, round.hands)), tuple(totals))
