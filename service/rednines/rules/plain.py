"""The plain play: the turn that the service suggests, and makes for an away or timed-out player."""

from rednines.rules.cards import RANK, RED_NINES, Card, Laid
from rednines.rules.round import Round, lay, open_ranks, playable


def plain_play(round: Round) -> tuple[Laid, ...]:
    """Keep laying the lowest ordinary card that fits. Use red nines only to empty the hand."""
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
    # A player who leads may not pass, and a house rule may allow only a red nine as the lead.
    return playable(round)[0].card if round.next_rank is None else None
