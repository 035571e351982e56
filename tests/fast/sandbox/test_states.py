"""The named states."""

import pytest

from rednines.table.verify import verify_record
from tests.support.client import code, is_repeat, new_key, ok
from tests.support.contract import OPERATIONS
from tests.support.notation import laid
from tests.support.onlooker import millis
from tests.support.sandbox import advance, autoplay, in_state, send, set_up
from tests.support.servers import SANDBOX_KEY

CHECKS = {}
OWN = {"id": "", "expires_at": ""}


def state(name):
    """Register a state's check, which gets the game and seat 0's view, and may change the game."""
    return lambda check: CHECKS.setdefault(name, check)


@state("waiting for players")
def _waiting(table, game):
    assert [seat["kind"] for seat in game["seats"]] == ["human"] + ["open"] * (
        len(game["seats"]) - 1
    )
    assert (game["status"], table.join()["seat"]) == ("waiting", 1)


@state("your lead")
def _lead(table, game):
    assert (game["round"]["pile"], code(table.play(0, ""))) == ([], "must_lead")
    assert game["you"]["playable"] == laid(" ".join(game["you"]["hand"]))
    assert ok(table.play(0, table.values["card"]))["round"]["turn"] == 1


@state("your turn")
def _turn(table, game):
    assert (game["round"]["next_rank"], code(table.play(0, ""))) == (5, "must_continue")
    assert ok(table.play(0, table.values["card"]))["round"]["turn"] == 1


@state("you must pass")
def _pass(table, game):
    assert (game["round"]["next_rank"], game["you"]["playable"]) == (5, [])
    assert ok(table.play(0, ""))["round"]["turn"] == 1


@state("you hold a red nine")
def _red_nine(table, game):
    assert (game["you"]["playable"], game["you"]["can_end_turn"]) == (laid("9H=5"), True)
    assert ok(table.play(0, table.values["card"]))["round"]["next_rank"] == 6


@state("you can go out")
def _out(table, game):
    assert ok(table.play(0, table.values["card"]))["last_round"]["went_out"] == 0


@state("another's turn")
def _another(table, game):
    assert (game["round"]["turn"], code(table.play(0, ""))) == (1, "not_your_turn")
    ok(table.play(1, table.view(1)["you"]["suggested"]))


@state("your clock is about to run out")
def _clock(table, game):
    now = millis(table.get().headers["X-Service-Time"])
    assert (millis(game["round"]["deadline"]) - now, game["options"]["turn_seconds"]) == (1000, 30)
    assert ok(advance(table, 1))["seats"][0]["timeouts"] == 1


@state("a break")
def _break(table, game):
    assert (game["last_round"]["number"], game["last_round"]["went_out"]) == (1, 0)
    assert ok(advance(table, 29.999))["hold"]["reason"] == "break"
    assert ok(advance(table, 0.001))["hold"] is None


@state("paused")
def _paused(table, game):
    assert (game["round"]["turn"], table.story()[-1]) == (0, "hold_started host paused")
    assert code(table.play(0, "5S")) == "game_on_hold"
    assert table.manage("/resume")["hold"] is None


@state("you are away")
def _away(table, game):
    assert (game["seats"][0]["away"], game["round"]["turn"], game["hold"]) == (True, 1, None)
    assert not ok(table.post("/seats/0/back", table.tokens[0]))["seats"][0]["away"]


@state("finished")
def _finished(table, game):
    assert (game["status"], game["winners"], game["options"]["rounds"]) == ("finished", [0], 1)
    verify_record(ok(table.get("/record", table.tokens[0])))
    assert table.rematch(0).view()["sandbox"]


@state("aborted")
def _aborted(table, game):
    assert (game["end_reason"], table.story()[-1]) == ("aborted", "game_abandoned host aborted")
    verify_record(ok(table.get("/record", table.tokens[0])))


FAULTS = {
    "the next request is rate limited": 429,
    "the next request finds the service unavailable": 503,
}


def test_every_listed_state_is_checked_here(api):
    listed = ok(api.get("/v1/sandbox/states", auth=SANDBOX_KEY))["states"]
    assert [one["name"] for one in listed] == [*CHECKS, *FAULTS]
    for one in listed:
        names = [param["name"] for param in one["params"]]
        assert names == (["seats", "operation"] if one["name"] in FAULTS else ["seats"])


@pytest.mark.parametrize("name", [*CHECKS, *FAULTS])
def test_a_state_is_what_its_sentence_says_at_every_table(api, name):
    for seats in range(4, 17):
        table = in_state(api, name, seats=seats)
        if name in FAULTS:
            assert table.get().status_code == FAULTS[name]
        game, values = table.view(0), table.values
        playable = [one["card"] for one in game["you"]["playable"]] or [None]
        assert (len(game["seats"]), game["sandbox"], values["seat"]) == (seats, True, 0)
        assert (values["version"], values["token"]) == (game["version"], table.tokens[0])
        assert values["card"] in playable
        CHECKS.get(name, _turn)(table, game)


