"""What every client to Redis does. It never sends a command twice.

A command whose reply was lost may have run, and only the caller's idempotency key can tell.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from redis.connection import AbstractConnection
from redis.exceptions import NoScriptError

from rednines.store.connection.errors import (
    ERRORS,
    RedisFault,
    Unavailable,
    WritesRefused,
    translate,
)
from rednines.store.connection.scripts import Script
from rednines.store.connection.url import RedisUrl

__all__ = [
    "RedisClient",
    "RedisFault",
    "Unavailable",
    "WritesRefused",
    "end_budget",
    "start_budget",
]

T = TypeVar("T")
Argument = bytes | str | int
Command = Sequence[Argument]

# A connection that owes a reply for this long is taken for dead.
REPLY_SECONDS = 1.4
# The most that one call waits, and all the calls of a request together. Clients are promised 2 s.
BUDGET_SECONDS = 1.8

# The seconds that the request in hand may still spend waiting for Redis.
_budget: ContextVar[float | None] = ContextVar("budget", default=None)


def start_budget() -> None:
    """From now on, all the waits of this request for Redis share one time limit."""
    _budget.set(BUDGET_SECONDS)


def end_budget() -> None:
    _budget.set(None)


class RedisClient(ABC):
    """Its calls raise Unavailable for a failure that will pass, and RedisFault for any other.

    Inside a client, `until` is the monotonic time at which the caller stops waiting.
    """

    # Whether the shards may be on several servers, and pub/sub is of the sharded kind.
    is_sharded = False
    # How often a worker has to call `upkeep`, if at all.
    upkeep_seconds: float | None = None

    def __init__(self, url: RedisUrl) -> None:
        self.url = url

    def call(self, *command: Argument) -> Any:
        reply = _within_budget(self._send, command)
        if isinstance(reply, Exception):
            raise translate(reply, str(command[0]))
        return reply

    def run(self, script: Script, keys: Sequence[str], *arguments: Argument) -> Any:
        reply = _within_budget(self._run, script, (len(keys), *keys, *arguments))
        if isinstance(reply, Exception):
            raise translate(reply, script.name)
        return reply

    def call_each(
        self, commands: Sequence[Command], *, faults_as_values: bool = False
    ) -> list[Any]:
        """The replies of commands that do not depend on each other.

        With `faults_as_values`, a RedisFault takes the place of a reply and is not raised.
        """
        replies = _within_budget(self._send_each, commands) if commands else []
        if isinstance(replies, Exception):
            raise translate(replies, str(commands[0][0]))
        for number, reply in enumerate(replies):
            if isinstance(reply, Exception):
                error = replies[number] = translate(reply, str(commands[number][0]))
                if not (faults_as_values and isinstance(error, RedisFault)):
                    raise error
        return replies

    @abstractmethod
    def connect_for(self, key: str) -> AbstractConnection:
        """A connection of the caller's own, to the master that holds this key."""

    def is_current(self, connection: AbstractConnection, key: str = "") -> bool:
        """False once another server is known to hold the key."""
        return True

    @abstractmethod
    def server_infos(self) -> list[dict[str, str]]:
        """What each master says of itself."""

    def upkeep(self) -> None:  # noqa: B027
        """Find out whether the servers have changed their roles."""

    @abstractmethod
    def _send(self, command: Command, until: float) -> Any:
        """The reply, which may be a ResponseError."""

    @abstractmethod
    def _send_each(self, commands: Sequence[Command], until: float) -> list[Any]:
        """A reply or an error for each command."""

    def _run(self, script: Script, arguments: Command, until: float) -> Any:
        reply = self._send(("EVALSHA", script.sha, *arguments), until)
        if isinstance(reply, NoScriptError):
            return self._send(("EVAL", script.text, *arguments), until)
        return reply


def _within_budget(work: Callable[..., T], *arguments: Any) -> T | Exception:
    """The work's result or its error. The time that it takes comes off the request's budget."""
    budget, started = _budget.get(), time.monotonic()
    if budget is not None and budget <= 0:
        raise Unavailable("the request has used up its time for Redis")
    try:
        return work(*arguments, started + (budget or BUDGET_SECONDS))
    except ERRORS as error:
        return error
    finally:
        if budget is not None:
            _budget.set(budget - (time.monotonic() - started))
