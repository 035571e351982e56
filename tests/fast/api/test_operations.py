"""CORS, request ids, logs, metrics, and Redis going away."""

import json
import os
import pty
import subprocess

from rednines.store.format import FORMAT
from tests.support.client import Api, at_once, code, next_view, ok
from tests.support.metrics import metric, scrape, wait_for_readers
from tests.support.notation import QUICK_DEAL
from tests.support.secrets import secrets_in
from tests.support.servers import BIN, KEY, environment, free_port
from tests.support.waiting import wait_until

PREFLIGHT = {
    "Origin": "https://app.example",
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type,idempotency-key",
}


def lines(instance):
    return [json.loads(line) for line in instance.log.splitlines() if line.startswith("{")]


def test_any_origin_may_call_and_read_the_headers(api):
    allowed = api.options("/v1/games/x/plays", headers=PREFLIGHT)
    assert allowed.status_code == 204
    assert (
        allowed.headers["Access-Control-Allow-Headers"]
        == PREFLIGHT["Access-Control-Request-Headers"]
    )
    assert "DELETE" in allowed.headers["Access-Control-Allow-Methods"]
    for response in (allowed, api.get("/v1/games"), api.get("/v1/games/x")):
        assert response.headers["Access-Control-Allow-Origin"] == "*"
        exposed = response.headers["Access-Control-Expose-Headers"].split(", ")
        assert {"ETag", "Location", "Retry-After", "Idempotency-Replayed"} <= set(exposed)


def test_origins_can_be_limited(servers, redis):
    api = servers.instance(redis, cors_origins=" HTTPS://App.example/ , http://localhost:3000").api
    allowed = api.options("/v1/games", headers=PREFLIGHT)
    assert allowed.headers["Access-Control-Allow-Origin"] == "https://app.example"
    other = api.get("/v1/games", headers={"Origin": "https://app.example.net"})
    assert "Access-Control-Allow-Origin" not in other.headers
    assert "Origin" in other.headers["Vary"]


def test_each_request_is_one_json_line_under_its_id(api, instance):
    table = api.create()
    table.get(headers={"X-Request-Id": "trace-1"}, auth="wrong")
    given = table.get(headers={"X-Request-Id": 'a" b'}).headers["X-Request-Id"]
    by_id = {line.get("request_id"): line for line in lines(instance)}
    assert (by_id["trace-1"]["status"], by_id["trace-1"]["problem"]) == (401, "unauthorized")
    assert (by_id[given]["operation"], by_id[given]["game_id"]) == ("getGame", table.id)
    assert given.isalnum()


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


def test_the_check_of_the_logs_finds_each_kind_of_secret(api):
    table = api.create(seed="ab" * 32)
    log = f"{table.host} {KEY} {'ab' * 32} {json.dumps(table.view(0)['you']['hand'])}"
    assert secrets_in(log).keys() == {"a token", "a key", "a seed", "a hand"}


def test_a_damaged_game_is_a_500_that_logs_none_of_it(servers):
    redis = servers.redis()
    instance = servers.instance(redis)
    table = instance.api.create(first_deal=QUICK_DEAL)
    (key,) = redis.client.keys("*:game:*")
    state = redis.client.hget(key, "state").replace(b'"playing"', b'"AS 2S 3S 4S"')
    redis.client.hset(key, mapping={"state": state, "commit": "other"})
    response = table.get()
    assert code(response) == "internal_error"
    (failure,) = [line for line in lines(instance) if line["level"] == "error"]
    assert (failure["request_id"], failure["game_id"], failure["reason"]) == (
        response.headers["X-Request-Id"],
        table.id,
        "the game is damaged",
    )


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


def test_no_caller_can_add_a_label(api):
    api.get("/v1/games/label-1")
    api.request("PURGE", "/label-2")
    text = scrape(api)
    assert "label-" not in text
    assert "PURGE" not in text


def test_job_lag_shows_work_that_nobody_takes(servers):
    redis = servers.redis()
    api = servers.instance(redis).api
    api.create(options={"turn_seconds": 600})
    assert metric(api, "job_lag_seconds", queue="clocks") == 0
    (clocks,) = redis.client.keys("*:clocks")
    redis.client.execute_command("ACL", "SETUSER", "default", "-zcount")
    redis.client.zincrby(clocks, -700_000, redis.client.zrange(clocks, 0, 0)[0])
    assert metric(api, "job_lag_seconds", queue="clocks") >= 100


def test_an_unknown_stored_format_is_refused_and_left_alone(api, redis):
    table = api.create()
    (key,) = redis.client.keys(f"*:game:{table.id}")
    newer = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": newer, "commit": "newer"})
    assert code(table.get()) == code(table.leave(0)) == "unavailable"
    assert redis.client.hget(key, "state") == newer
    ok(api.get("/readyz"))
