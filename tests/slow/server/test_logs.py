"""Where log lines go."""

import json
import signal
import socket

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


def test_a_request_that_plain_gunicorn_refuses_is_logged_without_its_text(servers, redis):
    instance = servers.instance(redis, **plain_gunicorn())
    with socket.create_connection(("127.0.0.1", instance.port), 30) as connection:
        connection.sendall(b"GET /?access_token=hunter2 hunter2\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 400"
    wait_until(lambda: "Invalid request" in instance.log, "gunicorn's warning")
    [line] = [line for line in instance.log.splitlines() if "Invalid request" in line]
    assert json.loads(line)["message"] == "Invalid request from ip=127.0.0.1"
