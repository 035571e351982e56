"""The client for a Redis Cluster.

redis-py's `RedisCluster` keeps the slot map and a client for each node, and commands are sent in
those clients' pipelines. The pipeline of `RedisCluster` itself is not used. It would resend a
command after a lost reply, would let one hung node delay the commands for all the others, and could
not send WAIT on the same connection as a command.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import gevent
import redis
from redis.cluster import ClusterNode, RedisCluster
from redis.exceptions import (
    AskError,
    ClusterDownError,
    MovedError,
    RedisClusterException,
    SlotNotCoveredError,
    TryAgainError,
)

from rednines.store.connection.base import Manner, RedisClient, client_options
from rednines.store.connection.errors import Unavailable, describe, translate
from rednines.store.connection.master import Command, Master, key_of
from rednines.store.connection.url import RedisUrl

_MOVING_PAUSE_SECONDS = 0.03
_SECONDS_BETWEEN_REFRESHES = 0.25
_node: Callable[[str, int], ClusterNode] = ClusterNode  # redis-py gives it no types.


class _Cluster(RedisCluster):
    def command(self, **_: Any) -> dict[str, Any]:
        """Skip redis-py's initial COMMAND request, which only its own routing needs.

        The node that it asks may hang, and the documented ACL does not allow COMMAND.
        """
        return {}


class ClusterClient(RedisClient):
    """Sends a command again only if a node replies that the command did not run."""

    is_sharded = True

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._cluster: Any = None
        self._by_name: dict[str, Master] = {}
        self._refreshing: Any = None
        self._refreshed_at = 0.0

    def master_of(self, key: str, until: float) -> Master:
        """Return the key's master. With no key, return the master that failed least recently."""
        if self._cluster is None:
            self._await_refresh(until)
        if not key:
            return min(self._masters(), key=lambda master: master.failed_at)
        try:
            return self._master_at(self._cluster.get_node_from_key(key))
        except SlotNotCoveredError:
            self._refresh()
            raise Unavailable("CLUSTERDOWN: no node has the slot") from None

    def server_infos(self, *sections: str) -> list[dict[str, Any]]:
        """Return each master's INFO, and refresh the slot map if one has failed or been demoted."""
        infos: list[dict[str, Any]] = []
        try:
            infos = super().server_infos(*sections)
            return infos
        finally:
            if sum(info.get("role") != "slave" for info in infos) < len(self._by_name):
                self._refresh()

    def _masters(self) -> list[Master]:
        return list(self._by_name.values())

    def _send(self, commands: Sequence[Command], manner: Manner, until: float) -> list[Any]:
        places: dict[Master, list[int]] = defaultdict(list)
        for number, command in enumerate(commands):
            places[self.master_of(key_of(command), until)].append(number)
        # Send to every master before waiting for any, so that a hung node delays no other.
        waits = [one.submit([commands[n] for n in places[one]], manner.confirmed) for one in places]
        replies: list[Any] = [None] * len(commands)
        for (master, numbers), wait in zip(places.items(), waits, strict=True):
            for number, reply in zip(numbers, wait(until), strict=True):
                replies[number] = self._follow(commands[number], master, reply, manner, until)
        return replies

    def _follow(
        self, command: Command, master: Master, reply: Any, manner: Manner, until: float
    ) -> Any:
        """Follow any replies that say where or when to resend a command. Return the final one."""
        while isinstance(reply, Exception) and time.monotonic() < until:
            if isinstance(reply, AskError):  # A redirect with no host means the same host.
                reply.host = reply.host or master.redis.get_connection_kwargs()["host"]
            if isinstance(reply, MovedError):
                self._cluster.nodes_manager.move_slot(reply)
            elif isinstance(reply, AskError) and not (manner.confirmed and self.may_have_replica):
                node = self._cluster.get_node(reply.host, reply.port)
                master = self._master_at(node or _node(reply.host, reply.port))
                reply = master.submit([("ASKING",), command], False)(until)[1]
                continue
            elif isinstance(reply, AskError | TryAgainError) and not manner.is_dispensable:
                time.sleep(_MOVING_PAUSE_SECONDS)
            elif isinstance(reply, ClusterDownError):
                # A removed or cut-off node also reports CLUSTERDOWN while the others are healthy.
                master.failed_at = time.monotonic()
                self._await_refresh(until)
                if self.master_of(key_of(command), until) is master:
                    break
            else:
                break
            master = self.master_of(key_of(command), until)
            (reply,) = master.submit([command], manner.confirmed)(until)
        if isinstance(reply, redis.ConnectionError | redis.TimeoutError | redis.ReadOnlyError):
            self._refresh()
        return reply

    def _master_at(self, node: ClusterNode) -> Master:
        client, known = self._cluster.get_redis_connection(node), self._by_name.get(node.name)
        if known is None or known.redis is not client:
            known = self._by_name[node.name] = Master(client)
        return known

    def _await_refresh(self, until: float) -> None:
        task = self._refresh()
        task.join(max(0, until - time.monotonic()))
        if trouble := task.value if task.ready() else "Timeout waiting for the Cluster's slots":
            raise Unavailable(trouble)

    def _refresh(self) -> Any:
        """Refresh the slot map in one shared greenlet, so that commands need not wait for it."""
        if self._refreshing is None or self._refreshing.ready():
            pause = self._refreshed_at + _SECONDS_BETWEEN_REFRESHES - time.monotonic()
            self._refreshing = gevent.spawn_later(max(0, pause), self._learn_slots)
        return self._refreshing

    def _learn_slots(self) -> str | None:
        """Fetch the slot map. Return a description of what went wrong, or None."""
        try:
            if self._cluster is None:
                self._cluster = _Cluster(
                    startup_nodes=[_node(*address) for address in self.url.addresses],
                    require_full_coverage=False,
                    **client_options(self.url) | self.url.options,
                )
            else:  # Retry the URL's hosts, which may be new nodes. The latest to fail goes last.
                failed = max(self._by_name, key=lambda name: self._by_name[name].failed_at)
                self._cluster.nodes_manager.initialize(self.url.addresses, True, failed)
            masters = {one.name: self._master_at(one) for one in self._cluster.get_primaries()}
            self._by_name = masters or self._by_name
        except (RedisClusterException, IndexError) as error:  # IndexError: no node has a slot.
            return _trouble_in(error)
        finally:
            self._refreshed_at = time.monotonic()
        return None


def _trouble_in(error: BaseException) -> str:
    """Describe a Cluster error without redis-py's message, which can quote a password."""
    while cause := error.__cause__ or error.__context__:
        error = cause
        if isinstance(error, redis.ResponseError):
            return f"the node may not be in cluster mode; {translate(error, 'CLUSTER SLOTS')}"
        if isinstance(error, redis.RedisError):
            return describe(error)
    return "CLUSTERDOWN: the nodes do not know, or do not agree, which of them has a slot"
