"""Cards, ranks and hands. A card is its rank's letter and then its suit's: AS, 2H, TD."""

from collections.abc import Iterable
from typing import NamedTuple

Card = str
Hand = tuple[Card, ...]

RANK_LETTERS = "A23456789TJQK"
SUITS = "HSDC"
ACE, NINE, KING = 1, 9, 13
RANKS = range(ACE, KING + 1)
RED_NINES = frozenset({"9H", "9D"})

RANK: dict[Card, int] = {RANK_LETTERS[rank - 1] + suit: rank for rank in RANKS for suit in SUITS}
_PLACE = {card: place for place, card in enumerate(RANK)}
_RANK_NAMES = {1: "an ace", 8: "an 8", 11: "a jack", 12: "a queen", 13: "a king"}


class Laid(NamedTuple):
    """A card on the pile and the rank that it stands for."""

    card: Card
    as_rank: int


# Every pair of a card and a rank that it can stand for on the pile.
ALL_LAID = tuple(
    Laid(card, as_rank)
    for card, rank in RANK.items()
    for as_rank in (RANKS if card in RED_NINES else (rank,))
)


def sort_hand(cards: Iterable[Card]) -> Hand:
    """Sort by rank, then in the suit order H, S, D, C."""
    return tuple(sorted(cards, key=_PLACE.__getitem__))


def rank_name(rank: int) -> str:
    return _RANK_NAMES.get(rank, f"a {rank}")
