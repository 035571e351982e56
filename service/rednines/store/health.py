"""What the service needs of the Redis server itself."""

import secrets
from contextlib import suppress

import gevent

from rednines.settings import SettingError
from rednines.store.connection.base import RedisClient, RedisFault, Script, Unavailable
from rednines.store.keys import Keys, Shard

_PROBE = Script("probe")
_READY = Script("ready")


def check_suitable(client: RedisClient, allow_volatile: bool = False) -> list[str]:
    """Refuse a server that would lose or reject games; return warnings about a doubtful one.

    Raises SettingError, or Unavailable if the server does not answer.
    """
    try:
        infos = client.server_infos()
    except RedisFault:
        infos = [{}]
    warnings = {warning for info in infos for warning in _check_info(client, info, allow_volatile)}
    try:
        # A state that will pass, such as LOADING, is for /readyz to report.
        with suppress(Unavailable):
            client.call("EVAL", _PROBE.text, 0)
            client.run(_PROBE, [])
    except RedisFault as fault:
        raise SettingError(
            f"Redis at {client.url.place} cannot run the service's Lua scripts ({fault}). "
            "Use Redis 7.0 or later, or Valkey, and allow the user EVAL and EVALSHA."
        ) from None
    return sorted(warnings)


def _check_info(client: RedisClient, info: dict[str, str], allow_volatile: bool) -> list[str]:
    """A managed service may leave out any field."""
    place, warnings = client.url.place, []
    version = info.get("redis_version")
    if version and int(version.partition(".")[0]) < 7:
        raise SettingError(f"Redis at {place} is {version}. Use 7.0 or later.")
    mode = info.get("redis_mode") or info.get("server_mode")
    if client.url.kind == "server" and mode in ("cluster", "sentinel"):
        raise SettingError(f"Redis at {place} runs in {mode} mode. Use a redis+{mode}:// URL.")
    policy = info.get("maxmemory_policy")
    if not policy:
        warnings.append(
            "Redis does not show its maxmemory-policy in INFO. "
            "Make sure yourself that it is noeviction, or Redis may evict games."
        )
    elif policy != "noeviction":
        raise SettingError(f"Redis at {place} may evict games. Set maxmemory-policy noeviction.")
    is_durable = info.get("aof_enabled") == "1" or int(info.get("connected_slaves", 0)) > 0
    if not is_durable and not allow_volatile:
        raise SettingError(
            f"Redis at {place} shows neither an append-only file nor a replica, so a crash would "
            "lose games. Set `appendonly yes`, or accept the loss with "
            "REDNINES_ALLOW_VOLATILE_REDIS=true."
        )
    return warnings


def check_writable(client: RedisClient, keys: Keys) -> None:
    """Raise Unavailable unless some shard would take a commit.

    Not every shard: one master of a Cluster would then take all instances out of service.
    """

    def trouble_with(shard: Shard) -> Exception | None:
        try:
            client.run(_READY, [shard.limit("ready")])
        except (Unavailable, RedisFault) as error:
            return error
        return None

    shards = keys.shards if client.url.kind == "cluster" else keys.shards[:1]
    tasks = [gevent.spawn(trouble_with, shard) for shard in shards]
    if all(task.get() for task in gevent.iwait(tasks)):
        raise Unavailable(str(tasks[0].get()))


def shared_secret(client: RedisClient, keys: Keys) -> bytes:
    """The secret that the first worker to need one left in Redis."""
    while not (secret := client.call("GET", keys.secret)):
        client.call("SET", keys.secret, secrets.token_hex(32), "NX")
    return bytes(secret)
