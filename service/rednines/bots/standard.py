"""The standard bot. At each choice in its turn, it scores every option and takes the best."""

from collections.abc import Mapping
from operator import mul

from rednines.bots.features import Features, features
from rednines.bots.knowledge import Knowledge
from rednines.bots.odds import read_odds
from rednines.bots.steps import Position, cards_laid, position_in, steps
from rednines.bots.weights import WEIGHTS
from rednines.rules.cards import RANK, RED_NINES, Laid
from rednines.rules.round import Round

Weights = Mapping[str, tuple[float, float]]

# Urgency is 1 when a rival has a single card, and shrinks by this factor for each further card.
URGENCY_PER_CARD = 0.75


class Judge:
    """Scores positions by what the bot knows at the start of one turn."""

    def __init__(self, known: Knowledge, weights: Weights) -> None:
        counts, seat = known.card_counts, known.round.turn
        self.odds = read_odds(known)
        self.urgency = URGENCY_PER_CARD ** (min(counts[:seat] + counts[seat + 1 :]) - 1)
        self.weights = [
            calm + (urgent - calm) * self.urgency
            for calm, urgent in map(weights.__getitem__, Features._fields)
        ]

    def value(self, position: Position) -> float:
        value: float = sum(map(mul, self.weights, features(position, self.odds)))
        return value


def play(known: Knowledge, weights: Weights = WEIGHTS) -> tuple[Laid, ...]:
    round = known.round
    if _must_pass(round):
        return ()
    position = position_in(round)
    judge = None
    allowance = positions_per_turn(len(known.card_counts))
    while not position.is_out:
        choices = steps(position, round.rules.sets_on_restart, limit=max(allowance, 1))
        best = choices[0]
        if len(choices) > 1:
            allowance -= len(choices)
            judge = judge or Judge(known, weights)
            best = max(choices, key=judge.value)
        if best is position:
            break
        position = best
    return cards_laid(round, position)


def positions_per_turn(seats: int) -> int:
    """How many positions a turn may score. After that, the bot always takes the first option.

    This bounds a turn's time. Scoring is slower with more seats: the limit is 16 for 4, 11 for 16.
    """
    return 480 // (seats + 26)


def _must_pass(round: Round) -> bool:
    """Whether the bot has nothing to lay. This is the commonest turn, so it skips the search."""
    return (
        round.next_rank is not None
        and round.set_rank is None
        and RED_NINES.isdisjoint(round.hand)
        and round.next_rank not in map(RANK.__getitem__, round.hand)
    )
