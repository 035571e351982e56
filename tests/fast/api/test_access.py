"""Every route with every kind of caller."""

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, next_view, ok
from tests.support.contract import OPERATIONS
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.servers import KEY, MANAGE_KEY, NEXT_KEY, OTHER_KEY, READ_KEY

CALLERS = (
    "none",
    "wrong",
    "seat",
    "other seat",
    "other game",
    "host",
    "key",
    "other key",
    "read key",
    "manage key",
)
# The game is a tenant's, with `hints` and `rematch` on. Routes that name a seat name seat 0.
# fmt: off
STATUSES = {
    #                    none wrong seat other other host key  other read manage
    #                                    seat  game            key   key  key
    "createGame":       (201, 401,  401, 401,  401,  401, 201, 201, 403, 403),
    "listGames":        (200, 401,  401, 401,  401,  401, 200, 200, 200, 200),
    "getGame":          (401, 401,  200, 200,  401,  200, 200, 404, 200, 200),
    "listEvents":       (401, 401,  200, 200,  401,  200, 200, 404, 200, 200),
    "streamGame":       (401, 401,  200, 200,  401,  200, 200, 404, 200, 200),
    "getRecord":        (401, 401,  200, 200,  401,  200, 200, 404, 200, 200),
    "submitPlay":       (401, 401,  200, 409,  401,  403, 403, 404, 403, 403),
    "deleteGame":       (401, 401,  403, 403,  401,  403, 204, 404, 403, 403),
    "joinGame":         (401, 401,  403, 403,  401,  403, 201, 404, 403, 403),
    "leaveGame":        (401, 401,  204, 403,  401,  204, 204, 404, 403, 204),
    "reissueSeatToken": (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "startGame":        (401, 401,  403, 403,  401,  200, 200, 404, 403, 403),
    "requestRematch":   (401, 401,  200, 200,  401,  403, 403, 404, 403, 403),
    "updateGame":       (401, 401,  403, 403,  401,  200, 200, 404, 403, 200),
    "pauseGame":        (401, 401,  403, 403,  401,  200, 200, 404, 403, 200),
    "resumeGame":       (401, 401,  403, 403,  401,  200, 200, 404, 403, 200),
    "abortGame":        (401, 401,  403, 403,  401,  200, 200, 404, 403, 200),
    "markAway":         (401, 401,  200, 403,  401,  200, 200, 404, 403, 200),
    "markBack":         (401, 401,  200, 403,  401,  200, 200, 404, 403, 200),
    "markReady":        (401, 401,  200, 200,  401,  403, 403, 404, 403, 403),
    "getPresence":      (401, 401,  200, 200,  401,  200, 200, 404, 200, 200),
    "getRematch":       (401, 401,  200, 200,  401,  403, 200, 404, 200, 200),
    "declineRematch":   (401, 401,  204, 409,  401,  403, 403, 404, 403, 403),
    "previewPlay":      (401, 401,  200, 409,  401,  403, 403, 404, 403, 403),
    "getHint":          (401, 401,  200, 409,  401,  403, 403, 404, 403, 403),
    "listResults":      (401, 401,  401, 401,  401,  401, 200, 200, 200, 200),
    "erasePlayer":      (401, 401,  401, 401,  401,  401, 200, 200, 403, 200),
    "exportPlayer":     (401, 401,  401, 401,  401,  401, 200, 200, 200, 200),
    "listDeliveries":   (401, 401,  401, 401,  401,  401, 200, 200, 200, 200),
    "retryDeliveries":  (401, 401,  401, 401,  401,  401, 200, 200, 403, 200),
    # This tenant has no sandbox. tests/fast/sandbox has one that does.
    "advanceClock":     (403, 401,  403, 403,  401,  403, 403, 403, 403, 403),
    "autoplay":         (403, 401,  403, 403,  401,  403, 403, 403, 403, 403),
    "dropStreams":      (403, 401,  403, 403,  401,  403, 403, 403, 403, 403),
    "addFault":         (403, 401,  401, 401,  401,  401, 403, 403, 403, 403),
    "listStates":       (403, 401,  401, 401,  401,  401, 403, 403, 403, 403),
    "setUpState":       (403, 401,  401, 401,  401,  401, 403, 403, 403, 403),
    "getService":       (200,) * 10,
    "getHealth":        (200,) * 10,
    "getReadiness":     (200,) * 10,
    "getMetrics":       (401,) * 10,
}
STATUSES_AS_SEAT_0 = {
    "listEvents":       (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "getGame":          (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "streamGame":       (401, 401,  403, 403,  401,  403, 200, 404, 200, 200),
    "submitPlay":       (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "requestRematch":   (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "markReady":        (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "getRematch":       (401, 401,  403, 403,  401,  403, 200, 404, 200, 200),
    "declineRematch":   (401, 401,  403, 403,  401,  403, 204, 404, 403, 403),
    "previewPlay":      (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
    "getHint":          (401, 401,  403, 403,  401,  403, 200, 404, 403, 403),
}
# fmt: on
BODIES = {
    "createGame": {"seats": [HUMAN] * 4},
    "submitPlay": {"cards": cards_to_lay(OUT_IN_ONE)},
    "previewPlay": {"cards": cards_to_lay("AS")},
    "updateGame": {"listed": True},
    "erasePlayer": {"external_id": "nobody"},
    "advanceClock": {"seconds": 1},
    "autoplay": {"turns": 1},
    "addFault": {"fault": "unavailable"},
    "setUpState": {"state": "your turn"},
}
QUERIES = {"exportPlayer": {"external_id": "u-private"}}


def game_for(api, operation):
    third = OPEN if operation in ("joinGame", "startGame") else BOT
    seats = [{"external_id": "u-private"}, HUMAN, third, BOT]
    metadata = {"table": "t-private"}
    table = api.create(
        seats,
        KEY,
        {"rounds": 1, "hints": True, "rematch": True},
        first_deal=QUICK_DEAL,
        metadata=metadata,
    )
    if operation in ("getRecord", "streamGame") or "Rematch" in operation:
        ok(table.play(0, OUT_IN_ONE))
    if operation in ("getRematch", "declineRematch"):
        ok(table.post("/rematch", table.tokens[1]))
    return table


def test_the_table_has_every_route():
    assert STATUSES.keys() == OPERATIONS.keys()
    takes_a_seat = {
        name
        for name, (_, _, operation) in OPERATIONS.items()
        for parameter in operation.get("parameters", ())
        if (parameter.get("name"), parameter.get("in")) == ("seat", "query")
    }
    assert STATUSES_AS_SEAT_0.keys() == takes_a_seat


@pytest.mark.parametrize(
    ("operation", "query", "statuses"),
    [pytest.param(name, QUERIES.get(name, {}), row, id=name) for name, row in STATUSES.items()]
    + [
        pytest.param(name, {"seat": 0}, row, id=f"{name} as 0")
        for name, row in STATUSES_AS_SEAT_0.items()
    ],
)
def test_who_may_do_what(shared_api, operation, query, statuses):
    method, path, _ = OPERATIONS[operation]
    stranger = shared_api.create(key=KEY).tokens[0]
    for caller, status in zip(CALLERS, statuses, strict=True):
        table = game_for(shared_api, operation)
        tokens = (
            None,
            "wrong",
            *table.tokens.values(),
            stranger,
            table.host,
            KEY,
            OTHER_KEY,
            READ_KEY,
            MANAGE_KEY,
        )
        before, url = table.view(), path.format(game_id=table.id, seat=0)
        credential = tokens[CALLERS.index(caller)]
        response = shared_api.request(
            method, url, params=query, json=BODIES.get(operation), auth=credential
        )
        assert response.status_code == status, caller
        if status >= 400 or caller == "read key":
            assert table.view() == before, caller
        if caller not in ("key", "read key", "manage key"):
            assert "-private" not in response.text, caller
        if operation == "getGame" and status == 200:
            seat = {"seat": 0, "other seat": 1, "key": query.get("seat")}.get(caller)
            assert (response.json()["you"] or {}).get("seat") == seat, caller


@pytest.mark.parametrize(
    ("caller", "named"), [("read key", "readKey"), ("manage key", "manageKey")]
)
def test_the_contract_names_a_staff_key_wherever_the_table_lets_it_in(caller, named):
    for name, (*_, operation) in OPERATIONS.items():
        is_let_in = (
            "apiKey" in operation["x-callers"] and STATUSES[name][CALLERS.index(caller)] < 400
        )
        assert (named in operation["x-callers"]) == is_let_in, name


def test_credentials_are_checked_before_the_request_is(api):
    table = api.create()
    ok(table.leave(1), 204)
    for token, expected in [(None, 401), ("x", 401), (table.tokens[1], 401), (table.host, 403)]:
        response = api.post(f"{table.path}/plays?seat=x", content=b"{", auth=token)
        assert response.status_code == expected
    assert api.post("/v1/games/nothing/plays").status_code == 401


def test_a_game_without_spectators_needs_a_credential_to_watch(api):
    table = api.create([HUMAN, OPEN, BOT, BOT], options={"spectators": False})
    for tail in ("", "/events", "/stream", "/record"):
        assert code(table.get(tail)) == "unauthorized"
    assert table.view()["status"] == "waiting"
    assert table.join()["game"]["you"]["seat"] == 1


def test_the_query_takes_a_seat_token_on_the_stream_alone(api):
    table = api.create(key=KEY)
    with table.stream(access_token=table.tokens[2]) as messages:
        assert next(one.data for one in messages if one.event)["you"]["seat"] == 2
    for wrong in (KEY, table.host, "", "x"):
        assert code(table.get("/stream", access_token=wrong)) == "unauthorized"
    assert code(table.get(access_token=table.tokens[2])) == "unauthorized"


def test_a_header_wins_over_the_query(api):
    table = api.create(key=KEY)
    for header, in_query, seat in ((table.tokens[0], table.tokens[1], 0), (KEY, KEY, None)):
        with table.stream(header, access_token=in_query) as messages:
            assert (next_view(messages)["you"] or {}).get("seat") == seat
    assert code(table.get("/stream", "wrong", access_token=table.tokens[1])) == "unauthorized"


def test_fields_that_need_a_key_are_forbidden_without_one(api):
    table = api.create([HUMAN, OPEN, BOT, BOT])
    for response in (
        api.post("/v1/games", json={"seats": [HUMAN] * 4, "metadata": {}}),
        api.post("/v1/games", json={"seats": [{"external_id": "u1"}] * 4}),
        api.get("/v1/games?status=playing"),
        api.get("/v1/games?external_id=u1"),
        table.post("/seats", body={"external_id": "u1"}),
        table.leave(0, erase=True),
        table.leave(0, table.host, erase=True),
    ):
        assert code(response) == "forbidden"


def test_a_tenants_keys_are_alike_and_reach_no_anonymous_game(api):
    table = api.create(key=KEY, metadata={"table": "t7"})
    assert ok(table.get(auth=NEXT_KEY))["metadata"] == {"table": "t7"}
    assert code(api.create().get(auth=KEY)) == "not_found"


def test_a_key_acts_only_as_a_human(api):
    table = api.create([HUMAN, BOT, BOT, BOT], KEY)
    assert code(table.get(auth=KEY, seat=1)) == "seat_not_human"
    assert code(table.post("/plays", KEY, {"cards": []}, seat=1)) == "seat_not_human"
    assert code(table.post("/seats/1/token", KEY)) == "seat_not_human"
    assert code(table.post("/plays", KEY, {"cards": []}, "a b", seat=1)) == "invalid_request"
    assert code(table.get(auth=KEY, seat=4)) == "not_found"


def test_with_keys_anonymous_games_are_off_unless_asked_for(servers, redis):
    api = servers.instance(redis, allow_anonymous=None).api
    assert ok(api.get("/v1/service"))["anonymous_games"] is False
    assert code(api.post("/v1/games", content=b"{")) == "unauthorized"
    assert api.create([OPEN] * 4, KEY, {"public_join": True}).join()["seat"] == 0
