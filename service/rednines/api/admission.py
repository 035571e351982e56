"""Admission control: no owner of requests may take more than its share of a worker.

An owner is a tenant, all the players of a tenant's games, or a network address. Heavy work is work
whose cost grows with a game's length or a page's size. A lane is a queue for CPU time, and the
lanes are served in turn.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from wsgiref.types import WSGIEnvironment

from flask import Response

from rednines import slices
from rednines.access.callers import Role
from rednines.api.hangups import has_given_up, send_timeout
from rednines.api.proxies import client_address
from rednines.application.readers import Reader
from rednines.application.shares import OverShare, owner_at, players_of
from rednines.application.transaction import Transaction

# A response of more bytes than this counts against its owner until the client has received it.
LARGE_ANSWER = 32_000
_SEND_SECONDS = 30
_AT_ONCE = nullcontext()


class Admission:
    """Makes one request wait for its turn, and raises OverShare if its owner is over a limit.

    A play never waits here unless it can lead straight to the turns of bots or away seats.
    """

    def __init__(self, tx: Transaction, environ: WSGIEnvironment, is_heavy: bool) -> None:
        self.is_heavy = is_heavy
        self._tx = tx
        self._environ = environ
        self._place: ExitStack | None = None

    def before_reading(self) -> None:
        if self.is_heavy:
            self.take_place()
        elif self._tx.has_game and self._tx.viewer.seat is None:
            with self._waiting_in(self._readers_lane()):  # A game can have thousands of spectators.
                slices.give_way()

    def for_changing(self) -> AbstractContextManager[None]:
        if self.is_heavy:
            self.take_place()
        elif self._tx.has_automatic_turns:
            return self._waiting_in((self._owner, "play"))
        return _AT_ONCE

    def take_place(self) -> None:
        """Wait for one of the worker's slots for heavy work, and keep it until `leave`."""
        self._place = ExitStack()
        self._place.enter_context(self._tx.service.places.heavy(self._owner))
        if has_given_up(self._environ):
            raise OverShare("the client left while its request waited for a place")

    def leave(self) -> None:
        if self._place:
            self._place.close()

    def reader(self) -> Reader:
        slices.work_in(lane := self._readers_lane())
        return Reader(self._tx, self._owner, lane)

    def count_until_sent(self, response: Response) -> None:
        """Count a large response against its owner while a slow client keeps it in memory."""
        if (size := response.content_length or 0) <= LARGE_ANSWER:
            return
        unsent, owner, environ = self._tx.service.places.unsent, self._owner, self._environ
        unsent.check(owner, size)

        def send(body: Iterator[bytes]) -> Iterator[bytes]:
            unsent.take(owner, size)
            try:
                with send_timeout(environ, _SEND_SECONDS):
                    yield from body
            finally:
                unsent.give_back(owner, size)

        response.response = send(response.iter_encoded())

    @cached_property
    def _owner(self) -> str:
        caller, proxies = self._tx.caller, self._tx.service.settings.trusted_proxies
        if not caller.has_token:
            return caller.tenant or owner_at(caller.id)
        tenant = self._tx.game.tenant
        return players_of(tenant) if tenant else owner_at(client_address(self._environ, proxies))

    def _readers_lane(self) -> slices.Lane:
        """A tenant's spectators share one lane. With a lane each, they would take most CPU time."""
        if self._tx.caller.role is Role.ANYONE:
            return self._tx.game.tenant or "", "spectators"
        return self._owner, "watching" if self._tx.viewer.seat is None else "play"

    def _waiting_in(self, lane: slices.Lane) -> AbstractContextManager[None]:
        slices.work_in(lane)
        # Each kind of lane counts its waiting requests apart, so spectators cannot crowd out plays.
        return self._tx.service.places.waiting.holding((self._owner, lane[1]))
