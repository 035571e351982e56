"""`rednines serve` at a Ctrl-C, and on a port that is taken."""

import os
import signal
import socket

from tests.support.commands import one_line
from tests.support.servers import is_running, rednines
from tests.support.waiting import wait_until


def test_ctrl_c_leaves_no_process_behind(servers):
    instance = servers.instance(workers=2)
    with instance.api.create().stream() as messages:
        next(messages)
        family = wait_until(lambda: len(found := instance.family()) == 4 and found, "both workers")
        os.killpg(instance.process.pid, signal.SIGINT)
        assert instance.process.wait(30) == 0
    assert not any(map(is_running, family))
    assert "traceback" not in instance.log.lower()


def test_a_taken_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = f"127.0.0.1:{taken.getsockname()[1]}"
        line = one_line(rednines("serve", "--bind", bind, data_dir=tmp_path))
    assert "already in use" in line
    assert "--bind" in line
