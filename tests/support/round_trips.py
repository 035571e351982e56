import re
from contextlib import contextmanager

# The jobs' scripts: those with a shard's keys and no game's, and the look at the ACL.
_JOBS = re.compile(r"^EVALSHA \w+ 1[01] |^EVAL .*acl_check_cmd, unpack", re.DOTALL)


@contextmanager
def commands_sent(redis):
    """What clients send meanwhile, but for the jobs' polls. The list is filled at the end."""
    commands = []
    with redis.client.monitor() as monitor:
        yield commands
        redis.client.echo("done")
        while (seen := monitor.next_command())["command"] != "ECHO done":
            name = seen["command"].split()[0].upper()
            is_poll = name in ("ZRANGE", "TIME", "INFO", "PING", "CLIENT") or _JOBS.search(
                seen["command"]
            )
            if seen["client_type"] != "lua" and not is_poll:
                commands.append(name)
