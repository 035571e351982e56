"""The parts that all of a worker's requests and jobs share: settings, store, clock and limits."""

from cachetools import LRUCache

from rednines.access.tokens import Signer
from rednines.application.clock import Clock
from rednines.application.feeds import Feeds
from rednines.application.shares import Places
from rednines.metrics import Metrics
from rednines.settings import Settings
from rednines.store.health import Fault
from rednines.store.redis_store import Store
from rednines.table.game import Millis
from rednines.tenants import Tenants

# The cap on streams and long polls when gunicorn is run directly, without `rednines serve`. A
# worker then has 1,000 connections by default, and ordinary requests need some of them.
_READERS_UNDER_PLAIN_GUNICORN = 800
RECORD_BYTES = 4_000_000


class Service:
    def __init__(
        self, settings: Settings, clock: Clock, metrics: Metrics, is_embedded: bool = False
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.metrics = metrics
        self.is_embedded = is_embedded  # whether `rednines serve` runs Redis as its child
        self.tenants = Tenants(settings)
        self.store = Store(settings, self.tenants)
        self.places = Places()
        # Rendered records of ended games. A game's players and spectators all ask at about once.
        self.records: LRUCache[str, bytes] = LRUCache(RECORD_BYTES, len)
        capacity = settings.max_streams or _READERS_UNDER_PLAIN_GUNICORN
        self.feeds = Feeds(self.store, clock, metrics, capacity)
        self.redis_faults: list[Fault] = []  # what the latest check of Redis found wrong
        self.is_shut_out = False  # true while the worker has no room for new connections

    def now(self) -> Millis:
        """The time by Redis's clock. Unlike `clock.now`, this asks Redis if nothing has yet."""
        if not self.clock.is_set:
            self.clock.set_by(self.store.queues.time)
        return self.clock.now()

    def signer(self) -> Signer:
        # The secret in Redis is never cached. If Redis lost it, another worker would make a new
        # one, and the two workers would then derive different tokens.
        secret = self.settings.secret_key
        return Signer(secret.encode() if secret else self.store.shared_secret())
