"""A real Cluster and a real Sentinel group, with TLS and the documented ACL users if wanted."""

import re
import signal
import ssl
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlencode

import redis
import trustme
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.cutter import Cutter, commits_in
from tests.support.manual import sample
from tests.support.servers import RedisServer, find_server, free_port
from tests.support.waiting import wait_until

PASSWORD = "p@ss/w+rd:with?all%of&them"
ADMIN_PASSWORD = "admin-password"
SLOTS = 16384
SHARD_SLOTS = [512 + 1024 * number for number in range(16)]


def documented_user(name="rednines"):
    """The rules that docs/redis.md gives for an ACL user, as a line of a configuration file."""
    text = sample("redis.md", "ACL users", "")
    rules = re.search(rf"^user {name} .*$", text, re.MULTILINE)[0]
    return rules.replace(">PASSWORD", f">{PASSWORD}")


class Certificates:
    """An authority, and one certificate for 127.0.0.1 that serves both servers and clients."""

    def __init__(self, folder):
        self.ca, self.cert, self.key = (str(folder / name) for name in ("ca", "cert", "key"))
        authority = trustme.CA()
        self.issued = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(self.ca)
        self.issued.cert_chain_pems[0].write_to_path(self.cert)
        self.issued.private_key_pem.write_to_path(self.key)
        self.options = {
            "ssl_ca_certs": self.ca,
            "ssl_certfile": self.cert,
            "ssl_keyfile": self.key,
        }


class Node(RedisServer):
    """A server with a configuration file. With `tls` it has no plain port and no open user."""

    def __init__(self, folder, lines, tls=None, port=None, is_sentinel=False, host="127.0.0.1"):
        super().__init__(folder)
        self.host, self.port = host, port or self.port
        self.address = f"{host}:{self.port}"
        listening, secure = [f"port {self.port}"], {}
        if tls:
            secure = {"ssl": True, "password": ADMIN_PASSWORD, **tls.options}
            secure["ssl_exclude_verify_flags"] = [ssl.VERIFY_X509_STRICT]
            listening = [
                *("port 0", f"tls-port {self.port}", "tls-replication yes", "tls-cluster yes"),
                f"tls-ca-cert-file {tls.ca}\ntls-cert-file {tls.cert}\ntls-key-file {tls.key}",
                f"requirepass {ADMIN_PASSWORD}",
                documented_user("rednines-finder") if is_sentinel else documented_user(),
            ]
        if host != "127.0.0.1":  # Its own connections come from this address too.
            listening += [f"bind-source-addr {host}", "protected-mode no"]
        if not is_sentinel:
            lines = ['save ""', "appendonly yes", "repl-diskless-sync-delay 0", *lines]
            lines += [f"masterauth {ADMIN_PASSWORD}"] if tls else []
        file = folder / "server.conf"
        file.write_text("\n".join([f"bind {host}", f"dir {folder}", *listening, *lines, ""]))
        self.command = [find_server(), str(file), *(["--sentinel"] if is_sentinel else [])]
        self.client = redis.Redis(
            host, self.port, retry=Retry(NoBackoff(), 1), protocol=2, **secure
        )

    def do(self, *command):
        """Send a command and return the raw reply, without redis-py's parsing for that command."""
        connection = self.client.connection_pool.get_connection()
        try:
            connection.send_command(*command)
            return connection.read_response()
        finally:
            self.client.connection_pool.release(connection)

    def is_master(self):
        with suppress(redis.ConnectionError):  # Sentinel drops a server's clients to promote it.
            return self.do("ROLE")[0] == b"master"

    def is_in_step(self):
        with suppress(redis.RedisError):
            return self.client.info("replication").get("master_link_status") == "up"

    def online_replicas(self):
        fields = self.client.info("replication").values()
        return sum(isinstance(one, dict) and one.get("state") == "online" for one in fields)

    def refusals(self):
        """Return the entries of this server's ACL log that are about the service's users."""
        return [one for one in self.client.acl_log() if one["username"].startswith("rednines")]

    def kill_with_nothing_unreplicated(self, replica):
        """Pause writes, wait for the replica to catch up, and kill this master.

        Without the pause, a stream could show a play that the replica never gets.
        """
        self.do("CLIENT", "PAUSE", 60_000, "WRITE")
        written = self.client.info("replication")["master_repl_offset"]
        wait_until(
            lambda: replica.client.info("replication")["slave_repl_offset"] >= written,
            "the replica to catch up",
        )
        self.kill()


