"""Sends pipelined commands to one Redis master, and waits for its replica to acknowledge them."""

import math
import sys
import threading
import time
from collections.abc import Callable, Sequence, Sized
from contextlib import closing
from functools import partial
from typing import Any

import gevent
import hiredis
import redis
from gevent import monkey
from gevent.event import AsyncResult

from rednines.store.connection.errors import ERRORS, Unavailable, describe, refused_login, translate
from rednines.store.connection.scripts import Script
from rednines.store.keys import status_beside

Argument = bytes | str | int
Command = Sequence[Argument]

# A batch that has no replies after this long has failed, and its connection is treated as dead.
REPLY_SECONDS = 1.4
_WAIT = ("WAIT", 1, 1200)
_LARGEST_BATCH = 64
_MARK = Script("mark")
_UNCONFIRMED = "no replica has confirmed the master's latest writes"


class _Packer:
    """Encodes commands with hiredis, in C. redis-py's packer converts each argument in Python."""

    def pack(self, name: str | bytes, *arguments: Argument) -> list[bytes]:
        words: Any = (*name.split(), *arguments)  # A name such as CLUSTER SLOTS is two words.
        return [hiredis.pack_command(words)]


class Master:
    """One master. Commands that are ready together go in one round trip, and share one disk sync.

    A *confirmed* command gets its reply only after a replica has acknowledged everything that the
    master had when it ran the command. If the master has no replica, there is no such wait.
    """

    def __init__(self, client: redis.Redis, linger_seconds: float = 0) -> None:
        """For `linger_seconds` after a replica disappears, confirmed commands still wait for it."""
        self.redis = client
        client.get_connection_kwargs()["command_packer"] = _Packer()  # for each new connection
        self.has_replica: bool | None = None  # None until the master has been asked
        self.failed_at = -math.inf
        self._linger_seconds = linger_seconds
        self._replica_seen_at = -math.inf
        self._is_stalled = False
        self._asking: threading.Event | None = None
        # The batches that are still being filled, keyed by whether they wait for a replica.
        self._open: dict[bool, tuple[list[Command], Any]] = {}

    def submit(self, commands: Sequence[Command], confirmed: bool) -> Callable[[float], list[Any]]:
        """Queue commands. Return a function that waits, up to a deadline, for replies or errors.

        The batch is sent as soon as the other ready greenlets have run, with no timer. If one
        caller stops waiting, the batch goes on, and the other callers still get their replies.
        """
        waits = confirmed and self.has_replica is not False
        if not monkey.is_module_patched("socket"):  # Real threads would race for the open batch.
            return lambda until: self._exchange(commands, waits)
        if waits not in self._open or len(self._open[waits][0]) >= _LARGEST_BATCH:
            self._open[waits] = [], AsyncResult()
            gevent.spawn_raw(self._send, self._open[waits], waits)
        batch, outcome = self._open[waits]
        places = range(len(batch), len(batch) + len(commands))
        batch += commands
        return partial(_replies, outcome, places)

    def note_replicas(self, info: Any) -> None:
        """Update `has_replica` from an INFO reply. A replica in its first sync does not count."""
        if isinstance(info, Exception) and isinstance(translate(info, "INFO"), Unavailable):
            return
        now, fields = time.monotonic(), info if isinstance(info, dict) else {}
        states = [one.get("state") for one in fields.values() if isinstance(one, dict)]
        # INFO has `min_slaves_good_slaves` only if `min-replicas-to-write` is set. The operator
        # then requires a replica, so wait for one even if none is online.
        if "online" in states or "min_slaves_good_slaves" in fields:
            self._replica_seen_at = now
        self.has_replica = now - self._replica_seen_at <= self._linger_seconds

    def _send(self, batch: tuple[list[Command], Any], waits: bool) -> None:
        if self._open.get(waits) is batch:
            del self._open[waits]
        commands, outcome = batch
        with closing(gevent.get_hub().loop.timer(REPLY_SECONDS)) as timer:
            timer.start(lambda: outcome.set(_too_late(commands)), update=True)
            try:
                outcome.set(self._exchange(commands, waits))
            except Exception as error:
                outcome.set_exception(error, sys.exc_info())

    def _exchange(self, commands: Sequence[Command], waits: bool) -> list[Any]:
        try:
            if waits and self.has_replica is None:
                self._look_for_replica()
            if not waits or self.has_replica is False:
                return self._pipeline(commands)
            keys = dict.fromkeys(status_beside(key_of(command)) for command in commands)
            marks = [_MARK.command([key], "marked") for key in keys]
            if self._is_stalled and not self._has_caught_up(marks):
                return [Unavailable(_UNCONFIRMED)] * len(commands)
            return self._confirm(commands, marks)
        except ERRORS as error:
            # Whatever broke this connection, a restart or a failover, broke the idle ones too.
            self._drop_idle_connections()
            self.failed_at = time.monotonic()
            # A command's error is returned as its reply, so a raised error comes from the login.
            is_login = isinstance(error, redis.ResponseError)
            return [refused_login(error) if is_login else error] * len(commands)

    def _has_caught_up(self, marks: Sequence[Command]) -> bool:
        """Check whether a stalled replica has caught up. No confirmed command is sent until then.

        One batch asks while the others wait for its answer, which saves connections.
        """
        if self._asking:
            self._asking.wait()
        else:
            self._asking = asking = threading.Event()
            try:
                self._confirm([], marks)
            finally:
                self._asking = None
                asking.set()
        return not self._is_stalled

    def _confirm(self, commands: Sequence[Command], marks: Sequence[Command]) -> list[Any]:
        """Send the commands, a small write (the marks), and a WAIT for a replica.

        WAIT covers only the writes up to this connection's last one. Without the marks, Valkey and
        Redis 7.2 or later would not wait after a command that only read.
        """
        *replies, replicas = self._pipeline([*commands, *marks, _WAIT])
        replies, marked = replies[: len(commands)], replies[len(commands) :]
        self._is_stalled = replicas == 0
        if self._is_stalled:
            self._look_for_replica()
            trouble: Exception = Unavailable(_UNCONFIRMED)
        elif isinstance(replicas, Exception):
            trouble = replicas
        elif all(isinstance(reply, Exception) for reply in marked):
            # The commands have run, so hide any Cluster redirect, which would get them sent again.
            trouble = Unavailable(describe(marked[0]))
        else:
            return replies
        return [reply if isinstance(reply, Exception) else trouble for reply in replies]

    def _look_for_replica(self) -> None:
        self.note_replicas(*self._pipeline([("INFO", "replication")]))

    def _pipeline(self, commands: Sequence[Command]) -> list[Any]:
        pipeline: Any = self.redis.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        replies: list[Any] = pipeline.execute(raise_on_error=False)
        if any(isinstance(reply, redis.ReadOnlyError) for reply in replies):
            # After a failover, the host name may lead to a new master.
            self._drop_idle_connections()
        return replies

    def _drop_idle_connections(self) -> None:
        self.redis.connection_pool.disconnect(inuse_connections=False)


def key_of(command: Command) -> str:
    """Return a command's first key, or "". In EVAL, the script and the key count come before it."""
    if command[0] in ("EVAL", "EVALSHA"):
        return str(command[3]) if command[2] else ""
    return str(command[1]) if command[1:] else ""


def _replies(outcome: Any, places: range, until: float) -> list[Any]:
    # A batch times out by itself, so only a caller with an earlier deadline needs its own timer.
    if (left := until - time.monotonic()) < REPLY_SECONDS:
        outcome.wait(max(0, left))
        if not outcome.ready():
            return _too_late(places)
    replies: list[Any] = outcome.get()[places.start : places.stop]
    return replies


def _too_late(commands: Sized) -> list[Any]:
    return [redis.TimeoutError("Timeout waiting for Redis")] * len(commands)
