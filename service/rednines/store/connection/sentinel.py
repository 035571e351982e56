"""The client to the master that a group of Sentinels names."""

import time
from collections import Counter
from contextlib import suppress
from typing import Any

import gevent
import redis
from redis.sentinel import MasterNotFoundError, Sentinel

from rednines.store.connection.base import RedisClient, client_options
from rednines.store.connection.errors import ERRORS, Unavailable, describe
from rednines.store.connection.master import Master
from rednines.store.connection.url import Address, RedisUrl

_ANSWER_SECONDS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
# A new connection asks the Sentinels again if their answer is older than this. That matters in a
# process that does not call `upkeep`.
_FRESH_SECONDS = 1.0
# How long to keep waiting for a replica that has disappeared. It may have been promoted, which the
# Sentinels take a moment to report, and writes to the old master would then be lost.
_PROMOTION_SECONDS = 3


class _Majority(Sentinel):
    """Finds the master by a vote of all the Sentinels, where redis-py trusts the first to answer.

    A Sentinel that is cut off from the others goes on naming the old master.
    """

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(
            list(dict.fromkeys(url.addresses)),
            sentinel_kwargs=client_options(url) | url.sentinel_options | _ANSWER_SECONDS,
            **client_options(url) | url.options,
        )
        self.address: Address | None = None
        self._last_named: dict[int, Address] = {}  # by index in `self.sentinels`
        self._asked_at = 0.0

    def discover_master(self, service_name: str) -> Address:
        if self.address is None or time.monotonic() - self._asked_at > _FRESH_SECONDS:
            trouble = self.vote(service_name)
        if self.address is None:
            raise MasterNotFoundError(trouble)
        return self.address

    def vote(self, name: str) -> str | None:
        """Bring the master's address up to date, or say why no Sentinel could help."""
        answers = [task.get() for task in [gevent.spawn(_ask, one, name) for one in self.sentinels]]
        named = {number: one for number, one in enumerate(answers) if not isinstance(one, str)}
        # A Sentinel changes its answer only when it learns of a later failover.
        changed = [one for n, one in named.items() if self._last_named.get(n, one) != one]
        self._last_named |= named
        self._asked_at = time.monotonic()
        if not named:
            return f"no Sentinel names the master; {'; '.join(map(str, answers))}"
        votes = Counter(named.values())
        candidates = [address for address, _ in votes.most_common()]
        if votes[candidates[0]] <= len(answers) / 2:
            known = list(dict.fromkeys(filter(None, [*changed, self.address, *candidates])))
            candidates = [next(filter(self._is_master, known), known[0])] if known[1:] else known
        self.address = candidates[0]
        return None

    def _is_master(self, address: Address) -> bool:
        with suppress(*ERRORS), redis.Redis(*address, **self.connection_kwargs) as server:
            return bool(server.role()[0] == b"master")
        return False


class SentinelClient(RedisClient):
    upkeep_seconds = 0.25

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._sentinels = _Majority(url)
        self._redis = self._sentinels.master_for(url.master_name, redis_connect_func=_log_in)
        self._address: Address | None = None
        self._only = [Master(self._redis, _PROMOTION_SECONDS)]

    def upkeep(self) -> None:
        """Ask the Sentinels for the master, as after a failover the old one still takes writes."""
        if trouble := self._sentinels.vote(self.url.master_name):
            raise Unavailable(trouble)
        self._redis.connection_pool.get_master_address()  # Closes connections to an old master.

    def _masters(self) -> list[Master]:
        if self._address != self._sentinels.address:
            if self._address:  # What was known of the old master says nothing of the new one.
                self._only = [Master(self._redis, _PROMOTION_SECONDS)]
            self._address = self._sentinels.address
        return self._only


def _ask(sentinel: Any, name: str) -> Address | str:
    """Ask one Sentinel for the master. Return its address, or a text that says what went wrong."""
    place = "{host}:{port}".format(**sentinel.get_connection_kwargs())
    try:
        # Not SENTINEL MASTERS, which names the old master until the last replica has moved.
        found = sentinel.execute_command("SENTINEL GET-MASTER-ADDR-BY-NAME", name)
    except ERRORS as error:
        return f"{place}: {describe(error)}"
    return (found[0].decode(), found[1]) if found else f"{place}: it has no master called {name}"


def _log_in(connection: Any) -> None:
    connection.on_connect()
    connection.send_command("ROLE")
    with suppress(redis.ResponseError):  # If the ACL denies ROLE, the start-up check reports it.
        if connection.read_response()[0] != b"master":
            raise redis.ConnectionError("a Sentinel names it as the master, but it is a replica")
