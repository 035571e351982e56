"""One player's data in all of a tenant's games: exporting it, and erasing it.

Both work a bounded page at a time. A damaged game (one whose stored data cannot be read) must not
block the games after it, and must not be skipped silently. So an export's cursor carries the ids of
the damaged games, and they are tried again after all the others.
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rednines.access.callers import Caller, NoSuchGame
from rednines.access.tokens import GAME_ID
from rednines.application import listing
from rednines.application.queries import all_events
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.slices import in_slices
from rednines.store.format import Unreadable
from rednines.store.redis_store import Store
from rednines.table import erasure
from rednines.table.export import export
from rednines.table.game import Game
from rednines.table.view import Json

MOST_GAMES = 25
# A page of an export ends early, after the game that brings its total to this many events.
MOST_EVENTS = 10_000
# A cursor carries at most this many ids of damaged games. With more, the request fails at once.
MOST_PUT_OFF = 16
_END = "end"


class Export(NamedTuple):
    store: Store
    caller: Caller
    external_id: str

    def page(self, cursor: str | None, limit: int) -> tuple[list[Json], str | None]:
        """One page of exported games, and the next cursor, which is None if no game is left."""
        rest, *put_off = (cursor or "").split(".")
        if len(put_off) > MOST_PUT_OFF or not all(map(GAME_ID.fullmatch, put_off)):
            raise listing.invalid_cursor()
        exported: list[Json] = []
        if rest != _END:
            exported, damaged, following = self._listed(rest, limit)
            rest, put_off = following or _END, put_off + damaged
            if len(put_off) > MOST_PUT_OFF:
                raise listing.game_damaged(damaged[0])
        while rest == _END and put_off and not exported:
            exported = self._try_again(put_off.pop(0))
        return exported, ".".join([rest, *put_off]) if put_off or rest != _END else None

    def _listed(self, cursor: str, limit: int) -> tuple[list[Json], list[str], str | None]:
        """One page of the player's games, the ids of the damaged ones, and the next cursor."""
        tenant, limit = self.caller.id, min(limit, MOST_GAMES)
        page = listing.games_of_player(self.store, tenant, self.external_id, cursor, limit).whole()
        exported, damaged, events_read = [], [], 0
        for game in page.games:
            try:
                exported += self._of(game)
            except Unreadable:
                damaged.append(game.id)
            events_read += game.version
            if events_read >= MOST_EVENTS and game is not page.games[-1]:
                page = page.up_to(game)
                break
        return exported, [*page.damaged_ids, *damaged], page.cursor

    def _try_again(self, game_id: str) -> list[Json]:
        """Export a game that was damaged on an earlier page, unless it has been deleted since."""
        if not self.store.index.is_of_tenant(game_id, self.caller.id):
            return []
        try:
            found = self.store.games.load(game_id)
            if found is None or not listing.has_player(found.game, self.external_id):
                return []
            return self._of(found.game)
        except Unreadable as error:
            raise error if error.is_newer else listing.game_damaged(game_id) from None

    def _of(self, game: Game) -> list[Json]:
        with suppress(NoSuchGame):  # The game may have expired or been deleted meanwhile.
            events = all_events(self.store, game)
            return [export(game, events, self.external_id, self.caller.is_staff)]
        return []


def erase_player(service: Service, tenant: str, external_id: str) -> tuple[int, bool]:
    """How many games the player was erased from, and whether any are left."""
    erase = partial(erasure.erase_player, external_id=external_id)
    game_ids = _games_of(service, tenant, external_id)
    erased = sum(
        change_game(service, game_id, erase) is not None for game_id in in_slices(game_ids)
    )
    # Looked up again, since a rematch may have copied the player meanwhile.
    has_more = bool(_games_of(service, tenant, external_id))
    # Wait for a replica even if nothing was erased now: an earlier request may have erased the
    # player, and then got a 503 because no replica acknowledged the write.
    service.store.confirm()
    return erased, has_more


def _games_of(service: Service, tenant: str, external_id: str) -> list[str]:
    """The ids of one page of the player's games. Raises if only unreadable games are left."""
    cursor = None
    obstacle: Exception | None = None
    while True:
        page = listing.games_of_player(service.store, tenant, external_id, cursor, MOST_GAMES)
        if page.games:
            return [game.id for game in page.games]
        if page.damaged and not obstacle:
            obstacle = listing.game_damaged(page.damaged_ids[0])
        # A game in a newer format is reported in preference to a damaged one, because a retry on an
        # upgraded instance can still erase the player from it.
        cursor, obstacle = page.cursor, page.newer or obstacle
        if not cursor:
            break
    if obstacle:
        raise obstacle
    return []
