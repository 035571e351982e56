"""A reader is a stream or long poll on a game. While it is open, its player counts as present."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from rednines import slices
from rednines.access import policies
from rednines.access.callers import check_key_still_valid, recognise
from rednines.application.feeds import Waiter
from rednines.application.meter import quota_of
from rednines.application.queries import read_events
from rednines.application.transaction import Transaction
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable, WritesRefused
from rednines.store.presence import occupant
from rednines.store.snapshots import Page, Snapshot
from rednines.table.game import Game, Kind, Millis
from rednines.table.view import Json

# How long Redis counts a reader as open unless it calls `renew`. A long poll ends sooner than this.
LEASE: Millis = 45_000
_EVENTS_TO_CATCH_UP = 1000


class Reader(Waiter):
    """A stream or long poll. It is refused once its credential fails or its player leaves."""

    def __init__(self, tx: Transaction, owner: str, lane: slices.Lane) -> None:
        super().__init__(tx.service.clock, owner, lane)
        self.viewer = tx.viewer
        self.places = tx.service.places
        self._service = tx.service
        self._caller = tx.caller
        self.game_id = tx.game.id
        self._occupant = self._occupant_in(tx.game)
        self._seats_checked = tx.game.seats
        self._disconnections = tx.game.disconnections
        self._quota = quota_of(tx.service, "streams", tx.caller)
        self._connection = secrets.token_hex(8)
        # The game as the request loaded it. The first read from the cache must not be older.
        self._loaded: Snapshot | None = tx.snapshot
        self._version = tx.game.version

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Subscribe to the game, count against the limit on streams, and mark the seat present."""
        with self._service.feeds.following(self.game_id, self) as self._feed:
            self.renew()
            try:
                yield
            finally:
                self._close_timer()
                with suppress(Unavailable):  # These Redis entries expire after LEASE anyway.
                    self._note_presence(None)
                    if self._quota:
                        self._service.store.limiter.release(self._quota, self._connection)

    def renew(self) -> None:
        now = self.clock.now()
        if self._quota:
            self._service.store.limiter.hold(self._quota, self._connection, now, LEASE)
        self._note_presence(now + LEASE)

    def is_far_behind(self, after: int) -> bool:
        """Whether so many events follow `after` that they are read as costly work, uncached."""
        return self._version - after > slices.FEW_EVENTS

    def look(self, after: int) -> Page:
        """The game now, with the events that follow `after`, or the first page of them."""
        self._is_woken = False
        if self.is_far_behind(after):
            page = read_events(self._service.store, self.game_id, after, _EVENTS_TO_CATCH_UP)
        else:
            page, self._loaded = self._feed.read_shared(after, self._loaded), None
        slices.give_way()  # Many readers may have waited for this read, so let them take turns.
        self._version = page.snapshot.game.version
        self._check_caller(page.snapshot.game)
        self.is_ended |= page.snapshot.game.disconnections != self._disconnections
        return page

    def look_once(self, after: int, limit: int) -> Page:
        """Like `look`, for a request that does not wait and so has not called `connected`."""
        page = read_events(self._service.store, self.game_id, after, limit)
        self._check_caller(page.snapshot.game)
        return page

    def presence(self) -> dict[str, Millis]:
        """When each player stops counting as connected. Later presence changes wake this reader."""
        is_first, self.follows_presence = not self.follows_presence, True
        return self._feed.presence(fresh=is_first)

    def _check_caller(self, game: Game) -> None:
        check_key_still_valid(self._caller, self._service.tenants.roster.key_owners)
        policies.WATCHERS.check(game, self._caller)  # The game may have been closed to spectators.
        if game.seats == self._seats_checked:
            return
        viewer = recognise(game, self._caller)
        if viewer != self.viewer or self._occupant_in(game) != self._occupant:
            detail = "The player whose seat you were watching has left."
            raise Refusal("seat_not_human", detail, seat=self.viewer.seat)
        self._seats_checked = game.seats

    def _note_presence(self, open_until: Millis | None) -> None:
        if self._occupant:
            presence = self._service.store.presence
            with suppress(WritesRefused):
                presence.note(
                    self.game_id, self._occupant, self._connection, self.clock.now(), open_until
                )

    def _occupant_in(self, game: Game) -> str | None:
        return None if self.viewer.seat is None else occupant(game, self.viewer.seat)


def presence_view(game: Game, connected_until: Mapping[str, Millis]) -> Json:
    seats = [
        {"seat": n, "connected": seat.kind is Kind.HUMAN and occupant(game, n) in connected_until}
        for n, seat in enumerate(game.seats)
    ]
    return {"seats": seats}
