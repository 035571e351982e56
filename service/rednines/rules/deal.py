"""The deck, and a shuffle that anyone can check against the published hash of its seed."""

import hashlib
import hmac
from collections import Counter
from collections.abc import Sequence

from rednines.rules.cards import RANK_LETTERS, SUITS, Card, Hand, sort_hand
from rednines.rules.refusal import Refusal

MIN_SEATS, MAX_SEATS = 4, 16
MAX_ROUNDS = 16
HAND_SIZE = 13

Deal = tuple[Hand, ...]


def deck(seats: int) -> list[Card]:
    """One suit for each player, each from ace to king."""
    return [letter + SUITS[suit % len(SUITS)] for suit in range(seats) for letter in RANK_LETTERS]


def commitment(seed: str) -> str:
    return hashlib.sha256(bytes.fromhex(seed)).hexdigest()


def shuffled_deal(seed: str, entropy: str, seats: int, round_number: int) -> Deal:
    """Return a round's hands by seat, with each hand's cards in the order that they were dealt."""
    secret = bytes.fromhex(seed)
    keyed = sorted(
        (hmac.digest(secret, f"{round_number}:{number}:{entropy}".encode(), "sha256"), card)
        for number, card in enumerate(deck(seats))
    )
    cards = tuple(card for _, card in keyed)
    return tuple(cards[start : start + HAND_SIZE] for start in range(0, len(cards), HAND_SIZE))


def check_deal(hands: Sequence[Sequence[Card]], seats: int) -> None:
    """Refuse hands that are not exactly the deck, shared out evenly."""
    if [len(hand) for hand in hands] != [HAND_SIZE] * seats:
        raise Refusal(
            "impossible_deal",
            f"Give {seats} hands of {HAND_SIZE} cards, one per seat.",
            seats=seats,
        )
    given, wanted = Counter(card for hand in hands for card in hand), Counter(deck(seats))
    if given != wanted:
        extra = " ".join(sort_hand((given - wanted).elements()))
        missing = " ".join(sort_hand((wanted - given).elements()))
        raise Refusal(
            "impossible_deal",
            f"The hands must be exactly the deck for {seats} seats: "
            f"take out {extra} and put in {missing}.",
            seats=seats,
            extra=extra,
            missing=missing,
        )
