from contextlib import contextmanager


@contextmanager
def commands_sent(redis):
    """What clients send meanwhile, but for the jobs' polls. The list is filled at the end."""
    commands = []
    with redis.client.monitor() as monitor:
        yield commands
        redis.client.echo("done")
        while (seen := monitor.next_command())["command"] != "ECHO done":
            name = seen["command"].split()[0].upper()
            if seen["client_type"] != "lua" and name not in ("ZCOUNT", "PING", "CLIENT"):
                commands.append(name)
