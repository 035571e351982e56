import re
from contextlib import contextmanager

# Matches the commands of background jobs: polls, scripts that take a shard's keys but no game's,
# the ACL check, and a new worker's check of whether the stored games have been migrated.
_JOBS = re.compile(
    r"(ZRANGE|TIME|INFO|PING|CLIENT)\b|EVALSHA \w+ 1[01] |EVAL .*acl_check_cmd, unpack"
    r"|HGET \S+ migrated$",
    re.DOTALL,
)


@contextmanager
def commands_sent(redis, jobs_run=True):
    """Record the commands that Redis gets, except the jobs'. The list is filled on exit."""
    commands = []
    # Connect the client that sends the end marker first, or Valkey's MONITOR shows its handshake.
    with redis.client.client() as marker, redis.client.monitor() as monitor:
        yield commands
        marker.echo("done")
        while (seen := monitor.next_command())["command"] != "ECHO done":
            if seen["client_type"] != "lua" and not (jobs_run and _JOBS.match(seen["command"])):
                commands.append(seen["command"].split()[0].upper())
