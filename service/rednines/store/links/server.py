"""The link to one server."""

import time
from collections.abc import Sequence
from typing import Any

from redis.connection import AbstractConnection

from rednines.store.link import ERRORS, Command, Link
from rednines.store.url import RedisUrl

_TRUSTED_IDLE_SECONDS = 1.0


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


def _is_open(connection: AbstractConnection) -> bool:
    try:
        return not connection.can_read()
    except ERRORS:
        return False
