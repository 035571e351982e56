"""What start-up reports about a Redis that the service cannot use, or cannot check."""

import re
from dataclasses import replace

import pytest

from rednines.preflight import check_redis
from rednines.settings import SettingError, Settings
from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from rednines.store.health import check_ready, find_faults, takes_commits
from rednines.store.keys import Keys
from tests.support.commands import call_rednines
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.servers import SECRET
from tests.support.topologies import add_replica
from tests.support.waiting import wait_until

KEYS = Keys("rednines")


def faults_at(url, allow_volatile=False):
    return find_faults(client_for(url), KEYS, allow_volatile)


@pytest.mark.parametrize(
    "line",
    [
        'rename-command EVAL ""',
        "user default on nopass ~* &* +@all -eval",
    ],
)
def test_a_server_that_runs_no_scripts_is_refused(start, line):
    (fault,) = faults_at(start(line).url)
    assert re.search(r"cannot run .* scripts .* \+eval and \+evalsha", fault.message)


def test_a_server_that_is_only_full_is_accepted_and_ready_for_deletes(start):
    url = start("maxmemory 1").url
    check_ready(client_for(url), KEYS)
    assert (faults_at(url), takes_commits(client_for(url), KEYS)) == ([], False)


def test_a_server_that_would_lose_games_is_refused_unless_the_operator_accepts_that(start):
    stock = start("appendonly no")
    (fault,) = faults_at(stock.url)
    assert fault.is_certain
    assert "`appendonly yes`" in fault.message
    assert "REDNINES_ALLOW_VOLATILE_REDIS=true" in fault.message
    assert faults_at(stock.url, allow_volatile=True) == []

    replica = start(f"replicaof {stock.host} {stock.port}", "appendonly no")
    wait_until(replica.is_in_step, "the replica's first copy", 60)
    assert faults_at(stock.url) == []


def test_a_deployment_that_has_passed_once_starts_while_it_has_no_replica(servers, start):
    master = start("appendonly no")
    settings = Settings(redis_url=master.url, secret_key=SECRET)
    with pytest.raises(SettingError, match="neither an append-only file nor a replica"):
        check_redis(settings)
    replica, _ = add_replica(servers, master, "appendonly no")
    check_redis(settings)
    wait_until(lambda: replica.client.keys("*:status"), "the replica to have the note")

    replica.do("REPLICAOF", "NO", "ONE")
    settings = replace(settings, redis_url=replica.url)
    instance = servers.instance(replica)
    check_redis(settings)
    assert '"level":"error","message":"Redis at' in instance.log
    instance.run_jobs()
    assert metric(instance.api, "redis_unfit", fault="durability") == 1
    with pytest.raises(SettingError, match="neither an append-only file nor a replica"):
        check_redis(settings, is_start=False)  # as `rednines check` does


def test_accepting_a_loss_once_does_not_count_as_passing(start):
    settings = Settings(redis_url=start("appendonly no").url, secret_key=SECRET)
    check_redis(replace(settings, allow_volatile_redis=True))
    with pytest.raises(SettingError, match="neither an append-only file nor a replica"):
        check_redis(settings)


def test_a_replica_is_found_out(servers, start):
    result = call_rednines("check", redis_url=add_replica(servers, start())[0].url)
    assert result.returncode == 1
    assert "is a replica, which takes no play" in result.stdout


def test_a_replica_needs_the_rule_for_wait(servers, start):
    master = start("user default on nopass ~* &* +@all -wait")
    assert faults_at(master.url) == []
    add_replica(servers, master)
    assert [fault.message[-10:] for fault in faults_at(master.url)] == ["Add: +wait"]


def test_one_server_needs_no_command_of_a_cluster(servers, start):
    renamed = ("SPUBLISH", "SSUBSCRIBE", "SUNSUBSCRIBE", "ASKING", "CLUSTER", "ROLE")
    server = start(*(f'rename-command {name} ""' for name in renamed))
    assert faults_at(server.url) == []
    assert quick_game(servers.instance(server).api)


@pytest.mark.parametrize("command", ["PUBLISH", "RPUSH", "SUBSCRIBE"])
def test_a_command_that_was_renamed_away_is_named(start, command):
    (fault,) = faults_at(start(f'rename-command {command} ""').url)
    assert f"does not have {command}. " in fault.message


def test_a_user_that_may_use_only_its_own_database_is_accepted(start):
    server = start()
    # Valkey 9.1 has an ACL rule for databases. Redis can only restrict SELECT's first argument.
    only = ["db=2"] if "valkey_version" in server.client.info() else ["-select", "+select|2"]
    server.do("ACL", "SETUSER", "games", "on", ">secret", "~*", "&*", "+@all", *only)
    assert faults_at(f"redis://games:secret@{server.address}/2") == []
    with pytest.raises(Unavailable, match="database number"):
        faults_at(f"redis://games:secret@{server.address}/3")


@pytest.mark.parametrize(
    "lines",
    [
        ['rename-command INFO ""'],
        # An INFO that answers, but with none of the usual fields.
        ['rename-command INFO ""', "rename-command LOLWUT INFO"],
    ],
)
def test_a_server_that_hides_its_eviction_policy_gets_a_warning(start, lines):
    faults = faults_at(start(*lines).url, allow_volatile=True)
    assert [(fault.kind, fault.is_certain) for fault in faults] == [("eviction", False)]


def test_readiness_is_written_to_the_disk_only_once_in_a_while(servers):
    redis = servers.redis()
    client, sizes = client_for(redis.url), []
    for _ in range(3):
        check_ready(client, KEYS)
        sizes.append(redis.client.info("persistence")["aof_current_size"])
    assert 8192 < sizes[0] == sizes[2]
