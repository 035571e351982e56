"""Turn clocks and games of bots, which move with no request."""

import random
import time
from datetime import datetime

from tests.support.client import BOT, HUMAN, at_once, code, ok
from tests.support.metrics import metric
from tests.support.notation import QUICK_DEAL
from tests.support.waiting import wait_until


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def timeouts(table):
    return [event for event in table.events() if event["type"] == "timed_out"]


def test_a_clock_fires_once_and_on_time_after_its_instance_is_killed(servers):
    redis = servers.redis()
    doomed, survivor, _third = (servers.instance(redis) for _ in range(3))
    table = doomed.api.create(options={"turn_seconds": 2}, seed="00" * 32)
    game = table.take_turn()
    doomed.kill()

    table = table.through(survivor.api)
    with table.stream(after=game["version"], view=False) as messages:
        event = next(message.data for message in messages if message.is_event)
    assert (event["type"], event["seat"]) == ("timed_out", game["round"]["turn"])
    assert 0 <= moment(event["at"]) - moment(game["round"]["deadline"]) < 1
    second = wait_until(lambda: timeouts(table)[1:], "the next timeout")[0]
    assert moment(second["at"]) - moment(event["at"]) >= 2


def test_a_play_that_races_its_own_timeout_has_one_outcome(api, other_api):
    chance = random.Random(1)
    offsets = [chance.uniform(-0.05, 0.3) for _ in range(24)]

    def race(number):
        table = (api, other_api)[number % 2].create(
            options={"turn_seconds": 1}, first_deal=QUICK_DEAL
        )
        game = table.created["game"]
        # The one way to aim at a deadline is to sleep until it.
        time.sleep(max(0, moment(game["round"]["deadline"]) + offsets[number] - time.time()))
        response = table.play(0, "KS", end_turn=False, expected_version=4)
        after = table.events()[4:6]
        ok(table.api.delete(table.path, auth=table.host), 204)
        return response, after

    for response, after in at_once(len(offsets), race):
        if response.is_success:
            assert after[0]["cards"][0]["card"] == "KS"
        else:
            assert code(response) == "stale_version"
            assert [after[0]["type"], after[1]["cards"][0]["card"]] == ["timed_out", "AS"]


def test_after_an_outage_a_game_times_out_one_turn(servers):
    redis = servers.redis()
    instances = [servers.instance(redis) for _ in range(2)]
    table = instances[0].api.create(options={"turn_seconds": 2})
    at_once(2, lambda n: instances[n].kill())
    deadline = moment(table.created["game"]["round"]["deadline"])
    wait_until(lambda: time.time() > deadline + 4.5, "three deadlines to go by")
    at_once(2, lambda n: instances[n].start())
    first, second = wait_until(lambda: len(found := timeouts(table)) > 1 and found[:2], "timeouts")
    assert moment(second["at"]) - moment(first["at"]) >= 2


def test_games_of_bots_run_to_their_end_while_people_are_served(servers):
    api = servers.instance(servers.redis()).api
    bots = [api.create([{"kind": "bot"}] * 16) for _ in range(8)]
    person = api.create([HUMAN, BOT, BOT, BOT], options={"rounds": 1})
    assert person.finish()["status"] == "finished"
    assert [table.view()["status"] for table in bots] == ["playing"] * 8
    wait_until(lambda: metric(api, "games_total", stage="finished") == 9, "the bots", seconds=120)
    assert [table.view()["status"] for table in bots] == ["finished"] * 8
