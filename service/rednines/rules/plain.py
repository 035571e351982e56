"""The plain play: what the service suggests, and makes when a clock runs out."""

from rednines.rules.cards import RANK, RED_NINES, Card, Laid
from rednines.rules.round import Round, lay, open_ranks, playable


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
    ranks = open_ranks(round)
    for card in ordinary:
        if RANK[card] in ranks:
            return card
    # A lead cannot be passed, and a house rule may leave only a red nine for it.
    return playable(round)[0].card if round.next_rank is None else None
