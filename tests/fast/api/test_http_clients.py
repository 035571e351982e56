"""What common HTTP clients, and people who paste things into them, rely on."""

from functools import partial
from itertools import takewhile

import pytest
from httpx_sse import connect_sse

from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, next_view, ok, refusal
from tests.support.contract import OPERATIONS
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.onlooker import millis
from tests.support.servers import KEY, SANDBOX_KEY

NAMES = ["Åsa", "Zoë", "a\u2028b", "🂡 李"]
BODIES = {
    "submitPlay": {"cards": cards_to_lay(OUT_IN_ONE)},
    "updateGame": {"listed": True},
    "advanceClock": {"seconds": 1},
    "autoplay": {"turns": 1},
}
CHANGES = {
    name: (method, path)
    for name, (method, path, _) in OPERATIONS.items()
    if method != "GET" and "{game_id}" in path and name != "previewPlay"
}


def test_every_answer_is_ascii_so_that_no_client_can_misread_a_name(api):
    table = api.create([{"name": name} for name in NAMES], KEY)
    table.manage("/abort")
    for path in (table.path, f"{table.path}/stream", f"{table.path}/record", "/v1/games"):
        body = api.get(path, auth=KEY).content
        assert (body.isascii(), b"Zo\\u00eb" in body) == (True, True), path
    assert api.post("/v1/games", json={"seats": [HUMAN] * 4, "Zoë": 1}).content.isascii()


def test_a_quiet_stream_gets_a_keep_alive_within_8_s_at_no_cost_to_redis(api, redis, clock):
    """Many mobile clients drop a connection that is silent for 10 s."""
    table = api.create()
    with table.stream(table.tokens[0]) as messages:
        next_view(messages)
        # Notifications come in order, so once this change arrives, none from the stream's start is
        # still on its way.
        ok(table.update(listed=True))
        next_view(messages)
        with redis.client.monitor() as monitor:
            clock.skip(8)
            assert next(messages).comment == "keep-alive"
            redis.client.echo("done")
            seen = list(takewhile(lambda one: one["command"] != "ECHO done", monitor.listen()))
    sent = [one["command"] for one in seen if one["client_type"] != "lua"]
    assert [command for command in sent if table.id in command] == []


def test_httpx_sse_keeps_its_place_when_a_stream_is_put_off_or_closed(servers, redis):
    instance = servers.instance(redis, max_streams=1)
    table = instance.api.create()

    def connect(**options):
        return connect_sse(instance.api, "GET", f"{table.path}/stream", **options)

    with connect() as first:
        messages = first.iter_sse()
        assert next(message for message in messages if message.event == "view").id == "4"
        for place in ({"headers": {"Last-Event-ID": "3"}}, {"params": {"after": 3}}):
            with connect(**place) as put_off:
                assert [(one.id, one.retry > 0) for one in put_off.iter_sse()] == [("3", True)]
        instance.stop()
        assert [(one.id, one.retry > 0) for one in messages if one.retry] == [("4", True)]


def table_for(api, operation, key=KEY):
    """A game in which the operation would succeed for the key, acting as seat 0 where it must."""
    third = OPEN if operation in ("joinGame", "startGame", "markReady") else BOT
    table = api.create(
        [HUMAN, HUMAN, third, BOT],
        key,
        {"rounds": 1, "rematch": True},
        first_deal=QUICK_DEAL,
        frozen_time="2027-01-01T00:00:00Z" if key == SANDBOX_KEY else None,
    )
    stale = table.get(auth=key).headers["ETag"]
    ok(table.update(public_join=True))
    if "Rematch" in operation:
        ok(table.play(0, OUT_IN_ONE))
        table.rematch(1)
    return table, stale


@pytest.mark.parametrize("operation", CHANGES)
def test_a_change_with_a_stale_if_match_is_refused(shared_api, operation):
    method, path = CHANGES[operation]
    key = SANDBOX_KEY if "/sandbox/" in path else KEY
    table, stale = table_for(shared_api, operation, key)
    takes_a_seat = operation in ("submitPlay", "markReady", "requestRematch", "declineRematch")

    def send(tag):
        url = path.format(game_id=table.id, seat=0) + "?seat=0" * takes_a_seat
        headers = {"If-Match": tag, "Idempotency-Key": "k"}
        return shared_api.request(
            method, url, auth=key, json=BODIES.get(operation), headers=headers
        )

    current = table.get(auth=key).headers["ETag"]
    for tag in (stale, '"nonsense"', shared_api.create().get().headers["ETag"]):
        assert code(send(tag)) == "precondition_failed"
    for junk in (current.strip('"'), "W", ',b.C(3b"9$'):
        assert code(send(junk)) == "invalid_request"
    assert table.get(auth=key).headers["ETag"] == current
    assert send(f"{stale}, W/{current}").is_success
    if operation != "deleteGame":
        assert is_repeat(send(current))


