"""Hides a game's secrets until a replica has acknowledged the commit that reveals them.

A round that ends shows every hand, and a game that ends shows its result and its seed. If a
failover then lost that commit, the game would be in play again with its cards known.
"""

from cachetools import LRUCache

from rednines.table.game import Game

_GAMES_REMEMBERED = 10_000


class Disclosures:
    """Remembers, for each game, which revealed secrets this worker knows a replica to have."""

    def __init__(self) -> None:
        self._confirmed: LRUCache[str, tuple[int, bool, bool]] = LRUCache(_GAMES_REMEMBERED)

    def are_confirmed(self, game: Game) -> bool:
        shown = _shown_by(game)
        return not any(shown) or self._confirmed.get(game.id) == shown

    def note_confirmed(self, game: Game) -> None:
        if any(shown := _shown_by(game)):
            self._confirmed[game.id] = shown


def _shown_by(game: Game) -> tuple[int, bool, bool]:
    last_round = game.last_round.number if game.last_round else 0
    return last_round, game.is_over, game.is_over and not game.options.sealed
