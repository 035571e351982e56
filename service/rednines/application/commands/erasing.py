"""Erasing a player from all of a tenant's games."""

from functools import partial

from rednines.application import listing
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.table import erasure

GAMES_PER_REQUEST = 25


def erase_player(service: Service, tenant: str, external_id: str) -> tuple[int, bool]:
    """How many games the player was erased from, and whether any are left."""
    erase = partial(erasure.erase_player, external_id=external_id)
    game_ids = _games_of(service, tenant, external_id)
    erased = sum(change_game(service, game_id, erase) is not None for game_id in game_ids)
    # Looked up again, since a rematch may have copied the player meanwhile.
    return erased, bool(_games_of(service, tenant, external_id))


def _games_of(service: Service, tenant: str, external_id: str) -> list[str]:
    """Some of the player's games. It is empty only if none is left, readable or not."""
    cursor = None
    obstacle: Exception | None = None
    while True:
        page = listing.games_of_player(
            service.store, tenant, external_id, cursor, GAMES_PER_REQUEST
        )
        if page.games:
            return [game.id for game in page.games]
        if page.damaged and not obstacle:
            obstacle = listing.game_damaged(page.damaged_ids[0])
        # A newer game comes first, since another instance can still erase the player from it.
        cursor, obstacle = page.cursor, page.newer or obstacle
        if not cursor:
            break
    if obstacle:
        raise obstacle
    return []
