"""Real nginx, with the shipped configuration, in front of real instances."""

import json
import re
import ssl
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import trustme
from httpx_sse import connect_sse

from rednines.api.problems import problem_document
from rednines.factory import make_api
from tests.slow.load.raw import quiet_instance
from tests.support.client import Api, code, messages_of, new_key, next_view, ok
from tests.support.servers import KEY, free_port
from tests.support.waiting import wait_until

FOUR_HUMANS = {"seats": [{}] * 4}


@pytest.fixture(scope="module")
def second_instance(shared_servers, redis):
    return shared_servers.instance(redis)


@pytest.fixture(scope="module")
def quiet(module_servers, redis):
    return quiet_instance(module_servers, redis)


@pytest.fixture
def nginx(nginx_before, instance, second_instance):
    return nginx_before(instance.port, second_instance.port)


@pytest.fixture
def nginx_alone(nginx_before):
    return nginx_before(free_port(), free_port())


def check_own_problem(headers, problem, expected):
    assert problem == problem_document(expected, problem["detail"], {})
    assert headers["Content-Type"] == "application/problem+json"
    assert headers["Access-Control-Allow-Origin"] == "*"
    assert "X-Request-Id" in headers["Access-Control-Expose-Headers"]
    assert headers["X-Request-Id"]


def test_it_does_not_run_as_root(nginx_alone):
    users = [process.uids().effective for process in nginx_alone.family()]
    assert len(users) > 1
    assert 0 not in users


@pytest.mark.parametrize("compress", [False, True])
def test_a_stream_delivers_each_play_before_the_next_is_made(nginx_before, quiet, compress):
    nginx = nginx_before(quiet.port, quiet.port)
    table = nginx.api.create()
    query = {"access_token": table.tokens[0], "compress": compress}
    with nginx.api.stream("GET", f"{table.path}/stream", params=query) as response:
        assert ("Content-Encoding" in response.headers) == compress
        messages = messages_of(response.iter_lines())
        next_view(messages)
        for _ in range(30):
            version = table.take_turn()["version"]
            assert next_view(messages)["version"] == version


def test_a_stream_outlives_the_idle_timeout(nginx, nginx_before, quiet):
    table, before_quiet = nginx.api.create(), nginx_before(quiet.port, quiet.port).api
    before_quiet.timeout = 120
    with table.stream(table.tokens[0]) as messages, ThreadPoolExecutor() as pool:
        version = next_view(messages)["version"]
        silent = pool.submit(table.through(before_quiet).get, after_version=version, wait=30)
        while not silent.done():
            assert next(messages).comment == "keep-alive"
        # The timeout is in force: it cut the long poll, which began later and is never answered.
        assert code(silent.result()) == "unavailable"
        version = table.take_turn()["version"]
        assert next_view(messages)["version"] == version


class Follower:
    """Reads a stream as EventSource does: reconnects with the last id, and gives up on an error."""

    def __init__(self, table):
        self.table, self.events, self.connections = table, [], 0
        self.is_connected, self.is_wanted = False, True

    def follow(self):
        headers, url = {}, f"{self.table.path}/stream"
        query = {"access_token": self.table.tokens[0], "after": 0}
        while self.is_wanted:
            with self.table.api.stream("GET", url, params=query, headers=headers) as response:
                if response.status_code == 204:
                    return
                assert response.status_code == 200
                self.connections += 1
                retry = 0
                for message in messages_of(response.iter_lines()):
                    if message.id is not None:
                        headers["Last-Event-ID"], self.is_connected = str(message.id), True
                    if message.is_event:
                        self.events.append(message.data)
                    retry = message.retry or retry
            self.is_connected = False
            time.sleep(retry / 1000)


def play_one_turn(table):
    """Play a turn as a client should: after a 503, retry with the same idempotency key."""
    seat = table.view()["round"]["turn"]
    cards, key = table.view(seat)["you"]["suggested"], new_key()
    while (response := table.play(seat, cards, key)).status_code == 503:
        time.sleep(int(response.headers["Retry-After"]))
    ok(response)


