import io
import logging
import os
import sys
from contextlib import contextmanager
from subprocess import CompletedProcess
from unittest.mock import patch

from rednines import logs
from rednines.cli.main import main
from tests.support.servers import BIN, environment, free_port, redis_among


def call_rednines(*arguments, stdin=b"", **settings):
    """Run a `rednines` command in this process. It uses real time, not the test's clock."""
    streams = {"stdin": stdin, "stdout": b"", "stderr": b""}
    streams = {name: io.TextIOWrapper(io.BytesIO(data), "utf-8") for name, data in streams.items()}
    with (
        patch.dict(os.environ, environment(**settings), clear=True),
        patch.multiple(sys, **streams),
        _own_log(),
    ):
        status = main([str(one) for one in arguments])
    stdout, stderr = (streams[name].detach().getvalue().decode() for name in ("stdout", "stderr"))
    return CompletedProcess(arguments, status, stdout, stderr)


@contextmanager
def _own_log():
    """Keep a command's logging set-up from affecting the instances that run in this process."""
    level, gunicorn = logs.log.level, logging.getLogger("gunicorn.error")
    with patch.object(logs.log, "handlers", []), patch.object(gunicorn, "handlers", []):
        try:
            yield
        finally:
            logs.log.setLevel(level)


def embedded_server(instance):
    return redis_among(instance.family())


def one_line(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def plain_gunicorn(*flags):
    """Settings for `servers.instance` that run the application under gunicorn's own command."""
    port = free_port()
    options = ("-k", "gevent", "--no-control-socket", "--bind", f"127.0.0.1:{port}", *flags)
    return {"port": port, "command": [BIN / "gunicorn", *options, "rednines:create_app()"]}
