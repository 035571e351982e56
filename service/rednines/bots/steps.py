"""The moves that the standard bot considers. Suits never matter, so only ranks are tracked.

A step runs from one choice to the next: a lead (the first card of a sequence) or a red nine, and
every card that the rules then force the bot to lay.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rednines.rules.cards import KING, RANK, RANKS, RED_NINES, Laid
from rednines.rules.round import Round

# The value of `needed` when any rank may be led, as after a king.
LEAD = KING + 1
# The most red nines to lay in a row. More are seldom worth it, unless they are the last cards.
LONGEST_BRIDGE = 2


class Position(NamedTuple):
    """The bot's side of the table, part of the way through its turn."""

    held: tuple[int, ...]  # ordinary cards by rank, with a 0 below the ace and above the king
    red_nines: int
    needed: int
    set_rank: int | None  # the rank of a set (cards of one rank) that the bot may still add to
    may_lead_a_set: bool
    laid_last: bool
    laid: tuple[tuple[int, bool], ...] = ()  # each card of this turn: its rank, and if it is wild

    @property
    def is_out(self) -> bool:
        return not self.red_nines and not any(self.held)


def position_in(round: Round) -> Position:
    held = [0] * (LEAD + 1)
    for card in round.hand:
        if card not in RED_NINES:
            held[RANK[card]] += 1
    return Position(
        held=tuple(held),
        red_nines=len(round.hand) - sum(held),
        needed=round.next_rank or LEAD,
        set_rank=round.set_rank,
        may_lead_a_set=round.rules.sets_on_restart or not round.pile,
        laid_last=round.last_to_lay == round.turn,
    )


def cards_laid(round: Round, position: Position) -> tuple[Laid, ...]:
    """Turn the ranks in `position.laid` into actual cards from the hand on turn."""
    hand = list(round.hand)
    cards = []
    for rank, wild in position.laid:
        for card in hand:
            if wild if card in RED_NINES else not wild and RANK[card] == rank:
                hand.remove(card)
                cards.append(Laid(card, rank))
                break
    return tuple(cards)


def steps(start: Position, sets_on_restart: bool, limit: int) -> list[Position]:
    """Return up to `limit` positions one step on, including `start` if the turn may end there."""
    found = list(islice(_openings(start, sets_on_restart), limit))
    for place, position in enumerate(found[:]):
        # Try red nines after the first (lowest) option even past the limit: it may empty the hand.
        if position.red_nines and (len(found) < limit or not place):
            found += _bridges(position, may_discard=position is start)
    # Nothing beats going out, except doing so with a red nine.
    if finishes := [position for position in found if position.is_out]:
        return [max(finishes, key=lambda position: position.laid[-1][1])]
    return found[:limit]


def _openings(start: Position, sets_on_restart: bool) -> Iterator[Position]:
    held = start.held
    if not any(held):
        yield _lay(start, min(start.needed, KING), red_nines=1)
    elif start.needed == LEAD:
        after = start._replace(may_lead_a_set=sets_on_restart)
        for rank in RANKS:
            # Lead only the lowest of consecutive ranks, or the lower cards stay in the hand.
            if held[rank] and not held[rank - 1]:
                yield _lay(after, rank, ordinary=1)
            if start.may_lead_a_set and held[rank] > 1 and rank != KING:
                yield _lay(after, rank, ordinary=held[rank])
        if start.red_nines:
            # Laying a red nine as a king gets rid of it and keeps the lead.
            yield _lay(after, KING, red_nines=1)
    else:
        if start.set_rank and held[start.set_rank]:
            yield _lay(start, start.set_rank, ordinary=held[start.set_rank])
        yield _lay(start, start.needed, ordinary=1) if held[start.needed] else start


def _bridges(position: Position, may_discard: bool) -> Iterator[Position]:
    """Yield the positions after laying red nines as the next ranks.

    Unless `may_discard`, a second red nine must stand for a king or lead on to a card in the hand.
    """
    for spent in range(min(position.red_nines, LONGEST_BRIDGE)):
        if position.needed == LEAD:
            return
        gap = position.needed
        position = _lay(position, gap, red_nines=1)
        if position.needed > gap + 1 or gap == KING or may_discard or not spent:
            yield position


def _lay(position: Position, rank: int, ordinary: int = 0, red_nines: int = 0) -> Position:
    """Lay cards as one rank and the run that follows, then red nines if nothing else is left."""
    held = list(position.held)
    held[rank] -= ordinary
    laid = [(rank, False)] * ordinary + [(rank, True)] * red_nines
    needed = rank + 1
    while held[needed]:
        held[needed] -= 1
        laid.append((needed, False))
        needed += 1
    left = position.red_nines - red_nines
    if not any(held):
        laid += [(min(needed + more, KING), True) for more in range(left)]
        left = 0
    return Position(
        tuple(held), left, needed, None, position.may_lead_a_set, True, (*position.laid, *laid)
    )
