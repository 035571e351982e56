"""Where log lines go."""

import json
import signal
import subprocess
import sys

from tests.support.client import ok
from tests.support.commands import plain_gunicorn
from tests.support.servers import is_redis, running
from tests.support.waiting import wait_until


def lines_of(file):
    """The service's lines. gunicorn's master writes its own between them."""
    text = file.read_text() if file.exists() else ""
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def test_plain_gunicorns_error_logfile_gets_every_line_and_can_be_rotated(servers, redis, tmp_path):
    file = tmp_path / "service.log"
    instance = servers.instance(redis, secret_key=None, **plain_gunicorn("--error-logfile", file))
    request_id = instance.api.get("/v1/service").headers["X-Request-Id"]
    wait_until(lambda: request_id in file.read_text(), "the request's line")
    assert [line.get("request_id") for line in lines_of(file)].count(request_id) == 1
    assert any("SECRET_KEY is not set" in line["message"] for line in lines_of(file))

    file.rename(tmp_path / "old.log")
    instance.process.send_signal(signal.SIGUSR1)
    wait_until(lambda: ok(instance.api.get("/v1/service")) and lines_of(file), "the new file")
    assert instance.log == ""


def test_serve_writes_each_line_once_also_after_a_reload(servers):
    instance = servers.instance()
    [old] = instance.workers()
    instance.process.send_signal(signal.SIGHUP)
    wait_until(lambda: old not in instance.workers(), "the reload")
    [server] = running(instance.family(), is_redis)
    server.kill()
    wait_until(lambda: "started again" in instance.log, "the warning")
    instance.stop()
    assert instance.log.count("started again") == 1


def test_a_file_name_that_is_not_utf_8_does_not_lose_a_line():
    script = (
        "from rednines import logs, settings; logs.configure(settings.Settings());"
        "logs.event(30, 'cannot read', file='caf\\udce9')"
    )
    line = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True).stderr)
    assert (line["message"], line["file"]) == ("cannot read", "caf\udce9")
    assert line["time"].endswith("Z")
