"""The link to one server, a Sentinel group or a Cluster. It never sends a command twice.

A command whose reply was lost may have run, and only the caller's idempotency key can tell.
"""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import gevent
import gevent.pool
import redis
from gevent.lock import BoundedSemaphore
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import AbstractConnection
from redis.exceptions import NoScriptError, RedisClusterException
from redis.retry import Retry

from rednines.store.url import Address, RedisUrl, parse_url

Argument = bytes | str | int
Command = Sequence[Argument]

# These add up to less than the 2 s within which a request is told that Redis is away.
REPLY_SECONDS = 1.4
POOL_WAIT_SECONDS = 0.4
SENTINEL_SECONDS = 0.3

POOL_SIZE = 64
_TRUSTED_IDLE_SECONDS = 1.0
_ERRORS = (redis.RedisError, RedisClusterException, OSError)


class Unavailable(Exception):
    """Redis cannot serve this now. The text is safe to log."""


class Script:
    def __init__(self, name: str, *includes: str) -> None:
        folder = files(__package__) / "lua"
        shebang, _, body = (folder / f"{name}.lua").read_text().partition("\n")
        shared = [(folder / f"{include}.lua").read_text() for include in includes]
        self.text = "\n".join([shebang, *shared, body])
        self.sha = hashlib.sha1(self.text.encode(), usedforsecurity=False).hexdigest()


class Link(ABC):
    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self._room = BoundedSemaphore(POOL_SIZE)
        self._options: dict[str, Any] = url.options | {
            "protocol": 2,
            "retry": Retry(NoBackoff(), 0),
            "socket_timeout": REPLY_SECONDS,
            "socket_connect_timeout": REPLY_SECONDS,
        }

    def call(self, *command: Argument) -> Any:
        return self._guarded(self._send, command)

    def run(self, script: Script, keys: Sequence[str], *arguments: Argument) -> Any:
        return self._guarded(self._run, script, (len(keys), *keys, *arguments))

    @abstractmethod
    def call_each(self, commands: Sequence[Command], *, partial: bool = False) -> list[Any]:
        """The replies of read-only commands. With `partial`, a node that is away gives None."""

    @abstractmethod
    def new_connection(self) -> AbstractConnection:
        """A connection of the caller's own, to a server that hears every notification."""

    @abstractmethod
    def server_infos(self) -> list[dict[str, str]]:
        """What each master says of itself."""

    def is_current(self, connection: AbstractConnection) -> bool:
        return True

    @abstractmethod
    def _send(self, command: Command) -> Any: ...

    def _run(self, script: Script, arguments: Command) -> Any:
        try:
            return self._send(("EVALSHA", script.sha, *arguments))
        except NoScriptError:
            return self._send(("EVAL", script.text, *arguments))

    def _guarded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        if not self._room.acquire(timeout=POOL_WAIT_SECONDS):
            raise Unavailable("every connection to Redis is busy")
        try:
            return work(*arguments)
        except _ERRORS as error:
            raise Unavailable(describe(error)) from None
        finally:
            self._room.release()

    def _connect_to(self, address: Address | None) -> AbstractConnection:
        place: dict[str, Any] = {"host": address[0], "port": address[1]} if address else {}
        connection = self.url.connection_class(**self._options, **place)
        with _deadline():
            connection.connect()  # type: ignore[no-untyped-call]
        return connection


class ServerLink(Link):
    """Keeps its own connections, because redis-py's client and pool cost more than the command."""

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._idle: list[tuple[AbstractConnection, float]] = []

    def call_each(self, commands: Sequence[Command], *, partial: bool = False) -> list[Any]:
        return list(self._guarded(self._exchange, commands)) if commands else []

    def new_connection(self) -> AbstractConnection:
        return self._connect_to(self.url.addresses[0] if self.url.addresses else None)

    def server_infos(self) -> list[dict[str, str]]:
        lines = self.call("INFO").decode().splitlines()
        return [dict(line.split(":", 1) for line in lines if ":" in line)]

    def _send(self, command: Command) -> Any:
        return self._exchange((command,))[0]

    def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        connection: Any = self._take_connection()
        try:
            connection.send_packed_command(connection.pack_commands(commands), check_health=False)
            replies = [connection.read_response() for _ in commands]
        except BaseException:
            # Whatever broke this connection, a restart or a failover, broke the idle ones too.
            connection.disconnect()
            self._drop_idle()
            raise
        self._idle.append((connection, time.monotonic()))
        return replies

    def _take_connection(self) -> AbstractConnection:
        while self._idle:
            connection, since = self._idle.pop()
            if self.is_current(connection) and (
                time.monotonic() - since < _TRUSTED_IDLE_SECONDS or _is_open(connection)
            ):
                return connection
            connection.disconnect()  # type: ignore[no-untyped-call]
        return self.new_connection()

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop()[0].disconnect()  # type: ignore[no-untyped-call]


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
        with _deadline():
            return self._connect_to(self._master or self._find_master())

    def is_current(self, connection: AbstractConnection) -> bool:
        return (getattr(connection, "host", None), getattr(connection, "port", 0)) == self._master

    def _find_master(self) -> Address:
        master: Address = self._sentinels.discover_master(self.url.master_name)
        self._master = master
        return master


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
        with _deadline():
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
        with _deadline():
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


def link_to(text: str) -> Link:
    """A link that connects when it is first used."""
    url = parse_url(text)
    return {"server": ServerLink, "sentinel": SentinelLink, "cluster": ClusterLink}[url.kind](url)


def describe(error: BaseException) -> str:
    """Why Redis failed. Other errors can quote a command, and so a game."""
    safe = redis.ConnectionError | redis.TimeoutError | redis.exceptions.NoPermissionError | OSError
    return str(error) if isinstance(error, safe) else type(error).__name__


@contextmanager
def _deadline() -> Iterator[None]:
    """Bounds work of several steps (name look-up, handshake, redirects) as one reply is bounded."""
    with gevent.Timeout(REPLY_SECONDS) as timeout:
        try:
            yield
        except gevent.Timeout as error:
            if error is not timeout:
                raise
            raise redis.TimeoutError("Timeout waiting for Redis") from None


def _is_open(connection: AbstractConnection) -> bool:
    try:
        return not connection.can_read()
    except _ERRORS:
        return False
