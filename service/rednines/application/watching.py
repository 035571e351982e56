"""A caller that waits on a game, with a stream or a long poll, and the presence that it makes."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from rednines.access.callers import check_key_still_valid, recognise
from rednines.application import clock
from rednines.application.admission import Access
from rednines.application.rate_limits import LEASE
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.store.presence import occupant
from rednines.table.game import Game, Kind, Millis
from rednines.table.view import Json


class Watcher:
    """It may see the game only while its credential works and its seat keeps the same player."""

    def __init__(self, service: Service, access: Access) -> None:
        self.viewer = access.viewer
        self._service = service
        self._caller = access.caller
        self._game_id = access.game.id
        self._occupant = self._occupant_in(access.game)
        self._seats_checked = access.game.seats
        self._connection = secrets.token_hex(4)
        self._renew_lease: Callable[[], None] = lambda: None

    def check(self, game: Game) -> None:
        check_key_still_valid(self._caller, self._service.tenants.roster.key_owners)
        if game.seats is self._seats_checked:
            return
        viewer = recognise(game, self._caller)
        if viewer != self.viewer or self._occupant_in(game) != self._occupant:
            detail = "The player whose seat you were watching has left."
            raise Refusal("seat_not_human", detail, seat=self.viewer.seat)
        self._seats_checked = game.seats

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Count against the caller's limit on streams, and as the presence of its seat."""
        with self._service.rate_limits.open_stream(self._caller) as self._renew_lease:
            self._note(self._connection, clock.now() + LEASE)
            try:
                yield
            finally:
                with suppress(Unavailable):  # The lease runs out by itself.
                    self._note(self._connection, None)

    def renew(self) -> None:
        self._renew_lease()
        self._note(self._connection, clock.now() + LEASE)

    def note_brief_poll(self) -> None:
        """A long poll that is answered at once shows a player who is there, too."""
        self._note("", None)

    def _note(self, connection: str, open_until: Millis | None) -> None:
        if self._occupant:
            presence = self._service.store.presence
            presence.note(self._game_id, self._occupant, connection, clock.now(), open_until)

    def _occupant_in(self, game: Game) -> str | None:
        return None if self.viewer.seat is None else occupant(game, self.viewer.seat)


def presence_view(game: Game, connected_until: Mapping[str, Millis]) -> Json:
    seats = [
        {"seat": n, "connected": seat.kind is Kind.HUMAN and occupant(game, n) in connected_until}
        for n, seat in enumerate(game.seats)
    ]
    return {"seats": seats}
