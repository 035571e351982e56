"""Gathering a player's data from a tenant's games, a bounded page at a time."""

from contextlib import suppress

from rednines.access.callers import NoSuchGame
from rednines.application import listing
from rednines.application.queries import read_events
from rednines.store.format import Unreadable
from rednines.store.redis_store import Store
from rednines.table.events import Event
from rednines.table.export import export
from rednines.table.game import Game
from rednines.table.view import Json

MOST_GAMES = 25
# A page ends with the game that takes it to this many events.
MOST_EVENTS = 10_000
_EVENTS_AT_ONCE = 1000


def export_player(
    store: Store, tenant: str, external_id: str, cursor: str | None, limit: int, is_read_only: bool
) -> tuple[list[Json], str | None]:
    """The games, and where to go on if any may be left."""
    page = listing.games_of_player(store, tenant, external_id, cursor, min(limit, MOST_GAMES))
    exported, events_read = [], 0
    for game in page.whole().games:
        # It may have gone meanwhile. One with a damaged log must not hold up all the older ones.
        with suppress(NoSuchGame, Unreadable):
            exported.append(export(game, _events_of(store, game), external_id, is_read_only))
        events_read += game.version
        if events_read >= MOST_EVENTS and game is not page.games[-1]:
            return exported, listing.cursor_after(game)
    return exported, page.cursor


def _events_of(store: Store, game: Game) -> list[Event]:
    """Up to the version that was loaded, since the game may have moved on."""
    events: list[Event] = []
    for after in range(0, game.version, _EVENTS_AT_ONCE):
        count = min(_EVENTS_AT_ONCE, game.version - after)
        events += read_events(store, game.id, after, count).events
    return events