def test_a_stream_resumes_across_a_rolling_restart(servers, redis, nginx_before):
    instances = [servers.instance(redis), servers.instance(redis)]
    nginx = nginx_before(*(one.port for one in instances))
    table = nginx.api.create(options={"rounds": 8})
    follower = Follower(table)
    with ThreadPoolExecutor() as pool:
        following = pool.submit(follower.follow)
        try:
            for one in instances * 2:
                wait_until(lambda: follower.is_connected or following.done(), "the stream")
                stopping = pool.submit(one.stop)
                for _ in range(8):
                    play_one_turn(table)
                stopping.result()
                for _ in range(4):
                    play_one_turn(table)
                one.start()
            assert table.finish()["status"] == "finished"
            following.result(30)
        finally:
            follower.is_wanted = False
            if not following.done():
                nginx.stop()
    statuses = [request["status"] for request in nginx.requests()]
    print(
        f"{len(follower.events)} events on {follower.connections} connections; "
        f"{statuses.count('503')} of {len(statuses)} requests got 503"
    )
    assert follower.connections >= 3
    assert follower.events == table.events()


def test_an_etag_gives_304_with_compression_on(nginx, instance, second_instance):
    table = nginx.api.create()
    first = table.get(auth=table.tokens[0])
    assert first.headers["Content-Encoding"] == "gzip"
    assert {"Accept-Encoding", "Authorization"} <= set(first.headers.get_list("Vary", True))
    known = {"If-None-Match": first.headers["ETag"]}
    assert known["If-None-Match"].startswith("W/")
    for one in (table, table.through(instance.api), table.through(second_instance.api)):
        assert one.get(auth=table.tokens[0], headers=known).status_code == 304
    table.take_turn()
    assert table.get(auth=table.tokens[0], headers=known).status_code == 200


def test_a_patch_takes_the_etag_that_compression_made_weak(nginx):
    table = nginx.api.create()
    etag = table.get(auth=table.host).headers["ETag"]
    assert etag.startswith("W/")

    def patch():
        headers = {"If-Match": etag}
        return nginx.api.patch(table.path, json={"listed": True}, auth=table.host, headers=headers)

    ok(patch())
    assert code(patch()) == "precondition_failed"


