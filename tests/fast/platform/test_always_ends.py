"""A tenant's game always ends: turn clocks, the wait for away players, the last seat, expiry."""

import pytest

from rednines.rules.values import replace
from rednines.table.verify import verify_record
from tests.fast.harness.timeline import DAY
from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.matches import quick_game, quick_table
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.servers import KEY, MANAGE_KEY
from tests.support.stored import edit_game
from tests.support.timeouts import timeouts

WEEK = 7 * DAY
NAMED = [{"external_id": name} for name in ("ann", "bo", "cy", "di")]


def away(table, *seats):
    for seat in seats:
        ok(table.post(f"/seats/{seat}/away", table.tokens[seat]))
    return table


def back(table, seat):
    ok(table.post(f"/seats/{seat}/back", table.tokens[seat]))


def all_away(api, key=KEY, **options):
    """Create a game with everyone away. Once the service stops waiting, the first turn ends it."""
    return away(quick_table(api, key, options=options), 3, 2, 1, 0)


def until(table):
    hold = table.view()["hold"]
    assert hold["reason"] == "away"
    return hold["until"] and millis(hold["until"])


def ends_after(seconds, table, clock):
    """Check that the game ends after exactly this many seconds, and return why it ended."""
    clock.advance(seconds)
    game = table.view()
    assert game["ended_at"]
    assert millis(game["ended_at"]) == clock.now
    verify_record(ok(table.get("/record", KEY)))
    return game["end_reason"]


def places(table):
    return [(seat["place"], seat["forfeited"]) for seat in table.view()["seats"]]


def as_version_2(redis, table):
    """Rewrite the game as release 2 would have stored a tenant's game with default options."""
    edit_game(
        redis,
        table,
        lambda game: {
            "rules": replace(game.rules, version=2),
            "options": replace(game.options, turn_seconds=None),
            "deadline": None,
        },
    )
    return table


@pytest.mark.parametrize(
    ("options", "seconds"),
    [(None, 60), ({}, 60), ({"turn_seconds": None}, 60), ({"turn_seconds": WEEK}, WEEK)],
)
def test_a_tenants_game_always_has_a_clock(api, clock, options, seconds):
    table = api.create(key=KEY, options=options)
    assert table.view()["options"]["turn_seconds"] == seconds
    clock.advance(seconds)
    assert timeouts(table) == [(clock.now, clock.now)]


@pytest.mark.parametrize("seconds", [0, WEEK + 1])
def test_no_value_turns_the_clock_off(api, seconds):
    body = {"seats": NAMED, "options": {"turn_seconds": seconds}}
    assert code(api.post("/v1/games", json=body, auth=KEY)) == "invalid_request"


def test_the_rematch_of_a_game_with_no_clock_gets_one_if_it_is_a_tenants(api, redis):
    old = as_version_2(redis, quick_game(api, options={"rematch": True}))
    slow = quick_game(api, options={"rematch": True, "turn_seconds": 900})
    rematches = [table.rematch(0) for table in (old, slow, quick_game(api, None))]
    assert [one.view()["options"]["turn_seconds"] for one in rematches] == [60, 900, None]
    rematches[0].manage("/abort")
    assert ok(rematches[0].get("/record", KEY))["rules_version"] == 3


@pytest.mark.parametrize(("turn", "wait"), [(1, 300), (60, 300), (301, 301), (WEEK, WEEK)])
def test_a_table_that_is_all_away_gets_five_minutes_or_one_longer_turn(api, clock, turn, wait):
    table = all_away(api, turn_seconds=turn)
    assert until(table) == millis(table.events()[-1]["until"]) == clock.now + wait * 1000
    assert ends_after(wait, table, clock) == "completed"


def test_coming_back_does_not_refill_the_wait(api, clock):
    table = all_away(api)
    for waited, left in ((100, 200), (199, 1)):
        clock.advance(waited)
        back(table, 0)
        clock.advance(20)  # This counts against the turn clock, not the wait for away players.
        assert until(away(table, 0)) == clock.now + left * 1000
    assert ends_after(1, table, clock) == "completed"


