"""Who sent a request, its idempotency key, and its If-Match header."""

import re

from flask import Request

from rednines.access.callers import Caller, Role, holder_of
from rednines.api.problems import InvalidRequest
from rednines.api.proxies import client_address
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace

IDEMPOTENCY_KEY = re.compile(r'^("[!-~]{1,128}"|[!-~]{1,128})$')
# A valid If-Match is empty, or `*`, or a list that starts with an entity tag.
IF_MATCH = re.compile(r'^(\*|(W/)?"[!#-~]*"([ -~]*[!-~])?)?$')
# A proxy with its own login forwards an Authorization header in these schemes. It is ignored.
_SCHEMES_OF_PROXIES = ("basic", "digest", "negotiate", "ntlm")
_PASTED_WRONGLY = re.compile(r"""^(bearer\s|["'<{])""", re.IGNORECASE)
_RANDOM_UUID = re.compile(
    r"[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}", re.IGNORECASE
)


def bearer(request: Request) -> str | None:
    header = request.headers.get("Authorization")
    if header is None:
        return None
    scheme, _, credential = header.strip().partition(" ")
    if scheme.lower() in _SCHEMES_OF_PROXIES:
        return None
    if scheme.lower() != "bearer":
        raise Refusal("unauthorized", "Send the credential as `Authorization: Bearer …`.")
    # Some generated clients always send the header, and leave the token empty if they have none.
    return credential.strip() or None


def identify(
    request: Request, service: Service, game_id: str | None, token_in_query: bool
) -> Caller:
    """Identify the caller without asking Redis. The header wins over a token in the query."""
    credential = bearer(request)
    if credential is None and (given := request.args.getlist("access_token")):
        if not token_in_query:
            raise Refusal("unauthorized", "Only the stream takes ?access_token=. Use the header.")
        if len(set(given)) > 1:
            raise Refusal("unauthorized", "The request has two credentials. Send one.")
        caller = holder_of(given[0], game_id, service.tenants.roster.key_owners)
        if caller.role is not Role.SEAT:
            raise Refusal("unauthorized", "?access_token= takes a seat token only. Use the header.")
        return caller
    if credential is None:
        return Caller(
            Role.ANYONE, client_address(request.environ, service.settings.trusted_proxies)
        )
    try:
        caller = holder_of(credential, game_id, service.tenants.roster.key_owners)
    except Refusal:
        if _PASTED_WRONGLY.search(credential):
            detail = "The credential has quotes, brackets or a second `Bearer`. Send it bare."
            raise Refusal("unauthorized", detail) from None
        raise
    if caller.tenant and "seat" in request.args:
        return replace(caller, names_seat=True)
    return caller


def if_match(request: Request) -> str | None:
    """A malformed value is a 422 and not a 412, since reading the game again would not help."""
    tags = request.headers.get("If-Match")
    if tags and not IF_MATCH.fullmatch(tags):
        raise InvalidRequest("If-Match must be `*`, or an ETag with its quotes.")
    return tags


def idempotency_key(request: Request, caller: Caller) -> str | None:
    """The request's validated Idempotency-Key, without any surrounding quotes."""
    key = request.headers.get("Idempotency-Key")
    if key is None:
        return None
    if not IDEMPOTENCY_KEY.fullmatch(key):
        raise InvalidRequest("Idempotency-Key must be 1 to 128 visible ASCII characters.")
    if len(key) > 2 and key[0] == key[-1] == '"':
        key = key[1:-1]
    if caller.role is Role.ANYONE and not _RANDOM_UUID.fullmatch(key):
        raise Refusal(
            "weak_idempotency_key",
            "With no credential, anyone who knows the Idempotency-Key can get the tokens. "
            "Use a random (version 4) UUID.",
        )
    return key
