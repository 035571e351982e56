"""Bad input gets its documented 4xx and changes nothing; ordinary variations work."""

import json
from functools import partial

import pytest

from tests.support.client import BOT, HUMAN, code, ok
from tests.support.contract import OPERATIONS
from tests.support.notation import QUICK_DEAL, laid
from tests.support.servers import KEY

JSON = {"Content-Type": "application/json"}
SEATS = b'{"seats": [{}, {}, {}, {}]}'


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"{'seats': []}",
        b"\xff\xfe\xfd",
        b'{"seats": NaN}',
        b"[" * 5000,
        b"9" * 5000,
        b'{"seats": [{"name": "\\ud800"}]}',
        b'{"seats": [{"name": "\xe9"}]}',
        SEATS + b"x",
    ],
    ids=lambda body: repr(body[:30]),
)
def test_malformed_json(shared_api, body):
    assert code(shared_api.post("/v1/games", content=body, headers=JSON)) == "malformed_json"


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ([], ""),
        (None, ""),
        ({}, "/seats"),
        ({"seats": None}, "/seats"),
        ({"seats": [{}] * 3}, "/seats"),
        ({"seats": [{}] * 17}, "/seats"),
        ({"seats": "four"}, "/seats"),
        ({"seats": [{}, {}, None, {}]}, "/seats/2"),
        ({"seats": [{}, {}, 7, {}]}, "/seats/2"),
        ({"seats": [{"kind": "reserved"}] * 4}, "/seats/0/kind"),
        ({"seats": [{"kind": ["bot"]}] * 4}, "/seats/0/kind"),
        ({"seats": [{"name": ""}] * 4}, "/seats/0/name"),
        ({"seats": [{"name": "x" * 65}] * 4}, "/seats/0/name"),
        ({"seats": [{"name": "Ann\n"}] * 4}, "/seats/0/name"),
        ({"seats": [{"name": "A\x85n"}] * 4}, "/seats/0/name"),
        ({"seats": [{"nmae": None}] * 4}, "/seats/0/nmae"),
        ({"seats": [{}] * 4, "a/b~": 1}, "/a~1b~0"),
        ({"seats": [{}] * 4, "_schema": 1}, "/_schema"),
        ({"seats": [{}] * 4, "options": []}, "/options"),
        ({"seats": [{}] * 4, "options": {"rounds": 1.5}}, "/options/rounds"),
        ({"seats": [{}] * 4, "options": {"rounds": "3"}}, "/options/rounds"),
        ({"seats": [{}] * 4, "options": {"rounds": True}}, "/options/rounds"),
        ({"seats": [{}] * 4, "options": {"rounds": 2**70}}, "/options/rounds"),
        ({"seats": [{}] * 4, "options": {"turn_seconds": 0}}, "/options/turn_seconds"),
        ({"seats": [{}] * 4, "options": {"listed": 1}}, "/options/listed"),
        ({"seats": [{}] * 4, "seed": "ab" * 31}, "/seed"),
        ({"seats": [{}] * 4, "first_deal": [["1S"] * 13] * 4}, "/first_deal/0/0"),
        ({"seats": [{}] * 4, "metadata": {"stake": 5}}, "/metadata/stake"),
        ({"seats": [{}] * 4, "metadata": json.loads("[" * 500 + "]" * 500)}, "/metadata"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_body_that_breaks_the_schema_is_told_where(shared_api, body, pointer):
    response = shared_api.post("/v1/games", content=json.dumps(body), headers=JSON, auth=KEY)
    assert code(response) == "invalid_request"
    assert response.json()["errors"][0]["pointer"] == pointer
    assert pointer in response.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"cards": ["AS"]},
        {"cards": [{}]},
        {"cards": [{"card": None}]},
        {"cards": [{"card": "AS\n"}]},
        {"cards": [{"card": "AS", "as_rank": 0}]},
        {"cards": [{"card": "AS", "as_rank": True}]},
        {"cards": [{"card": "AS", "suit": "S"}]},
        {"cards": [{"card": "AS"}] * 14},
        {"cards": {}},
        {"cards": [], "end_turn": "no"},
        {"cards": [], "end_turn": 0},
        {"cards": [], "expected_version": -1},
        {"cards": [], "pass": True},
    ],
    ids=repr,
)
def test_a_play_that_breaks_the_schema_changes_nothing(shared_api, body):
    table = shared_api.create(first_deal=QUICK_DEAL)
    assert code(table.post("/plays", table.tokens[0], body)) == "invalid_request"
    assert table.view()["version"] == 4


def test_a_card_that_was_taken_before_lets_no_look_alike_through(api):
    table = api.create(first_deal=QUICK_DEAL)
    ok(table.play(0, [{"card": "AS", "as_rank": 1}], end_turn=False))
    for as_rank, expected in ((True, 422), ("1", 422), (1.0, 409), (1, 409)):
        assert table.play(0, [{"card": "AS", "as_rank": as_rank}]).status_code == expected


