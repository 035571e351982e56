"""Which of Redis's errors are temporary and which are permanent, and how each is reported."""

from uuid import uuid4

import pytest

from rednines.store.connection import client_for
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.connection.scripts import Script
from tests.support.servers import free_port
from tests.support.topologies import Cluster


@pytest.fixture(scope="module")
def cluster(module_servers):
    return Cluster(module_servers)


@pytest.fixture(params=["redis", "cluster"])
def client(request):
    return client_for(request.getfixturevalue(request.param).url)


@pytest.fixture
def keys(client):
    """A string key and two sorted sets. On a Cluster, the first two share a slot."""
    tag = uuid4().hex
    names = [f"test:{{{tag}}}:text", f"test:{{{tag}}}:set", f"test:{tag}:other"]
    client.call("SET", names[0], "private")
    for name in names[1:]:
        client.call("ZADD", name, 1, "member")
    yield names
    for name in names:
        client.call("DEL", name)


def test_a_key_of_the_wrong_type_is_a_fault_that_names_the_command_or_script(client, keys):
    with pytest.raises(RedisFault, match=r"^ZCARD: WRONGTYPE$") as raised:
        client.call("ZCARD", keys[0])
    assert raised.value.code == "WRONGTYPE"
    with pytest.raises(RedisFault, match=r"^hold\.lua: WRONGTYPE \(line \d+\)$"):
        client.run(Script("hold"), keys[:1], 1, 2, 3, 4)


def test_a_fault_never_quotes_the_arguments(client):
    with pytest.raises(RedisFault, match=r"^NOSUCH: ERR$"):
        client.call("NOSUCH", "a hand of cards")


def test_one_fault_need_not_fail_a_list(client, keys):
    commands = [("ZCARD", key) for key in keys]
    # A new client of a Cluster does not know the slots' owners yet.
    for one in (client, type(client)(client.url)):
        fault, *counts = one.call_each(commands, faults_as_values=True)
        assert (str(fault), counts) == ("ZCARD: WRONGTYPE", [1, 1])
        with pytest.raises(RedisFault):
            one.call_each(commands)


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("OOM", ("CONFIG", "SET", "maxmemory", 1)),
        ("NOREPLICAS", ("CONFIG", "SET", "min-replicas-to-write", 1)),
        ("READONLY", ("REPLICAOF", "127.0.0.1", free_port())),
    ],
    ids=["OOM", "NOREPLICAS", "READONLY"],
)
def test_a_state_of_the_server_passes_and_is_named(servers, code, command):
    redis = servers.redis()
    client = client_for(redis.url)
    redis.client.execute_command(*command)
    with pytest.raises(Unavailable, match=f"^{code}: "):
        client.call("SET", "key", "value")
    with pytest.raises(Unavailable, match=f"^{code}: "):
        client.run(Script("writable"), ["key"])


def test_a_command_that_the_acl_denies_is_a_fault(servers):
    redis = servers.redis()
    redis.client.execute_command("ACL", "SETUSER", "default", "-zcard", "-zscore")
    client = client_for(redis.url)
    with pytest.raises(RedisFault, match=r"^ZCARD: NOPERM \(the ACL lacks \+zcard\)$"):
        client.call("ZCARD", "key")
    with pytest.raises(RedisFault, match=r"^hold\.lua: NOPERM \(the ACL lacks \+zcard\)$"):
        client.run(Script("hold"), ["key"], 1, 2, 3, 4)


def test_a_database_that_does_not_exist_is_not_blamed_on_the_command(redis):
    with pytest.raises(Unavailable, match="database number"):
        client_for(f"{redis.url}/99").call("GET", "key")
