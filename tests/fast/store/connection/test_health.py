"""What is said at the start about a server that the service cannot use, or cannot check."""

import re

import pytest

from rednines.store.connection import client_for
from rednines.store.health import check_ready, find_faults, takes_commits
from rednines.store.keys import Keys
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
