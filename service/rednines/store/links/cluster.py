"""The link to a Cluster."""

from collections.abc import Sequence
from typing import Any

import gevent
import gevent.pool
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import AbstractConnection

from rednines.store.link import Command, Link, Unavailable, deadline
from rednines.store.url import RedisUrl


class ClusterLink(Link):
    """redis-py's client follows MOVED, ASK and TRYAGAIN, none of which ran the command."""

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._client: Any = None
        self._turn = 0

    def call_each(self, commands: Sequence[Command], *, partial: bool = False) -> list[Any]:
        def attempt(command: Command) -> Any:
            try:
                return self.call(*command)
            except Unavailable as error:
                return error

        # Side by side, so that a node that hangs holds up no other.
        replies = gevent.pool.Pool(16).map(attempt, commands)
        for reply in replies:
            if isinstance(reply, Unavailable) and not partial:
                raise reply
        return [None if isinstance(reply, Unavailable) else reply for reply in replies]

    def new_connection(self) -> AbstractConnection:
        with deadline():
            nodes = self._cluster().get_primaries()
        self._turn += 1
        node = nodes[(id(self) // 64 + self._turn) % len(nodes)]
        return self._connect_to((node.host, node.port))

    def server_infos(self) -> list[dict[str, str]]:
        def ask() -> list[dict[str, str]]:
            cluster = self._cluster()
            return [cluster.get_redis_connection(node).info() for node in cluster.get_primaries()]

        return list(self._guarded(ask))

    def _send(self, command: Command) -> Any:
        with deadline():
            return self._cluster().execute_command(*command)

    def _cluster(self) -> Any:
        if self._client is None:
            self._client = RedisCluster(
                startup_nodes=[ClusterNode(*address) for address in self.url.addresses],  # type: ignore[no-untyped-call]
                ssl=self.url.tls,
                require_full_coverage=False,
                dynamic_startup_nodes=False,
                **self._options,
            )
        return self._client