@pytest.mark.parametrize("name", [*CHECKS, *FAULTS])
def test_a_state_has_no_clock_unless_it_is_about_one(api, name):
    table = in_state(api, name)
    if name in FAULTS:
        table.get()
    seconds = 30 if name == "your clock is about to run out" else None
    assert table.view()["options"]["turn_seconds"] == seconds


@pytest.mark.parametrize("name", CHECKS)
def test_two_games_in_a_state_differ_only_in_ids_tokens_and_expiry(api, other_api, name):
    one, other = in_state(api, name), in_state(other_api, name, seats=4)
    assert {one.id, one.host, *one.tokens.values()}.isdisjoint(
        {other.id, other.host, *other.tokens.values()}
    )
    for seat in one.tokens:
        assert one.view(seat) | OWN == other.view(seat) | OWN
    for table in (one, other):
        autoplay(table, until="game_end")
    assert one.events() == other.events()


def test_the_mocks_named_examples_are_the_views_of_the_states(api):
    listed = ok(api.get("/v1/sandbox/states", auth=SANDBOX_KEY))["states"]
    views = {
        one["description"]: in_state(api, one["name"]).view(0) | OWN
        for one in listed
        if one["name"] not in FAULTS
    }
    examples = OPERATIONS["getGame"][2]["responses"]["200"]["content"]["application/json"][
        "examples"
    ]
    assert {one["summary"]: one["value"] | OWN for one in examples.values()} == views


@pytest.mark.parametrize(("name", "status"), FAULTS.items())
@pytest.mark.parametrize("operation", [None, "getGame", "listGames"])
def test_a_states_fault_is_met_once_and_by_no_other_tests_request(
    api, other_api, name, status, operation
):
    once, params = new_key(), {"operation": operation}
    first = ok(set_up(api, name, once=once, params=params))
    again = set_up(other_api, name, once=once, params=params)
    assert (is_repeat(again), ok(again)) == (True, first)
    paths = ["/v1/games?limit=1", f"/v1/games/{first['game_id']}"] * 2
    met = [other_api.get(path, auth=SANDBOX_KEY).status_code for path in paths]
    assert met == ([status, 200, 200, 200] if operation == "listGames" else [200, status, 200, 200])
    assert code(set_up(api, name, params={"operation": "fly"})) == "unknown_operation"


def test_a_name_may_be_typed_loosely(api):
    assert in_state(api, " Another\u2019s  Turn").view()["round"]["turn"] == 1


@pytest.mark.parametrize(
    "body",
    [
        {"consumer": "app", "state": "your turn", "states": ["your turn"]},
        {"consumer": "app", "state": "your turn", "states": ["your turn"], "params": {}},
        {"action": "setup", "params": {"seats": 4, "players": ["Ann"]}, "state": "your turn"},
    ],
)
def test_what_pacts_verifiers_add_is_ignored(api, body):
    assert ok(send(api, "/states", SANDBOX_KEY, body))["card"] == "5S"


@pytest.mark.parametrize(
    "body",
    [
        {"action": "teardown", "params": {}, "state": "your turn"},
        {"action": "setup", "params": {}, "state": ""},
        {"consumer": "app", "state": None, "states": [None], "params": {}},
        {},
        None,
    ],
)
def test_a_teardown_and_a_request_with_no_state_succeed_and_make_nothing(api, redis, body):
    games = set(redis.client.keys("*:game:*"))
    assert not any(ok(send(api, "/states", SANDBOX_KEY, body)).values())
    assert set(redis.client.keys("*:game:*")) <= games


def test_a_state_in_the_query_is_refused_and_not_taken_for_none(api):
    refused = send(api, "/states?action=setup&state=your+turn", SANDBOX_KEY)
    assert (code(refused), "JSON body" in refused.json()["detail"]) == ("invalid_request", True)


@pytest.mark.parametrize(
    ("fields", "refusal", "named"),
    [
        ({"state": "you have won"}, "unknown_state", "`you have won`. Use one of: waiting for"),
        ({"state": ["your turn"]}, "invalid_request", "state"),
        ({"state": "x" * 201}, "invalid_request", "200"),
        ({"params": {"seats": 3}}, "invalid_request", "seats"),
        ({"params": {"seats": 17}}, "invalid_request", "16"),
        ({"action": "destroy"}, "invalid_request", "teardown"),
    ],
)
def test_a_state_that_cannot_be_is_refused_by_its_cause(api, redis, fields, refusal, named):
    games = set(redis.client.keys("*:game:*"))
    refused = set_up(api, **{"state": "your turn"} | fields)
    assert (code(refused), named in refused.json()["detail"]) == (refusal, True), refused.text
    assert set(redis.client.keys("*:game:*")) <= games
