"""A network and a disk of a test's own, in Linux namespaces that end with their last process."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import not_run, require

_CLONE_NEWNET = 0x40000000
_OWN_NETWORK = Path("/proc/thread-self/ns/net")


class Network:
    def __init__(self, ip, nft):
        self._ip, self._nft, self._identity = ip, nft, _OWN_NETWORK.readlink()

    def add_address(self, address):
        """Add an address to the private network's loopback device, for a host that looks remote."""
        assert _OWN_NETWORK.readlink() == self._identity, "this is not the test's own network"
        subprocess.run([self._ip, "address", "add", address, "dev", "lo"], check=True)

    def split(self, one_side, other_side):
        """Drop all packets between the two sides' hosts, in place of any earlier split."""
        one, other = (", ".join(node.host for node in side) for side in (one_side, other_side))
        self._drop(
            f"ip saddr {{ {one} }} ip daddr {{ {other} }}",
            f"ip saddr {{ {other} }} ip daddr {{ {one} }}",
        )

    def drop_port(self, port):
        self._drop(f"tcp sport {port}", f"tcp dport {port}")

    def _drop(self, *matches):
        assert _OWN_NETWORK.readlink() == self._identity, "this is not the test's own network"
        rules = "\n".join(
            [
                "add table ip faults",
                "add chain ip faults input { type filter hook input priority 0; }",
                "flush chain ip faults input",
                *(f"add rule ip faults input {match} drop" for match in matches),
            ]
        )
        subprocess.run([self._nft, "-f", "-"], input=rules, text=True, check=True)


@contextmanager
def private_network():
    """Move this thread, and all that it starts, into a network that has only loopback."""
    if sys.platform != "linux":
        not_run("network namespaces need Linux")
    ip, nft, libc = require("ip"), require("nft"), ctypes.CDLL(None, use_errno=True)
    with _OWN_NETWORK.open() as outside:
        if libc.unshare(_CLONE_NEWNET):
            not_run(f"a network namespace needs root ({os.strerror(ctypes.get_errno())})")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield Network(ip, nft)
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


@contextmanager
def small_disk(folder):
    """The path of a file system of 1 MB, which is mounted for one helper process only."""
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && exec cat'
    command = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            not_run("this user may not mount a tmpfs in a namespace")
        yield Path(f"/proc/{holder.pid}/root{folder}")
