"""More work than a worker can do. The worker is suspended so that all requests arrive at once."""

import json
import time
from collections import Counter

import pytest

from rednines.api import overload
from tests.slow.load.raw import answer_on, get, plain_gunicorn
from tests.support.client import HUMAN, ok
from tests.support.contract import check_document
from tests.support.metrics import metric, wait_for_readers
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY
from tests.support.waiting import wait_until
from tests.tools.bench.wire import request

CREATE = request("POST", "/v1/games", KEY, {"seats": [HUMAN] * 4})
LIST = request("GET", "/v1/games?limit=1", KEY)


@pytest.fixture(params=["rednines serve", "plain gunicorn"])
def any_instance(request, servers):
    redis = servers.redis(appendfsync="no")
    if request.param == "plain gunicorn":
        options = ("--worker-connections=2000", "--keep-alive=60", "--graceful-timeout=1")
        return plain_gunicorn(servers, redis, *options, "rednines:create_app()")
    return servers.instance(redis)


def shed(instance, **labels):
    return metric(instance.api, "shed_requests_total", **labels)


def outcome(answer):
    """Return "shed" for an overload 503, or else the status.

    On a starved machine, a request that was not shed may also get a 503, by running out of time for
    Redis.
    """
    return "shed" if answer.status == 503 and b"overloaded" in answer.body else answer.status


def first_play(table):
    body = {"cards": [{"card": "AS"}], "end_turn": False}
    return request("POST", f"{table.path}/plays", table.tokens[0], body)


def test_creates_lists_and_records_are_refused_before_any_play(any_instance, connect):
    instance = any_instance
    tables = [instance.api.create(first_deal=QUICK_DEAL) for _ in range(30)]
    over = instance.api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(over.play(0, OUT_IN_ONE))
    record = request("GET", f"{over.path}/record", over.host)
    with instance.held_up():
        deferrable = [connect(instance, (CREATE, LIST, record)[n % 3]) for n in range(900)]
        plays = [connect(instance, first_play(table)) for table in tables]

    assert {outcome(answer_on(play)) for play in plays} - {503} == {200}
    answers = [answer_on(one) for one in deferrable]
    creates, lists, records = kinds = [Counter(map(outcome, answers[n::3])) for n in range(3)]
    assert [set(kind) - {503} for kind in kinds] == [{201, "shed"}, {200, "shed"}, {200, "shed"}]
    made = metric(instance.api, "stored_games") - len(tables) - 1
    assert creates[201] <= made <= creates[201] + creates[503]
    assert shed(instance) == creates["shed"] + lists["shed"] + records["shed"]
    assert shed(instance, reason="queue_full")

    connection, refusal = next(
        pair for pair in zip(deferrable, answers, strict=True) if outcome(pair[1]) == "shed"
    )
    problem = json.loads(refusal.body)
    check_document("Problem", problem)
    assert problem["code"] == "unavailable"
    assert refusal.headers["Content-Type"] == "application/problem+json"
    assert refusal.headers["Retry-After"] == "1"
    assert refusal.headers["Access-Control-Allow-Origin"] == "*"
    wait_until(lambda: refusal.headers["X-Request-Id"] in instance.log, "the refusal's log line")
    connection.sendall(CREATE)
    assert answer_on(connection).status == 201


def test_with_a_full_queue_a_stream_is_told_to_retry_and_probes_are_answered(
    servers, redis, connect
):
    instance = servers.instance(redis)
    table = instance.api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))  # So that a stream which is served ends too.
    paths = [table.path, f"{table.path}/stream"] * 10 + ["/healthz", "/readyz"]
    with instance.held_up():
        connections = [connect(instance, get(path)) for path in paths * 100]

    answers = [answer_on(one) for one in connections]
    reads, streams, health, readiness = (
        [one for one, path in zip(answers, paths * 100, strict=True) if path == wanted]
        for wanted in dict.fromkeys(paths)
    )
    assert set(map(outcome, reads)) - {503} == {200, "shed"}
    assert {one.status for one in streams + health} == {200}
    assert set(map(outcome, readiness)) - {503} == {200}
    assert {one.headers.get_content_type() for one in streams} == {"text/event-stream"}
    retries = sum(one.body.startswith(b"retry: ") for one in streams)
    assert 0 < shed(instance) - sum(outcome(one) == "shed" for one in reads) <= retries


def test_an_ordinary_burst_is_served_beside_more_waiting_readers_than_the_queue_holds(
    servers, redis, connect
):
    instance = servers.instance(redis)
    table = instance.api.create()
    for count in range(100, overload.QUEUE_LIMIT + 100, 100):
        for tail in ("/stream", "/stream", "/stream", "?after_version=4&wait=30") * 25:
            connect(instance, get(table.path + tail))
        wait_for_readers(instance.api, count)
    with instance.held_up():
        burst = [connect(instance, (CREATE, get(table.path))[n % 2]) for n in range(300)]

    assert [answer_on(one).status for one in burst] == [201, 200] * 150
    assert shed(instance) == 0


def test_no_game_is_made_for_a_client_that_has_gone(any_instance, connect):
    instance = any_instance
    long_create = request("POST", "/v1/games", KEY, {"seats": [HUMAN] * 4, "x": " " * 20_000})
    with instance.held_up():
        for number in range(100):
            connect(instance, long_create if number == 0 else CREATE).close()
        patient = connect(instance, CREATE)
        # The service treats a closed client as gone only once its request is this old.
        time.sleep(1)

    assert answer_on(patient).status == 201
    wait_until(lambda: shed(instance, reason="client_gone") == 100, "the rest to be dropped")
    assert metric(instance.api, "stored_games") == 1


@pytest.mark.parametrize("kind", ["requests", "chunks"])
def test_a_client_that_sends_without_waiting_holds_up_no_other(servers, redis, connect, kind):
    instance = servers.instance(redis)
    flood = request("GET", "/healthz") * 1000 + request("GET", "/v1/service", X_Request_Id="noisy")
    if kind == "chunks":
        head = request("POST", "/v1/games", Transfer_Encoding="chunked", X_Request_Id="noisy")
        flood = head + b"1\r\n \r\n" * 10_000 + b"0\r\n\r\n"
    with instance.held_up():
        connect(instance, flood)
        quiet = connect(instance, request("GET", "/v1/service", X_Request_Id="quiet"))
    assert answer_on(quiet).status == 200
    wait_until(lambda: "noisy" in instance.log, "the end of the flood")
    assert instance.log.index("quiet") < instance.log.index("noisy")


def test_several_workers_take_a_surge_of_connections_out_of_the_kernel(servers, redis, connect):
    instance = servers.instance(redis, workers=2)
    wait_until(lambda: len(instance.workers()) == 2, "both workers")
    with instance.held_up():
        connections = [connect(instance, LIST) for _ in range(1500)]
    assert {outcome(answer_on(one)) for one in connections} - {503} == {200, "shed"}
