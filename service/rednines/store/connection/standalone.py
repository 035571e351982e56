"""The client to one server."""

import time
from collections.abc import Sequence
from typing import Any

import gevent
import hiredis
import redis
from gevent.lock import BoundedSemaphore
from redis.backoff import NoBackoff
from redis.connection import AbstractConnection
from redis.retry import Retry

from rednines.store.connection.base import REPLY_SECONDS, Command, RedisClient
from rednines.store.connection.batching import Batches
from rednines.store.connection.errors import ERRORS
from rednines.store.connection.url import Address, RedisUrl

POOL_SIZE = 64
_POOL_WAIT_SECONDS = 0.4
# A connection that was idle for longer is checked before it is used.
_TRUSTED_IDLE_SECONDS = 1.0


class StandaloneClient(RedisClient):
    """Keeps its own connections and batches commands, which costs far less than redis-py's pool."""

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._options: dict[str, Any] = url.options | {
            "protocol": 2,
            "driver_info": None,  # or each connection begins with CLIENT SETINFO
            "retry": Retry(NoBackoff(), 0),
            "socket_timeout": REPLY_SECONDS,
            "socket_connect_timeout": REPLY_SECONDS,
        }
        self._room = BoundedSemaphore(POOL_SIZE)
        self._idle: list[tuple[AbstractConnection, float]] = []
        self.batches = Batches(self._exchange, self._is_connected)

    def connect_for(self, key: str) -> AbstractConnection:
        return self._connect()

    def server_infos(self) -> list[dict[str, str]]:
        lines = self.call("INFO").decode(errors="replace").splitlines()
        return [dict(line.split(":", 1) for line in lines if ":" in line)]

    def _send(self, command: Command, until: float) -> Any:
        return self.batches.send(command, until)

    def _send_each(self, commands: Sequence[Command], until: float) -> list[Any]:
        return self.batches.send_apart(commands, until)

    def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        """The replies, among which an error is a value, since it concerns its command alone."""
        if not self._room.acquire(timeout=_POOL_WAIT_SECONDS):
            raise redis.TimeoutError("every connection to Redis is busy")
        try:
            connection = self._take_connection()
            try:
                replies = exchange_on(connection, commands)
            except BaseException:
                # Whatever broke this connection, a restart or a failover, broke the idle ones too.
                self._drop_idle()
                raise
            self._idle.append((connection, time.monotonic()))
        finally:
            self._room.release()
        if any(isinstance(reply, redis.ReadOnlyError) for reply in replies):
            self._drop_idle()  # After a failover, the host name may lead to another server.
        return replies

    def _is_connected(self) -> bool:
        """Whether an exchange could begin with no wait."""
        if not self._idle or self._room.locked():
            return False
        connection, since = self._idle[-1]
        return time.monotonic() - since < _TRUSTED_IDLE_SECONDS and self.is_current(connection)

    def _take_connection(self) -> AbstractConnection:
        while self._idle:
            connection, since = self._idle.pop()
            if self.is_current(connection) and (
                time.monotonic() - since < _TRUSTED_IDLE_SECONDS or _is_open(connection)
            ):
                return connection
            connection.disconnect()  # type: ignore[no-untyped-call]
        return self._connect()

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop()[0].disconnect()  # type: ignore[no-untyped-call]

    def _connect(self) -> AbstractConnection:
        return self._connect_to(self.url.addresses[0] if self.url.addresses else None)

    def _connect_to(self, address: Address | None) -> AbstractConnection:
        place: dict[str, Any] = {"host": address[0], "port": address[1]} if address else {}
        connection = self.url.connection_class(**self._options, **place)
        try:
            with gevent.Timeout(REPLY_SECONDS, _Late):
                connection.connect()  # type: ignore[no-untyped-call]
        except _Late:
            raise redis.TimeoutError("Timeout connecting to Redis") from None
        except redis.ResponseError as error:  # Its text can quote the password.
            raise redis.ConnectionError(
                f"{error.status_code}: Redis refuses the login or the database number"
            ) from None
        return connection


class _Late(BaseException):
    """Ends work of several steps, where the socket's timeout would limit only each step."""


def exchange_on(connection: Any, commands: Sequence[Command]) -> list[Any]:
    """The replies, within REPLY_SECONDS. After a failure the connection is closed."""
    try:
        packed = b"".join([hiredis.pack_command(tuple(one)) for one in commands])  # type: ignore[arg-type]
        with gevent.Timeout(REPLY_SECONDS, _Late):
            connection.send_packed_command([packed], check_health=False)
            return [_reply_or_error(connection) for _ in commands]
    except BaseException as error:
        connection.disconnect()
        if isinstance(error, _Late):
            raise redis.TimeoutError("Timeout waiting for Redis") from None
        raise


def address_of(connection: Any) -> Address:
    return connection.host, connection.port


def _reply_or_error(connection: AbstractConnection) -> Any:
    try:
        return connection.read_response()
    except redis.ResponseError as error:
        return error


def _is_open(connection: AbstractConnection) -> bool:
    try:
        return not connection.can_read()
    except ERRORS:
        return False
