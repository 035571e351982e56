"""Sorts Redis errors into temporary and lasting ones, and words them so they are safe to log.

Redis's own message can quote a command's arguments, and so a game's secrets. Only the error code
and a few known phrases are kept from it.
"""

import re

import redis

ERRORS = (redis.RedisError, OSError)

# Error codes for a temporary state of the server, as opposed to an error in a command or its data.
_PASSING = {
    "ASK": "a slot is moving",
    "BUSY": "Redis is held up by a script",
    "CLUSTERDOWN": "the Cluster is down",
    "DENIED": "Redis is in protected mode; give it a password, or set protected-mode no",
    "LOADING": "Redis is loading its data",
    "MASTERDOWN": "the replica has lost its master",
    "MISCONF": "Redis cannot write to its disk, which may be full",
    "MOVED": "another node of the Cluster has the slot",
    "NOREPLICAS": "too few replicas are in step",
    "OOM": "Redis is out of memory",
    "READONLY": "the server is a replica",
    "TRYAGAIN": "a slot is moving",
    "UNBLOCKED": "the server has changed its role",
}
# Temporary states that Redis reports with the general code ERR.
_PASSING_TEXT = re.compile(
    r"(max number of clients|WAIT cannot be used with|Script attempted to access a non local key"
    r"|Script attempted to \w+ .{0,30}while the cluster is down)"
)
# How to fix a TLS error, keyed by a phrase in OpenSSL's message. The first match is used.
_TLS_CURES = {
    "mismatch": "use a name that the certificate has, or add ssl_check_hostname=false to the URL",
    "has expired": "renew the certificate",
    **dict.fromkeys(
        ("signed certificate", "unable to get local issuer"),
        "ssl_ca_certs=FILE in the URL must name the file of this certificate's authority, or of "
        "the certificate if it is self-signed",
    ),
}
_DENIED_COMMAND = re.compile(r"no permissions to run the '([a-z|-]+)' command")
_DENIED_IN_SCRIPT = re.compile(r"The user executing the script|ACL failure in script")
_SCRIPT_LINE = re.compile(r"on @user_script:(\d+)\.$")


class Unavailable(Exception):
    """Redis cannot serve this now. The text is safe to log."""


class WritesRefused(Unavailable):
    """Redis is the master and answers reads, but takes no write just now."""


class Protected(Unavailable):
    """Redis is in protected mode, which only its operator can end."""


class RedisFault(Exception):
    """Redis refused a command for a reason that waiting will not fix. The text is safe to log."""

    def __init__(self, command: str, code: str, detail: str = "") -> None:
        super().__init__(f"{command}: {code}{f' ({detail})' if detail else ''}")
        self.code = code  # Redis's own, such as WRONGTYPE


_KINDS = {
    **dict.fromkeys(("MISCONF", "NOREPLICAS", "TRYAGAIN", "ASK"), WritesRefused),
    "DENIED": Protected,
}


def translate(error: Exception, command: str) -> Unavailable | RedisFault:
    """Convert a redis-py error into the exception that the caller of a command or script gets."""
    if isinstance(error, Unavailable):
        return error
    text = str(error)
    code = getattr(error, "status_code", None) or "ERR"
    if not isinstance(error, redis.ResponseError) or code in _PASSING or _PASSING_TEXT.match(text):
        return _KINDS.get(code, Unavailable)(describe(error))
    if _DENIED_IN_SCRIPT.match(text):
        code = "NOPERM"
    details = [f"line {line}" for line in _SCRIPT_LINE.findall(text)]
    details += [f"the ACL lacks +{name}" for name in _DENIED_COMMAND.findall(text)]
    return RedisFault(command, code, ", ".join(details))


def refused_login(error: Exception) -> Unavailable:
    """Convert a new connection's error, without its text, which can quote the password."""
    fault = translate(error, "AUTH or SELECT")
    return (
        fault
        if isinstance(fault, Unavailable)
        else Unavailable(f"Redis refuses the login or the database number; {fault}")
    )


def describe(error: BaseException) -> str:
    """Say why a call to Redis failed, in words that are safe to log."""
    code = getattr(error, "status_code", None)
    if code in _PASSING:
        return f"{code}: {_PASSING[code]}"
    if isinstance(error, redis.ConnectionError | redis.TimeoutError | OSError | Unavailable):
        text = str(error)
        cure = next((cure for sign, cure in _TLS_CURES.items() if sign in text), "")
        return text if cure in text else f"{text.rstrip('.')}; {cure}"
    if known := _PASSING_TEXT.match(str(error)):
        return f"ERR: {known[1]}"
    return code or type(error).__name__
