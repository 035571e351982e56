"""The plain play: what the service suggests, and makes when a clock runs out."""

from rednines.rules.cards import RANK, RED_NINES, Card, Laid
from rednines.rules.round import Round, lay


def plain_play(round: Round) -> tuple[Laid, ...]:
    """The rest of the turn: the lowest ordinary card each time, and red nines only to go out."""
    already_laid = len(round.pile)
    while card := _next_card(round):
        round = lay(round, card)
    return round.pile[already_laid:]


def _next_card(round: Round) -> Card | None:
    ordinary = [card for card in round.hand if card not in RED_NINES]
    if not ordinary:
        return round.hand[0] if round.hand else None
    for card in ordinary:
        if round.next_rank is None or RANK[card] in (round.set_rank, round.next_rank):
            return card
    return None
