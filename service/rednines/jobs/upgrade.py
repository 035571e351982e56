"""Bringing the tenants' games of earlier releases up to date.

Those releases let Redis remove an unfinished game when it expires, with no result. A commit in
today's format prevents that. Nor do they list a game by its metadata, which makes a search slow.
And the deliveries that failed under them are in no tenant's list.
"""

from collections.abc import Iterable

from rednines.application import deliveries, listing
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.store import index
from rednines.store.format import FORMAT, Unreadable
from rednines.store.games import Snapshot
from rednines.table.events import Change
from rednines.table.game import Status

PAUSE_SECONDS = 600


class Upgrade:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._has_looked = False

    def look(self) -> None:
        """The work is done when a later look finds nothing: by then the old instances are gone."""
        store = self._service.store
        if int(store.client.call("GET", store.keys.format) or 0) >= FORMAT:
            return
        found = deliveries.adopt_old_failures(self._service)
        for tenant in self._service.tenants.roster.names:
            for status in (Status.WAITING, Status.PLAYING):
                pages = listing.pages(store, index.of_tenant(tenant, status))
                found += sum(store_again(self._service, page) for page in pages)
            # Not at the first look, while old instances still answer from the list that it empties.
            if self._has_looked:
                found += self._list_again(tenant)
        if self._has_looked and not found:
            store.client.call("SET", store.keys.format, FORMAT)
        self._has_looked = True

    def _list_again(self, tenant: str) -> int:
        store, count = self._service.store, 0
        for page in listing.pages(store, (index.of_earlier_releases(tenant),)):
            for found in page:
                if isinstance(found, Snapshot):
                    store.index.relist(found.game, found.commit)
                    count += 1
        return count


def store_again(service: Service, games: Iterable[Snapshot | Unreadable]) -> int:
    """Commit those of the games that need it, unchanged. Returns how many did."""
    outdated = [
        one.game.id
        for one in games
        if isinstance(one, Snapshot) and one.is_outdated and one.game.owes_result
    ]
    for game_id in outdated:
        change_game(service, game_id, lambda game, now: Change(game))
    return len(outdated)
