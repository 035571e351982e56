"""Redis URLs, whose scheme chooses one server, Sentinel or Cluster, and TLS."""

import os
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from rednines.settings import SettingError

Address = tuple[str, int]

_URL = re.compile(
    r"(?P<scheme>unix|rediss?|valkeys?)(?:\+(?P<kind>sentinel|cluster))?://"
    r"(?:(?P<user>[^:@/?]*)(?::(?P<password>[^/?]*))?@)?"
    r"(?P<hosts>[^/?@]*)(?P<path>/[^?]*)?(?:\?(?P<query>.*))?",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>[0-9]{1,5}))?")
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_OPTIONS = (*_FILE_OPTIONS, "ssl_cert_reqs", "ssl_check_hostname")
_OPTIONS = (*_TLS_OPTIONS, "db", "username", "password", "sentinel_username", "sentinel_password")


class RedisUrl(NamedTuple):
    kind: str  # server, sentinel or cluster
    tls: bool
    addresses: list[Address]  # none for a Unix socket
    master_name: str
    options: dict[str, Any]
    sentinel_options: dict[str, Any]

    @property
    def place(self) -> str:
        """The URL's hosts or socket path, without the password."""
        hosts = ",".join(f"{host}:{port}" for host, port in self.addresses)
        return hosts or self.options["unix_socket_path"]


def parse_url(text: str) -> RedisUrl:
    url = _URL.fullmatch(text)
    if not url:
        raise _bad_url(
            "must look like redis://[user:password@]host:6379/0, with the password percent-encoded;"
            " the other schemes are rediss, unix, redis[s]+sentinel and redis[s]+cluster"
        )
    scheme, kind = url["scheme"].lower(), (url["kind"] or "server").lower()
    tls = scheme in ("rediss", "valkeys")
    options = _options(url["query"] or "", tls)
    for name, given in (("username", url["user"]), ("password", url["password"])):
        if given:
            options[name] = unquote(given)
    sentinel_options = {name: options[name] for name in _TLS_OPTIONS if name in options} | {
        "username": options.pop("sentinel_username", None),
        "password": options.pop("sentinel_password", None),
    }

    path, master_name, addresses = unquote(url["path"] or ""), "", []
    if scheme == "unix":
        if not path or url["hosts"] or kind != "server":
            raise _bad_url("must name the socket, as in unix:///run/redis/redis.sock")
        options["unix_socket_path"], path = path, ""
    else:
        addresses = [_address(host.strip(), kind) for host in url["hosts"].split(",")]
    if kind == "server" and len(addresses) > 1:
        raise _bad_url("has several hosts, which needs redis+sentinel:// or redis+cluster://")
    if kind == "sentinel":
        master_name, _, path = path.strip("/").partition("/")
        if not master_name:
            raise _bad_url("must name the master, as in redis+sentinel://host:26379/mymaster")

    database = options.pop("db", "0")
    database = path.strip("/") or database
    if not re.fullmatch("0" if kind == "cluster" else "[0-9]{1,5}", database):
        raise _bad_url("must end in a database number such as /0, and a Cluster has only /0")
    if kind != "cluster":
        options["db"] = int(database)
    return RedisUrl(kind, tls, addresses, master_name, options, sentinel_options)


def _options(query: str, tls: bool) -> dict[str, Any]:
    # parse_qsl is not used, because it would turn a + in a base64 password into a space.
    pairs = (pair.partition("=") for pair in query.split("&"))
    options: dict[str, Any] = {name: unquote(value) for name, _, value in pairs if name}
    if options.keys() - _OPTIONS:
        raise _bad_url(f"takes only these options: {', '.join(_OPTIONS)}")
    if not tls and options.keys() & _TLS_OPTIONS:
        raise _bad_url("has ssl_ options, so its scheme must start with rediss")
    options = {name: value for name, value in options.items() if value}
    if options.get("ssl_cert_reqs", "required") not in ("required", "optional", "none"):
        raise _bad_url("needs ssl_cert_reqs to be required, optional or none")
    for name in _FILE_OPTIONS:
        if name in options and not os.access(options[name], os.R_OK):
            raise _bad_url(f"gives {name} a file that cannot be read")
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise _bad_url("has ssl_keyfile, so it needs ssl_certfile too")
    if "ssl_check_hostname" in options:
        given = options["ssl_check_hostname"].lower()
        options["ssl_check_hostname"] = given not in ("0", "false", "no", "off")
    return options


def _address(text: str, kind: str) -> Address:
    host = _HOST.fullmatch(text or "localhost")
    if not host or int(host["port"] or 0) > 65535:
        raise _bad_url("has a host that is not HOST:PORT; percent-encode the password, if any")
    default_port = 26379 if kind == "sentinel" else 6379
    return host["v6"] or host["name"], int(host["port"] or default_port)


def _bad_url(fault: str) -> SettingError:
    return SettingError(f"REDNINES_REDIS_URL (--redis-url) {fault}.")
