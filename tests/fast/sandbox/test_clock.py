"""A frozen clock. No test here waits for a time to pass."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from rednines.rules.values import replace
from rednines.sandbox import steps
from rednines.store.keys import Queue
from rednines.table import absence, management, seating
from rednines.table.events import Change
from rednines.table.game import Actor
from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, next_view, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.receiver import webhooks
from tests.support.sandbox import DAY, NOON, advance, after, autoplay, frozen
from tests.support.servers import KEY, SANDBOX_KEY
from tests.support.stored import shard_of
from tests.support.tables import EASY_BOT, PERSON, new_game, parts
from tests.support.waiting import wait_until

FUTURE = "2150-01-01T00:00:00.000Z"


def advanced(game, strides):
    changes = Change(game)
    for stride in strides:
        steps.as_one(changes, steps.advance_clock(changes.game, stride))
    return parts(changes)


def random_game(chance):
    seats = [PERSON, *(chance.choice([PERSON, EASY_BOT]) for _ in range(chance.randint(3, 6)))]
    options = {
        "rounds": chance.randint(1, 3),
        "turn_seconds": chance.choice([1, 7, 30, 900, 3600]),
        "break_seconds": chance.choice([0, 1, 600]),
        "bot_delay_ms": chance.choice([0, 1, 333, 10_000]),
        "max_timeouts": chance.choice([None, None, 1, 20]),
        "auto_pass": chance.random() < 0.5,
    }
    now = millis(NOON)
    waiting = new_game(seats, chance.random(), manual_start=True, **options).game
    game = seating.start(replace(waiting, frozen_at=now), now).game
    if chance.random() < 0.3 and seats.count(PERSON) > 1:
        game = absence.mark_away(game, now, 0, Actor.PLAYER).game
    if chance.random() < 0.3:
        game = management.pause(game, now, Actor.HOST).game
        game = management.resume(game, now, Actor.HOST).game
    return game


@pytest.mark.parametrize("seed", range(24))
def test_a_day_in_one_step_is_the_same_as_in_many(seed):
    chance = random.Random(seed)
    game = random_game(chance)
    at_once = advanced(game, [DAY * 1000])
    assert "timed_out" in {event.type for event in at_once[1]}
    assert at_once[0].frozen_at == millis(NOON) + DAY * 1000

    stops = sorted(
        chance.sample(range(DAY * 1000), 200) + [one.at - game.frozen_at for one in at_once[1][::9]]
    )
    strides = [end - start for start, end in zip([0, *stops], [*stops, DAY * 1000], strict=True)]
    assert advanced(game, strides) == at_once
    if seed < 2:
        assert advanced(game, [1000] * DAY) == at_once


def test_over_http_a_day_in_one_call_is_the_same_as_second_by_second(api, other_api):
    options = {"rounds": 2, "turn_seconds": 2, "break_seconds": 3, "bot_delay_ms": 300}
    fast, slow = (frozen(api, [HUMAN, BOT, HUMAN, BOT], **options) for _ in "ab")
    ok(advance(fast, DAY))
    seconds, ways = 1, (slow, slow.through(other_api))
    while ok(advance(ways[seconds % 2], 1))["status"] == "playing":
        seconds += 1
    last = advance(slow, DAY - seconds)

    assert fast.events() == slow.events()
    assert {"timed_out", "hold_ended", "game_finished"} <= {one["type"] for one in fast.events()}
    assert last.headers["X-Service-Time"] == after(DAY)
    own = {"id": "", "expires_at": ""}
    assert fast.view(0) | own == slow.view(0) | own


def test_a_turn_clock_runs_out_at_its_millisecond(api):
    table = frozen(api, turn_seconds=30)
    before = table.view()
    assert (before["created_at"], before["round"]["deadline"]) == (NOON, after(30))
    assert ok(advance(table, 29.999))["version"] == before["version"]
    game = ok(advance(table, 0.001))
    assert (game["seats"][0]["timeouts"], game["round"]["deadline"]) == (1, after(60))
    assert table.story(before["version"])[0] == "timed_out 0"
    assert {event["at"] for event in table.events()[before["version"] :]} == {after(30)}


def test_a_break_ends_at_its_time(api):
    table = frozen(api, first_deal=QUICK_DEAL, break_seconds=60, turn_seconds=DAY)
    ok(advance(table, 5))
    assert ok(table.play(0, OUT_IN_ONE))["hold"]["until"] == after(65)
    assert ok(advance(table, 59))["hold"]["reason"] == "break"
    game = ok(advance(table, 100))
    assert (game["hold"], game["round"]["turn_started_at"]) == (None, after(65))


def test_a_pause_stops_the_turn_clock_and_can_be_ended_by_a_player_after_two_minutes(api):
    table = frozen(api, turn_seconds=30, players_manage=True)
    ok(advance(table, 10))
    version = table.manage("/pause")["version"]
    assert ok(advance(table, 119))["version"] == version
    assert table.post("/resume", table.tokens[1]).json()["params"] == {"seconds": "1"}
    ok(advance(table, 1))
    assert ok(table.post("/resume", table.tokens[1]))["round"]["deadline"] == after(150)


def test_a_player_can_be_marked_away_after_thirty_seconds(api):
    table = frozen(api, players_manage=True)
    ok(advance(table, 29))
    assert code(table.post("/seats/0/away", table.tokens[1])) == "too_early"
    ok(advance(table, 1))
    assert ok(table.post("/seats/0/away", table.tokens[1]))["seats"][0]["away_turns"] == 1


def test_a_player_who_keeps_timing_out_is_away_and_the_game_waits(api):
    table = frozen(api, [HUMAN, BOT, BOT, BOT], turn_seconds=10, max_timeouts=2)
    game = ok(advance(table, 300))
    assert (game["hold"]["reason"], game["seats"][0]["timeouts"]) == ("away", 2)
    assert table.events()[-1]["at"] == after(20)
    game = ok(table.post("/seats/0/back", table.tokens[0]))
    assert game["round"]["deadline"] == after(310)


@pytest.mark.parametrize("options", [{}, {"turn_seconds": None}])
def test_a_tenants_game_has_the_clock_that_it_has_outside_a_sandbox(api, options):
    table = frozen(api, **options)
    game = table.view()
    assert (game["options"]["turn_seconds"], game["round"]["deadline"]) == (60, after(60))
    assert game["options"] == api.create(key=KEY).view()["options"]
    assert ok(advance(table, 59.999))["seats"][0]["timeouts"] == 0
    assert ok(advance(table, 0.001))["seats"][0]["timeouts"] == 1


@pytest.mark.parametrize(("turn_seconds", "wait"), [(None, 300), (900, 900)])
def test_the_wait_for_a_table_that_is_away_ends_at_its_time(api, turn_seconds, wait):
    table = frozen(api, [HUMAN, BOT, BOT, BOT], turn_seconds=turn_seconds)
    held = table.manage("/seats/0/away")
    assert (held["hold"]["reason"], held["hold"]["until"]) == ("away", after(wait))
    assert ok(advance(table, wait - 0.001))["version"] == held["version"]

    game = ok(advance(table, 0.001))

    assert (game["end_reason"], game["ended_at"]) == ("completed", after(wait))
    assert (game["seats"][0]["place"], game["seats"][0]["forfeited"]) == (4, True)
    assert table.events()[held["version"]]["type"] == "hold_ended"


def test_coming_back_does_not_refill_the_wait_by_a_frozen_clock_either(api):
    table = frozen(api, [HUMAN, BOT, BOT, BOT])
    table.manage("/seats/0/away")
    ok(advance(table, 200))
    table.manage("/seats/0/back")
    ok(advance(table, 10))
    assert table.manage("/seats/0/away")["hold"]["until"] == after(310)
    assert ok(advance(table, DAY))["ended_at"] == after(310)


def test_each_delayed_bot_plays_at_its_own_time(api):
    table = frozen(api, [BOT, BOT, BOT, HUMAN], bot_delay_ms=1500)
    assert ok(advance(table, 1.499))["round"]["turn"] == 0
    assert ok(advance(table, 60))["round"]["turn"] == 3
    starts = [event["at"] for event in table.events() if event["type"] == "turn_started"]
    assert starts == [after(seconds) for seconds in (0, 1.5, 3, 4.5)]


def test_bots_with_no_delay_play_by_themselves_in_no_time(api):
    table = frozen(api, [BOT] * 4)
    assert table.finish()["ended_at"] == NOON
    assert {event["at"] for event in table.events()} == {NOON}


def due_times(redis, table):
    queues = shard_of(table).queues
    return [redis.client.zscore(queues[queue], table.id) for queue in (Queue.CLOCKS, Queue.BOTS)]


@pytest.mark.parametrize("at", [NOON, FUTURE])
def test_nothing_falls_due_but_the_expiry_which_is_in_real_time(api, redis, at):
    clocked = frozen(api, at=at, turn_seconds=1)
    delayed = frozen(api, [BOT, HUMAN, BOT, BOT], at, bot_delay_ms=1)
    in_break = frozen(api, at=at, first_deal=QUICK_DEAL, break_seconds=1)
    ok(in_break.play(0, OUT_IN_ONE))
    ok(advance(clocked, 1))
    real = api.create([OPEN] * 4, SANDBOX_KEY).view()
    for table in (clocked, delayed, in_break):
        expires_at = millis(table.view()["expires_at"])
        assert due_times(redis, table) == [expires_at, None]
        assert expires_at == millis(real["expires_at"])


def test_every_answer_about_the_game_has_its_time(api, other_api, clock):
    table = frozen(api).through(other_api)
    assert advance(table, 90.5).headers["X-Service-Time"] == after(90.5)
    tag = table.get(auth=table.host).headers["ETag"]
    answers = [
        table.get(auth=table.host, headers={"If-None-Match": tag}),
        table.get("/events", table.host),
        table.get("/presence", SANDBOX_KEY),
        table.play(1, ""),
        table.post("/plays", table.tokens[0], {"cards": 7}),
        table.post("/abort", table.host),
        table.get("/stream", table.host),
        table.get("/record", table.host),
        table.send("DELETE", "", SANDBOX_KEY),
    ]
    assert [one.status_code for one in answers] == [304, 200, 200, 409, 422, 200, 200, 200, 204]
    assert {one.headers["X-Service-Time"] for one in answers} == {after(90.5)}
    body = {"seats": [HUMAN] * 4, "frozen_time": "2020-06-01T14:00:00+02:00"}
    assert api.post("/v1/games", json=body, auth=SANDBOX_KEY).headers["X-Service-Time"] == NOON
    listed = api.get("/v1/games?limit=1", auth=SANDBOX_KEY)
    assert millis(listed.headers["X-Service-Time"]) == clock.now


def test_readers_on_another_instance_learn_of_a_step(api, other_api):
    table = frozen(api, turn_seconds=30)
    far, version = table.through(other_api), table.view()["version"]

    def is_polling():
        return ok(table.get("/presence", table.host))["seats"][1]["connected"]

    with ThreadPoolExecutor() as pool, far.stream(table.host) as messages:
        next_view(messages)
        poll = pool.submit(far.get, auth=table.tokens[1], after_version=version, wait=25)
        wait_until(is_polling, "the long poll")
        ok(advance(table, 45))
        assert next_view(messages)["round"]["turn_started_at"] == after(30)
    assert poll.result().headers["X-Service-Time"] == after(45)
    assert ok(poll.result())["seats"][0]["timeouts"] == 1


def test_a_rematch_has_a_frozen_clock_of_its_own(api):
    table = frozen(api, [HUMAN, HUMAN, BOT, BOT], rounds=1, turn_seconds=30, rematch=True)
    ok(autoplay(table, until="game_end"))
    ok(advance(table, 100))
    rematch = table.rematch(0)
    assert (rematch.view()["created_at"], rematch.view()["sandbox"]) == (after(100), True)
    ok(advance(rematch, 50))
    assert table.rematch(1).view()["round"]["deadline"] == after(180)
    assert table.get(auth=table.host).headers["X-Service-Time"] == after(100)


def test_a_repeat_does_not_move_the_clock_again(api, other_api):
    table = frozen(api, turn_seconds=30)
    # The first advance adds no event, and the second does.
    for seconds, total in ((10, 10), (25, 35)):
        once = new_key()
        ok(advance(table, seconds, once=once))
        again = advance(table.through(other_api), seconds, once=once)
        assert (is_repeat(again), again.headers["X-Service-Time"]) == (True, after(total))
        assert code(advance(table, 1, once=once)) == "idempotency_key_reused"


@pytest.mark.parametrize("seconds", [-1, 366 * DAY + 1, 1e300, 10**30, "5", True, None, [1]])
def test_a_step_that_cannot_be_is_refused(api, seconds):
    table = frozen(api, turn_seconds=1)
    refused = advance(table, seconds)
    assert (code(refused), "seconds" in refused.json()["detail"]) == ("invalid_request", True)
    assert table.get(auth=table.host).headers["X-Service-Time"] == NOON


def test_the_clock_stays_within_its_years(api):
    last_minute = "2199-12-31T23:59:00.000Z"
    table = frozen(api, at=last_minute, turn_seconds=1)
    before = table.view()
    refused = advance(table, 60)
    assert (code(refused), "2199" in refused.json()["detail"]) == ("sandbox_limit", True)
    assert (table.view(), refused.headers["X-Service-Time"]) == (before, last_minute)
    ok(advance(table, 59.999))
    ok(advance(frozen(api, at="1971-01-01T00:00:00Z"), 366 * DAY))


@pytest.mark.parametrize(
    ("at", "refusal"),
    [
        ("1970-01-01T00:00:00Z", "sandbox_limit"),
        ("2200-01-01T00:00:00Z", "sandbox_limit"),
        ("0001-01-01T00:00:00+23:00", "sandbox_limit"),
        ("9999-12-31T23:59:59-23:00", "sandbox_limit"),
        ("2020-06-01T12:00:00", "invalid_request"),
        ("2020-02-30T12:00:00Z", "invalid_request"),
        (1591012800, "invalid_request"),
    ],
)
def test_a_frozen_time_that_cannot_be_is_refused(api, at, refusal):
    body = {"seats": [HUMAN] * 4, "frozen_time": at}
    assert code(api.post("/v1/games", json=body, auth=SANDBOX_KEY)) == refusal


def test_a_clock_that_runs_cannot_be_moved(api):
    assert code(advance(api.create(key=SANDBOX_KEY), 1)) == "clock_not_frozen"


def test_a_game_that_waits_starts_at_the_time_that_its_clock_has_reached(api):
    table = frozen(api, [HUMAN, OPEN, BOT, BOT])
    assert ok(advance(table, DAY))["status"] == "waiting"
    assert table.manage("/start")["round"]["turn_started_at"] == after(DAY)


@pytest.fixture
def platform(servers):
    """An instance, and the webhook receiver of its two sandbox tenants. Acme's games last 1 s."""
    receiver = servers.receiver()
    tenants = f"""
        [tenants.tester]
        keys = [{{ name = "suite", key = "{SANDBOX_KEY}" }}]
        sandbox = true

        [tenants.acme]
        sandbox = true
        game_ttl_seconds = 1
    """
    ends = ["game_finished", "game_abandoned"]
    hooks = webhooks(*(receiver.endpoint(tenant, ends) for tenant in ("tester", "acme")))
    redis = servers.redis()
    return servers.instance(redis, tenants=tenants, webhooks=hooks).api, receiver