def add_replica(servers, master, *lines):
    """Start a replica and wait for it to sync. Return it and the Cutter that links it to master."""
    link = servers.run(Cutter(master.port, commits_in))
    replica = Node(servers.folder("node"), [f"replicaof 127.0.0.1 {link.port}", *lines])
    before = master.online_replicas()
    servers.callback(replica.kill)  # A clean shutdown would be slow.
    replica.start()
    wait_until(lambda: master.online_replicas() > before, "the replica's first copy", seconds=60)
    wait_until(replica.is_in_step, "the replica's first copy", seconds=60)
    return replica, link


@contextmanager
def frozen(*servers):
    """Suspend servers. Their sockets stay open but silent, as when a machine loses its network."""
    for server in servers:
        server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for server in servers:
            server.process.send_signal(signal.SIGCONT)


@contextmanager
def killed(*servers):
    for server in servers:
        server.kill()
    yield
    for server in servers:
        server.start()


def _url(kind, addresses, tls, path="", **options):
    hosts = ",".join(addresses)
    if not tls:
        return f"redis+{kind}://{hosts}{path}"
    query = urlencode(tls.options | options)
    return f"rediss+{kind}://rednines:{quote(PASSWORD, safe='')}@{hosts}{path}?{query}"


class Cluster:
    """Three masters. With `cut`, each node announces the address of a Cutter in front of it."""

    def __init__(self, servers, tls=None, cut=False, node_timeout=60_000):
        self._servers, self._tls, self._node_timeout = servers, tls, node_timeout
        self.cutters = [] if cut else None
        self.nodes = []
        self.masters = [self._add_node() for _ in range(3)]
        for number, node in enumerate(self.masters):
            first, end = number * SLOTS // 3, (number + 1) * SLOTS // 3
            node.do("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            node.do("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node in self.masters[1:]:
            self._introduce(node)
        wait_until(self.is_well, "the cluster to form", seconds=60)
        places = self.cutters or self.masters
        self.url = _url("cluster", [f"127.0.0.1:{place.port}" for place in places], tls)

    def is_well(self):
        """Check the slots as well as the state, which is "ok" before a node knows every owner."""
        infos = [node.do("CLUSTER", "INFO") for node in self.masters]
        return all(b"cluster_state:ok" in one and b"slots_ok:16384" in one for one in infos)

    def add_replica(self, master):
        replica = self._add_node()
        self._introduce(replica)
        wait_until(lambda: master.id in replica.do("CLUSTER", "NODES"), "the replica to join")
        replica.do("CLUSTER", "REPLICATE", master.id)
        self._wait_until_it_follows(replica, master)
        return replica

    def cut_off(self, master):
        """Cut a master off from its replicas only. The cluster must have been made with `cut`."""
        master.cutter.replicates.clear()

    def fail_over(self, master, replica):
        """Kill a master and promote its replica, without the wait for the other nodes to notice."""
        master.kill()
        replica.do("CLUSTER", "FAILOVER", "TAKEOVER")
        self.masters[self.masters.index(master)] = replica
        master.cutter.replicates.set()
        promoted = re.compile(replica.id + rb" \S+ (myself,)?master ")
        wait_until(lambda: self._all_know(promoted), "every master to know its peer", seconds=60)

    def rejoin(self, former, master):
        """Start a master that was replaced, which then becomes a replica."""
        former.start()
        self._wait_until_it_follows(former, master)

    def _wait_until_it_follows(self, replica, master):
        wait_until(lambda: master.online_replicas(), "the replica's first copy", seconds=60)
        wait_until(replica.is_in_step, "the replica's first copy", seconds=60)
        known = re.compile(replica.id + rb" \S+ slave " + master.id)
        wait_until(lambda: self._all_know(known), "every master to know the replica", seconds=60)

    def _all_know(self, pattern):
        return all(pattern.search(node.do("CLUSTER", "NODES")) for node in self.masters)

    def slot_of(self, key):
        return self.masters[0].do("CLUSTER", "KEYSLOT", key)

    def holder_of(self, table):
        """Return the master that stores the game, and the game's hash slot."""
        for node in self.masters:
            if keys := node.client.keys(f"*{table.id}"):
                return node, self.slot_of(keys[0])
        raise AssertionError("no master has the game")

    @contextmanager
    def moving(self, slot, source, target):
        """Migrate a slot, and finish on exit. Yields a function that moves and counts some keys."""

        def move(count=0, keys=()):
            keys = keys or source.do("CLUSTER", "GETKEYSINSLOT", slot, count)
            login = ("AUTH", ADMIN_PASSWORD) if self._tls else ()
            if keys:
                source.do("MIGRATE", "127.0.0.1", target.port, "", 0, 30_000, *login, "KEYS", *keys)
            return len(keys)

        target.do("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.do("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        yield move
        while move(1):
            pass
        for node in dict.fromkeys([target, source, *self.masters]):
            node.do("CLUSTER", "SETSLOT", slot, "NODE", target.id)

    def remove(self, node, heir):
        """Remove a master as `redis-cli --cluster del-node` does, which leaves it running alone."""
        for first, last, (_, _, owner, *_), *_ in node.do("CLUSTER", "SLOTS"):
            if owner == node.id:
                slots = range(first, last + 1)
        for slot in set(slots) & set(SHARD_SLOTS):
            with self.moving(slot, node, heir):
                pass
        self.masters.remove(node)
        for other in self.masters:
            other.do("CLUSTER", "FORGET", node.id)
        node.do("FLUSHALL")
        node.do("CLUSTER", "RESET")

    def errors(self, name):
        """How often the masters have answered with this error."""
        counts = (node.client.info("errorstats").get(f"errorstat_{name}") for node in self.masters)
        return sum(count["count"] for count in counts if count)

    def _add_node(self):
        port, bus_port = free_port(), free_port()
        lines = [
            "cluster-enabled yes",
            f"cluster-port {bus_port}",
            f"cluster-node-timeout {self._node_timeout}",
            "cluster-require-full-coverage no",
            "cluster-allow-replica-migration no",
        ]
        if self.cutters is not None:
            self.cutters.append(self._servers.run(Cutter(port, commits_in)))
            lines += [
                f"cluster-announce-port {self.cutters[-1].port}",
                f"cluster-announce-bus-port {bus_port}",
            ]
        node = self._servers.run(Node(self._servers.folder("node"), lines, self._tls, port))
        node.id, node.bus_port = node.do("CLUSTER", "MYID"), bus_port
        node.cutter = self.cutters[-1] if self.cutters else None
        self.nodes.append(node)
        return node

    def _introduce(self, node):
        for other in self.masters:
            if other is not node:
                node.do("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port)


class SentinelGroup:
    """A master, a replica and three Sentinels. With `apart`, each has its own loopback address."""

    def __init__(self, servers, tls=None, down_after=60_000, apart=False):
        hosts = (f"127.0.0.{number if apart else 1}" for number in range(2, 7))

        def start(lines, **options):
            options["host"] = next(hosts)
            return servers.run(Node(servers.folder("node"), lines, tls, **options))

        self.master = start([])
        self.replica = start([f"replicaof {self.master.host} {self.master.port}"])
        self.nodes = [self.master, self.replica]
        wait_until(self.replica.is_in_step, "the replica's first copy", seconds=60)
        lines = [
            f"sentinel monitor games {self.master.host} {self.master.port} 2",
            f"sentinel down-after-milliseconds games {down_after}",
            "sentinel failover-timeout games 5000",
            *([f"sentinel auth-pass games {ADMIN_PASSWORD}"] if tls else []),
        ]
        self.sentinels = [start(lines, is_sentinel=True) for _ in range(3)]
        wait_until(self._is_known, "the Sentinels to find each other", seconds=60)
        login = {"sentinel_username": "rednines-finder", "sentinel_password": PASSWORD}
        addresses = [sentinel.address for sentinel in self.sentinels]
        self.url = _url("sentinel", addresses, tls, "/games/2", **login)

    def named_by(self, sentinel):
        host, port = sentinel.do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "games")
        return next(node for node in self.nodes if node.address == f"{host.decode()}:{int(port)}")

    def fail_over(self):
        """Ask for a failover.

        Sentinel refuses until it has polled the replica, and the result is then None.
        """
        with suppress(redis.ResponseError):
            return self.sentinels[0].do("SENTINEL", "FAILOVER", "games")

    def _is_known(self):
        states = [sentinel.client.sentinel_master("games") for sentinel in self.sentinels]
        return all((one["num-other-sentinels"], one["num-slaves"]) == (2, 1) for one in states)
