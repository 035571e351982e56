"""Webhook endpoints, as REDNINES_WEBHOOKS and the tenants file describe them."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from marshmallow import ValidationError, fields, validate

from rednines.settings import values
from rednines.settings.text import without_comments
from rednines.table.events import FACTS

_DEFAULT_TYPES = ("game_started", "round_ended", "game_finished", "game_abandoned")


class Endpoint(NamedTuple):
    """Where a tenant's webhooks go."""

    id: str  # a hash of the tenant and the URL, so the same in every worker and every file
    tenant: str
    url: values.Url
    secrets: tuple[bytes, ...]  # a delivery is signed once with each secret
    types: frozenset[str]
    skip_passed_turns: bool


def _secret(given: str) -> bytes:
    if found := re.fullmatch(r"(?:whsec_)?([A-Za-z0-9+/]+)=*", given):
        with suppress(ValueError):
            if len(secret := base64.b64decode(found[1] + "==")) >= values.SHORTEST_SECRET:
                return secret
    raise ValidationError(
        f"must be whsec_ and {values.SHORTEST_SECRET} bytes or more in base64. "
        "Use `openssl rand -base64 32`"
    )


class EndpointTable(values.Table):
    url = values.parsed(values.url, required=True)
    secret = values.one_or_more(
        values.parsed(_secret),
        required=True,
        validate=validate.Length(1, 4, error="needs {min} to {max} secrets"),
    )
    types = values.one_or_more(values.choice(*FACTS), allow_none=True)
    skip_passed_turns = values.switch(load_default=False)


class _EndpointOfTenant(EndpointTable):
    tenant = values.name(required=True)


def endpoint(tenant: str, given: Mapping[str, Any]) -> Endpoint:
    url, types = given["url"], frozenset(given.get("types") or _DEFAULT_TYPES)
    identity = hashlib.sha256(f"{tenant} {url.text}".encode()).hexdigest()[:12]
    return Endpoint(identity, tenant, url, given["secret"], types, given["skip_passed_turns"])


def parse_endpoints(text: str) -> tuple[Endpoint, ...]:
    """The JSON list of REDNINES_WEBHOOKS."""
    try:
        document = orjson.loads(without_comments(text, r"(?<!\S)(?:#|//)"))
    except orjson.JSONDecodeError as error:
        raise ValidationError({f"line {error.lineno}": ["is not valid JSON"]}) from None
    fault = 'must be a JSON list of {{"tenant", "url", "secret", "types"}}'
    listed = fields.List(
        fields.Nested(_EndpointOfTenant), error_messages={"invalid": fault, "null": fault}
    )
    return tuple(endpoint(one["tenant"], one) for one in listed.deserialize(document) or ())