def test_once_the_wait_is_used_up_a_player_may_return_but_is_not_waited_for_again(api, clock):
    options = {"rounds": 2, "bot_delay_ms": 1000, "break_seconds": 600}
    table = away(api.create(key=KEY, options=options, first_deal=QUICK_DEAL), 0, 1, 2, 3)
    clock.advance(300)
    back(table, 0)
    clock.advance(10)
    assert millis(table.view()["round"]["deadline"]) == clock.now + 50_000

    version = table.view()["version"]
    away(table, 0)
    clock.advance_until(lambda: table.view()["end_reason"] == "completed", "the end")
    assert "hold_started" not in {event["type"] for event in table.events()[version:]}


def test_a_pause_stops_the_wait_and_does_not_refill_it(api, clock):
    table = all_away(api)
    clock.advance(100)
    ok(table.post("/pause", KEY))
    clock.advance(1000)
    assert table.view()["hold"]["reason"] == "paused"
    ok(table.post("/resume", KEY))
    assert until(table) == clock.now + 200_000
    assert ends_after(200, table, clock) == "completed"


def test_a_table_that_goes_away_in_a_break_is_waited_for_from_then(api, clock):
    table = quick_table(api, options={"rounds": 2, "break_seconds": 600})
    ok(table.play(0, OUT_IN_ONE))
    clock.advance(10)
    assert until(away(table, 0, 1, 2, 3)) == clock.now + 300_000
    assert ends_after(300, table, clock) == "completed"


@pytest.mark.parametrize(("outage", "left"), [(100, 199), (290, 30), (1000, 30)])
def test_after_an_outage_the_away_have_at_least_its_grace(instance, api, clock, outage, left):
    table = all_away(api)
    instance.service.is_shut_out = True
    clock.advance(outage)
    instance.service.is_shut_out = False
    clock.advance(1)
    assert ends_after(left, table, clock) == "completed"


def test_the_wait_does_not_end_while_the_operator_holds_the_clocks(api, clock, rednines):
    table = all_away(api)
    assert rednines("clocks", "hold").returncode == 0
    clock.advance(400)
    assert table.view()["hold"]["reason"] == "away"
    assert rednines("clocks", "release").returncode == 0
    assert ends_after(30, table, clock) == "completed"


# After the clock steps back, the wait for away players restarts once the step has settled.
@pytest.mark.parametrize(("step", "left"), [(200, 290), (3600, 290), (-3600, 303)])
def test_a_step_of_the_clock_neither_cuts_the_wait_short_nor_adds_itself_to_it(
    api, clock, step, left
):
    table = all_away(api)
    clock.advance(10)
    clock.step(step)
    for _ in range(5):  # A worker reads Redis's clock once a second.
        clock.advance(1)
    assert ends_after(left - 5, table, clock) == "completed"


def test_the_last_seat_that_has_not_left_is_first(api):
    table = quick_table(api, options={"rounds": 4, "bot_delay_ms": 1000})
    ok(table.play(0, OUT_IN_ONE))
    ok(table.leave(0), 204)
    ok(table.leave(2, KEY), 204)
    assert table.view()["status"] == "playing"
    ok(table.leave(3), 204)
    game = table.view()
    assert (game["status"], game["end_reason"], game["winners"]) == ("abandoned", "deserted", [])
    assert places(table) == [(2, True), (1, False), (2, True), (2, True)]
    verify_record(ok(table.get("/record", KEY)))


def test_a_bot_that_was_there_from_the_start_is_a_seat_that_has_not_left(api):
    table = api.create([HUMAN, HUMAN, HUMAN, BOT], KEY)
    for seat in (1, 2):
        ok(table.leave(seat), 204)
    assert table.view()["status"] == "playing"
    ok(table.leave(0), 204)
    assert table.view()["end_reason"] == "deserted"
    assert places(table) == [(2, True)] * 3 + [(1, False)]


