"""What a worker has only so much of, and the part of it that one owner may hold.

An owner is a tenant, or all the players of a tenant's games, or else a network address.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from weakref import WeakValueDictionary

from gevent import Timeout
from gevent.lock import Semaphore

from rednines import slices
from rednines.store.connection.base import Unavailable

# An owner may hold this many times what it leaves free. So one that is alone gets four fifths,
# and the next gets four fifths of the rest.
_HELD_FOR_EACH_FREE = 4

HEAVY_AT_ONCE = 32
HEAVY_AT_ONCE_FOR_ONE = 4
HEAVY_WAIT_SECONDS = 5
HEAVY_WAITING = 1500
WAITING = 3000
UNSENT_BYTES = 40_000_000


class OverShare(Unavailable):
    """The owner holds its share of something already. Nothing has been changed."""


def owner_at(address: str) -> str:
    """A tenant is known by its name, which may look like an address but never has a space."""
    return f"at {address}"


def players_of(tenant: str) -> str:
    """They are kept apart from their tenant, whose own requests they must not be able to stop."""
    return f"players of {tenant}"


class Shares:
    """A capacity of which no owner can take all."""

    def __init__(self, what: str, capacity: int) -> None:
        self._what = what
        self._free = capacity
        self._held: Counter[Hashable] = Counter()

    def check(self, owner: Hashable, amount: int = 1) -> None:
        held, left = self._held[owner], self._free - amount
        if left < 0 or (held and held + amount > _HELD_FOR_EACH_FREE * left):
            raise OverShare(f"this worker has no more room for this caller's {self._what}")

    def take(self, owner: Hashable, amount: int = 1) -> None:
        self._free -= amount
        self._held[owner] += amount

    def give_back(self, owner: Hashable, amount: int = 1) -> None:
        self.take(owner, -amount)
        if not self._held[owner]:
            del self._held[owner]

    @contextmanager
    def holding(self, owner: Hashable, amount: int = 1) -> Iterator[None]:
        self.check(owner, amount)
        self.take(owner, amount)
        try:
            yield
        finally:
            self.give_back(owner, amount)


class Places:
    """The one way in for heavy work, which is any whose cost grows with a game or with a page.

    Only a few pieces of it are under way at once, which bounds the memory that they take.
    """

    def __init__(self) -> None:
        self.waiting = Shares("waiting requests", WAITING)
        self.waiting_heavy = Shares("heavy requests", HEAVY_WAITING)
        self.unsent = Shares("answers that have not been read", UNSENT_BYTES)
        self._of_all = Semaphore(HEAVY_AT_ONCE)
        self._of_one: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    @contextmanager
    def heavy(self, owner: str) -> Iterator[None]:
        """The work inside runs in the owner's lane for heavy work. Raises OverShare."""
        own = self._of_one.setdefault(owner, Semaphore(HEAVY_AT_ONCE_FOR_ONE))
        with ExitStack() as held:
            too_late = OverShare("this caller's heavy work has found no place in time")
            with self.waiting_heavy.holding(owner), Timeout(HEAVY_WAIT_SECONDS, too_late):
                held.enter_context(own)
                held.enter_context(self._of_all)
            held.callback(slices.work_in, slices.work_in((owner, "heavy")))
            slices.give_way()
            yield
