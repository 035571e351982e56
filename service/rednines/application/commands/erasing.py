"""Erasing a player from all of a tenant's games."""

from functools import partial

from rednines.application import queries
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.store import index
from rednines.store.games import Snapshot
from rednines.table import erasure

GAMES_PER_REQUEST = 25


def erase_player(service: Service, tenant: str, external_id: str) -> tuple[int, bool]:
    """How many games the player was erased from, and whether any are left."""
    erase = partial(erasure.erase_player, external_id=external_id)
    game_ids = _games_of(service, tenant, external_id)[:GAMES_PER_REQUEST]
    erased = sum(change_game(service, game_id, erase) is not None for game_id in game_ids)
    # Looked up again, since a rematch may have copied the player meanwhile.
    return erased, bool(_games_of(service, tenant, external_id))


def _games_of(service: Service, tenant: str, external_id: str) -> list[str]:
    """Some of the player's games. It is empty only if no instance could erase another."""
    lists = index.of_tenant(tenant, None, external_id), index.of_former_player(tenant, external_id)
    found: dict[str, None] = {}
    newer = None
    for name in lists:
        for page in queries.pages(service.store, name, GAMES_PER_REQUEST):
            for one in page:
                if isinstance(one, Snapshot):
                    found[one.game.id] = None
                elif one.is_newer:
                    newer = one
            if len(found) >= GAMES_PER_REQUEST:
                break
    if newer and not found:
        raise newer
    return list(found)
