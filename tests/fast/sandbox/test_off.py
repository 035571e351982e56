"""The sandbox works nowhere else, is only for a game's manager, and costs other games nothing."""

import pytest

from tests.support.client import HUMAN, code, new_key, ok
from tests.support.contract import OPERATIONS
from tests.support.notation import QUICK_DEAL
from tests.support.round_trips import commands_sent
from tests.support.sandbox import NOON, add_fault, frozen, set_up
from tests.support.servers import KEY, OTHER_KEY, READ_KEY, SANDBOX_KEY

# Acme has turned its sandbox on, and Zenith has not.
LATER = f"""
[tenants.acme]
keys = [{{ name = "support", key = "{READ_KEY}", access = "read" }}]
sandbox = true

[tenants.tester]
keys = ["{SANDBOX_KEY}"]
sandbox = true
"""
OF_A_GAME = {
    "advanceClock": {"seconds": 60},
    "autoplay": {"turns": 1},
    "dropStreams": None,
    "addFault": {"fault": "unavailable"},
}
OF_NO_GAME = {
    "addFault": {"fault": "unavailable"},
    "listStates": None,
    "setUpState": {"state": "your turn"},
}


@pytest.fixture(scope="module")
def later_api(module_servers, redis):
    return module_servers.instance(redis, tenants=LATER).api


def answers_about(table, auth):
    """Return the error codes of the sandbox's routes for a game, and check that it is unchanged."""
    before, codes = table.get(auth=table.host), set()
    for operation, body in OF_A_GAME.items():
        path = OPERATIONS[operation][1]
        given = body if "{game_id}" in path else body | {"game_id": table.id}
        codes.add(code(table.api.post(path.format(game_id=table.id), json=given, auth=auth)))
    assert table.get(auth=table.host).headers["ETag"] == before.headers["ETag"]
    return codes


def answers_to(api, auth):
    return {
        code(api.request(*OPERATIONS[operation][:2], json=body, auth=auth))
        for operation, body in OF_NO_GAME.items()
    }


def create_frozen(api, auth):
    return api.post("/v1/games", json={"seats": [HUMAN] * 4, "frozen_time": NOON}, auth=auth)


def test_every_route_of_the_sandbox_is_tried_here():
    routes = {name for name, (_, path, _) in OPERATIONS.items() if path.startswith("/v1/sandbox")}
    assert routes == OF_A_GAME.keys() | OF_NO_GAME.keys()


@pytest.mark.parametrize("key", [None, KEY])
def test_no_credential_opens_it_for_a_real_game(api, key):
    table = api.create(key=key, options={"players_manage": True, "turn_seconds": 60})
    assert table.view()["sandbox"] is False
    for auth in (None, table.tokens[0], table.host, KEY, READ_KEY, OTHER_KEY):
        assert answers_about(table, auth) == {"sandbox_off"}
    # A tenant cannot even learn that another tenant's game exists.
    assert answers_about(table, SANDBOX_KEY) == {"not_found"}


def test_no_other_caller_gets_states_faults_or_a_frozen_clock(api):
    for auth in (None, KEY, READ_KEY):
        assert answers_to(api, auth) == {"sandbox_off"}
    assert [code(create_frozen(api, auth)) for auth in (None, KEY)] == ["sandbox_off"] * 2
    assert code(create_frozen(api, READ_KEY)) == "forbidden"
    # A token is valid only for its own game, even if that is a sandbox game.
    table = frozen(api)
    for auth in (table.host, table.tokens[0]):
        assert answers_to(api, auth) | {code(create_frozen(api, auth))} == {"unauthorized"}


def test_a_sandbox_game_is_for_its_manager(api, later_api):
    table, another = frozen(api, players_manage=True, spectators=True), frozen(api)
    assert answers_about(table, table.tokens[0]) == {"forbidden"}
    assert answers_about(table, another.host) == {"unauthorized"}
    assert answers_about(table, None) == answers_about(table, KEY) == {"sandbox_off"}
    assert answers_about(table.through(later_api), KEY) == {"not_found"}


def test_a_read_key_of_a_sandbox_tenant_can_do_none_of_it(later_api):
    table = later_api.create(key=KEY, frozen_time=NOON)
    assert answers_about(table, READ_KEY) == answers_to(later_api, READ_KEY) == {"forbidden"}


def test_a_game_stays_what_it_was_made_as_when_its_tenant_changes(api, later_api):
    options = {"rounds": 1, "rematch": True}
    real = api.create(key=KEY, options=options).through(later_api)
    for auth in (KEY, real.host):
        assert answers_about(real, auth) == {"sandbox_off"}
    real.finish()
    assert answers_about(real.rematch(0), KEY) == {"sandbox_off"}

    test = later_api.create(key=KEY, options=options, frozen_time=NOON).through(api)
    ok(add_fault(later_api, "unavailable", KEY, game_id=test.id), 204)
    for auth in (KEY, test.host):
        assert answers_about(test, auth) == {"sandbox_off"}
    assert test.finish()["sandbox"]
    assert test.rematch(0).view()["sandbox"]


def test_two_tenants_meet_only_their_own_faults(later_api):
    once = new_key()
    ok(add_fault(later_api, "unavailable", KEY, once), 204)
    ok(set_up(later_api, "your turn", KEY))
    assert later_api.get("/v1/games", auth=SANDBOX_KEY).status_code == 200
    ok(add_fault(later_api, "rate_limited", SANDBOX_KEY, once), 204)
    keys = (SANDBOX_KEY, SANDBOX_KEY, KEY, KEY)
    assert [later_api.get("/v1/games", auth=key).status_code for key in keys] == [
        429,
        200,
        503,
        200,
    ]


def test_other_games_cost_no_extra_command(servers):
    redis = servers.redis()
    # Counting against a rate limit costs commands of its own.
    api = servers.instance(redis, tenants=LATER, rate_limits="off").api
    ok(add_fault(api, "unavailable", operation="listResults"), 204)

    def commands_of(key):
        with commands_sent(redis, jobs_run=False) as commands:
            table = api.create(key=key, first_deal=QUICK_DEAL)
            ok(table.play(0, "AS", new_key(), end_turn=False))
            table.view(1)
        return commands

    commands_of(OTHER_KEY)  # This loads the scripts into Redis.
    # A commit, a load and a commit, and a load.
    assert commands_of(None) == commands_of(OTHER_KEY) == ["EVALSHA"] * 4
    assert sorted(commands_of(SANDBOX_KEY)) == ["EVALSHA"] * 4 + ["ZRANGEBYSCORE"] * 3
