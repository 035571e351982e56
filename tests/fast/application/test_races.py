"""Two instances decide from the same version of a game, and each in turn gets to commit first."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.client import BOT, HUMAN, code, ok
from tests.support.gate import Gate
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL


class Side:
    """An instance that reaches Redis through a Gate, which can block one of its commits."""

    def __init__(self, servers, redis):
        self.gate = servers.run(Gate(redis.port))
        self.instance = servers.instance(redis, redis_url=self.gate.url)
        self.api = self.instance.api

    def lost_races(self):
        return metric(self.api, "commit_conflicts_total")


@pytest.fixture
def sides(servers, redis):
    """Two instances.

    Only the first runs jobs, so a test knows which gate a job's commit reaches.
    """
    return Side(servers, redis), Side(servers, redis)


@pytest.fixture
def create(sides):
    def create(seats, **options):
        return sides[1].api.create(seats, options=options, first_deal=QUICK_DEAL)

    return create


@contextmanager
def race(winner, loser):
    """Wait until both commits are blocked, and release the winner's first. Check the other lost."""
    with ThreadPoolExecutor() as pool:
        yield pool
        winner.gate.wait_for_commit()
        loser.gate.wait_for_commit()
        winner.gate.open()
        loser.gate.open()
    assert (winner.lost_races(), loser.lost_races()) == (0, 1)


def against_a_job(sides, request_wins, job_event, request_event, request):
    """Race a request against a job that is about to commit, and return the request's answer."""
    jobs, requests = sides
    jobs.gate.hold(job_event)
    requests.gate.hold(request_event)
    with race(*(sides[::-1] if request_wins else sides)) as pool:
        work = pool.submit(jobs.instance.run_jobs)
        jobs.gate.wait_for_commit()
        answer = pool.submit(request)
    work.result()
    return ok(answer.result())


@pytest.mark.parametrize("pause_wins", [True, False])
def test_a_pause_against_a_timeout(sides, create, clock, pause_wins):
    table = create([HUMAN] * 4, turn_seconds=2)
    clock.skip(2)
    game = against_a_job(
        sides, pause_wins, "timed_out", "hold_started", lambda: table.post("/pause", table.host)
    )
    timeout = ["timed_out 0", "cards_played 0", "round_ended", "round_started", "turn_started 1"]
    assert table.story(4) == [*timeout * (not pause_wins), "hold_started host paused"]
    assert (game["seats"][0]["timeouts"], game) == (int(not pause_wins), table.view())


@pytest.mark.parametrize("abort_wins", [True, False])
def test_an_abort_against_the_last_play(sides, create, abort_wins):
    table = create([HUMAN] * 4, rounds=1)
    sides[0].gate.hold("game_finished")
    sides[1].gate.hold("game_abandoned")
    with race(*(sides[::-1] if abort_wins else sides)) as pool:
        play = pool.submit(table.through(sides[0].api).play, 0, OUT_IN_ONE)
        abort = pool.submit(table.post, "/abort", table.host)
    won, lost = (abort, play) if abort_wins else (play, abort)
    game = ok(won.result())
    assert code(lost.result()) == "game_not_playing"
    if abort_wins:
        assert (table.story(4), game["winners"]) == (["game_abandoned host aborted"], [])
    else:
        assert table.story(4) == ["cards_played 0", "round_ended", "game_finished"]
        assert (game["winners"], table.view()["end_reason"]) == ([0], "completed")


@pytest.mark.parametrize("ready_wins", [True, False])
def test_the_last_ready_against_the_end_of_a_break(sides, create, clock, ready_wins):
    table = create([HUMAN, HUMAN, BOT, BOT], break_seconds=2)
    ok(table.play(0, OUT_IN_ONE))
    table.ready(0)
    clock.skip(2)
    game = against_a_job(
        sides, ready_wins, "hold_ended", "hold_ended", lambda: table.post("/ready", table.tokens[1])
    )
    ending = [*["seat_ready 1"] * ready_wins, "hold_ended", "turn_started 1"]
    assert table.story(7) == ["hold_started break", "seat_ready 0", *ending]
    assert (game["hold"], game) == (None, table.view(1))
    assert not any(seat["ready"] for seat in game["seats"])


@pytest.mark.parametrize("back_wins", [True, False])
def test_coming_back_against_the_seats_automatic_turn(sides, create, clock, back_wins):
    table = create([HUMAN] * 4, bot_delay_ms=100)
    table.manage("/seats/0/away")
    clock.skip(0.1)
    game = against_a_job(
        sides,
        back_wins,
        "cards_played",
        "seat_back",
        lambda: table.post("/seats/0/back", table.tokens[0]),
    )
    if back_wins:
        assert table.story(5)[0] == "seat_back 0"
        assert (len(game["you"]["hand"]), game["round"]["pile"]) == (13, [])
        assert game["you"]["playable"]
    else:
        turn = ["cards_played 0", "round_ended", "round_started", "turn_started 1"]
        assert table.story(5) == [*turn, "seat_back 0"]
    assert (game["seats"][0]["away_turns"], game) == (int(not back_wins), table.view(0))
