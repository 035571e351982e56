"""Gathering a player's data from a tenant's games, a bounded page at a time.

A damaged game must neither hold up the older ones nor be left out without a sign. So the cursor
carries its id, and it is tried again after all the others.
"""

from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from rednines.access.callers import Caller, NoSuchGame
from rednines.access.tokens import GAME_ID
from rednines.application import cursors, listing
from rednines.application.queries import event_pages
from rednines.store.format import Unreadable
from rednines.store.redis_store import Store
from rednines.table.export import export
from rednines.table.game import Game
from rednines.table.view import Json

MOST_GAMES = 25
# A page ends with the game that takes it to this many events.
MOST_EVENTS = 10_000
# A cursor has room for this many damaged games. One more is reported at once.
MOST_PUT_OFF = 16
_END = "end"


class Export(NamedTuple):
    store: Store
    caller: Caller
    external_id: str

    def page(self, cursor: str | None, limit: int) -> tuple[list[Json], str | None]:
        """The games, and where to go on if any may be left."""
        rest, *put_off = (cursor or "").split(".")
        if len(put_off) > MOST_PUT_OFF or not all(map(GAME_ID.fullmatch, put_off)):
            raise cursors.invalid()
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
        """A page of the player's list, the ids of its damaged games, and the list's next cursor."""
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
        """The game may have been deleted or mended since."""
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
        with suppress(NoSuchGame):  # It may have gone meanwhile.
            events = list(chain.from_iterable(event_pages(self.store, game)))
            return [export(game, events, self.external_id, self.caller.is_staff)]
        return []
