"""Bots. Each is a pure function from what its seat knows to the cards of the rest of its turn."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from rednines.bots import easy, standard
from rednines.bots.knowledge import Knowledge, knowledge
from rednines.rules.cards import Laid
from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.round import Round, can_end_turn, lay_all

Bot = Callable[[Knowledge], Sequence[Laid]]

LEVELS: dict[str, Bot] = {"easy": easy.play, "standard": standard.play}
DEFAULT_LEVEL = "standard"


def play(level: str, round: Round, totals: Sequence[int]) -> Sequence[Laid]:
    """Return the bot's cards, or a simple legal turn if they break a rule unknown to the bot."""
    with suppress(Refusal):
        cards = LEVELS[level](knowledge(round, totals))
        after = lay_all(round, cards)
        if after.is_over or can_end_turn(after):
            return cards
    return plain_play(round)
