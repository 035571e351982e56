"""The log on a terminal, and the metrics of several workers."""

import os
import pty
import subprocess

from tests.support.client import Api, at_once, next_view
from tests.support.metrics import metric, wait_for_readers
from tests.support.servers import BIN, environment, free_port
from tests.support.waiting import wait_until


def test_a_terminal_gets_readable_lines(redis):
    screen, terminal = pty.openpty()
    port = free_port()
    settings = environment(redis_url=redis.url, bind=f"127.0.0.1:{port}", workers=1)
    with subprocess.Popen(
        [BIN / "rednines", "serve"], env=settings, stdout=terminal, stderr=terminal
    ) as serve:
        try:
            shown = b""
            while b"/docs" not in shown:
                shown += os.read(screen, 4096)
            with Api(f"http://127.0.0.1:{port}") as api:
                api.get("/healthz")
            while b"ms=" not in shown:
                shown += os.read(screen, 4096)
        finally:
            serve.terminate()
    assert b"operation=getHealth status=200" in shown
    assert b"{" not in shown


def test_with_two_workers_the_play_counter_equals_the_plays_made(servers, redis):
    instance = servers.instance(redis, workers=2)

    def play_a_game(_):
        with Api(instance.url, headers={"Connection": "close"}) as api:
            table = api.create(options={"rounds": 1})
            table.finish()
            return [event["type"] for event in table.events()].count("turn_started")

    wait_until(lambda: instance.workers()[1:], "both workers")
    plays = sum(at_once(4, play_a_game))
    assert {metric(instance.api, "plays_total") for _ in range(5)} == {plays}
    assert metric(instance.api, "requests_total", operation="submitPlay", status="200") == plays

    with instance.api.create().stream() as messages:
        next_view(messages)
        wait_for_readers(instance.api, 1)
        for worker in instance.workers():
            worker.kill()
    with Api(instance.url) as api:
        wait_for_readers(api, 0)
        assert metric(api, "plays_total") == plays
