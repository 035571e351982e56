"""`rednines serve` and its one-line errors."""

import signal

import pytest

from rednines.server.listener import listen
from rednines.server.serve import with_anonymous_default
from rednines.settings import SettingError, read_settings
from tests.support.client import BOT, HUMAN, ok
from tests.support.commands import call_rednines, embedded_server, one_line
from tests.support.receiver import new_secret, webhooks
from tests.support.servers import (
    BIN,
    KEY,
    USUAL_SETTINGS,
    environment,
    free_port,
    rednines,
    running,
)


def play_by_stream(table):
    """Seat 0 plays when its stream shows its turn. Returns the events that the stream brought."""
    events = []
    with table.stream(table.tokens[0], last_event_id=0) as messages:
        for message in messages:
            if message.is_event:
                events.append(message.data)
            elif message.event == "view":
                game = message.data
                if game["status"] != "playing":
                    break
                if game["round"]["turn"] == 0:
                    ok(table.play(0, game["you"]["suggested"], expected_version=game["version"]))
    return events


def test_with_no_settings_it_serves_a_whole_game_says_where_and_ends_cleanly(servers):
    instance = servers.serve(**dict.fromkeys(USUAL_SETTINGS) | {"workers": 1})
    family = instance.family()
    assert embedded_server(instance) in family

    # With a delay, each bot's turn is played by the worker's background jobs.
    options = {"rounds": 1, "bot_delay_ms": 1, "sealed": False}
    table = instance.api.create([HUMAN, BOT, BOT, BOT], options=options, seed="5e" * 32)
    assert play_by_stream(table) == table.events()
    assert table.view()["status"] == "finished"
    verdict = call_rednines("verify", "-", stdin=table.get("/record").content)
    assert verdict.returncode == 0, verdict
    assert "rednines_plays_total" in instance.api.get("/metrics").text

    with instance.api.create().stream() as messages:
        next(messages)
        instance.stop()
        list(messages)  # It would raise if the stream had been cut and not ended.
    assert (instance.process.returncode, running(family)) == (0, [])
    assert f"{instance.url}/docs" in instance.log
    assert not any(word in instance.log.lower() for word in ("warning", "traceback"))


def test_a_redis_that_does_not_answer_or_would_evict_games(servers):
    def refusal(url):
        return one_line(rednines("serve", "--redis-url", url, bind="127.0.0.1:0"))

    port = free_port()
    line = refusal(f"redis://:hunter2@127.0.0.1:{port}")
    assert f"Cannot use Redis at 127.0.0.1:{port}" in line
    assert "hunter2" not in line
    assert "noeviction" in refusal(servers.redis(maxmemory_policy="allkeys-lru").url)


def refused(*flags, **settings):
    """Return the error with which `rednines serve` refuses to start.

    The Redis URL leads nowhere, so that a start which missed the misconfiguration would still fail,
    and not serve in this process.
    """
    usual = {"bind": "127.0.0.1:0", "redis_url": f"redis://127.0.0.1:{free_port()}"}
    return one_line(call_rednines("serve", *flags, **usual | settings))


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"workers": "many"}, "REDNINES_WORKERS (--workers) must be a whole number"),
        ({"redis_url": "localhost:6379"}, "must look like redis://"),
        ({"allow_anonymous": "false"}, "Nobody could create a game"),
        ({"redis_url": None, "data_dir": "/dev/null/games"}, "Choose another --data-dir"),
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
def test_a_wrong_setting(settings, cure):
    assert cure in refused(**settings)


def test_beyond_loopback_anonymous_games_must_be_asked_for():
    assert "--allow-anonymous" in refused("--bind", "0.0.0.0:0")


def test_with_only_a_tenants_file_anonymous_games_are_off(tmp_path):
    (tmp_path / "tenants.toml").write_text(f'[tenants.acme]\nkeys = ["{KEY}"]\n')
    settings = read_settings(environment(tenants_file=tmp_path / "tenants.toml"))
    assert with_anonymous_default(settings).allow_anonymous is False


def test_a_flag_wins_over_its_variable(servers, redis):
    command = [BIN / "rednines", "serve", "--allow-anonymous", "--api-keys", f"flagged:{KEY}"]
    instance = servers.serve(redis, command=command, allow_anonymous="no")
    api = instance.api
    table = api.create([{"kind": "open"}] * 4, KEY, {"listed": True})
    assert ok(api.get("/v1/service"))["anonymous_games"]
    assert ok(api.get("/v1/games?tenant=flagged"))["games"][0]["id"] == table.id
    instance.stop(signal.SIGINT)  # It is a second quicker than SIGTERM.


@pytest.mark.parametrize("host", ["a" * 70, "\udce9", "a\0"], ids=["long", "not UTF-8", "NUL"])
def test_a_host_that_is_no_name_gets_one_line(host):
    with pytest.raises(SettingError, match=r"Cannot listen on .*unknown host"):
        listen(f"{host}é", 0)
