"""`rednines serve` and its one-line errors."""

import os
import signal
import socket

import pytest

from tests.support.client import BOT, HUMAN, ok
from tests.support.commands import one_line
from tests.support.receiver import new_secret, webhooks
from tests.support.servers import BIN, KEY, free_port, is_running, rednines
from tests.support.waiting import wait_until


def test_with_no_settings_it_serves_anonymous_games_and_says_where(servers):
    instance = servers.instance(
        api_keys=None, allow_anonymous=None, secret_key=None, rate_limits=None
    )
    assert instance.api.create([HUMAN, BOT, BOT, BOT]).finish()["status"] == "finished"
    assert f"{instance.url}/docs" in instance.log
    assert "warning" not in instance.log.lower()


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


def test_a_redis_that_does_not_answer_or_would_evict_games(servers):
    def refusal(url):
        return one_line(rednines("serve", "--redis-url", url, bind="127.0.0.1:0"))

    port = free_port()
    line = refusal(f"redis://:hunter2@127.0.0.1:{port}")
    assert f"Cannot use Redis at 127.0.0.1:{port}" in line
    assert "hunter2" not in line
    assert "noeviction" in refusal(servers.redis(maxmemory_policy="allkeys-lru").url)


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"workers": "many"}, "REDNINES_WORKERS (--workers) must be a whole number"),
        ({"redis_url": "localhost:6379"}, "must look like redis://"),
        ({"allow_anonymous": "false"}, "Nobody could create a game"),
        ({"data_dir": "/dev/null/games"}, "Choose another --data-dir"),
        (
            {"api_keys_file": "/dev/null/keys"},
            "REDNINES_API_KEYS_FILE: /dev/null/keys: cannot be read",
        ),
        (
            {
                "webhooks": webhooks(
                    {"tenant": "a", "url": "http://127.0.0.1:1", "secret": new_secret()}
                )
            },
            "which has no key",
        ),
    ],
)
def test_a_wrong_setting(tmp_path, settings, cure):
    assert cure in one_line(
        rednines("serve", **{"bind": "127.0.0.1:0", "data_dir": tmp_path} | settings)
    )


def test_beyond_loopback_anonymous_games_must_be_asked_for(tmp_path):
    line = one_line(rednines("serve", "--bind", "0.0.0.0:0", data_dir=tmp_path))
    assert "--allow-anonymous" in line


def test_with_only_a_tenants_file_anonymous_games_are_off(servers, redis, tmp_path):
    (tmp_path / "tenants.toml").write_text(f'[tenants.acme]\nkeys = ["{KEY}"]\n')
    settings = {
        "api_keys": None,
        "allow_anonymous": None,
        "tenants_file": tmp_path / "tenants.toml",
    }
    assert not ok(servers.instance(redis, **settings).api.get("/v1/service"))["anonymous_games"]


def test_a_flag_wins_over_its_variable(servers, redis):
    command = [BIN / "rednines", "serve", "--allow-anonymous", "--api-keys", f"flagged:{KEY}"]
    api = servers.instance(redis, command=command, allow_anonymous="no").api
    table = api.create([{"kind": "open"}] * 4, KEY, {"listed": True})
    assert ok(api.get("/v1/service"))["anonymous_games"]
    assert ok(api.get("/v1/games?tenant=flagged"))["games"][0]["id"] == table.id
