"""`Store`, which gathers games, queues and the other stored data over one Redis client."""

import secrets

from rednines.settings import SettingError, Settings
from rednines.store.archive import Archive
from rednines.store.connection import client_for
from rednines.store.failures import Failures
from rednines.store.games import GameStore
from rednines.store.index import Index
from rednines.store.interruptions import InterruptionStore
from rednines.store.keys import Keys, Shard
from rednines.store.limits import Limiter
from rednines.store.outbox import Outbox
from rednines.store.presence import Presence
from rednines.store.queues import Queues
from rednines.tenants import Tenants


class Store:
    def __init__(self, settings: Settings, tenants: Tenants | None = None) -> None:
        if not settings.redis_url:
            raise SettingError(
                "Set REDNINES_REDIS_URL, or use `rednines serve`, which brings its own Redis."
            )
        self.client = client_for(settings.redis_url)
        self.keys = Keys(settings.key_prefix)
        self.queues = Queues(self.client, self.keys)
        self.games = GameStore(self.client, self.keys, self.queues, tenants or Tenants(settings))
        self.archive = Archive(self.client, self.keys)
        self.failures = Failures(self.client, self.keys, self.queues)
        self.index = Index(self.client, self.keys)
        self.interruptions = InterruptionStore(self.client, self.keys)
        self.limiter = Limiter(self.client, self.keys)
        self.outbox = Outbox(self.client, self.keys, self.queues)
        self.presence = Presence(self.client, self.keys)

    def confirm(self, *shards: Shard) -> None:
        """Wait until a replica has acknowledged every write so far to these shards, or to all."""
        if self.client.may_have_replica:
            asked = shards or self.client.one_for_each_server(self.keys.shards)
            reads = [("EXISTS", shard.status) for shard in asked]
            self.client.call_each(reads, confirmed=True)

    def shared_secret(self) -> bytes:
        """Return the secret that all workers share through Redis, creating it if there is none."""
        while not (secret := self.client.call("GET", self.keys.secret)):
            self.client.call("SET", self.keys.secret, secrets.token_hex(32), "NX")
        return bytes(secret)
