"""A worker's limited resources, and the share of each that one owner may use.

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

# An owner may have at most this many units for each unit that is left free after it takes them. So
# the first owner can take 80% of a resource, and the next can take 80% of the rest.
_HELD_FOR_EACH_FREE = 4

HEAVY_AT_ONCE = 32
HEAVY_AT_ONCE_FOR_ONE = 4
HEAVY_WAIT_SECONDS = 5
HEAVY_WAITING = 1500
WAITING = 3000
UNSENT_BYTES = 40_000_000


class OverShare(Unavailable):
    """The owner already uses its whole share of a resource. Nothing has been changed."""


def owner_at(address: str) -> str:
    """The owner name of an address. The space keeps it distinct from every tenant's name."""
    return f"at {address}"


def players_of(tenant: str) -> str:
    """The owner name of a tenant's players, kept apart so they cannot use the tenant's share."""
    return f"players of {tenant}"


class Shares:
    """Counts how much of a capacity each owner uses, and stops any one owner from taking it all."""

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
    """A worker's limits on waiting requests, unsent answers and heavy work.

    Heavy work is any whose cost grows with the length of a game or the size of a page. It needs one
    of a few places (slots), which bounds the memory that it takes.
    """

    def __init__(self) -> None:
        self.waiting = Shares("waiting requests", WAITING)
        self.waiting_heavy = Shares("heavy requests", HEAVY_WAITING)
        self.unsent = Shares("answers that have not been read", UNSENT_BYTES)
        self._of_all = Semaphore(HEAVY_AT_ONCE)
        self._of_one: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    @contextmanager
    def heavy(self, owner: str) -> Iterator[None]:
        """Wait for a slot, then run the block on the owner's share of CPU. Raises OverShare."""
        own = self._of_one.setdefault(owner, Semaphore(HEAVY_AT_ONCE_FOR_ONE))
        with ExitStack() as held:
            too_late = OverShare("this caller's heavy work has found no place in time")
            with self.waiting_heavy.holding(owner), Timeout(HEAVY_WAIT_SECONDS, too_late):
                held.enter_context(own)
                held.enter_context(self._of_all)
            held.callback(slices.work_in, slices.work_in((owner, "heavy")))
            slices.give_way()
            yield