def test_if_match_takes_a_star_and_works_on_a_read(api):
    table = api.create()
    stale = {"If-Match": table.get().headers["ETag"]}
    ok(table.get(headers=stale))
    ok(table.send("POST", "/pause", table.host, headers={"If-Match": "*"}))
    assert code(table.get(headers=stale)) == "precondition_failed"
    assert code(table.get(headers={"If-Match": "5"})) == "invalid_request"
    ok(table.send("DELETE", "", table.host, headers={"If-Match": "*"}), 204)


def test_junk_in_a_header_is_told_before_a_wrong_seat(api):
    table, junk = api.create([HUMAN, BOT, BOT, BOT], KEY), {"If-Match": "5", "Last-Event-ID": "t"}
    for method, tail in (("GET", ""), ("POST", "/ready"), ("GET", "/stream")):
        assert code(table.send(method, tail, KEY, headers=junk, seat=1)) == "invalid_request"


def test_a_trailing_slash_makes_no_difference(api):
    ok(api.get("/v1/games/"))
    ok(api.post("/v1/games/", json={"seats": [HUMAN] * 4}), 201)
    table = api.create()
    assert ok(table.get("/", table.host)) == table.view()
    assert ok(table.get("/events/"))["events"] == table.events()
    assert ok(table.post("/seats/1/away/", table.host, once="k"))["seats"][1]["away"]
    assert is_repeat(table.post("/seats/1/away", table.host, once="k"))
    ok(table.send("DELETE", "/", table.host), 204)


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/games", "/v1/games?"),
        ("/api/v1/games", "/v1/games?"),
        ("/v1/v1/games", "/v1/games?"),
        ("/v2/games", "/v1/games?"),
        ("/v1/game", "/v1/games?"),
        ("/V1/Games", "/v1/games?"),
        ("/v1/games.json", "/v1/games?"),
        ("/v1/games%20", "/v1/games?"),
        ("/v1/games/ID/play", "/v1/games/{game_id}/plays?"),
        ("/v1/games/ID/hints", "/v1/games/{game_id}/hint?"),
        ("/v1/games/ID.", "game's id"),
        ("/v1/games/{game_id}", "game's id"),
        ("/v1/nothing", "/docs"),
    ],
)
def test_a_mistyped_path_is_told_the_cause(shared_api, path, advice):
    response = shared_api.get(path.replace("ID", shared_api.create().id))
    assert (code(response), advice in response.json()["detail"]) == ("not_found", True)


@pytest.mark.parametrize("header", ["bearer {}", "Bearer   {}"])
def test_a_credential_may_have_a_scheme_in_any_case_and_more_spaces(shared_api, header):
    table = shared_api.create()
    assert ok(table.get(headers={"Authorization": header.format(table.tokens[0])}))["you"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("{}", "Authorization: Bearer"),
        ("Bearer Bearer {}", "second `Bearer`"),
        ('Bearer "{}"', "quotes"),
        ("Bearer <{}>", "brackets"),
    ],
)
def test_a_credential_that_was_pasted_wrongly_is_told_the_cause(shared_api, header, cause):
    table = shared_api.create()
    response = table.get(headers={"Authorization": header.format(table.tokens[0])})
    assert (code(response), cause in response.json()["detail"]) == ("unauthorized", True)


@pytest.mark.parametrize("header", ["Bearer", "bearer"])
def test_an_empty_token_is_no_credential_and_no_more(shared_api, header):
    empty = {"headers": {"Authorization": header}}
    ok(shared_api.post("/v1/games", json={"seats": [HUMAN] * 4}, **empty), 201)
    table, private = shared_api.create(), shared_api.create(key=KEY)
    assert ok(table.get(**empty)) == ok(table.get())
    for refused in (
        private.get(**empty),
        table.send("POST", "/abort", **empty),
        shared_api.get("/v1/results", **empty),
        shared_api.get("/metrics", **empty),
    ):
        assert code(refused) == "unauthorized"


def test_an_empty_optional_list_is_the_same_request_as_none(api):
    headers, body = {"Idempotency-Key": new_key()}, {"seats": [HUMAN] * 4}
    created = ok(api.post("/v1/games", json=body | {"first_deal": []}, headers=headers), 201)
    assert not created["game"]["fairness"]["preset"]
    assert is_repeat(api.post("/v1/games", json=body, headers=headers))


def test_null_for_an_optional_body_is_the_same_request_as_none(api):
    table = api.create([HUMAN, OPEN, OPEN, BOT])
    headers = {"Idempotency-Key": new_key(), "Content-Type": "application/json"}
    assert ok(api.post(f"{table.path}/seats", content="null\n", headers=headers), 201)["seat"] == 1
    assert is_repeat(api.post(f"{table.path}/seats", headers=headers))


@pytest.mark.parametrize("path", ["/v1/games/any/stream", "/v1/games", "/ws"])
def test_a_websocket_is_told_of_the_stream(shared_api, path):
    response = shared_api.get(path, headers={"Connection": "Upgrade", "Upgrade": "websocket"})
    assert code(response) == "malformed_request"
    assert "/v1/games/{game_id}/stream" in response.json()["detail"]


