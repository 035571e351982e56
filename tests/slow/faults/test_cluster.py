from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from redis import RedisCluster, RedisError
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from rednines.store.health import find_faults
from rednines.store.keys import TAGS, Keys, Queue
from tests.support.client import at_once, code, new_key, ok
from tests.support.crowd import HUMANS, Crowd
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.receiver import ALL_TYPES, Receiver, owed, webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.support.topologies import PASSWORD, SHARD_SLOTS, SLOTS, Cluster, frozen
from tests.support.waiting import wait_until


def test_whole_games_run_while_slots_move_and_a_master_fails(servers, tls, receiver):
    cluster = Cluster(servers, tls, node_timeout=5000)
    settings = {"webhooks": webhooks(receiver.endpoint(types=ALL_TYPES)), "rate_limits": "on"}
    apis = [servers.instance(redis_url=cluster.url, **settings).api for _ in range(2)]
    doomed = cluster.masters[0]
    replica = cluster.add_replica(doomed)
    crowd = servers.run(Crowd(apis))
    clock_game = crowd.watch_clock_game()
    crowd.play_on()

    owners = {slot: slot * 3 // 16384 for slot in SHARD_SLOTS}
    keys_moved = 0
    for slot in SHARD_SLOTS * 2:
        source, owners[slot] = cluster.masters[owners[slot]], (owners[slot] + 1) % 3
        with cluster.moving(slot, source, cluster.masters[owners[slot]]) as move:
            while move(1):
                keys_moved += 1
        crowd.play_on(1)
    assert keys_moved >= 20
    assert cluster.errors("MOVED") >= 32

    # So that the master that fails has a game to lose.
    source, slot = cluster.holder_of(clock_game)
    if source is not doomed:
        with cluster.moving(slot, source, doomed):
            pass
    assert not doomed.refusals()
    doomed.kill_with_nothing_unreplicated(replica)
    wait_until(replica.is_master, "the replica to take over", seconds=90)
    crowd.play_on()

    crowd.finish()
    for game in crowd.games:
        receiver.wait_for(game, owed(game.log, ALL_TYPES, [0] if game.has_clock else HUMANS))
    for game in crowd.games:
        ok(apis[0].delete(game.path, auth=KEY), 204)
    assert not [refusal for node in cluster.nodes[1:] for refusal in node.refusals()]
    print(f"{keys_moved} keys moved")


def test_a_play_waits_for_its_slot_to_finish_moving(servers):
    cluster = Cluster(servers)
    api = servers.instance(redis_url=cluster.url, secret_key=None).api
    table = api.create(key=KEY, options=LONG_CLOCK, first_deal=QUICK_DEAL)
    source, slot = cluster.holder_of(table)
    target = next(node for node in cluster.masters if node is not source)
    before, events, key = table.view(0), table.events(), new_key()
    shard = Keys("rednines").of_game(table.id)

    with ThreadPoolExecutor() as pool:
        with cluster.moving(slot, source, target) as move:
            # By name, since Valkey lists a slot's keys in another order each time.
            move(keys=[shard.index])
            assert table.view(0) == before
            assert code(table.play(0, "AS", key, end_turn=False)) == "unavailable"
            move(keys=[shard.events(table.id)])  # Now the game itself is on two nodes.
            assert code(table.get(auth=table.tokens[0])) == "unavailable"
            while move(100):
                pass
            assert (table.view(0), table.events()) == (before, events)
            assert cluster.errors("ASK")
            refused = cluster.errors("TRYAGAIN")
            play = pool.submit(table.play, 0, "AS", key, end_turn=False)
            wait_until(lambda: cluster.errors("TRYAGAIN") > refused, "the play to wait")
        # On a slow machine, the slot's move may take longer than a play is allowed to wait.
        answer = (
            play.result() if play.result().is_success else table.play(0, "AS", key, end_turn=False)
        )
        assert "Idempotency-Replayed" not in answer.headers
        assert ok(answer)["version"] > before["version"]
    assert cluster.holder_of(table) == (target, slot)
    with table.stream(table.host, before["version"]) as messages:
        assert next(one for one in messages if one.is_event).data["type"] == "cards_played"


def test_a_command_that_meets_a_removed_node_goes_on_to_another(servers):
    """No service runs here, since its jobs would usually reach the removed node first."""
    cluster = Cluster(servers)
    singly, together = client_for(cluster.url), client_for(cluster.url)
    counts = [("INCR", shard.index) for shard in Keys("rednines").shards]
    assert [singly.call(*count) for count in counts] == [1] * 16
    assert together.call_each(counts) == [2] * 16

    cluster.remove(leaving := cluster.masters[0], heir=cluster.masters[1])

    assert [singly.call(*count) for count in counts] == [3] * 16
    assert together.call_each(counts) == [4] * 16
    assert leaving.client.info("errorstats")["errorstat_CLUSTERDOWN"]["count"] >= 2


def test_a_master_that_has_just_become_a_replica_is_no_fault_of_the_set_up(servers):
    cluster = Cluster(servers)
    former, client = cluster.masters[0], client_for(cluster.url)
    heir = cluster.add_replica(former)
    assert find_faults(client, Keys("rednines"), False) == []

    heir.do("CLUSTER", "FAILOVER", "TAKEOVER")
    wait_until(lambda: not former.is_master(), "the master to step down", seconds=60)
    former.do("CONFIG", "SET", "appendonly", "no")  # A replica needs no file of its own.

    assert find_faults(client, Keys("rednines"), False) == []


def test_a_master_that_is_still_loading_its_file_is_not_said_to_have_none(servers):
    cluster = Cluster(servers)
    client, loading = client_for(cluster.url), cluster.masters[-1]
    assert find_faults(client, Keys("rednines"), False) == []
    tag = next(tag for tag in TAGS if cluster.slot_of(tag) >= SLOTS * 2 // 3)
    with loading.client.pipeline(transaction=False) as writes:
        for number in range(100_000):
            writes.set(f"{{{tag}}}:{number}", "")
        writes.execute()

    loading.kill()
    loading.command += ["--key-load-delay", "200"]
    loading.answers = lambda: _is_loading(loading)
    loading.start()
    wait_until(lambda: any(info.get("loading") for info in client.server_infos()), "its INFO")

    assert find_faults(client, Keys("rednines"), False) == []
    loading.kill()


def _is_loading(node):
    with suppress(RedisError):
        return node.client.info()["loading"]


def test_a_cluster_that_is_down_is_asked_only_once(servers):
    """Trying each node in turn would add load, and a wait for the node that hangs."""
    cluster = Cluster(servers)
    client, shard = client_for(cluster.url), Keys("rednines").shards[0]
    assert client.call("EXISTS", shard.index) == 0
    for node in cluster.masters:
        node.do("CLUSTER", "RESET")

    for asking in (client, client, client_for(cluster.url)):
        with pytest.raises(Unavailable, match="CLUSTERDOWN"):
            asking.call("INCR", shard.index)
        assert cluster.errors("CLUSTERDOWN") == 1
    assert client.server_infos()


def test_a_lost_reply_runs_a_command_once_though_redis_pys_pipeline_would_run_it_again(servers):
    cluster, key = Cluster(servers, cut=True), Keys("rednines").shards[0].index
    ours, cutter = client_for(cluster.url), cluster.cutters[0]
    stock = RedisCluster("127.0.0.1", cutter.port, retry=Retry(NoBackoff(), 0), protocol=2)
    push = ("RPUSH", key, '"games":[')  # The Cutter counts this as a commit.

    def runs(send):
        cluster.masters[0].client.delete(key)
        cutter.every = 1
        with pytest.raises((Unavailable, RedisError)):
            send()
        cutter.every = 0
        return cluster.masters[0].client.llen(key)

    assert runs(lambda: ours.call_each([push])) == 1
    assert runs(lambda: stock.pipeline().execute_command(*push).execute()) == 2


def test_redis_pys_cluster_cannot_start_under_the_documented_acl_and_ours_can(servers, tls):
    cluster = Cluster(servers, tls)
    login = {"username": "rednines", "password": PASSWORD, "ssl": True, **tls.options}
    with pytest.raises(NoPermissionError, match="command"):
        RedisCluster("127.0.0.1", cluster.masters[0].port, protocol=2, **login)
    assert client_for(cluster.url).call("EXISTS", "rednines:none") == 0


def test_a_master_that_hangs_stops_only_its_own_games(servers):
    cluster = Cluster(servers)
    api = servers.instance(redis_url=cluster.url).api
    hanging, games = cluster.masters[0], {}
    while len(games) < 2:
        table = api.create(options={"rounds": 1})
        games[cluster.holder_of(table)[0] is hanging] = table
    stuck, free = games[True], games[False]

    with frozen(hanging), ThreadPoolExecutor() as pool:
        # More than a worker has connections to one node.
        crush = pool.submit(at_once, 100, lambda _: stuck.get(auth=stuck.host))
        while not crush.done():
            free.take_turn()
        assert {code(answer) for answer in crush.result()} == {"unavailable"}
        assert free.finish()["status"] == "finished"
        ok(api.get("/readyz"))
        late = free.through(servers.instance(redis_url=cluster.url).api)
        wait_until(lambda: late.get(auth=late.host).is_success, "a new worker to find its way")

    wait_until(lambda: stuck.get(auth=stuck.host).is_success, "the master's games to return")


def test_a_script_that_empties_a_key_of_a_moving_slot_is_not_cut_short(servers):
    """Redis would treat the emptied key as moved, and stop the script when it next used the key."""
    cluster = Cluster(servers)
    receivers = [servers.run(Receiver(lambda handler: 500)) for _ in range(2)]
    endpoints = webhooks(receivers[0].endpoint(), receivers[1].endpoint("zenith"))
    api = servers.instance(redis_url=cluster.url, webhooks=endpoints).api
    table = api.create(key=KEY, options={"rounds": 1} | LONG_CLOCK, first_deal=QUICK_DEAL)
    source, slot = cluster.holder_of(table)
    target = next(node for node in cluster.masters if node is not source)
    # A script runs in a migrating slot only if all of its keys exist, so create them, as a busy
    # shard would have.
    shard = Keys("rednines").of_game(table.id)
    others = {shard.queues[queue] for queue in (Queue.CLOCKS, Queue.BOTS, Queue.ARCHIVE)}
    others |= {shard.claimed}
    for key in (*others, shard.presence(table.id)):
        source.client.zadd(key, {"another game": 10**14})
    source.client.hset(shard.alarms.replace("alarms", "status"), "beat_at", 0)

    with cluster.moving(slot, source, target):
        ok(table.play(0, OUT_IN_ONE))
        assert len(ok(api.get("/v1/games?status=finished", auth=KEY))["games"]) == 1
        ok(api.delete(table.path, auth=KEY), 204)
        assert set(map(bytes.decode, source.keys_of_games())) == others
