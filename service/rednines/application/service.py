"""One worker's parts, put together."""

from rednines.application.admission import Admission
from rednines.application.commit import Committer
from rednines.application.feeds import Feeds
from rednines.application.rate_limits import RateLimits
from rednines.application.records import Records
from rednines.metrics import Metrics
from rednines.settings import Settings
from rednines.store.redis_store import Store
from rednines.tenants import Tenants

# Plain gunicorn takes 1,000 connections a worker, and ordinary requests need some of them.
_READERS_UNDER_PLAIN_GUNICORN = 800


class Service:
    def __init__(self, settings: Settings, is_embedded: bool = False) -> None:
        self.settings = settings
        self.is_embedded = is_embedded  # whether Redis is the service's own
        self.tenants = Tenants(settings)
        self.store = Store(settings, self.tenants)
        self.metrics = Metrics()
        self.rate_limits = RateLimits(self.store.limiter, self.tenants)
        self.admission = Admission(self.store.games, self.rate_limits)
        self.committer = Committer(
            self.store, self.admission, self.tenants, self.metrics, settings.secret_key
        )
        self.records = Records(self.store)
        capacity = settings.max_streams or _READERS_UNDER_PLAIN_GUNICORN
        self.feeds = Feeds(self.store, self.metrics, capacity)
