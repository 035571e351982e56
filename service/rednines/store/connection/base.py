"""The base class of the Redis clients, and the client for a single server.

No client resends a command whose reply was lost. The command may have run, and only a retry with
the caller's idempotency key can find that out safely.
"""

import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError
from redis.retry import Retry

from rednines.rules.values import Value
from rednines.store.connection.errors import RedisFault, Unavailable, WritesRefused, translate
from rednines.store.connection.master import REPLY_SECONDS, Argument, Command, Master
from rednines.store.connection.scripts import Script
from rednines.store.connection.url import RedisUrl
from rednines.store.keys import Shard

__all__ = [
    "Command",
    "RedisClient",
    "RedisFault",
    "Unavailable",
    "WritesRefused",
    "end_budget",
    "start_budget",
]

T = TypeVar("T")

# The longest wait for Redis, for one call and for all of a request's calls together. It is under
# the 2 s within which the API promises an answer.
BUDGET_SECONDS = 1.8
_CONNECTIONS_TO_A_SERVER = 128

# The seconds that the current request may still spend waiting for Redis.
_budget: ContextVar[float | None] = ContextVar("budget", default=None)


def start_budget() -> None:
    """From now on, all the waits of this request for Redis share one time limit."""
    _budget.set(BUDGET_SECONDS)


def end_budget() -> None:
    _budget.set(None)


def client_options(url: RedisUrl) -> dict[str, Any]:
    """Return the options for every redis-py client, apart from its address and its login."""
    # Python 3.13's strict checks would reject a CA certificate made by plain `openssl req -x509`.
    tls = {"ssl": True, "ssl_exclude_verify_flags": [ssl.VERIFY_X509_STRICT]} if url.tls else {}
    return tls | {
        "protocol": 2,
        "driver_info": None,  # Otherwise each connection begins with CLIENT SETINFO.
        "retry": Retry(NoBackoff(), 0),
        "socket_timeout": REPLY_SECONDS,
        "socket_connect_timeout": REPLY_SECONDS,
        "max_connections": _CONNECTIONS_TO_A_SERVER,
    }


class Manner(Value, frozen=True):
    """How commands are sent."""

    confirmed: bool = False  # whether to wait until a replica acknowledges; see `Master`
    is_dispensable: bool = False  # If True, fail rather than wait for a moving Cluster slot.


class RedisClient(ABC):
    """A client whose calls raise Unavailable for a temporary failure, and RedisFault otherwise.

    Inside a client, `until` is the monotonic time at which the caller stops waiting.
    """

    # Whether the shards may be on several servers, and pub/sub is of the sharded kind.
    is_sharded = False
    # How often a worker has to call `upkeep`, if at all.
    upkeep_seconds: float | None = None

    def __init__(self, url: RedisUrl) -> None:
        self.url = url

    def call(self, *command: Argument) -> Any:
        return self.call_each([command])[0]

    def run(
        self, script: Script, keys: Sequence[str], *arguments: Argument, confirmed: bool = False
    ) -> Any:
        script = script.for_a_cluster if self.is_sharded else script
        given, manner = (len(keys), *keys, *arguments), Manner(confirmed, script.is_dispensable)
        (reply,) = _within_budget(self._send, [("EVALSHA", script.sha, *given)], manner)
        if isinstance(reply, NoScriptError):
            (reply,) = _within_budget(self._send, [("EVAL", script.text, *given)], manner)
        if isinstance(reply, Exception):
            raise translate(reply, script.name)
        return reply

    def call_each(
        self,
        commands: Sequence[Command],
        *,
        faults_as_values: bool = False,
        confirmed: bool = False,
    ) -> list[Any]:
        """Send commands that do not depend on each other, and return their replies.

        With `faults_as_values`, a RedisFault takes the place of a reply and is not raised.
        """
        replies = _within_budget(self._send, commands, Manner(confirmed)) if commands else []
        for number, reply in enumerate(replies):
            if isinstance(reply, Exception):
                error = replies[number] = translate(reply, str(commands[number][0]))
                if not (faults_as_values and isinstance(error, RedisFault)):
                    raise error
        return replies

    def server_infos(self, *sections: str) -> list[dict[str, Any]]:
        """Return the INFO of each master that answers, and record which masters have a replica.

        A managed service may refuse INFO, and its dictionary is then empty.
        """

        def ask(until: float) -> list[Any]:
            self.master_of("", until)  # Makes a Cluster client discover its masters first.
            asked = {one: one.submit([("INFO", *sections)], False) for one in self._masters()}
            replies = [wait(until)[0] for wait in asked.values()]
            for master, reply in zip(asked, replies, strict=True):
                master.note_replicas(reply)
            return replies

        replies = _within_budget(ask)
        infos = [one for one in replies if isinstance(one, dict | redis.ResponseError)]
        if not infos:
            raise translate(replies[0], "INFO")
        return [info if isinstance(info, dict) else {} for info in infos]

    def one_for_each_server(self, shards: list[Shard]) -> list[Shard]:
        """Return enough shards to reach every master. In a Cluster, that takes all of them."""
        return shards if self.is_sharded else shards[:1]

    @property
    def may_have_replica(self) -> bool:
        return {master.has_replica for master in self._masters()} != {False}

    def upkeep(self) -> None:  # noqa: B027
        """Find out whether the servers have changed their roles."""

    def master_of(self, key: str, until: float) -> Master:
        return self._masters()[0]

    @abstractmethod
    def _masters(self) -> list[Master]:
        """Return the masters as they were last known."""

    def _send(self, commands: Sequence[Command], manner: Manner, until: float) -> list[Any]:
        """Send the commands, and return a reply or an error for each."""
        return self._masters()[0].submit(commands, manner.confirmed)(until)


class ServerClient(RedisClient):
    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        options = client_options(url) | url.options
        options["redis_connect_func"] = _greet
        self._only = [Master(redis.Redis(*(url.addresses[0] if url.addresses else ()), **options))]

    def _masters(self) -> list[Master]:
        return self._only


def _greet(connection: Any) -> None:
    """Set up a connection, and PING to get the protected-mode error that redis-py would hide."""
    connection.on_connect()
    connection.send_command("PING")
    try:
        connection.read_response()
    except redis.ResponseError as error:
        if error.status_code == "DENIED":
            raise


def _within_budget(work: Callable[..., T], *arguments: Any) -> T:
    """Call `work` with a deadline, and subtract the time it takes from the request's budget."""
    budget, started = _budget.get(), time.monotonic()
    if budget is not None and budget <= 0:
        raise Unavailable("the request has used up its time for Redis")
    try:
        return work(*arguments, started + (budget or BUDGET_SECONDS))
    finally:
        if budget is not None:
            _budget.set(budget - (time.monotonic() - started))
