"""One worker's parts, put together."""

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

# Plain gunicorn takes 1,000 connections a worker, and ordinary requests need some of them.
_READERS_UNDER_PLAIN_GUNICORN = 800
RECORD_BYTES = 4_000_000


class Service:
    def __init__(
        self, settings: Settings, clock: Clock, metrics: Metrics, is_embedded: bool = False
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.metrics = metrics
        self.is_embedded = is_embedded  # whether Redis is the service's own
        self.tenants = Tenants(settings)
        self.store = Store(settings, self.tenants)
        self.places = Places()
        # A game's players and spectators ask for its record at about the same time.
        self.records: LRUCache[str, bytes] = LRUCache(RECORD_BYTES, len)
        capacity = settings.max_streams or _READERS_UNDER_PLAIN_GUNICORN
        self.feeds = Feeds(self.store, clock, metrics, capacity)
        self.redis_faults: list[Fault] = []  # as the latest look found them
        self.is_shut_out = False  # the server has no room for a player's connection

    def now(self) -> Millis:
        """For a decision, which must not be made by this machine's clock."""
        if not self.clock.is_set:
            self.clock.set_by(self.store.queues.time)
        return self.clock.now()

    def signer(self) -> Signer:
        # Redis's is read each time: a worker that kept it would disagree if Redis lost it.
        secret = self.settings.secret_key
        return Signer(secret.encode() if secret else self.store.shared_secret())
