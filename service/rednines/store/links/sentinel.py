"""The link to the master that a group of Sentinels names."""

import redis
from redis.connection import AbstractConnection

from rednines.store.link import deadline
from rednines.store.links.server import ServerLink
from rednines.store.url import Address, RedisUrl

SENTINEL_SECONDS = 0.3


class SentinelLink(ServerLink):
    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._master: Address | None = None
        self._sentinels = redis.Sentinel(
            url.addresses,
            sentinel_kwargs=url.sentinel_options
            | {
                "protocol": 2,
                "socket_timeout": SENTINEL_SECONDS,
                "socket_connect_timeout": SENTINEL_SECONDS,
            },
        )

    def follow_master(self) -> None:
        """Ask where the master is: after a failover the old one takes writes for a while."""
        self._guarded(self._find_master)

    def new_connection(self) -> AbstractConnection:
        with deadline():
            return self._connect_to(self._master or self._find_master())

    def is_current(self, connection: AbstractConnection) -> bool:
        return (getattr(connection, "host", None), getattr(connection, "port", 0)) == self._master

    def _find_master(self) -> Address:
        master: Address = self._sentinels.discover_master(self.url.master_name)
        self._master = master
        return master