@pytest.mark.parametrize("opener", ["host", KEY, MANAGE_KEY], ids=["host", "key", "manage key"])
def test_only_a_manager_opens_the_seat_of_a_platforms_player_before_the_start(api, opener):
    table = api.create([NAMED[0], OPEN, OPEN, OPEN], KEY)
    table.join(KEY, external_id="bo")
    before = table.view()
    for seat in (0, 1):
        refused = table.leave(seat)
        assert (refused.status_code, code(refused)) == (403, "forbidden")
    assert table.view()["version"] == before["version"]
    ok(table.leave(1, table.host if opener == "host" else opener), 204)
    assert table.view()["seats"][1]["kind"] == "open"


def test_the_key_opens_the_seat_also_when_it_acts_for_the_player(api):
    table = api.create([*NAMED[:3], OPEN], KEY)
    ok(table.send("DELETE", "/seats/1", KEY, seat=1), 204)


def test_a_player_with_no_external_id_may_leave_before_the_start(api):
    ok(api.create([NAMED[0], HUMAN, OPEN, OPEN], KEY).leave(1), 204)


def test_a_platforms_player_may_leave_or_decline_a_rematch(api):
    table = quick_game(api, seats=NAMED, options={"rematch": True})
    rematch = table.rematch(0)
    assert table.send("DELETE", "/rematch", table.tokens[1]).is_success
    ok(rematch.leave(0), 204)
    assert [seat["kind"] for seat in rematch.view()["seats"]] == ["open"] * 2 + ["reserved"] * 2


@pytest.fixture(params=["anonymous", "version 2"])
def unbound(request, api, redis):
    """Makes a game that is allowed to wait for its players indefinitely."""
    if request.param == "anonymous":
        return api.create
    return lambda: as_version_2(redis, api.create(NAMED, KEY))


def test_other_games_wait_as_long_as_their_players_like(unbound, clock):
    idle, empty, alone = unbound(), away(unbound(), 3, 2, 1, 0), unbound()
    for seat in (1, 2, 3):
        ok(alone.leave(seat), 204)
    clock.advance(3600)
    assert (idle.view()["round"]["deadline"], timeouts(idle)) == (None, [])
    assert until(empty) is None
    assert alone.view()["status"] == "playing"


def test_a_player_may_leave_a_version_2_game_before_the_start(api, redis):
    ok(as_version_2(redis, api.create([*NAMED[:3], OPEN], KEY)).leave(0), 204)


@pytest.fixture
def short_lived(servers, redis):
    return servers.instance(redis, tenants="tenants.acme.game_ttl_seconds = 100").api


@pytest.mark.parametrize("state", ["waiting", "paused", "paused in the wait", "version 2"])
def test_a_game_that_can_stand_still_expires_with_no_places(short_lived, redis, clock, state):
    table = short_lived.create([*NAMED[:3], OPEN if state == "waiting" else BOT], KEY)
    if state == "version 2":
        as_version_2(redis, table)
    ok(table.leave(2, KEY), 204)
    if state == "paused in the wait":
        away(table, 1, 0)
    if "paused" in state:
        table.manage("/pause")
    assert ends_after(100, table, clock) == "expired"
    assert (places(table), table.view()["winners"]) == ([(None, False)] * 4, [])


def test_a_wait_or_a_turn_may_be_longer_than_the_games_lifetime(short_lived, clock):
    waited_for, slow = (
        all_away(short_lived),
        quick_table(short_lived, options={"turn_seconds": 500}),
    )
    assert ends_after(300, waited_for, clock) == "completed"
    assert ends_after(200, slow, clock) == "completed"


def test_a_game_in_play_outlives_an_outage_that_is_longer_than_its_lifetime(short_lived, clock):
    tables = all_away(short_lived), quick_table(short_lived)
    clock.skip(1000)
    clock.advance(30)
    assert [table.view()["end_reason"] for table in tables] == ["completed"] * 2
