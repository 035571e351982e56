"""A master is cut off from its replica while games are played on it."""

import time
from threading import Event

from tests.support.client import HUMAN, at_once, code, is_repeat, new_key, next_view, ok
from tests.support.matches import quick_table
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.support.stored import state_of
from tests.support.timeouts import timeouts
from tests.support.topologies import Cluster, Node, SentinelGroup, add_replica
from tests.support.waiting import wait_until

TABLES = 4


def test_a_cluster_loses_nothing_that_it_acknowledged_or_showed(servers, receiver):
    cluster = Cluster(servers, cut=True)
    master = cluster.masters[0]
    replica = cluster.add_replica(master)
    scene = Scene(servers, receiver, cluster.url, master)

    scene.play_through(lambda: scene.end_a_game_after(lambda: cluster.cut_off(master)))
    cluster.fail_over(master, replica)

    scene.check_the_plays()
    scene.check_the_end()


def test_sentinel_loses_nothing_that_it_acknowledged_or_showed(network, servers, receiver):
    group = SentinelGroup(servers, down_after=2000, apart=True)
    scene = Scene(servers, receiver, group.url.removesuffix("/2"), group.master)

    def cut_off():
        network.split([group.master], [group.replica])

    scene.play_through(lambda: scene.end_a_game_after(cut_off))
    group.master.kill()
    wait_until(group.replica.is_master, "the replica to take over", seconds=90)

    scene.check_the_plays()
    scene.check_the_end()


def test_a_failover_that_sentinel_is_asked_for_loses_no_play(servers, receiver):
    """The old master lives on and takes writes, until the workers hear of the new one."""
    group = SentinelGroup(servers)
    scene = Scene(servers, receiver, group.url.removesuffix("/2"), group.master)

    def fail_over():
        wait_until(group.fail_over, "Sentinel to accept the failover")
        wait_until(lambda: all(group.named_by(one) is group.replica for one in group.sentinels))

    scene.play_through(fail_over)
    group.master.kill()

    scene.check_the_plays()


def test_a_time_in_which_no_replica_confirms_costs_no_player_the_turn(servers):
    master = servers.run(Node(servers.folder(), []))
    link = add_replica(servers, master)[1]
    table = servers.instance(master).api.create([HUMAN] * 16, options={"turn_seconds": 2})

    link.replicates.clear()
    began = time.time()
    while time.time() < began + 4:
        assert code(table.api.post("/v1/games", json={"seats": [HUMAN] * 4})) == "unavailable"
    ended = time.time()
    link.replicates.set()

    lost = wait_until(lambda: [one for one in timeouts(table) if one.deadline > began * 1000])
    assert lost[0].at / 1000 > ended + 2 - 0.25  # The service measures it to 250 ms.


class Scene:
    """Two instances, and games that are all on the master which will fail."""

    def __init__(self, servers, receiver, url, master):
        self._receiver, self._master = receiver, master
        settings = {
            "redis_url": url,
            "webhooks": webhooks(receiver.endpoint(types=["game_finished"])),
        }
        self._apis = [servers.instance(**settings).api for _ in range(2)]
        options = {"rounds": 16} | LONG_CLOCK
        self._tables = [
            self._on_the_master(lambda n=n: self._apis[n % 2].create(options=options))
            for n in range(TABLES)
        ]
        self._ending = self._on_the_master(lambda: quick_table(self._apis[0]))
        self._ending_key = new_key()

    def play_through(self, make_trouble):
        """Each table plays until it is refused, and keeps the last view that was acknowledged."""
        under_way, is_over = [Event() for _ in self._tables], Event()

        def play(number):
            if number == TABLES:
                try:
                    assert all(one.wait(60) for one in under_way)
                    return make_trouble()
                finally:
                    is_over.set()
            table = self._tables[number]
            view = table.view()
            while not is_over.is_set():
                seat = view["round"]["turn"]
                answer = table.get(auth=table.tokens[seat])
                if answer.is_success:
                    answer = table.play(seat, answer.json()["you"]["suggested"], new_key())
                if answer.status_code == 503:
                    return None
                table.acknowledged = view = ok(answer)
                if view["version"] > 20:
                    under_way[number].set()
            return None

        at_once(TABLES + 1, play)

    def end_a_game_after(self, cut_off):
        """End a game after `cut_off()`. The master stores the end, but no client may see it."""
        table, before = self._ending, state_of(self._master, self._ending)
        with table.through(self._apis[1]).stream(table.host) as messages:
            next_view(messages)
            cut_off()
            assert code(table.play(0, OUT_IN_ONE, self._ending_key)) == "unavailable"
            assert state_of(self._master, table) != before
            assert [message for message in messages if message.data] == []
        paths = [table.path + tail for tail in ("", "/events", "/record")]
        looks = [(api, path) for api in self._apis for path in (*paths, "/v1/games", "/v1/results")]
        answers = at_once(len(looks), lambda n: looks[n][0].get(looks[n][1], auth=KEY))
        assert {code(answer) for answer in answers} == {"unavailable"}

    def check_the_plays(self):
        for table in self._tables:
            view = ok(_answered(lambda table=table: table.get(auth=table.host)))
            assert view["version"] >= table.acknowledged["version"]
            assert table.take_turn()["version"] > view["version"]

    def check_the_end(self):
        table = self._ending
        assert ok(_answered(lambda: table.get(auth=table.host)))["status"] == "playing"
        assert self._receiver.attempts_for(table) == []
        played = _answered(lambda: table.play(0, OUT_IN_ONE, self._ending_key))
        assert (ok(played)["status"], is_repeat(played)) == ("finished", False)
        wait_until(lambda: self._receiver.attempts_for(table), "the result")

    def _on_the_master(self, create):
        while not self._master.client.keys(f"*{(table := create()).id}"):
            pass
        return table


def _answered(request):
    def answer():
        return (response := request()).status_code != 503 and response

    return wait_until(answer, "the new master to answer", seconds=60)
