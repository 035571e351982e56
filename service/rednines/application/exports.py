"""Gathering a player's data from a tenant's games, a bounded page at a time."""

from contextlib import suppress
from itertools import chain

from rednines.access.callers import NoSuchGame
from rednines.application import listing
from rednines.application.queries import event_pages
from rednines.store.format import Unreadable
from rednines.store.redis_store import Store
from rednines.table.export import export
from rednines.table.view import Json

MOST_GAMES = 25
# A page ends with the game that takes it to this many events.
MOST_EVENTS = 10_000


def export_player(
    store: Store, tenant: str, external_id: str, cursor: str | None, limit: int, is_read_only: bool
) -> tuple[list[Json], str | None]:
    """The games, and where to go on if any may be left."""
    page = listing.games_of_player(store, tenant, external_id, cursor, min(limit, MOST_GAMES))
    exported, events_read = [], 0
    for game in page.whole().games:
        # It may have gone meanwhile. One with a damaged log must not hold up all the older ones.
        with suppress(NoSuchGame, Unreadable):
            events = list(chain.from_iterable(event_pages(store, game)))
            exported.append(export(game, events, external_id, is_read_only))
        events_read += game.version
        if events_read >= MOST_EVENTS and game is not page.games[-1]:
            return exported, listing.cursor_after(game)
    return exported, page.cursor
