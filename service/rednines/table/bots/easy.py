"""The easy bot."""

from rednines.rules.cards import Laid
from rednines.rules.plain import plain_play
from rednines.table.bots.knowledge import Knowledge


def play(known: Knowledge) -> tuple[Laid, ...]:
    return plain_play(known.round)
