"""Streams hear of commits at once, whatever happens to the Cluster's nodes."""

from contextlib import nullcontext

import pytest

from tests.support.client import next_view
from tests.support.topologies import Cluster
from tests.support.waiting import wait_until


def hears_a_play(messages, table):
    """Check that a play reaches the stream by notification.

    A stream also rereads its game just after a keep-alive, so a play that arrives after one proves
    nothing.
    """

    def hears_with_no_keep_alive():
        played, comments = table.take_turn(), []
        for message in messages:
            comments.append(message.comment)
            if message.event == "view" and message.data["version"] >= played["version"]:
                return not any(comments)
        raise AssertionError("the stream ended")

    return wait_until(hears_with_no_keep_alive, "a notification", seconds=60)


def channels(node, table, kind):
    return node.do("PUBSUB", kind, f"*{table.id}")


def calls(cluster, command):
    stats = (node.client.info("commandstats").get(f"cmdstat_{command}") for node in cluster.nodes)
    return sum(one["calls"] for one in stats if one)


@pytest.mark.parametrize("sees_the_move", [True, False])
def test_a_stream_follows_its_game_off_a_node_that_is_removed(servers, tls, sees_the_move):
    """A worker suspended during the move gets no redirect, as the node then has no slots."""
    cluster = Cluster(servers, tls)
    instance = servers.instance(redis_url=cluster.url)
    table = instance.api.create()
    leaving, _ = cluster.holder_of(table)
    heir = next(node for node in cluster.masters if node is not leaving)

    with table.stream(table.host) as messages:
        next_view(messages)
        wait_until(lambda: channels(leaving, table, "SHARDCHANNELS"), "the subscription")
        for node in cluster.nodes:
            node.do("CONFIG", "RESETSTAT")
        assert hears_a_play(messages, table)

        with nullcontext() if sees_the_move else instance.held_up():
            cluster.remove(leaving, heir)
        wait_until(lambda: channels(heir, table, "SHARDCHANNELS"), "the subscription to move")
        assert hears_a_play(messages, table)
    assert calls(cluster, "spublish") >= 2
    assert calls(cluster, "publish") == 0
    assert not channels(leaving, table, "CHANNELS")
    assert not [refusal for node in cluster.nodes for refusal in node.refusals()]


def test_a_subscription_that_goes_silent_is_replaced(network, servers):
    """As when a firewall forgets one connection, and the others go on."""
    redis = servers.redis()
    table = servers.instance(redis).api.create()
    with table.stream(table.host) as messages:
        next_view(messages)
        (first,) = wait_until(lambda: redis.client.client_list("pubsub"), "the subscription")
        network.drop_port(first["addr"].rpartition(":")[2])
        wait_until(lambda: len(redis.client.client_list("pubsub")) == 2, "a new subscription")
        assert hears_a_play(messages, table)