@pytest.mark.parametrize("content_type", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_other_media_types(shared_api, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    response = shared_api.post("/v1/games", content=SEATS, headers=headers)
    assert code(response) == "unsupported_media_type"


def test_the_body_limit_holds_with_and_without_a_length(api, instance):
    largest = SEATS.ljust(64 * 1024)
    ok(api.post("/v1/games", content=largest, headers=JSON), 201)
    assert code(api.post("/v1/games", content=largest + b" ", headers=JSON)) == "body_too_large"

    in_chunks = {"CONTENT_LENGTH": "", "wsgi.input_terminated": True}
    post = partial(instance.app.test_client().post, headers=JSON, environ_overrides=in_chunks)
    assert post("/v1/games", data=largest).status_code == 201
    assert post("/v1/games", data=largest + b" ").json["code"] == "body_too_large"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"\xef\xbb\xbf" + SEATS),
        ("application/json", SEATS.decode().encode("utf-16")),
        ("Application/JSON; charset=UTF-8", SEATS + b"\r\n"),
        ("application/json", b'{"seats": [{}, {}, {}, {}], "options": {"rounds": 4.0}}'),
    ],
)
def test_ordinary_variations_work(shared_api, content_type, body):
    response = shared_api.post("/v1/games", content=body, headers={"Content-Type": content_type})
    assert ok(response, 201)["game"]["options"]["rounds"] == 4


def test_cards_may_be_in_lower_case_and_ten_may_be_10(api):
    table = api.create(first_deal=[[card.lower() for card in hand] for hand in QUICK_DEAL])
    cards = [{"card": "10s", "as_rank": None}, {"card": "jS", "as_rank": 11.0}]
    game = ok(table.play(0, cards, end_turn=False, expected_version=None))
    assert game["round"]["pile"] == laid("TS JS")


def test_names_come_back_exactly_as_sent(api):
    names = [" Zoë ", "李小龙", "مريم", "👩‍👩‍👧" * 12, "<b>{0}%s\\\"'|", "e\u0301\u2028", "😀" * 64]
    table = api.create([{"name": name} for name in names])
    assert [seat["name"] for seat in table.view()["seats"]] == names
    with table.stream() as messages:
        shown = next(message.data for message in messages if message.event == "view")
    assert [seat["name"] for seat in shown["seats"]] == names


@pytest.mark.parametrize(
    "tail",
    [
        "?wait=31",
        "?wait=nan",
        "?after_version=-1",
        "?after_version=1.5",
        "?after_version=٣",
        "?after_version=" + "9" * 3000,
        "?after_version=1&after_version=2",
        "?seat=x",
        "?seat=",
        "/events?limit=0",
        "/events?limit=1001",
        "/events?after=%ff",
        "/stream?view=maybe",
    ],
    ids=lambda tail: tail[:30],
)
def test_odd_queries(shared_api, tail):
    assert code(shared_api.get(shared_api.create().path + tail)) == "invalid_request"


@pytest.mark.parametrize(
    "game_id", ["x", "%00", "%ff", "é" * 200, "*", "{a}", "0" + "a" * 34, "a b"]
)
def test_odd_ids(shared_api, game_id):
    assert code(shared_api.get(f"/v1/games/{game_id}")) == "not_found"
    assert code(shared_api.get(f"/v1/games/{game_id}/events", auth=KEY)) == "not_found"
    response = shared_api.delete(f"/v1/games/{game_id}", auth="seat_" + "a" * 40)
    assert code(response) == "unauthorized"


@pytest.mark.parametrize("seat", ["4", "-1", "x", "1.0", "9" * 50, "٣"])
def test_odd_seats(shared_api, seat):
    table = shared_api.create([HUMAN, HUMAN, BOT, BOT])
    assert code(table.leave(seat, table.host)) == "not_found"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("Authorization", "", "unauthorized"),
        ("Authorization", "Token YTpi", "unauthorized"),
        ("Authorization", b"Bearer \xff\xfe", "unauthorized"),
        ("Idempotency-Key", "", "invalid_request"),
        ("Idempotency-Key", "a b", "invalid_request"),
        ("Idempotency-Key", "k" * 129, "invalid_request"),
        ("Idempotency-Key", b"\xe9", "invalid_request"),
    ],
)
def test_odd_headers(shared_api, name, value, expected):
    response = shared_api.post("/v1/games", content=SEATS, headers={name: value, **JSON})
    assert code(response) == expected


def test_unknown_routes_and_methods_are_problems_too(api):
    assert code(api.get("/v2/games")) == code(api.get("/v1//games")) == "not_found"
    for _, path, _ in OPERATIONS.values():
        response = api.put(path)
        assert code(response) == "method_not_allowed"
        assert {"GET", "POST", "DELETE"} & set(response.headers["Allow"].split(", "))


def test_a_wrong_body_is_told_before_a_seat_that_no_human_holds(api):
    table = api.create([{}, {"kind": "bot"}, {}, {}], KEY)
    assert code(table.post("/plays", KEY, {"cards": 1}, seat=1)) == "invalid_request"
    assert code(table.post("/plays", KEY, {"cards": []}, seat=1)) == "seat_not_human"


@pytest.mark.parametrize(("query", "status"), [("limit=\xff", 422), ("x=\xff", 200)])
def test_a_query_may_have_bytes_that_are_not_utf_8(instance, query, status):
    answer = instance.app.test_client().get("/v1/games", environ_overrides={"QUERY_STRING": query})
    assert answer.status_code == status
