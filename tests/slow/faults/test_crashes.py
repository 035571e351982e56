"""Processes die and replies are lost, and the event logs still equal the acknowledged plays."""

import pytest

from tests.support.client import HUMAN, Api, code, new_key, next_view, ok
from tests.support.crowd import Crowd
from tests.support.cutter import Cutter, commits_in, is_accepted_post
from tests.support.notation import QUICK_DEAL
from tests.support.receiver import DEFAULT_TYPES, owed, webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, is_running
from tests.support.topologies import Cluster
from tests.support.waiting import wait_until


def test_tables_play_on_while_an_instance_a_worker_and_redis_are_killed(servers, receiver):
    redis = servers.redis()
    first, second = (
        servers.instance(redis, webhooks=webhooks(receiver.endpoint())) for _ in range(2)
    )
    crowd = servers.run(Crowd([first.api, second.api], tables=4))
    crowd.watch_clock_game()
    crowd.play_on()

    first.kill()
    crowd.wait_until(lambda: crowd.seen["lost"], "a request to be lost")
    crowd.play_on()
    first.start()
    crowd.play_on()

    (worker,) = second.workers()
    worker.kill()
    wait_until(lambda: not is_running(worker) and second.answers(), "a new worker", seconds=60)
    crowd.play_on()

    for _ in range(3):
        before = crowd.seen["unavailable"]
        redis.kill()
        crowd.wait_until(lambda before=before: crowd.seen["unavailable"] > before, "a 503")
        redis.start()
        crowd.play_on()

    crowd.finish()
    for game in crowd.games:
        receiver.wait_for(game, owed(game.log, DEFAULT_TYPES))


@pytest.fixture(params=["server", "cluster"])
def cut_redis(request, servers):
    """A Redis URL, and the Cutter proxies that it leads through."""
    if request.param == "cluster":
        cluster = Cluster(servers, cut=True)
        return cluster.url, cluster.cutters
    cutter = servers.run(Cutter(servers.redis().port, commits_in))
    return f"redis://127.0.0.1:{cutter.port}", [cutter]


def test_a_commit_whose_reply_is_lost_is_not_sent_again(servers, cut_redis):
    url, cutters = cut_redis
    table = servers.instance(redis_url=url).api.create(first_deal=QUICK_DEAL)
    version, key = table.view()["version"], new_key()
    for cutter in cutters:
        cutter.every = 1

    assert code(table.play(0, "AS", key, end_turn=False)) == "unavailable"

    assert sum(cutter.cuts for cutter in cutters) == 1
    repeat = table.play(0, "AS", key, end_turn=False)
    assert ok(repeat)["version"] == version + 1
    assert repeat.headers["Idempotency-Replayed"] == "true"


def test_tables_play_on_while_replies_from_redis_are_cut(servers, cut_redis):
    url, cutters = cut_redis
    apis = [servers.instance(redis_url=url).api for _ in range(2)]
    for cutter in cutters:
        cutter.every = 3
    crowd = servers.run(Crowd(apis))
    crowd.play_on(10)
    crowd.finish()

    assert sum(cutter.cuts for cutter in cutters) >= crowd.seen["replayed"] >= 5
    assert crowd.seen["unavailable"] >= crowd.seen["replayed"]


def test_tables_play_on_while_replies_to_clients_are_cut(servers):
    redis = servers.redis()
    cutters = [
        servers.run(Cutter(servers.instance(redis).port, is_accepted_post, every=3))
        for _ in range(2)
    ]
    first, second = (Api(f"http://127.0.0.1:{cutter.port}") for cutter in cutters)
    with first, second:
        crowd = servers.run(Crowd([first, second]))
        crowd.play_on(10)
        crowd.finish()

    assert crowd.seen["lost"] >= sum(cutter.cuts for cutter in cutters) >= 10
    assert crowd.seen["replayed"] >= 5


def test_a_game_that_redis_sets_back_is_whole_and_plays_on(servers, receiver):
    """A restart from an older snapshot loses commits just as a failover can."""
    redis = servers.redis(appendonly="no")
    endpoint = receiver.endpoint(types=["cards_played"])
    api = servers.instance(redis, webhooks=webhooks(endpoint), allow_volatile_redis=True).api
    table = api.create([HUMAN] * 4, KEY, LONG_CLOCK, first_deal=QUICK_DEAL)
    saved = table.view(0)
    redis.client.save()
    lost = ok(table.play(0, "AS", end_turn=False))
    wait_until(lambda: receiver.accepted, "the webhook of the play")

    redis.kill()
    redis.start()
    wait_until(lambda: api.get("/readyz").is_success, "the service to reconnect")

    assert table.view(0) == saved
    with table.stream(table.tokens[0], lost["version"]) as messages:
        assert next_view(messages) == saved
    assert ok(table.play(0, "2S", end_turn=False))["version"] == lost["version"]
    wait_until(lambda: len(receiver.accepted) == 2, "the webhook of the second play")
    assert [event["cards"][0]["card"] for event in receiver.events_of(table)] == ["AS", "2S"]
