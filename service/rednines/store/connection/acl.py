"""Every command that the service sends to Redis. docs/redis.md gives them as a user's rules."""

# Each with as many arguments as Redis wants before it says whether a user may run it.
_ON_KEYS = {
    **dict.fromkeys(("get", "incr", "del", "exists", "pexpiretime", "pttl"), 1),
    **dict.fromkeys(("hgetall", "llen", "zcard"), 1),
    **dict.fromkeys(("set", "pexpire", "pexpireat", "hget", "hmget", "hdel", "rpush"), 2),
    **dict.fromkeys(("zrem", "zscore"), 2),
    **dict.fromkeys(("hset", "lrange", "zadd", "zlexcount", "zrange", "zrangebyscore"), 3),
    **dict.fromkeys(("zrangebylex", "zrevrangebylex", "zremrangebyscore", "zremrangebylex"), 3),
}
_ON_CHANNELS = {"publish": 2, "spublish": 2, "subscribe": 1, "ssubscribe": 1}
_OTHERS = {
    **dict.fromkeys(("unsubscribe", "sunsubscribe", "ping", "info", "time", "role"), 0),
    **dict.fromkeys(("asking", "cluster|slots"), 0),
    **dict.fromkeys(("eval", "evalsha", "wait"), 2),
    "select": 1,
}
COMMANDS = _ON_KEYS | _ON_CHANNELS | _OTHERS
_OF_A_CLUSTER = {"spublish", "ssubscribe", "sunsubscribe", "asking", "cluster|slots"}
# By the kind of URL. SELECT is in none: a connection that needs it cannot be made without it.
_NOT_NEEDED = {
    "server": {*_OF_A_CLUSTER, "role", "select"},
    "sentinel": {*_OF_A_CLUSTER, "select"},
    "cluster": {"publish", "subscribe", "unsubscribe", "role", "select"},
}


def needed(kind: str, has_replica: bool) -> list[str]:
    """The commands to check for in that set-up."""
    unused = _NOT_NEEDED[kind] | (set() if has_replica or kind == "sentinel" else {"wait"})
    return [command for command in COMMANDS if command not in unused]


def sample(command: str, name: str) -> list[str]:
    """The command with arguments, on the key or the channel that has this name."""
    arguments = ["0"] * COMMANDS[command]
    return [*command.split("|"), *(arguments if command in _OTHERS else [name, *arguments[1:]])]


def missing_rules(needed: list[str], denied: list[str], key_prefix: str) -> list[str]:
    """The rules that would allow the denied commands. A whole group lacks its pattern instead."""
    rules = [f"+{command}" for command in denied]
    for group, pattern, sibling in ((_ON_KEYS, "~", ""), (_ON_CHANNELS, "&", "unsubscribe")):
        if group.keys() & needed <= set(denied):
            # If a command that names no channel is denied too, the commands themselves may be.
            keeps_all = sibling and any(command.endswith(sibling) for command in denied)
            kept = [rule for rule in rules if keeps_all or rule[1:] not in group]
            rules = [f"{pattern}{key_prefix}:*", *kept]
    return rules
