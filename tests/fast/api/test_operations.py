"""CORS, request ids, logs, metrics, and games that cannot be read."""

import json

from rednines.store.format import FORMAT
from tests.support.client import code, ok
from tests.support.metrics import metric, scrape
from tests.support.notation import QUICK_DEAL
from tests.support.secrets import secrets_in
from tests.support.servers import KEY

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


def test_the_text_format_gives_readable_lines(servers, redis):
    instance = servers.instance(redis, log_format="text")
    instance.api.get("/healthz")
    assert "operation=getHealth status=200" in instance.log
    assert "{" not in instance.log


def test_the_check_of_the_logs_finds_each_kind_of_secret(api):
    table = api.create(seed="ab" * 32)
    log = f"{table.host} {KEY} {'ab' * 32} {json.dumps(table.view(0)['you']['hand'])}"
    assert secrets_in(log).keys() == {"a token", "a key", "a seed", "a hand"}


def test_a_damaged_game_is_a_500_that_logs_none_of_it(instance, redis):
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


def test_no_caller_can_add_a_label(api):
    api.get("/v1/games/label-1")
    api.request("PURGE", "/label-2")
    text = scrape(api)
    assert "label-" not in text
    assert "PURGE" not in text


def test_job_lag_shows_work_that_nobody_takes(api, clock):
    api.create(options={"turn_seconds": 600})
    assert metric(api, "job_lag_seconds", queue="clocks") == 0
    clock.skip(700)
    assert metric(api, "job_lag_seconds", queue="clocks") == 100
    clock.run_jobs()
    assert metric(api, "job_lag_seconds", queue="clocks") == 0


def test_an_unknown_stored_format_is_refused_and_left_alone(api, redis):
    table = api.create()
    (key,) = redis.client.keys(f"*:game:{table.id}")
    newer = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": newer, "commit": "newer"})
    assert code(table.get()) == code(table.leave(0)) == "unavailable"
    assert redis.client.hget(key, "state") == newer
    ok(api.get("/readyz"))
