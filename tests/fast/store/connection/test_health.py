"""What is said at the start about a server that the service cannot use, or cannot check."""

import re
import subprocess
from urllib.parse import urlencode

import pytest

from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from rednines.store.health import check_ready, find_faults, takes_commits
from rednines.store.keys import Keys
from tests.support.commands import one_line
from tests.support.programs import require
from tests.support.servers import rednines
from tests.support.topologies import ADMIN_PASSWORD, Certificates, Node
from tests.support.waiting import wait_until

KEYS = Keys("rednines")


@pytest.fixture
def start(servers):
    return lambda *lines, **options: servers.run(Node(servers.folder(), list(lines), **options))


def faults_at(url, allow_volatile=False):
    return find_faults(client_for(url), KEYS, allow_volatile)


def serve(url, *flags):
    return rednines("serve", "--allow-anonymous", "--bind", "127.0.0.1:0", *flags, redis_url=url)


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


def test_serve_says_so_in_one_line(start):
    line = one_line(serve(start("rename-command EVAL RUN").url))
    assert "cannot run the service's Lua scripts (EVAL: ERR)" in line


def test_a_server_that_is_only_full_is_accepted_and_ready_for_deletes(start):
    url = start("maxmemory 1").url
    check_ready(client_for(url), KEYS)
    assert (faults_at(url), takes_commits(client_for(url), KEYS)) == ([], False)


def test_a_server_that_would_lose_games_is_refused_unless_the_operator_accepts_that(servers, start):
    stock = start("appendonly no")
    line = one_line(serve(stock.url))
    assert "`appendonly yes`" in line
    assert "REDNINES_ALLOW_VOLATILE_REDIS=true" in line
    servers.instance(stock, allow_volatile_redis=True).api.create()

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


def test_a_failed_tls_handshake_names_the_option_that_cures_it(servers, start):
    tls = Certificates(servers.folder("tls"))
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
    files = ["-keyout", tls.key, "-out", tls.cert, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([require("openssl"), *making.split(), *files], check=True, capture_output=True)
    tls.ca = tls.options["ssl_ca_certs"] = tls.cert  # It is self-signed.
    port = start(tls=tls).port

    def check(host, **options):
        url = f"rediss://:{ADMIN_PASSWORD}@{host}:{port}?{urlencode(options)}"
        return faults_at(url)

    with pytest.raises(Unavailable, match=r"self.signed certificate.*add ssl_ca_certs=FILE"):
        check("127.0.0.1")
    with pytest.raises(Unavailable, match="add ssl_check_hostname=false"):
        check("localhost", **tls.options)
    assert check("localhost", **tls.options, ssl_check_hostname="false") == []
    assert check("127.0.0.1", **tls.options) == []