def last_word_on(table, receiver):
    """Return the game's only webhook event.

    The receiver checks that its signature's time is current.
    """
    (event,) = receiver.events_of(table)
    assert receiver.attempts_for(table)[0].body["data"]["sandbox"]
    return event


def test_lists_results_and_webhooks_have_the_frozen_times(servers, platform):
    api, receiver = platform
    future, past = (frozen(api, at=at, rounds=1, turn_seconds=1) for at in (FUTURE, NOON))
    future.manage("/abort")
    cursor = ok(api.get("/v1/results", auth=SANDBOX_KEY))["next_cursor"]
    ended_at = ok(advance(past, DAY, SANDBOX_KEY))["ended_at"]
    assert NOON < ended_at < after(DAY)

    listed = ok(api.get("/v1/games", auth=SANDBOX_KEY))["games"]
    assert [(game["created_at"], game["sandbox"]) for game in listed] == [
        (FUTURE, True),
        (NOON, True),
    ]
    (result,) = ok(api.get("/v1/results", params={"cursor": cursor}, auth=SANDBOX_KEY))["games"]
    assert (result["id"], result["ended_at"], result["sandbox"]) == (past.id, ended_at, True)
    servers.clock.run_jobs()
    assert [last_word_on(table, receiver)["at"] for table in (future, past)] == [FUTURE, ended_at]
    # The tenant's key moved the clock, but the later events are the clock's, so they name no key.
    signed = [event["seq"] for event in past.events() if "key_name" in event]
    assert signed[-1] == past.created["game"]["version"]


def test_a_frozen_game_expires_in_real_time(servers, platform):
    api, receiver = platform
    options = {"turn_seconds": 3600}
    tables = {at: api.create(key=KEY, options=options, frozen_time=at) for at in (NOON, FUTURE)}
    servers.clock.advance(0.999)
    assert not receiver.attempts
    servers.clock.advance(0.001)
    for at, table in tables.items():
        event = last_word_on(table, receiver)
        assert (event["reason"], event["at"]) == ("expired", at)
