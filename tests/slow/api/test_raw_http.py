"""Requests that are broken, cut off or sent in chunks, which only a real socket can carry."""

import json
import socket

import pytest

from tests.support.client import code, new_key, ok
from tests.support.contract import check_document, codes_seen

POST = b"POST /v1/games HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"


def _exchange(instance, request):
    with socket.create_connection(("127.0.0.1", instance.port), timeout=60) as connection:
        connection.sendall(request)
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    problem = json.loads(body)
    check_document("Problem", problem)
    assert b"application/problem+json" in head
    assert b"Access-Control-Allow-Origin: *" in head
    codes_seen.add(problem["code"])
    return problem["code"]


@pytest.mark.parametrize(
    "request_",
    [
        b"GET /v1/games?access_token=seat_" + b"a" * 40 + b" nonsense\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: x\r\nX: " + b"a" * 9000 + b"\r\n\r\n",
        (b"GET / HTTP/1.1\r\n" + (b"X: " + b"a" * 7000 + b"\r\n") * 5)[: 32 * 1024],
        POST + b"Content-Length: -1\r\n\r\n",
        POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
    ids=["first line", "long header", "long head", "length", "chunks"],
)
def test_broken_http_is_a_problem_too(instance, request_):
    assert _exchange(instance, request_) == "malformed_request"


@pytest.mark.parametrize("length", [5000, 9000], ids=["by the application", "by gunicorn"])
def test_a_long_url_is_told_so(instance, length):
    request = b"GET /" + b"a" * length + b" HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n"
    assert _exchange(instance, request) == "uri_too_long"


def test_each_request_of_a_connection_may_have_a_long_head(api):
    headers = {f"X-{number}": "a" * 8000 for number in range(4)}
    for _ in range(3):
        ok(api.post("/v1/games", json={"seats": [{}] * 4}, headers=headers), 201)


def test_a_join_whose_body_is_cut_off_takes_no_seat_and_can_be_repeated(api, instance):
    table, key = api.create([{}, {}, {}, {"kind": "open"}]), new_key()
    head = POST.replace(b"/v1/games", f"{table.path}/seats".encode())
    head += f"Idempotency-Key: {key}\r\nContent-Length: 14\r\n\r\n".encode()
    for sent in (b"", b"{}"):
        with socket.create_connection(("127.0.0.1", instance.port), timeout=60) as connection:
            connection.sendall(head + sent)
            connection.shutdown(socket.SHUT_WR)
            assert b"shorter than its Content-Length" in connection.makefile("rb").read()

    joined = ok(table.post("/seats", body={"name": "Ann"}, once=key), 201)
    assert joined["game"]["seats"][3]["name"] == "Ann"


def test_a_body_that_never_comes_is_given_up(instance):
    assert _exchange(instance, POST + b"Content-Length: 50\r\n\r\n{") == "request_timeout"


def test_the_body_limit_holds_for_a_body_in_chunks(api):
    def post(body):
        headers = {"Content-Type": "application/json"}
        return api.post("/v1/games", content=iter([body[:9], body[9:]]), headers=headers)

    largest = b'{"seats": [{}, {}, {}, {}]}'.ljust(64 * 1024)
    ok(post(largest), 201)
    assert code(post(largest + b" ")) == "body_too_large"
