"""Penalty points, doubled for each red nine left in a hand and for going out on a red nine."""

from rednines.rules.cards import ACE, RANK, RED_NINES, Card, Hand, Laid
from rednines.rules.round import Round
from rednines.rules.values import Value, Whole

ACE_PENALTY = 20
PENALTY: dict[Card, int] = {
    card: ACE_PENALTY if rank == ACE else rank for card, rank in RANK.items()
}


class HandScore(Value, frozen=True):
    """The cards left in a hand, their penalty points, and the factor that doubling gives."""

    cards: Hand
    points: Whole
    multiplier: Whole

    @property
    def score(self) -> int:
        return self.points * self.multiplier


class RoundResult(Value, frozen=True):
    number: Whole
    went_out: Whole
    red_nine_finish: bool
    hands: tuple[HandScore, ...]  # by seat
    last_cards: tuple[Laid, ...] = ()  # the winning turn; empty if it began before release 3.0.0


def score_hand(hand: Hand, red_nine_finish: bool = False) -> HandScore:
    doublings = sum(card in RED_NINES for card in hand) + (red_nine_finish and bool(hand))
    return HandScore(hand, sum(PENALTY[card] for card in hand), 1 << doublings)


def score_round(round: Round) -> RoundResult:
    """The result of a round that is over."""
    red_nine_finish = round.pile[-1].card in RED_NINES
    hands = tuple(score_hand(hand, red_nine_finish) for hand in round.hands)
    last_cards = () if round.laid_from is None else round.pile[round.laid_from :]
    return RoundResult(round.number, round.turn, red_nine_finish, hands, last_cards)
