"""The commands that the service's Redis user needs. docs/redis.md lists them as ACL rules."""

# Each number is how many arguments Redis needs before it will check that command against the ACL.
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
# The commands that need no check, by the kind of URL. SELECT is never checked: if it were needed
# and denied, connecting would already have failed.
_NOT_NEEDED = {
    "server": {*_OF_A_CLUSTER, "role", "select"},
    "sentinel": {*_OF_A_CLUSTER, "select"},
    "cluster": {"publish", "subscribe", "unsubscribe", "role", "select"},
}


def needed(kind: str, has_replica: bool) -> list[str]:
    """Return the commands that must be allowed for this kind of URL."""
    unused = _NOT_NEEDED[kind] | (set() if has_replica or kind == "sentinel" else {"wait"})
    return [command for command in COMMANDS if command not in unused]


def sample(command: str, name: str) -> list[str]:
    """Return the command with dummy arguments for an ACL check, using `name` as key or channel."""
    arguments = ["0"] * COMMANDS[command]
    return [*command.split("|"), *(arguments if command in _OTHERS else [name, *arguments[1:]])]


def missing_rules(needed: list[str], denied: list[str], key_prefix: str) -> list[str]:
    """Return the ACL rules that would allow the denied commands.

    If every command on keys, or on channels, is denied, the missing rule is taken to be the key or
    channel pattern rather than the commands.
    """
    rules = [f"+{command}" for command in denied]
    for group, pattern, sibling in ((_ON_KEYS, "~", ""), (_ON_CHANNELS, "&", "unsubscribe")):
        if group.keys() & needed <= set(denied):
            # A missing pattern cannot deny UNSUBSCRIBE. If that is denied, suggest commands too.
            keeps_all = sibling and any(command.endswith(sibling) for command in denied)
            kept = [rule for rule in rules if keeps_all or rule[1:] not in group]
            rules = [f"{pattern}{key_prefix}:*", *kept]
    return rules
