"""Checks that the Redis server is set up as the service needs, and that it accepts writes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import gevent
import orjson

from rednines.store.connection import acl
from rednines.store.connection.base import RedisClient, RedisFault, Unavailable
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys, Shard

FAULT_KINDS = ("version", "mode", "eviction", "durability", "acl")
_DENIED = Script("denied")
_READY = Script("ready")
_WRITABLE = Script("writable")


class Fault(NamedTuple):
    """A misconfiguration that would make a Redis server lose or reject games."""

    kind: str
    message: str  # says what is wrong and how to fix it
    is_certain: bool = True  # False if the server hides the setting, which may be right
    # If False, games can still be played: at some risk, or once a temporary state has passed.
    breaks_requests: bool = False


def find_faults(client: RedisClient, keys: Keys, allow_volatile: bool) -> list[Fault]:
    """Return the servers' misconfigurations. Raises Unavailable if no server answers."""
    infos = client.server_infos()
    if client.url.kind != "server":
        # Just after a failover the client may still ask the former master, so ignore replicas.
        infos = [info for info in infos if info.get("role") != "slave"]
    needed = acl.needed(client.url.kind, any(info.get("connected_slaves") for info in infos))
    faults = [Fault("acl", one, breaks_requests=True) for one in _lacks(client, keys, needed)]
    faults += [fault for info in infos for fault in _faults_in(client, info)]
    return [
        fault._replace(message=f"Redis at {client.url.place} {fault.message}")
        for fault in dict.fromkeys(not_accepted(faults, allow_volatile))
    ]


def not_accepted(faults: list[Fault], allow_volatile: bool) -> list[Fault]:
    return [fault for fault in faults if not (allow_volatile and fault.kind == "durability")]


def _faults_in(client: RedisClient, info: dict[str, Any]) -> Iterator[Fault]:
    """Yield the problems that an INFO reply shows. A managed service may leave out any field."""
    version = info.get("redis_version")
    if version and int(str(version).partition(".")[0]) < 7:
        yield Fault("version", f"is {version}. Use 7.0 or later.", breaks_requests=True)
    mode = info.get("redis_mode") or info.get("server_mode")
    if client.url.kind == "server" and mode in ("cluster", "sentinel"):
        yield Fault(
            "mode", f"runs in {mode} mode. Use a redis+{mode}:// URL.", breaks_requests=True
        )
    if info.get("role") == "slave":
        yield Fault("mode", "is a replica, which takes no play. Give the URL of its master.")
    if (policy := info.get("maxmemory_policy")) is None:
        message = "does not show its maxmemory-policy. Make sure yourself that it is noeviction."
        yield Fault("eviction", message, is_certain=False)
    elif policy != "noeviction":
        yield Fault("eviction", "may evict games. Set maxmemory-policy noeviction.")
    # While a server loads its append-only file, INFO says that it has none.
    if not (info.get("aof_enabled") or info.get("connected_slaves") or info.get("loading")):
        yield Fault(
            "durability",
            "shows neither an append-only file nor a replica, so a crash would lose games. Set "
            "`appendonly yes`, or accept the loss with REDNINES_ALLOW_VOLATILE_REDIS=true.",
        )


def _lacks(client: RedisClient, keys: Keys, needed: list[str]) -> Iterator[str]:
    """Yield messages about the needed commands that the server lacks, or that its ACL denies."""
    samples = orjson.dumps([acl.sample(command, keys.shards[0].index) for command in needed])
    try:
        verdicts = dict(zip(needed, client.call(*_DENIED.command([], samples)), strict=True))
    except RedisFault as fault:
        yield (
            f"cannot run the service's Lua scripts ({fault}). Use Redis 7.0 or later, or Valkey, "
            "and give the user +eval and +evalsha."
        )
        return
    denied = [command for command in needed if verdicts[command] == b"denied"]
    if rules := acl.missing_rules(needed, denied, keys.prefix):
        yield f"denies its user what the service needs. Add: {' '.join(rules)}"
    # A managed service may hide INFO. That causes only a warning, so it is not reported here.
    if missing := [one for one in needed if verdicts[one] == b"missing" and one != "info"]:
        yield f"does not have {', '.join(missing).upper()}. Take out its `rename-command`."


def note_fit(client: RedisClient, keys: Keys) -> None:
    """Record in Redis, and so in its replicas, that this deployment passed the start-up check."""
    with suppress(Unavailable, RedisFault):
        if not was_fit(client, keys):
            client.call("HSET", keys.shards[0].status, "was_fit", 1)


def was_fit(client: RedisClient, keys: Keys) -> bool:
    return bool(client.call("HGET", keys.shards[0].status, "was_fit"))


def check_ready(client: RedisClient, keys: Keys) -> None:
    """Raise Unavailable unless at least one shard accepts writes.

    A shard that is out of memory passes, because it still accepts deletes. If every shard were
    required, one failed master in a Cluster would take all instances out of service.
    """

    def trouble_with(shard: Shard) -> Exception | None:
        try:
            client.run(_READY, [shard.limit("ready")])
        except (Unavailable, RedisFault) as error:
            return error
        return None

    tasks = [gevent.spawn(trouble_with, shard) for shard in client.one_for_each_server(keys.shards)]
    if all(task.get() for task in gevent.iwait(tasks)):
        raise Unavailable(str(tasks[0].get()))


def takes_commits(client: RedisClient, keys: Keys) -> bool:
    """Return whether every shard would accept a commit now."""
    try:
        shards = client.one_for_each_server(keys.shards)
        client.call_each([_WRITABLE.command([shard.status]) for shard in shards], confirmed=True)
    except (Unavailable, RedisFault):
        return False
    return True
