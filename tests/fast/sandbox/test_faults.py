"""Faults and dropped streams. Each is requested on one instance, and takes effect on another."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from rednines.sandbox.faults import KEPT, MOST_WAITING
from tests.support.client import HUMAN, at_once, code, is_repeat, new_key, next_view, ok
from tests.support.contract import OPERATIONS
from tests.support.late import answered_after
from tests.support.metrics import wait_for_readers
from tests.support.notation import QUICK_DEAL
from tests.support.sandbox import add_fault, advance, autoplay, drop_streams, frozen, set_up
from tests.support.servers import KEY, SANDBOX_KEY
from tests.support.waiting import wait_until

PROBES = {"getService", "getHealth", "getReadiness", "getMetrics"}
FAULTABLE = {
    name: (method, path)
    for name, (method, path, _) in OPERATIONS.items()
    if name not in PROBES and not path.startswith("/v1/sandbox")
}


def keys_of_faults(redis):
    return redis.client.keys("*:faults:of:*")


@pytest.fixture(autouse=True)
def _no_fault_is_left_for_other_tests(redis):
    yield
    for key in keys_of_faults(redis):
        redis.client.delete(key)


@pytest.fixture
def table(api, other_api):
    return frozen(api, first_deal=QUICK_DEAL, spectators=True).through(other_api)


@pytest.fixture
def arm(api, table):
    def add(fault, **fields):
        ok(add_fault(api, fault, table.host, game_id=table.id, **fields), 204)

    return add


def statuses(table, count):
    return [table.get(auth=table.host).status_code for _ in range(count)]


def own_list(api, key=SANDBOX_KEY):
    return api.get("/v1/games?limit=1", auth=key)


@pytest.mark.parametrize(("fault", "status"), [("unavailable", 503), ("rate_limited", 429)])
def test_a_refusal_changes_nothing_and_the_retry_goes_through(table, arm, fault, status):
    before, once = table.view(), new_key()
    arm(fault)
    refused = table.play(0, "AS", once, end_turn=False)
    assert (refused.status_code, code(refused), refused.headers["Retry-After"]) == (
        status,
        fault,
        "1",
    )
    assert table.view() == before
    again = table.play(0, "AS", once, end_turn=False)
    assert (ok(again)["version"], is_repeat(again)) == (before["version"] + 1, False)


def test_a_lost_reply_leaves_exactly_one_play(api, table, arm):
    version, once = table.view()["version"], new_key()
    arm("lost_reply", times=2)
    for way in (table, table.through(api)):
        with pytest.raises(httpx.RemoteProtocolError, match="without sending a response"):
            way.play(0, "AS", once, end_turn=False)
    assert table.story(version) == ["cards_played 0"]
    assert is_repeat(table.play(0, "AS", once, end_turn=False))


def test_a_lost_reply_leaves_exactly_one_game(api, other_api):
    label, once = new_key(), new_key()
    ok(add_fault(api, "lost_reply", operation="createGame"), 204)

    def create():
        return other_api.create([{"external_id": label}, *[HUMAN] * 3], SANDBOX_KEY, once=once)

    def made():
        listed = ok(api.get("/v1/games", params={"external_id": label}, auth=SANDBOX_KEY))
        return [game["id"] for game in listed["games"]]

    with pytest.raises(httpx.RemoteProtocolError):
        create()
    assert made() == [create().id] == made()


def test_a_slow_answer_comes_after_its_change_and_holds_up_nobody(table, arm, clock):
    version, once = table.view()["version"], new_key()
    arm("slow", seconds=60, operation="submitPlay")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(table.play, 0, "AS", once, end_turn=False)
        wait_until(lambda: clock.timers, "the answer to be held back")
        assert table.story(version) == ["cards_played 0"]
        assert is_repeat(table.play(0, "AS", once, end_turn=False))
        assert not slow.done()
        clock.skip(60)
    assert (ok(slow.result())["version"], is_repeat(slow.result())) == (version + 1, False)


def test_a_slow_answer_is_whole(table, arm, clock):
    before = table.view()
    arm("slow", seconds=0.2)
    assert answered_after(clock, 0.2, table.view) == before


def test_faults_are_met_in_order_and_so_many_times(table, arm):
    arm("unavailable", times=2)
    arm("rate_limited")
    arm("unavailable")
    assert statuses(table, 5) == [503, 503, 429, 503, 200]


def test_requests_at_once_on_two_instances_share_the_times(api, table, arm):
    arm("unavailable", times=5)
    ways = (table, table.through(api))
    met = at_once(12, lambda number: statuses(ways[number % 2], 1)[0])
    assert sorted(met) == [200] * 7 + [503] * 5


def test_a_fault_waits_for_its_operation_and_holds_up_no_other(table, arm):
    arm("unavailable", operation="listEvents")
    arm("rate_limited")
    assert statuses(table, 2) == [429, 200]
    assert [table.get("/events").status_code for _ in "ab"] == [503, 200]


@pytest.mark.parametrize("operation", FAULTABLE)
def test_every_operation_can_meet_a_fault(api, other_api, table, operation):
    method, path = FAULTABLE[operation]
    scope = {"game_id": table.id} if "{game_id}" in path else {}
    ok(add_fault(api, "unavailable", operation=operation, **scope), 204)
    url = re.sub(r"{\w+}", "0", path.replace("{game_id}", table.id))
    met = other_api.request(method, url, auth=SANDBOX_KEY, params={"external_id": "ann"})
    assert met.status_code == (200 if operation == "streamGame" else 503), met.text
    assert "unavailable" in met.text


def test_the_scopes_are_a_game_and_a_callers_requests_that_name_none(api, table, arm):
    other = frozen(api)
    arm("unavailable")
    assert (statuses(other, 1), own_list(api).status_code) == ([200], 200)
    ok(add_fault(api, "rate_limited"), 204)
    assert other.get(auth=SANDBOX_KEY).status_code == 200
    assert [own_list(api, key).status_code for key in (KEY, None)] == [200, 200]
    assert [own_list(table.api).status_code for _ in "ab"] == [429, 200]
    assert [table.get().status_code for _ in "ab"] == [503, 200]


def test_neither_the_sandbox_nor_a_probe_nor_a_stranger_uses_up_a_fault(api, table, arm):
    arm("unavailable")
    ok(add_fault(api, "unavailable"), 204)
    for answer in (advance(table, 1), autoplay(table, turns=1), set_up(api, "paused")):
        ok(answer)
    ok(api.get("/v1/sandbox/states", auth=SANDBOX_KEY))
    ok(api.get("/v1/service", auth=SANDBOX_KEY))
    assert [code(table.get(auth=one)) for one in (KEY, "wrong")] == ["not_found", "unauthorized"]
    assert (statuses(table, 1), own_list(api).status_code) == ([503], 503)


def test_the_services_own_work_meets_no_fault(api, clock):
    table = frozen(api, [{"kind": "bot", "level": "easy"}] * 4, manual_start=True)
    ok(add_fault(api, "slow", game_id=table.id, seconds=0), 204)
    ok(add_fault(api, "unavailable", game_id=table.id), 204)
    assert table.manage("/start")["status"] == "playing"
    clock.run_jobs()
    assert ok(advance(table, 0))["status"] == "finished"
    assert statuses(table, 2) == [503, 200]


@pytest.mark.parametrize("fault", ["unavailable", "rate_limited"])
def test_a_stream_is_told_to_come_back(table, arm, fault):
    arm(fault)
    with table.stream(last_event_id=2) as messages:
        (only,) = messages
    assert (only.comment, only.id, only.retry >= 1000) == (fault, 2, True)
    with table.stream(last_event_id=2) as messages:
        assert next(one for one in messages if one.is_event).id == 3


def test_a_stream_can_lose_its_connection_or_start_late(table, arm, clock):
    arm("lost_reply")
    arm("slow", seconds=0.05)
    with pytest.raises(httpx.RemoteProtocolError), table.stream(table.tokens[0]):
        pass

    def first_view():
        with table.stream(table.tokens[0]) as messages:
            return next_view(messages)

    assert answered_after(clock, 0.05, first_view)["you"]["seat"] == 0


def test_a_repeat_adds_no_fault_even_after_the_first_was_met(api, table):
    once = new_key()

    def add(api, fault="unavailable"):
        return add_fault(api, fault, once=once, game_id=table.id)

    assert [is_repeat(add(one)) for one in (api, table.api)] == [False, True]
    assert statuses(table, 2) == [503, 200]
    assert is_repeat(add(api))
    assert code(add(api, "rate_limited")) == "idempotency_key_reused"
    assert statuses(table, 1) == [200]


def test_a_fault_is_forgotten_after_its_time(redis, table, arm, clock):
    arm("unavailable", times=2)
    clock.skip(1)
    arm("rate_limited", times=2)
    (key,) = keys_of_faults(redis)
    assert redis.client.pexpiretime(key) == clock.now + KEPT
    clock.skip(KEPT / 1000 - 1)
    assert statuses(table, 1) == [503]
    clock.skip(0.001)
    assert statuses(table, 1) == [429]
    clock.skip(1)
    assert statuses(table, 1) == [200]


def test_only_so_many_faults_may_wait(api, redis, table, arm):
    for _ in range(MOST_WAITING // 100):
        arm("unavailable", times=100, operation="listEvents")
    games = set(redis.client.keys("*:game:*"))
    for refused in (add_fault(api, "slow"), set_up(api, "the next request is rate limited")):
        assert (code(refused), str(MOST_WAITING) in refused.text) == ("sandbox_limit", True)
    assert set(redis.client.keys("*:game:*")) <= games
    assert code(table.get("/events")) == "unavailable"
    arm("rate_limited")
    assert statuses(table, 2) == [429, 200]


@pytest.mark.parametrize(
    ("fields", "refusal", "named"),
    [
        ({"fault": "fire"}, "invalid_request", "lost_reply"),
        ({"fault": None}, "invalid_request", "fault"),
        ({"times": 0}, "invalid_request", "times"),
        ({"times": 101}, "invalid_request", "100"),
        ({"seconds": 60.001}, "invalid_request", "60"),
        ({"seconds": -1}, "invalid_request", "seconds"),
        ({"operation": "fly"}, "unknown_operation", "submitPlay"),
        ({"operation": "createGame"}, "unknown_operation", "With `game_id`"),
        ({"operation": "autoplay"}, "unknown_operation", "submitPlay"),
        ({"operation": "submitPlay", "game_id": None}, "unknown_operation", "Without `game_id`"),
        ({"operation": "getHealth", "game_id": None}, "unknown_operation", "createGame"),
        ({"game_id": "0" + "a" * 34}, "not_found", "game"),
        ({"game_id": "}:*"}, "not_found", "not a game's id"),
        ({"game_id": " "}, "not_found", "not a game's id"),
    ],
)
def test_a_fault_that_cannot_be_is_refused_by_its_cause(api, redis, table, fields, refusal, named):
    refused = add_fault(api, **{"fault": "slow", "game_id": table.id} | fields)
    assert (code(refused), named in refused.json()["detail"]) == (refusal, True), refused.text
    assert not keys_of_faults(redis)


def test_dropped_streams_end_everywhere_and_miss_nothing(api, table):
    near, bystander, before = table.through(api), frozen(api), table.view()
    version = before["version"]
    with (
        near.stream(table.host) as here,
        table.stream(table.tokens[0], view="false") as there,
        bystander.stream(bystander.host) as elsewhere,
    ):
        assert [next(messages).id for messages in (here, there)] == [version] * 2
        next_view(elsewhere)
        ok(drop_streams(near), 204)
        for messages in (here, there):
            last = list(messages)[-1]
            assert (last.comment, last.id, last.retry > 0) == ("reconnect", version, True)
        ok(autoplay(bystander, turns=1))
        assert next_view(elsewhere)["round"]["turn"] == 1

    assert table.view() == before
    ok(table.play(0, "AS", end_turn=False))
    with table.stream(last_event_id=version) as messages:
        ok(table.play(0, "2S", end_turn=False))
        events = (message.id for message in messages if message.is_event)
        assert [next(events), next(events)] == [version + 1, version + 2]


def test_a_long_poll_is_answered_when_the_streams_are_dropped(api, table):
    before = table.view()
    with ThreadPoolExecutor() as pool:
        query = {"after_version": before["version"], "wait": 25}
        poll = pool.submit(table.get, auth=table.host, **query)
        wait_for_readers(table.api, 1)
        ok(drop_streams(table.through(api)), 204)
    assert ok(poll.result()) == before


def test_a_repeat_drops_no_later_stream(table):
    once = new_key()
    ok(drop_streams(table, once=once), 204)
    with table.stream() as messages:
        version = next_view(messages)["version"]
        assert is_repeat(drop_streams(table, once=once))
        for card in ("AS", "2S"):
            ok(table.play(0, card, end_turn=False))
            assert next_view(messages)["version"] == (version := version + 1)
