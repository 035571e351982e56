"""Two instances decide from the same version of a game, and each in turn gets to commit first."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.client import BOT, HUMAN, code, ok
from tests.support.gate import Gate
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import WITHOUT_JOBS
from tests.support.waiting import wait_until


class Side:
    """An instance behind a gate."""

    def __init__(self, servers, redis, **settings):
        self.gate = servers.run(Gate(redis.port))
        self.api = servers.instance(redis_url=self.gate.url, **settings).api

    def lost_races(self):
        return metric(self.api, "commit_conflicts_total")


@pytest.fixture(scope="module")
def sides(shared_servers):
    """Only the first runs jobs, so a test knows which gate a job's commit comes to."""
    redis = shared_servers.redis()
    return Side(shared_servers, redis), Side(shared_servers, redis, command=WITHOUT_JOBS)


@pytest.fixture
def create(sides):
    tables = []

    def create(seats, **options):
        tables.append(sides[1].api.create(seats, options=options, first_deal=QUICK_DEAL))
        return tables[-1]

    yield create
    for table in tables:
        ok(table.send("DELETE", "", table.host), 204)


@contextmanager
def race(winner, loser):
    """Once both commits are held, let them through in order. The loser's must really lose."""
    lost = loser.lost_races()
    with ThreadPoolExecutor() as pool:
        yield pool
        winner.gate.wait_for_commit()
        loser.gate.wait_for_commit()
        winner.gate.open()
        loser.gate.open()
    wait_until(lambda: loser.lost_races() == lost + 1, "the loser to lose")


def against_a_job(sides, request_wins, job_event, request_event, set_up, request):
    """The table that `set_up` makes, and the answer to the request."""
    jobs, requests = sides
    jobs.gate.hold(job_event)
    requests.gate.hold(request_event)
    with race(*(sides[::-1] if request_wins else sides)) as pool:
        table = set_up()
        jobs.gate.wait_for_commit()
        answer = pool.submit(request, table)
    return table, ok(answer.result())


@pytest.mark.parametrize("pause_wins", [True, False])
def test_a_pause_against_a_timeout(sides, create, pause_wins):
    table, game = against_a_job(
        sides,
        pause_wins,
        "timed_out",
        "hold_started",
        lambda: create([HUMAN] * 4, turn_seconds=2),
        lambda table: table.post("/pause", table.host),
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
def test_the_last_ready_against_the_end_of_a_break(sides, create, ready_wins):
    def in_a_break():
        table = create([HUMAN, HUMAN, BOT, BOT], break_seconds=2)
        ok(table.play(0, OUT_IN_ONE))
        table.ready(0)
        return table

    table, game = against_a_job(
        sides,
        ready_wins,
        "hold_ended",
        "hold_ended",
        in_a_break,
        lambda table: table.post("/ready", table.tokens[1]),
    )
    ending = [*["seat_ready 1"] * ready_wins, "hold_ended", "turn_started 1"]
    assert table.story(7) == ["hold_started break", "seat_ready 0", *ending]
    assert (game["hold"], game) == (None, table.view(1))
    assert not any(seat["ready"] for seat in game["seats"])


@pytest.mark.parametrize("back_wins", [True, False])
def test_coming_back_against_the_seats_automatic_turn(sides, create, back_wins):
    def away_on_turn():
        table = create([HUMAN] * 4, bot_delay_ms=100)
        table.manage("/seats/0/away")
        return table

    table, game = against_a_job(
        sides,
        back_wins,
        "cards_played",
        "seat_back",
        away_on_turn,
        lambda table: table.post("/seats/0/back", table.tokens[0]),
    )
    if back_wins:
        assert table.story(5)[0] == "seat_back 0"
        assert (len(game["you"]["hand"]), game["round"]["pile"]) == (13, [])
        assert game["you"]["playable"]
    else:
        turn = ["cards_played 0", "round_ended", "round_started", "turn_started 1"]
        assert table.story(5) == [*turn, "seat_back 0"]
    assert (game["seats"][0]["away_turns"], game) == (int(not back_wins), table.view(0))