@pytest.mark.parametrize("path", ["/metrics", "/metrics?a", "//metrics", "/%6detrics"])
def test_metrics_are_hidden(nginx, path):
    answer = nginx.send(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    assert answer.startswith(b"HTTP/1.1 404 ")
    assert b"rednines_" not in answer


def test_the_services_own_errors_pass_unchanged(nginx, api):
    direct, proxied = api.get("/v1/nothing"), nginx.api.get("/v1/nothing")
    assert proxied.content == direct.content
    assert proxied.headers.get_list("Access-Control-Allow-Origin") == ["*"]


def test_both_logs_have_the_same_request_id(nginx, instance, second_instance):
    table = nginx.api.create()
    request_id = table.get("/events").headers["X-Request-Id"]
    logged = wait_until(lambda: [r for r in nginx.requests() if r["request_id"] == request_id])
    assert logged[0]["path"] == f"{table.path}/events"
    assert request_id in instance.log + second_instance.log


def test_the_log_has_the_path_of_every_operation(nginx_alone, api):
    paths = json.loads(make_api().contract)["paths"]
    game_id = api.create().id
    sent = {path.format(game_id=game_id, seat=11) for path in paths}
    for path in sent:
        nginx_alone.send(f"GET {path}?a=b HTTP/1.0\r\n\r\n".encode())
    wait_until(lambda: sent <= {one["path"] for one in nginx_alone.requests()}, "every path")


def test_a_games_requests_meet_one_instance_and_games_spread_over_both(nginx):
    tables = [nginx.api.create() for _ in range(24)]
    for table in tables:
        table.take_turn()
        ok(table.get("/events"))
    wait_until(lambda: sum(one["path"].endswith("/events") for one in nginx.requests()) >= 24)

    def instances_of(wanted):
        return {one["upstream"] for one in nginx.requests() if wanted(one["path"])}

    by_game = [instances_of(lambda path, table=table: table.id in path) for table in tables]
    assert {len(instances) for instances in by_game} == {1}
    assert len(set.union(*by_game)) == 2
    assert len(instances_of(lambda path: path == "/v1/games")) == 2


def test_a_limit_falls_on_the_real_client(servers, nginx_before):
    settings = {"trusted_proxies": "127.0.0.1", "rate_limits": "address_games=1"}
    port = servers.instance(servers.redis(), **settings).port
    nginx = nginx_before(port, port)

    def create(client, forged):
        with Api(nginx.url, transport=httpx.HTTPTransport(local_address=client)) as api:
            headers = {"X-Forwarded-For": forged}
            return api.post("/v1/games", json=FOUR_HUMANS, headers=headers).status_code

    # Send three, so that at least two fall in the same minute of the rate limit.
    assert 429 in [create("127.0.0.2", f"192.0.2.{number}") for number in range(3)]
    assert create("127.0.0.3", "127.0.0.2") == 201


@contextmanager
def upstream_that_hangs_up(received, port=0):
    """Answers /healthz and keeps the connection. It reads any other request, and hangs up."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path == "/healthz":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            else:
                received.append((self.command, body))
                self.close_connection = True

        do_POST = do_PATCH = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.mark.parametrize("earlier_requests", [0, 4], ids=["new connection", "kept connection"])
def test_a_post_that_was_received_is_never_sent_again(nginx_before, earlier_requests):
    received = []
    with upstream_that_hangs_up(received) as one, upstream_that_hangs_up(received) as other:
        nginx = nginx_before(one, other)
        with httpx.Client(base_url=nginx.url, trust_env=False) as client:
            for _ in range(earlier_requests):
                assert client.get("/healthz").is_success
            assert code(client.post("/v1/games", json=FOUR_HUMANS)) == "unavailable"
            assert code(client.get("/v1/games")) == "unavailable"
            assert code(client.patch("/v1/games/a", json={})) == "unavailable"
    methods = [method for method, _ in received]
    assert methods.count("POST") == methods.count("PATCH") == 1
    assert methods.count("GET") > 1


def test_an_instance_that_is_back_is_used_although_all_are_marked_as_failed(nginx_before):
    ports, received = (free_port(), free_port()), []
    nginx = nginx_before(*ports)
    with httpx.Client(base_url=nginx.url, trust_env=False) as client:
        assert code(client.get("/healthz")) == "unavailable"
        with upstream_that_hangs_up(received, ports[0]):
            assert client.get("/healthz").is_success
            assert code(client.post("/v1/games/a/plays", content=b"[1]")) == "unavailable"
    assert received == [("POST", b"[1]")]


def test_a_post_that_reached_nobody_goes_to_the_other_instance(nginx_before, instance):
    nginx = nginx_before(free_port(), instance.port)
    ok(nginx.api.post("/v1/games", json=FOUR_HUMANS), 201)
    wait_until(lambda: "502, 201" in [request["upstream_status"] for request in nginx.requests()])


def test_with_no_instance_a_request_gets_the_contracts_503(nginx_alone, api):
    table = api.create().through(nginx_alone.api)
    for response in (table.get(), table.play(0, "")):
        check_own_problem(response.headers, response.json(), "unavailable")
        assert response.headers["Retry-After"] == "1"


def test_with_no_instance_a_stream_is_told_to_retry(nginx_alone, api):
    table = api.create().through(nginx_alone.api)
    response = table.get("/stream", access_token=table.tokens[0])
    assert response.status_code == 200
    assert response.headers["Content-Type"] == "text/event-stream; charset=utf-8"
    assert response.headers["Access-Control-Allow-Origin"] == "*"
    assert re.match(r"retry: 1\d{3}\n", response.text)


@pytest.mark.parametrize(
    ("sent", "reported"),
    [("41", ["41"]), ("0", ["0"]), (None, []), ("", []), ("4 data: x", []), ("1" * 11, [])],
)
def test_the_retry_never_makes_a_client_forget_its_last_id(nginx_alone, sent, reported):
    headers = {} if sent is None else {"Last-Event-ID": sent}
    with (
        httpx.Client(base_url=nginx_alone.url, trust_env=False) as client,
        connect_sse(client, "GET", "/v1/games/a/stream?after=7", headers=headers) as source,
    ):
        messages = list(source.iter_sse())
    assert [message.id for message in messages] == reported
    assert all(1000 <= message.retry < 2000 and not message.data for message in messages)


def test_with_no_instance_a_preflight_passes(nginx_alone, api):
    asked = {"Origin": "https://example.com", "Access-Control-Request-Method": "POST"}
    own, usual = (one.options("/v1/games", headers=asked) for one in (nginx_alone.api, api))
    assert own.status_code == 204
    assert "PATCH" in own.headers["Access-Control-Allow-Methods"]
    assert "If-Match" in own.headers["Access-Control-Allow-Headers"]
    for name in ("Origin", "Methods", "Headers"):
        header = f"Access-Control-Allow-{name}"
        assert set(own.headers.get_list(header, True)) >= set(usual.headers.get_list(header, True))


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["whole", "chunked"])
def test_the_limit_on_a_body_is_the_services(nginx, send):
    def post(size):
        body = json.dumps(FOUR_HUMANS).ljust(size).encode()
        headers = {"Content-Type": "application/json"}
        return nginx.api.post("/v1/games", content=send(body), headers=headers)

    ok(post(64 * 1024), 201)
    refused = post(64 * 1024 + 1)
    check_own_problem(refused.headers, refused.json(), "body_too_large")


ODD_REQUESTS = {
    "not HTTP": ("nonsense", "malformed_request"),
    "no Host": ("GET / HTTP/1.1", "malformed_request"),
    "long URL": (f"GET /{'a' * 9000} HTTP/1.1\r\nHost: a", "uri_too_long"),
    "long header": (f"GET / HTTP/1.1\r\nHost: a\r\nA: {'a' * 9000}", "malformed_request"),
    "encoding": ("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: odd", "malformed_request"),
    "TRACE": ("TRACE / HTTP/1.1\r\nHost: a", "method_not_allowed"),
    "internal": ("GET /.nginx/retry HTTP/1.1\r\nHost: a", "not_found"),
}


@pytest.mark.parametrize("name", ODD_REQUESTS)
def test_what_nginx_refuses_gets_a_problem_document(nginx_alone, name):
    request, expected = ODD_REQUESTS[name]
    head, _, body = nginx_alone.send(f"{request}\r\n\r\n".encode()).decode().partition("\r\n\r\n")
    status_line, *lines = head.split("\r\n")
    problem = json.loads(body)
    assert int(status_line.split()[1]) == problem["status"]
    check_own_problem(dict(line.split(": ", 1) for line in lines), problem, expected)


def test_no_token_is_logged_while_instances_are_up_dying_or_down(servers, redis, nginx_before):
    instance = servers.instance(redis)
    nginx = nginx_before(instance.port, free_port())
    table = nginx.api.create(key=KEY)
    token = table.tokens[0]
    query = f"?access_token={token}"

    def send_tokens_everywhere():
        table.get("/stream/odd", token, {"Referer": f"https://example.com/{query}"}, key=KEY)
        table.get(f"/{token}")
        nginx.api.get(f"/v1/games/{KEY}")
        nginx.api.post(f"{table.path}/plays{query}", content=b" " * 70_000)
        nginx.send(f"GET {table.path}/stream{query} NONSENSE\r\n\r\n".encode())

    send_tokens_everywhere()
    with table.stream(access_token=token) as messages:
        next_view(messages)
        instance.kill()
        with suppress(httpx.RemoteProtocolError):
            list(messages)
    send_tokens_everywhere()
    assert table.get("/stream", access_token=token).text.startswith("retry: ")
    nginx.stop()

    streams = [one for one in nginx.requests() if one["path"] == f"{table.path}/stream"]
    assert streams[-1]["upstream_status"].startswith("502")
    logs = nginx.log + nginx.access_log_path.read_text()
    assert token not in logs
    assert KEY not in logs


def test_with_tls_it_serves_and_composes_health_check_still_passes(nginx_before, instance):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    with tempfile.NamedTemporaryFile() as pem:
        pem.write(authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes())
        pem.flush()
        Path(pem.name).chmod(0o644)
        tls = f" ssl; ssl_certificate {pem.name}; ssl_certificate_key {pem.name}"
        nginx = nginx_before(instance.port, free_port(), tls=tls)
    secure = nginx.url.replace("http:", "https:")
    assert httpx.get(f"{secure}/readyz", verify=trust, trust_env=False).is_success
    assert httpx.get(f"{nginx.url}/healthz", trust_env=False).status_code == 400
    assert httpx.get(nginx.health_url, trust_env=False).is_success
