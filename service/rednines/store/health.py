"""What the service needs of the Redis server itself."""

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
    """A way in which a server would lose or reject games."""

    kind: str
    message: str  # with the cure
    is_certain: bool = True  # False if the server only does not show that it is right
    breaks_requests: bool = False  # or else games can be played, at a risk or once it passes


def find_faults(client: RedisClient, keys: Keys, allow_volatile: bool) -> list[Fault]:
    """Raises Unavailable if the server does not answer."""
    infos = client.server_infos()
    if client.url.kind != "server":
        # Just after a failover the former master is still asked. The client will find the new one.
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
    """A managed service may leave out any field."""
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
    if not info.get("aof_enabled") and not info.get("connected_slaves"):
        yield Fault(
            "durability",
            "shows neither an append-only file nor a replica, so a crash would lose games. Set "
            "`appendonly yes`, or accept the loss with REDNINES_ALLOW_VOLATILE_REDIS=true.",
        )


def _lacks(client: RedisClient, keys: Keys, needed: list[str]) -> Iterator[str]:
    """What is to be said of the commands that the server does not have, or does not allow."""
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
    # A managed service may hide INFO, which only draws a warning.
    if missing := [one for one in needed if verdicts[one] == b"missing" and one != "info"]:
        yield f"does not have {', '.join(missing).upper()}. Take out its `rename-command`."


def note_fit(client: RedisClient, keys: Keys) -> None:
    """Remember, in Redis and so in its replicas, that this deployment has passed the check."""
    with suppress(Unavailable, RedisFault):
        if not was_fit(client, keys):
            client.call("HSET", keys.shards[0].status, "was_fit", 1)


def was_fit(client: RedisClient, keys: Keys) -> bool:
    return bool(client.call("HGET", keys.shards[0].status, "was_fit"))


def check_ready(client: RedisClient, keys: Keys) -> None:
    """Raise Unavailable unless some shard can be written to. A full one can: it takes deletes.

    Not every shard: one master of a Cluster would then take all instances out of service.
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
    """Whether every shard would."""
    try:
        shards = client.one_for_each_server(keys.shards)
        client.call_each([_WRITABLE.command([shard.status]) for shard in shards], confirmed=True)
    except (Unavailable, RedisFault):
        return False
    return True
