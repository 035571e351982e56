"""A worker's subscriptions. They only wake readers, so a lost message is a delay and no more."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

import hiredis
import redis
from gevent.lock import Semaphore

from rednines import logs
from rednines.store.connection.base import RedisClient, end_budget
from rednines.store.connection.errors import ERRORS, describe
from rednines.store.keys import Keys

Wake = Callable[[str, str], None]

_RECONNECT_SECONDS = 0.5
# A worker's quiet connections together send at most one PING in this time.
_PING_SECONDS = 2.5


class Subscription:
    """Listens on one connection, or in a Cluster on one for each shard, at that shard's master."""

    def __init__(self, client: RedisClient, keys: Keys, wake: Wake) -> None:
        """`wake` gets a game's id and a message of its channel, or else an empty text."""
        self._keys = keys
        homes = keys.shards if client.is_sharded else keys.shards[:1]
        ping_seconds = _PING_SECONDS * len(homes)
        listeners = {home: _Listener(client, home.index, wake, ping_seconds) for home in homes}
        self._listeners = {
            shard: listeners.get(shard, listeners[homes[0]]) for shard in keys.shards
        }

    def follow(self, game_id: str) -> None:
        """Wake the game's readers once the subscription holds, and at every message after that."""
        shard = self._keys.of_game(game_id)
        self._listeners[shard].follow(shard.game(game_id).encode(), game_id)

    def unfollow(self, game_id: str) -> None:
        shard = self._keys.of_game(game_id)
        self._listeners[shard].unfollow(shard.game(game_id).encode())

    def close(self) -> None:
        """Stop listening for good. Each connection ends at its next message or timeout."""
        for listener in self._listeners.values():
            listener.is_closed = True


class _Listener:
    """One connection, opened when first needed, to the server that holds the key `home`.

    It also subscribes to a channel of that name, on which nobody publishes. That keeps the
    connection in pub/sub mode, which Redis's idle timeout leaves alone.
    """

    def __init__(self, client: RedisClient, home: str, wake: Wake, ping_seconds: float) -> None:
        self.is_closed = False
        self._client = client
        self._home = home
        self._wake = wake
        self._ping_seconds = ping_seconds
        self._followed: dict[bytes, str] = {}  # game ids by channel
        self._connection: Any = None
        self._prefix = b"S" if client.is_sharded else b""
        self._sending = Semaphore()
        self._thread: threading.Thread | None = None
        self._last_trouble: str | None = None

    def follow(self, channel: bytes, game_id: str) -> None:
        self._followed[channel] = game_id
        if self._thread is None:
            self._thread = threading.Thread(target=self._supervise, daemon=True)
            self._thread.start()
        self._change(b"SUBSCRIBE", [channel])

    def unfollow(self, channel: bytes) -> None:
        del self._followed[channel]
        self._change(b"UNSUBSCRIBE", [channel])

    def _change(self, verb: bytes, channels: Iterable[bytes]) -> None:
        self._send([(self._prefix + verb, channel) for channel in channels])

    def _send(self, commands: list[Any]) -> None:
        with self._sending:
            if connection := self._connection:
                packed = b"".join(map(hiredis.pack_command, commands))
                try:
                    connection.send_packed_command([packed], check_health=False)
                except ERRORS:
                    if self._connection is connection:
                        self._connection = None  # The thread connects and subscribes again.

    def _supervise(self) -> None:
        end_budget()  # A thread can inherit the context of the request that started it.
        while not self.is_closed:
            try:
                self._listen(self._client.connect_for(self._home))
            except Exception as error:
                trouble = describe(error)
                if trouble != self._last_trouble and not self.is_closed:
                    logs.event(logging.WARNING, "subscription lost", reason=trouble)
                self._last_trouble = trouble
            for game_id in list(self._followed.values()):
                self._wake(game_id, "")
            time.sleep(_RECONNECT_SECONDS)

    def _is_wanted(self, connection: Any) -> bool:
        is_open = self._connection is not None and not self.is_closed
        return is_open and self._client.is_current(connection, self._home)

    def _listen(self, connection: Any) -> None:
        """Until the connection fails, or another server takes over."""
        home = self._home.encode()
        self._connection = connection
        try:
            self._change(b"SUBSCRIBE", [home, *self._followed])
            heard_at, is_pinged = time.monotonic(), False
            while self._is_wanted(connection):
                try:
                    kind, channel, *said = connection.read_response(disconnect_on_error=False)
                except redis.TimeoutError:
                    if is_pinged:
                        raise
                    if is_pinged := time.monotonic() - heard_at >= self._ping_seconds:
                        self._send([(b"PING",)])
                    continue
                heard_at, is_pinged = time.monotonic(), False
                if game_id := self._followed.get(channel):
                    if kind in (b"message", b"smessage"):
                        self._wake(game_id, said[0].decode(errors="replace"))
                    elif kind in (b"subscribe", b"ssubscribe"):
                        self._last_trouble = None
                        self._wake(game_id, "")
                elif (kind, channel) == (b"sunsubscribe", home):
                    return  # Redis ends the sharded subscriptions of a slot that has moved.
        finally:
            self._connection = None
            connection.disconnect()
