import time

import pytest

from tests.support.client import ok
from tests.support.crowd import HUMANS, Crowd
from tests.support.metrics import metric
from tests.support.receiver import ALL_TYPES, owed, webhooks
from tests.support.servers import KEY, rednines
from tests.support.topologies import PASSWORD, SentinelGroup, frozen
from tests.support.waiting import wait_until


@pytest.mark.samples
def test_whole_games_run_across_a_failover_under_the_documented_acl(servers, tls, receiver):
    group = SentinelGroup(servers, tls, down_after=3000)
    settings = {"webhooks": webhooks(receiver.endpoint(types=ALL_TYPES)), "rate_limits": "on"}
    instances = [servers.instance(redis_url=group.url, **settings) for _ in range(2)]
    workers = [instance.workers() for instance in instances]
    crowd = servers.run(Crowd([instance.api for instance in instances]))
    crowd.watch_clock_game()
    crowd.play_on()

    group.sentinels[0].kill()
    assert not _refused(group.master)
    group.master.kill_with_nothing_unreplicated(group.replica)
    wait_until(group.replica.is_master, "the replica to take over", seconds=90)
    crowd.play_on()

    crowd.finish()
    assert crowd.seen["unavailable"]
    assert [instance.workers() for instance in instances] == workers
    for game in crowd.games:
        receiver.wait_for(game, owed(game.log, ALL_TYPES, [0] if game.has_clock else HUMANS))
    api = instances[0].api
    assert metric(api, "stored_games") == len(crowd.games)
    assert rednines("webhooks", redis_url=group.url).stdout == "No delivery has failed.\n"
    for game in crowd.games:
        ok(api.delete(game.path, auth=KEY), 204)
    assert not _refused(group.replica, *group.sentinels[1:])
    assert not any(PASSWORD in instance.log for instance in instances)


def test_a_planned_failover_moves_plays_and_streams_off_a_master_that_lives_on(servers):
    group = SentinelGroup(servers)
    api = servers.instance(redis_url=group.url).api
    table = api.create()

    with table.stream(table.host, view="false") as messages:
        # A stream reads its game when it has subscribed. That read must be over before the pause,
        # or it could share a batch with a job's write, wait with it, and end the stream.
        wait_until(lambda: group.master.client.pubsub_channels("*game*"), "the subscription")
        played = table.take_turn()
        assert any(message.id == played["version"] for message in messages)
        group.master.do("CLIENT", "PAUSE", 60_000, "WRITE")
        wait_until(group.fail_over, "Sentinel to accept the failover")
        wait_until(lambda: group.replica.client.pubsub_channels("*game*"), "the stream to move")
        played = table.take_turn()
        assert any(message.id == played["version"] for message in messages)
    assert group.replica.is_master()
    assert table.finish()["status"] == "finished"


def test_games_go_on_without_the_sentinels_and_a_worker_needs_only_one(servers):
    group = SentinelGroup(servers)
    with frozen(group.sentinels[0]):
        instance = servers.instance(redis_url=group.url)
        table = instance.api.create(options={"rounds": 1})
        with frozen(*group.sentinels[1:]):
            wait_until(lambda: "no Sentinel names" in instance.log, "the worker to notice")
            assert table.finish()["status"] == "finished"


def test_workers_follow_the_majority_through_a_network_split(network, servers):
    """The first Sentinel of the URL is cut off with the old master, and the service sees both."""
    group = SentinelGroup(servers, down_after=2000, apart=True)
    stale, *majority = group.sentinels
    url = group.url.removesuffix("/2")  # The test's own clients look in database 0.
    api = servers.instance(redis_url=url).api
    table = api.create(options={"rounds": 1})
    wait_until(lambda: group.replica.client.keys(f"*{table.id}"), "the game to be replicated")

    with table.stream(table.host, view="false") as messages:
        next(messages)
        network.split([group.master, stale], [group.replica, *majority])
        wait_until(
            lambda: all(group.named_by(one) is group.replica for one in majority),
            "the failover",
            seconds=90,
        )
        wait_until(lambda: group.replica.client.pubsub_channels("*game*"), "the stream to move")
        played = table.take_turn()
        assert any(message.id == played["version"] for message in messages)
    newcomer = servers.instance(redis_url=url).api
    made = [one.create().id for one in (api, newcomer)]
    assert group.named_by(stale) is group.master
    assert group.master.is_master()
    for game_id in made:
        assert group.replica.client.keys(f"*{game_id}")
        assert not group.master.client.keys(f"*{game_id}")

    # The one Sentinel that still answers is the stale one.
    with frozen(*majority):
        # Long enough for several polls of the Sentinels, each of which waits 0.5 s for the frozen
        # ones.
        until = time.monotonic() + 2
        while time.monotonic() < until:
            assert group.replica.client.keys(f"*{api.create().id}")

    network.split([stale], [*group.nodes, *majority])
    group.master.do("REPLICAOF", group.replica.host, group.replica.port)
    assert table.finish()["status"] == "finished"
    assert group.named_by(stale) is group.master


def _refused(*nodes):
    return {refusal["object"] for node in nodes for refusal in node.refusals()}
