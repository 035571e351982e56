"""One master: the pipelines that go to it, and the wait for its replica."""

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

# A batch that has no replies after this long has failed, and its connection is taken for dead.
REPLY_SECONDS = 1.4
_WAIT = ("WAIT", 1, 1200)
_LARGEST_BATCH = 64
_MARK = Script("mark")
_UNCONFIRMED = "no replica has confirmed the master's latest writes"


class _Packer:
    """redis-py's own packer converts each argument in Python first, which hiredis does in C."""

    def pack(self, name: str | bytes, *arguments: Argument) -> list[bytes]:
        words: Any = (*name.split(), *arguments)  # A name such as CLUSTER SLOTS is two words.
        return [hiredis.pack_command(words)]


class Master:
    """Commands that are ready together share one pipeline, and so in Redis one sync to disk.

    The reply to a *confirmed* command is given only once a replica has all that the master had
    when it ran that command. On a master with no replica, it is a command like any other.
    """

    def __init__(self, client: redis.Redis, linger_seconds: float = 0) -> None:
        """A replica that has gone is still waited for during `linger_seconds`."""
        self.redis = client
        client.get_connection_kwargs()["command_packer"] = _Packer()  # for each new connection
        self.has_replica: bool | None = None  # None until the master has been asked
        self.failed_at = -math.inf
        self._linger_seconds = linger_seconds
        self._replica_seen_at = -math.inf
        self._is_stalled = False
        self._asking: threading.Event | None = None
        self._open: dict[bool, tuple[list[Command], Any]] = {}  # by whether the batch waits

    def submit(self, commands: Sequence[Command], confirmed: bool) -> Callable[[float], list[Any]]:
        """Returns a function that waits, until a monotonic time, for each reply or error.

        The batch leaves when the greenlets that are ready have run, so it waits for no timer. A
        caller that stops waiting leaves it running, and the others get their replies.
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
        """From the reply to INFO. A replica that is still getting its first copy cannot confirm."""
        if isinstance(info, Exception) and isinstance(translate(info, "INFO"), Unavailable):
            return
        now, fields = time.monotonic(), info if isinstance(info, dict) else {}
        states = [one.get("state") for one in fields.values() if isinstance(one, dict)]
        # That field shows `min-replicas-to-write`: the master must never be trusted alone.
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
            is_login = isinstance(error, redis.ResponseError)  # A command's error is a reply.
            return [refused_login(error) if is_login else error] * len(commands)

    def _has_caught_up(self, marks: Sequence[Command]) -> bool:
        """Until it has, nothing more is written. One batch asks for all, to spare connections."""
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
        """WAIT covers the writes up to this connection's last. So a mark is written before it.

        Without one, Valkey and Redis from 7.2 on would not wait after a command that only read.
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
            trouble = Unavailable(describe(marked[0]))  # No redirect, since the commands have run.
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
            self._drop_idle_connections()  # After a failover, the name may lead to another server.
        return replies

    def _drop_idle_connections(self) -> None:
        self.redis.connection_pool.disconnect(inuse_connections=False)


def key_of(command: Command) -> str:
    """A command's first argument is its key, but a script has its text and a count before it."""
    if command[0] in ("EVAL", "EVALSHA"):
        return str(command[3]) if command[2] else ""
    return str(command[1]) if command[1:] else ""


def _replies(outcome: Any, places: range, until: float) -> list[Any]:
    # Most callers have more time than the batch has, and so need no timer of their own.
    if (left := until - time.monotonic()) < REPLY_SECONDS:
        outcome.wait(max(0, left))
        if not outcome.ready():
            return _too_late(places)
    replies: list[Any] = outcome.get()[places.start : places.stop]
    return replies


def _too_late(commands: Sized) -> list[Any]:
    return [redis.TimeoutError("Timeout waiting for Redis")] * len(commands)
