"""The client to a Cluster.

It learns who owns a slot from redirects alone. redis-py's cluster client reloads the whole slot
map after a fault, and while that waits on a node that hangs, so does every other shard.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gevent
import redis
from redis.connection import AbstractConnection
from redis.crc import key_slot
from redis.exceptions import AskError, ClusterDownError, MovedError, ResponseError, TryAgainError

from rednines.store.connection.base import Argument, Command, RedisClient
from rednines.store.connection.errors import ERRORS, RedisFault, Unavailable, describe
from rednines.store.connection.scripts import DISPENSABLE
from rednines.store.connection.standalone import StandaloneClient, address_of
from rednines.store.connection.url import Address, RedisUrl

_MOVING_PAUSE_SECONDS = 0.03
# MOVED, ASK, TRYAGAIN and CLUSTERDOWN say that a command did not run.
_NOT_RUN = (AskError, TryAgainError, ClusterDownError)


class _NotSent(redis.ConnectionError):
    """No connection could be made, so another node may be tried."""


class _Node(StandaloneClient):
    """Has a pool of its own, so that a node that hangs uses up no other's connections."""

    def __init__(self, url: RedisUrl, address: Address) -> None:
        super().__init__(url._replace(addresses=[address]))
        self.address = address
        # When it last answered; or after a failure, minus when it failed. The highest is best.
        self.standing = 0.0

    def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        try:
            replies = super()._exchange(commands)
        except BaseException:
            self.standing = -time.monotonic()
            raise
        is_down = any(isinstance(reply, ClusterDownError) for reply in replies)
        self.standing = -time.monotonic() if is_down else time.monotonic()
        return replies

    def _connect(self) -> AbstractConnection:
        try:
            return super()._connect()
        except ERRORS as error:
            self.standing = -time.monotonic()
            raise _NotSent(describe(error)) from None


class ClusterClient(RedisClient):
    """Sends a command again only if a node says that it did not run."""

    is_sharded = True

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._nodes = {address: _Node(url, address) for address in url.addresses}
        self._owners: dict[int, _Node] = {}

    def connect_for(self, key: str) -> AbstractConnection:
        self.call("EXISTS", key)  # Its redirects show who owns the slot.
        return self._owners.get(_slot_of(key), self._best_node()).connect_for(key)

    def is_current(self, connection: AbstractConnection, key: str = "") -> bool:
        owner = self._owners.get(_slot_of(key))
        return owner is None or owner.address == address_of(connection)

    def server_infos(self) -> list[dict[str, str]]:
        def ask(node: _Node) -> list[dict[str, str]]:
            with suppress(Unavailable, RedisFault):
                return node.server_infos()
            return []

        # The nodes of the URL come first: this also finds out which of them answer.
        found = [gevent.spawn(self._learn_masters, node) for node in list(self._nodes.values())]
        masters = {master for task in found for master in task.get()}
        asked = [gevent.spawn(ask, master) for master in masters]
        if infos := [info for task in asked for info in task.get()]:
            return infos
        return self._best_node().server_infos()

    def _learn_masters(self, node: _Node) -> list[_Node]:
        with suppress(Unavailable, RedisFault):
            return [
                self._node((host or b"").decode(), port, node)
                for _, _, (host, port, *_), *_ in node.call("CLUSTER", "SLOTS")
            ]
        return []

    def _send_each(self, commands: Sequence[Command], until: float) -> list[Any]:
        batches: dict[_Node | int, list[int]] = defaultdict(list)
        for number, command in enumerate(commands):
            slot = _slot(command)
            batches[self._owner(slot) or slot].append(number)
        # Side by side, so that a node that hangs holds up no other.
        tasks = [
            gevent.spawn(self._send_together, [commands[number] for number in batch], until)
            for batch in batches.values()
        ]
        replies: list[Any] = [None] * len(commands)
        for batch, task in zip(batches.values(), tasks, strict=True):
            for number, reply in zip(batch, task.get(), strict=True):
                replies[number] = reply
        return replies

    def _send_together(self, commands: Sequence[Command], until: float) -> list[Any]:
        """A reply or an error for each command. They probably all belong to one node."""
        try:
            node = self._owner(_slot(commands[0]))
            if len(commands) == 1 or node is None:
                return [self._send(command, until) for command in commands]
            replies = node.batches.send_apart(commands, until)
            return [
                self._send(command, until) if isinstance(reply, _NOT_RUN) else reply
                for command, reply in zip(commands, replies, strict=True)
            ]
        except ERRORS as error:
            return [error] * len(commands)

    def _send(self, command: Command, until: float) -> Any:
        slot, failed = _slot(command), set()
        node, is_asking = self._owner(slot) or self._best_node(), False
        while True:
            try:
                if is_asking:
                    reply = node.batches.send_apart([("ASKING",), command], until)[1]
                else:
                    reply = node.batches.send(command, until)
            except _NotSent:
                if node in failed or time.monotonic() >= until:
                    raise
                failed.add(node)
                node, is_asking = self._best_node(), False
                continue
            if not isinstance(reply, ResponseError):
                if not is_asking:
                    self._owners[slot] = node
                return reply
            if isinstance(reply, MovedError):
                self._owners[slot] = self._node(reply.host, reply.port, node)
                node, is_asking = self._owners[slot], False
            elif isinstance(reply, AskError):  # The owner is handing the slot over.
                self._owners[slot] = node
                node, is_asking = self._node(reply.host, reply.port, node), True
            elif isinstance(reply, TryAgainError) and command[1] not in DISPENSABLE:
                gevent.sleep(_MOVING_PAUSE_SECONDS)
                node, is_asking = self._owner(slot) or self._best_node(), False
            elif isinstance(reply, ClusterDownError) and node not in failed:
                # A node that was removed or cut off says this too, while the others are well.
                failed.add(node)
                node, is_asking = self._best_node(), False
                if node.standing < 0:
                    return reply
            else:
                return reply
            if time.monotonic() >= until:
                return reply

    def _owner(self, slot: int) -> _Node | None:
        """None if it has failed: another node will know whether a replica has taken over."""
        node = self._owners.get(slot)
        return node if node and node.standing >= 0 else None

    def _best_node(self) -> _Node:
        return max(self._nodes.values(), key=lambda node: node.standing)

    def _node(self, host: str, port: int, named_by: _Node) -> _Node:
        """A node that gives no host means its own."""
        address = (host or named_by.address[0], port)
        if address not in self._nodes:
            self._nodes[address] = _Node(self.url, address)
        return self._nodes[address]


def _slot(command: Command) -> int:
    """A command's first argument is its key, but a script has its text and a count before it."""
    keys = command[3:] if command[0] in ("EVAL", "EVALSHA") else command[1:]
    return _slot_of(keys[0] if keys else b"")


def _slot_of(key: Argument) -> int:
    return key_slot(key if isinstance(key, bytes) else str(key).encode())
