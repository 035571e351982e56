"""Turn clocks and games of bots, which move with no request."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rednines.store.keys import Queue
from tests.support.client import BOT, HUMAN, code, ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.notation import QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.timeouts import timeouts
from tests.support.waiting import wait_until


def test_clocks_fire_once_and_on_time_after_their_instance_has_stopped(servers, redis, clock):
    doomed, survivor, _third = (servers.instance(redis) for _ in range(3))
    started = clock.now
    tables = [doomed.api.create(options={"turn_seconds": seconds}) for seconds in (20, 30, 40)]
    doomed.stop()
    tables = [table.through(survivor.api) for table in tables]

    clock.advance(19.999)
    assert not any(map(timeouts, tables))
    clock.advance(20.001)

    fired = [[one.at - started for one in timeouts(table)] for table in tables]
    assert fired == [[20_000, 40_000], [30_000], [40_000]]
    assert all(one.at == one.deadline for table in tables for one in timeouts(table))


def test_a_clock_that_a_dead_worker_had_claimed_fires_when_the_lease_ends(instance, api, clock):
    table, store = api.create(options={"turn_seconds": 60}), instance.service.store
    clock.skip(60)
    claimed = store.queues.claim(Queue.CLOCKS, store.keys.of_game(table.id), clock.now, 3000, 1)
    assert claimed.members == [table.id]

    clock.advance(10)

    assert [one.at for one in timeouts(table)] == [claimed.until]


@pytest.mark.parametrize("seconds", [60, -60])
def test_an_instance_with_a_wrong_clock_warns_and_goes_by_that_of_redis(
    servers, redis, clock, seconds
):
    wrong, right = servers.instance(redis), servers.instance(redis)
    wrong.service.clock.error = seconds * 1000
    started = clock.now
    slow = [one.api.create(options={"turn_seconds": 55}) for one in (wrong, right)]
    fast = [one.api.create(options={"turn_seconds": 2}) for one in (wrong, right)]
    for table in slow:
        assert millis(table.created["game"]["round"]["deadline"]) == started + 55_000
    assert millis(wrong.api.get("/healthz").headers["X-Service-Time"]) == started
    right.stop()

    slow, fast = ([table.through(wrong.api) for table in tables] for tables in (slow, fast))
    clock.advance(2)
    assert [[one.at for one in timeouts(table)] for table in fast] == [[started + 2000]] * 2
    assert not any(map(timeouts, slow))
    # The log has the lines of both instances.
    (warning,) = (json.loads(line) for line in wrong.log.splitlines() if "seconds_ahead" in line)
    assert (warning["level"], warning["seconds_ahead"]) == ("warning", seconds)


@pytest.mark.parametrize("winner", ["play", "timeout"])
def test_a_play_that_races_its_own_timeout_has_one_outcome(
    servers, redis, clock, monkeypatch, winner
):
    serving, timing = servers.instance(redis), servers.instance(redis)
    table = serving.api.create(options={"turn_seconds": 60}, first_deal=QUICK_DEAL)
    answers = []

    def play():
        answers.append(table.play(0, "KS", end_turn=False, expected_version=4))

    def time_out():
        timing.run_jobs(Queue.CLOCKS)

    loser, lose, win = (timing, time_out, play) if winner == "play" else (serving, play, time_out)
    games = loser.service.store.games

    def commit_second(*arguments):
        monkeypatch.undo()
        win()
        return games.commit(*arguments)

    clock.skip(60)
    monkeypatch.setattr(games, "commit", commit_second)
    lose()

    (response,), after = answers, table.events()[4:6]
    assert metric(loser.api, "commit_conflicts_total") == 1
    if winner == "play":
        ok(response)
        assert after[0]["cards"][0]["card"] == "KS"
    else:
        assert code(response) == "stale_version"
        assert [after[0]["type"], after[1]["cards"][0]["card"]] == ["timed_out", "AS"]


def test_a_bot_with_a_delay_plays_when_the_delay_is_over(api, clock):
    table = api.create(
        [BOT, HUMAN, HUMAN, HUMAN], None, {"bot_delay_ms": 500}, first_deal=QUICK_DEAL
    )
    clock.advance(0.499)
    assert table.story(4) == []
    clock.advance(0.001)
    assert table.story(4)[0].startswith("cards_played 0")


def test_games_of_bots_run_to_their_end_while_people_are_served(api, clock):
    bots = [api.create([{"kind": "bot"}] * 16, options={"rounds": 4}, seed=n * 64) for n in "ab"]
    with ThreadPoolExecutor(1) as pool:
        jobs = pool.submit(clock.run_jobs)
        wait_until(lambda: bots[0].view()["version"] > bots[0].created["game"]["version"])
        # This game and the bots take turns at Redis, and the bots need far more round trips.
        quick_game(api)
        assert [table.view()["status"] for table in bots] == ["playing"] * 2
        jobs.result()
    assert [table.view()["status"] for table in bots] == ["finished"] * 2
    assert metric(api, "games_total", stage="finished") == 3
