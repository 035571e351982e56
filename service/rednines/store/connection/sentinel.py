"""The client to the master that a group of Sentinels names.

It follows the Sentinel client specification, but asks every Sentinel and not only the first that
answers: one that is cut off from the others goes on naming the old master.
"""

import time
from collections import Counter
from typing import Any

import gevent
import redis
from redis.connection import AbstractConnection

from rednines.store.connection.errors import ERRORS, Unavailable, describe
from rednines.store.connection.standalone import StandaloneClient, address_of, exchange_on
from rednines.store.connection.url import Address, RedisUrl

_ANSWER_SECONDS = 0.5
# Where nothing calls `upkeep`, the Sentinels are asked before a new connection.
_FRESH_SECONDS = 1.0


class _Sentinel(StandaloneClient):
    def __init__(self, url: RedisUrl, address: Address) -> None:
        super().__init__(url._replace(addresses=[address], options=url.sentinel_options))
        self.last_named: Address | None = None

    def ask(self) -> Address | str:
        """The master's address, or else what went wrong."""
        # Not SENTINEL MASTERS, which names the old master until the last replica has moved.
        question = ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.url.master_name)
        try:
            found = self._send(question, time.monotonic() + _ANSWER_SECONDS)
        except ERRORS as error:
            found = error
        if isinstance(found, Exception):
            return f"{self.url.place}: {describe(found)}"
        if not found:
            return f"{self.url.place}: it has no master called {self.url.master_name}"
        return found[0].decode(), int(found[1])


class SentinelClient(StandaloneClient):
    upkeep_seconds = 0.25

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._sentinels = [_Sentinel(url, address) for address in dict.fromkeys(url.addresses)]
        self._candidates: list[Address] = []  # The first is taken for the master.
        self._asked_at = 0.0

    def upkeep(self) -> None:
        """Ask where the master is: after a failover the old one takes writes for a while."""
        if trouble := self._ask_sentinels():
            raise Unavailable(trouble)

    def is_current(self, connection: AbstractConnection, key: str = "") -> bool:
        return address_of(connection) == self._candidates[0]

    def _ask_sentinels(self) -> str | None:
        """Bring the candidates up to date, or say why no Sentinel could help."""
        tasks = [gevent.spawn(sentinel.ask) for sentinel in self._sentinels]
        answers = [task.get() for task in tasks]
        self._asked_at = time.monotonic()
        votes: Counter[Address] = Counter()
        changed = []
        for sentinel, answer in zip(self._sentinels, answers, strict=True):
            if not isinstance(answer, str):
                votes[answer] += 1
                if sentinel.last_named not in (None, answer):
                    changed.append(answer)
                sentinel.last_named = answer
        if not votes:
            return f"no Sentinel names the master; {'; '.join(map(str, answers))}"
        named = [address for address, _ in votes.most_common()]
        if votes[named[0]] > len(self._sentinels) / 2:
            self._candidates = named[:1]
        else:
            # A Sentinel changes its answer only when it learns of a later failover.
            self._candidates = list(dict.fromkeys([*changed, *self._candidates[:1], *named]))
        return None

    def _connect(self) -> AbstractConnection:
        if not self._candidates or time.monotonic() - self._asked_at > _FRESH_SECONDS:
            trouble = self._ask_sentinels()
            if not self._candidates:
                raise redis.ConnectionError(trouble)
        troubles = []
        for address in list(self._candidates):
            try:
                connection = self._connect_to_master(address)
            except ERRORS as error:
                troubles.append(f"{address[0]}:{address[1]}: {describe(error)}")
                continue
            if address not in self._candidates:
                connection.disconnect()  # type: ignore[no-untyped-call]
                raise redis.ConnectionError("the Sentinels have just named another master")
            if troubles:
                self._candidates = list(dict.fromkeys([address, *self._candidates]))
            return connection
        raise redis.ConnectionError("; ".join(troubles))

    def _connect_to_master(self, address: Address) -> AbstractConnection:
        connection: Any = self._connect_to(address)
        (role,) = exchange_on(connection, [("ROLE",)])
        if isinstance(role, list) and role[0] != b"master":
            connection.disconnect()
            raise redis.ConnectionError("a Sentinel names it as the master, but it is a replica")
        return connection  # type: ignore[no-any-return]
