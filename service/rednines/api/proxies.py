"""Where a request really came from, and under which path, when a proxy has passed it on."""

import ipaddress
import re
from collections.abc import Sequence
from wsgiref.types import WSGIEnvironment

from rednines.settings import Network

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

# Slashes must come singly, because a link that starts with `//` would lead to another host.
_PREFIX = re.compile(r"(/[A-Za-z0-9._~%-]+){1,16}")


def path_prefix(environ: WSGIEnvironment, proxies: Sequence[Network]) -> str | None:
    """The prefix that a trusted proxy says it has removed from the path, or None."""
    prefix: str = environ.get("HTTP_X_FORWARDED_PREFIX", "").strip().rstrip("/")
    if not proxies or not _PREFIX.fullmatch(prefix):
        return None
    return prefix if _is_proxy(_parse_address(environ.get("REMOTE_ADDR", "")), proxies) else None


def client_address(environ: WSGIEnvironment, proxies: Sequence[Network]) -> str:
    """The nearest hop that is not a trusted proxy. A client can forge the hops further away."""
    hops = environ.get("HTTP_X_FORWARDED_FOR", "").split(",") if proxies else []
    address = _parse_address(environ.get("REMOTE_ADDR", ""))
    while hops and _is_proxy(address, proxies):
        if (further := _parse_address(hops.pop())) is None:
            break
        address = further
    if isinstance(address, ipaddress.IPv6Address):
        # One IPv6 subscriber can use any address in a /64, so the whole /64 counts as one client.
        return str(ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)


def listens_on_loopback(environ: WSGIEnvironment) -> bool:
    """Whether server and peer are on loopback. Some servers let a client forge SERVER_NAME."""
    ends = (_parse_address(environ.get(name, "")) for name in ("SERVER_NAME", "REMOTE_ADDR"))
    return all(end and end.is_loopback for end in ends)


def _is_proxy(address: Address | None, proxies: Sequence[Network]) -> bool:
    """A peer with no address came over a Unix socket, and is trusted as a local proxy."""
    return address is None or any(address in proxy for proxy in proxies)


def _parse_address(text: str) -> Address | None:
    with_port = re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", text.strip())
    try:
        address = ipaddress.ip_address(with_port[1] or with_port[2] if with_port else text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