def test_a_misspelt_parameter_changes_nothing(api):
    table = api.create(key=KEY)
    refused = table.leave(0, KEY, erased=True)
    assert refusal(refused) == ("misspelt_parameter", {"given": "erased", "meant": "erase"})
    assert ok(table.get(auth=KEY, _=1712))["version"] == 4


def test_a_page_may_read_the_date_of_every_answer(api):
    table = api.create()
    for response in (table.get(), table.play(1, []), table.leave(1), api.get("/nothing")):
        assert "Date" in response.headers["Access-Control-Expose-Headers"].split(", ")


def test_every_answer_has_the_time_that_deadlines_go_by(api, clock):
    table = api.create(options={"turn_seconds": 60})
    deadline = millis(table.created["game"]["round"]["deadline"])
    clock.skip(1.5)
    unchanged = table.get(headers={"If-None-Match": table.get().headers["ETag"]})
    for response in (table.get(), unchanged, table.play(1, []), api.get("/nothing")):
        assert deadline - millis(response.headers["X-Service-Time"]) == 58_500
        assert "X-Service-Time" in response.headers["Access-Control-Expose-Headers"].split(", ")


@pytest.mark.parametrize("key", [None, KEY])
@pytest.mark.parametrize("suffix", ["", "-gzip", ";br"])
def test_an_etag_gets_a_304_only_for_the_very_same_view(api, key, suffix):
    """One viewer's ETag can be a prefix of another's, as with seats 1 and 10."""
    seats = [{"external_id": f"u{n}" if key else None} for n in range(11)]
    table = api.create(seats, key, {"spectators": True}, seed="ab" * 32)
    table.manage("/abort")
    viewers = [{"auth": one} for one in (None, table.host, table.tokens[1], table.tokens[10])]
    viewers += [{"auth": KEY, **seat} for seat in ({}, {"seat": 1}, {"seat": 10}) if key]
    answers = [table.get(**viewer) for viewer in viewers]
    assert len({answer.content for answer in answers}) >= len(viewers) - 1
    for known in answers:
        headers = {"If-None-Match": f'"other", W/{known.headers["ETag"][:-1]}{suffix}"'}
        statuses = [table.get(headers=headers, **viewer).status_code for viewer in viewers]
        assert statuses == [304 if one.content == known.content else 200 for one in answers]


def test_no_proxy_may_hold_back_a_stream_or_its_retry(servers, redis):
    table = servers.instance(redis, max_streams=1).api.create()
    url = f"{table.path}/stream"
    with table.api.stream("GET", url) as first:
        chunks = first.iter_raw()
        next(chunks)
        put_off = table.api.get(url)
    assert put_off.text.startswith("retry:")
    assert {one.headers["Cache-Control"] for one in (first, put_off)} == {"no-store, no-transform"}


def test_a_repeat_may_spell_its_request_in_any_way_that_is_accepted(api):
    table, once = api.create(key=SANDBOX_KEY), {"Idempotency-Key": "k"}
    ok(table.post("/seats/1/away", table.host, once="k"))
    for game_id, seat in ((table.id.upper(), "1"), (f"%20{table.id}", "01")):
        url = f"/v1/games/{game_id}/seats/{seat}/away"
        assert is_repeat(api.post(url, auth=table.host, headers=once))
    assert code(table.post("/seats/2/away", table.host, once="k")) == "idempotency_key_reused"

    for url, name, value, rest in (
        ("/v1/games", "seed", "ab" * 32, {"seats": [HUMAN] * 4}),
        ("/v1/sandbox/faults", "game_id", table.id, {"fault": "slow"}),
    ):
        send = partial(api.post, url, auth=SANDBOX_KEY, headers={"Idempotency-Key": name})
        assert send(json=rest | {name: value}).is_success
        assert is_repeat(send(json=rest | {name: value.upper()}))


def test_a_page_can_read_that_its_url_is_too_long(servers, redis):
    api = servers.instance(redis, cors_origins="https://app.example").api
    page = {"Origin": "https://app.example"}
    longest = "/v1/games?x=".ljust(4094 - len("GET  HTTP/1.1"), "a")
    ok(api.get(longest, headers=page))
    preflight = api.options(longest + "a", headers=page | {"Access-Control-Request-Method": "GET"})
    refused = api.get(longest + "a", headers=page)
    assert (preflight.status_code, code(refused)) == (204, "uri_too_long")
    for answer in (preflight, refused):
        assert answer.headers["Access-Control-Allow-Origin"] == page["Origin"]


def test_an_answer_with_no_body_has_no_media_type(api):
    table = api.create()
    unchanged = table.get(headers={"If-None-Match": table.get().headers["ETag"]})
    for answer, status in ((unchanged, 304), (table.leave(0), 204)):
        assert (answer.status_code, "Content-Type" in answer.headers) == (status, False)
