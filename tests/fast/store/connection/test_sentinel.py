"""Which server is used when the Sentinels disagree. The Sentinels here do not know each other."""

import pytest
from redis.sentinel import Sentinel

from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from tests.support.servers import free_port


def client_of(start, *masters):
    """Start a Sentinel for each port, naming it as the master's.

    Return a client of them all, and the Sentinels.
    """
    sentinels = [start(is_sentinel=True) for _ in masters]
    for sentinel, port in zip(sentinels, masters, strict=True):
        point(sentinel, port)
    addresses = ",".join(sentinel.address for sentinel in sentinels)
    return client_for(f"redis+sentinel://{addresses}/games"), sentinels


def point(sentinel, port):
    if sentinel.do("SENTINEL", "MASTERS"):
        sentinel.do("SENTINEL", "REMOVE", "games")
    sentinel.do("SENTINEL", "MONITOR", "games", "127.0.0.1", port, 5)


def port_used_by(client):
    return int(client.server_infos()[0]["tcp_port"])


def test_a_replica_is_refused_and_the_next_sentinel_is_tried(start):
    master, replica = start(), start(f"replicaof 127.0.0.1 {free_port()}")
    assert port_used_by(client_of(start, replica.port, master.port)[0]) == master.port
    with pytest.raises(Unavailable, match="names it as the master, but it is a replica"):
        client_of(start, replica.port)[0].call("GET", "key")


def test_one_sentinel_is_outvoted_though_redis_py_would_believe_it(start):
    stale, current = start(), start()
    client, sentinels = client_of(start, stale.port, current.port, current.port)
    stock = Sentinel([(one.host, one.port) for one in sentinels])
    assert stock.discover_master("games") == (stale.host, stale.port)
    assert port_used_by(client) == current.port


def test_with_no_majority_a_changed_answer_wins(start):
    old, new = start(), start()
    client, sentinels = client_of(start, old.port, old.port)
    assert port_used_by(client) == old.port
    point(sentinels[1], new.port)
    for _ in range(2):
        client.upkeep()
        assert port_used_by(client) == new.port


def test_the_minority_is_not_believed_even_while_the_majoritys_master_is_down(start):
    down = free_port()
    client, _ = client_of(start, start().port, down, down)
    with pytest.raises(Unavailable, match=str(down)):
        client.call("SET", "key", "value")
