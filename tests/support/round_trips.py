import re
from contextlib import contextmanager

# What the jobs send: polls, scripts with a shard's keys and no game's, the look at the ACL, and
# a new worker's question whether the stored games have been migrated.
_JOBS = re.compile(
    r"(ZRANGE|TIME|INFO|PING|CLIENT)\b|EVALSHA \w+ 1[01] |EVAL .*acl_check_cmd, unpack"
    r"|HGET \S+ migrated$",
    re.DOTALL,
)


@contextmanager
def commands_sent(redis, jobs_run=True):
    """What clients send meanwhile, but for the jobs' own. The list is filled at the end."""
    commands = []
    # The marker connects first, since Valkey would show its handshake.
    with redis.client.client() as marker, redis.client.monitor() as monitor:
        yield commands
        marker.echo("done")
        while (seen := monitor.next_command())["command"] != "ECHO done":
            if seen["client_type"] != "lua" and not (jobs_run and _JOBS.match(seen["command"])):
                commands.append(seen["command"].split()[0].upper())
