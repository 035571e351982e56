"""Who sent a request, and its idempotency key."""

import ipaddress
import re
from collections.abc import Sequence
from urllib.parse import parse_qs
from wsgiref.types import WSGIEnvironment

from rednines.access.callers import Caller, Role, holder_of
from rednines.api.problems import InvalidRequest
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.settings import Network

IDEMPOTENCY_KEY = re.compile(r'^("[!-~]{1,128}"|[!-~]{1,128})$')
_PASTED_WRONGLY = re.compile(r"""^(bearer\s|["'<{])""", re.IGNORECASE)
_RANDOM_UUID = re.compile(
    r"[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}", re.IGNORECASE
)


def bearer(environ: WSGIEnvironment) -> str | None:
    header: str | None = environ.get("HTTP_AUTHORIZATION")
    if header is None:
        return None
    scheme, _, credential = header.strip().partition(" ")
    if scheme.lower() != "bearer" or not credential:
        raise Refusal("unauthorized", "Send the credential as `Authorization: Bearer …`.")
    return credential.strip()


def identify(
    service: Service, environ: WSGIEnvironment, game_id: str | None, token_in_query: bool
) -> Caller:
    """The caller, known with no help from Redis. The header wins over a token in the query."""
    credential = bearer(environ)
    query = environ.get("QUERY_STRING", "")
    if (
        credential is None
        and "access_token" in query
        and (given := parse_qs(query, True).get("access_token"))
    ):
        if not token_in_query:
            raise Refusal("unauthorized", "Only the stream takes ?access_token=. Use the header.")
        if len(set(given)) > 1:
            raise Refusal("unauthorized", "The request has two credentials. Send one.")
        caller = holder_of(given[0], game_id, service.tenants.roster.key_owners)
        if caller.role is not Role.SEAT:
            raise Refusal("unauthorized", "?access_token= takes a seat token only. Use the header.")
        return caller
    if credential is None:
        return anyone(service, environ)
    try:
        return holder_of(credential, game_id, service.tenants.roster.key_owners)
    except Refusal:
        if _PASTED_WRONGLY.search(credential):
            detail = "The credential has quotes, brackets or a second `Bearer`. Send it bare."
            raise Refusal("unauthorized", detail) from None
        raise


def anyone(service: Service, environ: WSGIEnvironment) -> Caller:
    return Caller(Role.ANYONE, client_address(environ, service.settings.trusted_proxies))


def client_address(environ: WSGIEnvironment, proxies: Sequence[Network]) -> str:
    """The nearest address that is not a trusted proxy. A client can forge any before that one."""
    hops = environ.get("HTTP_X_FORWARDED_FOR", "").split(",") if proxies else []
    address = _parse_address(environ.get("REMOTE_ADDR", ""))
    # A peer on a Unix socket has no address, and can only be a proxy.
    while hops and (address is None or any(address in proxy for proxy in proxies)):
        if (further := _parse_address(hops.pop())) is None:
            break
        address = further
    if isinstance(address, ipaddress.IPv6Address):
        # One subscriber has a whole /64 to choose addresses from.
        return str(ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)


def listens_on_loopback(environ: WSGIEnvironment) -> bool:
    """Some servers take SERVER_NAME from the request, so the peer's address has to agree."""
    ends = (_parse_address(environ.get(name, "")) for name in ("SERVER_NAME", "REMOTE_ADDR"))
    return all(end and end.is_loopback for end in ends)


def _parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with_port = re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", text.strip())
    try:
        address = ipaddress.ip_address(with_port[1] or with_port[2] if with_port else text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def idempotency_key(environ: WSGIEnvironment) -> str | None:
    """The key without its quotes, not yet checked."""
    key: str | None = environ.get("HTTP_IDEMPOTENCY_KEY")
    return key[1:-1] if key and len(key) > 2 and key[0] == key[-1] == '"' else key


def check_idempotency_key(environ: WSGIEnvironment) -> None:
    key = environ.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not IDEMPOTENCY_KEY.fullmatch(key):
        raise InvalidRequest("Idempotency-Key must be 1 to 128 visible ASCII characters.")


def check_unguessable(key: str | None, caller: Caller) -> None:
    if key and caller.role is Role.ANYONE and not _RANDOM_UUID.fullmatch(key):
        raise Refusal(
            "weak_idempotency_key",
            "With no credential, anyone who knows the Idempotency-Key can get the tokens. "
            "Use a random (version 4) UUID.",
        )
