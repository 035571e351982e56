"""A worker's pub/sub subscriptions. They only wake readers, so a lost message is just a delay."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from rednines import logs
from rednines.store.connection.base import (
    BUDGET_SECONDS,
    RedisClient,
    Unavailable,
    end_budget,
)
from rednines.store.connection.errors import ERRORS, describe
from rednines.store.connection.master import REPLY_SECONDS, Master
from rednines.store.keys import Keys

Wake = Callable[[str, str], None]

_RECONNECT_SECONDS = 0.5
# A worker sends at most one PING in this time, counted over all its idle pub/sub connections.
_PING_SECONDS = 2.5


class Subscription:
    """Listens on one connection, or in a Cluster on one for each shard, at that shard's master."""

    def __init__(self, client: RedisClient, keys: Keys, wake: Wake) -> None:
        """`wake` gets a game's id and a message, or "" when messages may have been missed."""
        self._keys = keys
        homes = client.one_for_each_server(keys.shards)
        ping_seconds = _PING_SECONDS * len(homes)
        listeners = {home: _Listener(client, home.index, wake, ping_seconds) for home in homes}
        self._listeners = {
            shard: listeners.get(shard, listeners[homes[0]]) for shard in keys.shards
        }

    def follow(self, game_id: str) -> None:
        """Wake the game's readers once the subscription is active, and then at every message."""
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
    """One pub/sub connection, opened when first needed, to the server that has the key `home`.

    It also subscribes to a channel named `home`, on which nobody publishes. That keeps the
    connection in pub/sub mode, where Redis's idle timeout does not apply.
    """

    def __init__(self, client: RedisClient, home: str, wake: Wake, ping_seconds: float) -> None:
        self.is_closed = False
        self._client = client
        self._home = home
        self._wake = wake
        self._ping_seconds = ping_seconds
        self._followed: dict[bytes, str] = {}  # game ids by channel
        self._pubsub: Any = None
        self._thread: threading.Thread | None = None
        self._last_trouble: str | None = None

    def follow(self, channel: bytes, game_id: str) -> None:
        self._followed[channel] = game_id
        if self._thread is None:
            self._thread = threading.Thread(target=self._supervise, daemon=True)
            self._thread.start()
        self._change("subscribe", channel)

    def unfollow(self, channel: bytes) -> None:
        del self._followed[channel]
        self._change("unsubscribe", channel)

    def _change(self, verb: str, channel: bytes) -> None:
        if pubsub := self._pubsub:
            try:
                self._method(pubsub, verb)(channel)
            except ERRORS:
                if self._pubsub is pubsub:
                    self._pubsub = None  # The thread connects and subscribes again.

    def _method(self, pubsub: Any, verb: str) -> Any:
        return getattr(pubsub, f"s{verb}" if self._client.is_sharded else verb)

    def _supervise(self) -> None:
        end_budget()  # A thread can inherit the context of the request that started it.
        while not self.is_closed:
            try:
                # If a Cluster has moved the key, the redirect of this read updates the slot map.
                self._client.call("EXISTS", self._home)
                master = self._master()
                with master.redis.pubsub() as pubsub:
                    self._listen(pubsub, master)
            except Exception as error:
                trouble = describe(error)
                if trouble != self._last_trouble and not self.is_closed:
                    logs.event(logging.WARNING, "subscription lost", reason=trouble)
                self._last_trouble = trouble
            for game_id in list(self._followed.values()):
                self._wake(game_id, "")
            time.sleep(_RECONNECT_SECONDS)

    def _master(self) -> Master:
        return self._client.master_of(self._home, time.monotonic() + BUDGET_SECONDS)

    def _listen(self, pubsub: Any, master: Master) -> None:
        """Pass messages on until the connection fails or another server becomes the master."""
        self._method(pubsub, "subscribe")(self._home)
        self._pubsub = pubsub
        try:
            for channel in list(self._followed):
                if channel in self._followed:
                    self._change("subscribe", channel)
            heard_at, is_pinged = time.monotonic(), False
            while self._pubsub and not self.is_closed and self._master() is master:
                if message := pubsub.get_message(timeout=REPLY_SECONDS):
                    heard_at, is_pinged = time.monotonic(), False
                    self._pass_on(message)
                elif is_pinged:
                    raise Unavailable("Redis does not answer a PING")
                elif is_pinged := time.monotonic() - heard_at >= self._ping_seconds:
                    pubsub.ping()
        finally:
            self._pubsub = None

    def _pass_on(self, message: dict[str, Any]) -> None:
        kind, channel = message["type"], message["channel"]
        if game_id := self._followed.get(channel):
            if kind in ("message", "smessage"):
                self._wake(game_id, message["data"].decode(errors="replace"))
            elif kind in ("subscribe", "ssubscribe"):
                self._last_trouble = None
                self._wake(game_id, "")
        elif (kind, channel) == ("sunsubscribe", self._home.encode()):
            self._pubsub = None  # Redis ends the sharded subscriptions of a slot that has moved.
