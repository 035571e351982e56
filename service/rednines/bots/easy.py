"""The easy bot, which plays like a beginner: one card at a time, with no plan."""

from rednines.bots.knowledge import Knowledge
from rednines.rules.cards import RANK, RED_NINES, Card, Laid
from rednines.rules.round import Round, lay


def play(known: Knowledge) -> tuple[Laid, ...]:
    """Lead the highest card, never lay a set, and use a red nine rather than end the turn."""
    round = known.round
    while card := _next_card(round):
        round = lay(round, card)
    return round.pile[len(known.round.pile) :]


def _next_card(round: Round) -> Card | None:
    red_nine = None
    for card in reversed(round.hand):
        if card in RED_NINES:
            red_nine = card
        elif round.next_rank in (None, RANK[card]):
            return card
    return red_nine
