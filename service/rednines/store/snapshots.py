"""Snapshots of a game as one commit left it, and a worker's cache of those snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from rednines.table.events import Event
from rednines.table.game import Game

COPIES_BYTES = 32_000_000
MOST_EVENTS_KEPT = 200
# Estimates of the memory that a cached game and its events take, with their rendered responses.
_BYTES_FOR_EACH_STORED = 10
_BYTES_OF_AN_EVENT = 1000


@dataclass(slots=True, eq=False)
class Snapshot:
    """A game's state, and the id of the commit that wrote it."""

    game: Game
    commit: str  # random, since a failover can lose a commit and its version is then reused
    is_outdated: bool = False  # stored in an earlier format, until its next commit
    is_packed: bool = False
    size: int = 0  # the length of the game's JSON, in bytes
    # JSON that was made from this state, kept so that it is not made again for each client.
    rendered: dict[object, bytes] = field(default_factory=dict)

    @property
    def bytes_in_memory(self) -> int:
        return self.size * _BYTES_FOR_EACH_STORED

    def is_as_new_as(self, other: "Snapshot") -> bool:
        return self.commit == other.commit or self.game.version > other.game.version


@dataclass(slots=True, eq=False)
class Page:
    """A game and a run of its events, as they were at one instant."""

    snapshot: Snapshot
    events: Sequence[Event]
    rendered: bytes | None = None  # the events as a stream's messages

    def bytes_in_memory(self) -> int:
        return self.snapshot.bytes_in_memory + len(self.events) * _BYTES_OF_AN_EVENT


class Copies:
    """A cache of decoded games. Redis is still asked each time which commit is the latest."""

    def __init__(self) -> None:
        self._pages: LRUCache[str, Page] = LRUCache(COPIES_BYTES, Page.bytes_in_memory)

    def at(self, game_id: str, commit: str) -> Page | None:
        known = self._pages.get(game_id)
        return known if known and known.snapshot.commit == commit else None

    def keep(self, page: Page) -> None:
        """Cache a page, whose events must end with the game's latest event."""
        if len(page.events) > MOST_EVENTS_KEPT:
            page = Page(page.snapshot, page.events[-MOST_EVENTS_KEPT:])
        self._pages[page.snapshot.game.id] = page
