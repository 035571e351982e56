"""A game keeps the version of the rules that it was created with, and so does its result."""

import json

import pytest

from rednines.table.verify import verify_record
from tests.fast.store.thawing import DAY, Fixture
from tests.support.client import ok
from tests.support.notation import OUT_IN_ONE
from tests.support.release import known_part
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.tools.freeze import FIXTURES, as_shown
from tests.tools.freeze_endings import ENDINGS

NO_PLACES = [None] * 4
ENDED = {
    "stalled under version 1": [1, 4, 2, 3],
    "stalled": [1, 4, 2, 3],
    "stalled by all": [3, 1, 4, 2],
    "expired in a pause": NO_PLACES,
    "deserted by all": [2, 1, 4, 3],
    "forfeited by all": [1, 4, 2, 3],
}
UNFINISHED = ("waiting", "no clock", "no clock, in round 2", "away", "away, with a clock")
ENDLESS_HOLD = {"reason": "away", "until": None, "waiting_for": []}
UNKNOWN_TO_RELEASE_2 = {"away_since", "away_until", "away_time_used"}


@pytest.fixture
def fixture(servers, redis):
    return Fixture(ENDINGS, servers, redis)


@pytest.fixture
def tables(fixture):
    return fixture.tables(fixture.years_later().api)


def places_in(game):
    return [seat["place"] for seat in game["seats"]]


def verified_record(table):
    verify_record(record := ok(table.get("/record", KEY)))
    return record


def mark_all(table, step):
    """Mark every seat away or back.

    Seat 0 goes last and returns first, because the service would play its winning turn if it were
    away while another player was present.
    """
    for seat in sorted(table.tokens, reverse=step == "away"):
        ok(table.post(f"/seats/{seat}/{step}", table.tokens[seat]))


def test_each_game_of_release_2_reads_as_it_did_and_its_record_verifies(fixture):
    api = fixture.as_it_was().api
    tables = fixture.tables(api)
    assert tables.keys() == {*ENDED, *UNFINISHED}
    for name, then in fixture.games.items():
        assert known_part(as_shown(tables[name]), then) == then, name
    results = {game["id"]: game for game in ok(api.get("/v1/results", auth=KEY))["games"]}
    for name, places in ENDED.items():
        verify_record(fixture.games[name]["record"])
        game = verified_record(tables[name])["game"]
        assert places_in(game) == places_in(results[game["id"]]) == places, name
        assert game["winners"] == []


@pytest.mark.parametrize(
    ("name", "places"), [("1", [1, 2, 4, 3]), ("1-due-work", [1, 4, 2, 3]), ("2", [1, 4, 2, 3])]
)
def test_a_game_of_release_1_has_the_places_that_release_2_showed(servers, redis, name, places):
    fixture = Fixture(FIXTURES / f"{name}.json", servers, redis)
    tables = fixture.tables(fixture.as_it_was().api)
    finished, deserted = tables["finished"].view(), tables["abandoned"].view()
    assert (places_in(finished), finished["winners"]) == (places, [0])
    assert (places_in(deserted), deserted["winners"]) == ([1, 1, 1, 1], [])
    assert not any(seat["forfeited"] for seat in finished["seats"] + deserted["seats"])


def test_an_old_game_gets_no_clock_and_waits_for_its_players_for_as_long_as_it_lives(tables, clock):
    ok(tables["waiting"].post("/start", KEY))
    before = {name: tables[name].view() for name in UNFINISHED}
    clock.advance(29 * DAY)
    assert {name: tables[name].view() for name in UNFINISHED} == before
    for name in ("waiting", "no clock"):
        game = before[name]
        assert (game["options"]["turn_seconds"], game["round"]["deadline"]) == (None, None)
    assert before["away"]["hold"] == before["away, with a clock"]["hold"] == ENDLESS_HOLD


@pytest.mark.parametrize("name", ["no clock", "away", "away, with a clock"])
def test_an_old_game_never_gains_a_field_that_release_2_cannot_read(tables, redis, clock, name):
    table = tables[name]

    def check():
        stored = json.loads(redis.client.hget(shard_of(table).game(table.id), "state"))
        assert (stored["format"], stored["rules"]["version"]) == (3, 2)
        assert not stored.keys() & UNKNOWN_TO_RELEASE_2
        assert stored.get("hold", {}).keys() <= {"reason"}

    for _ in range(2):
        mark_all(table, "back")
        mark_all(table, "away")
        for command in ("/pause", "/resume"):
            clock.advance(400)  # This is longer than a game under today's rules would wait.
            check()
            table.manage(command)
        assert table.view()["hold"] == ENDLESS_HOLD
    mark_all(table, "back")
    while (game := table.take_turn())["status"] == "playing":
        if game["hold"]:
            table.manage("/resume")
    check()
    assert verified_record(table)["rules_version"] == 2


def test_the_last_player_of_an_old_game_plays_on_and_the_leavers_are_placed_in_order(tables):
    table = tables["no clock"]
    for seat in (2, 1, 3):
        ok(table.leave(seat), 204)
    game = ok(table.play(0, OUT_IN_ONE))
    assert (places_in(game), game["winners"]) == ([1, 3, 4, 2], [0])
    assert verified_record(table)["rules_version"] == 2


def test_an_old_game_that_everyone_leaves_still_has_places(tables):
    table = tables["no clock"]
    for seat in (2, 1, 3, 0):
        ok(table.leave(seat), 204)
    game = verified_record(table)["game"]
    assert (game["end_reason"], places_in(game)) == ("deserted", [1, 3, 4, 2])
    assert all(seat["forfeited"] for seat in game["seats"])


def test_a_player_whom_the_platform_seated_can_still_leave_an_old_waiting_room(tables):
    ok(tables["waiting"].leave(1), 204)
    assert tables["waiting"].view()["seats"][1]["kind"] == "open"


def test_an_old_game_that_expires_now_has_no_places(tables, clock):
    clock.advance(30 * DAY)
    for name in UNFINISHED:
        record = verified_record(tables[name])
        game = record["game"]
        assert (record["rules_version"], game["end_reason"]) == (2, "expired"), name
        assert (places_in(game), game["winners"]) == (NO_PLACES, []), name
        assert not any(seat["forfeited"] for seat in game["seats"]), name


def test_the_rematch_of_an_old_game_has_the_default_clock_and_version_3(tables):
    table = tables["no clock"]
    options = ok(table.play(0, OUT_IN_ONE))["options"]
    rematch = table.rematch(0)
    for seat in (1, 2, 3):
        rematch.tokens |= table.rematch(seat).tokens
    game = rematch.view()
    assert (options["turn_seconds"], table.view()["options"]) == (None, options)
    assert game["options"] == options | {"turn_seconds": 60}
    assert game["round"]["deadline"]

    for seat in (1, 2, 3):
        ok(rematch.leave(seat), 204)
    record = verified_record(rematch)
    assert (record["rules_version"], places_in(record["game"])) == (3, [1, 2, 2, 2])
