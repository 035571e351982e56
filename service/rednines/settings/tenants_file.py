"""The TOML file that gives each tenant its keys, lifetime, limits and webhooks."""

import re
import tomllib
from enum import IntEnum
from typing import Any, NamedTuple

from marshmallow import ValidationError, fields, post_load

from rednines.settings import values
from rednines.settings.endpoints import Endpoint, EndpointTable, endpoint

_NAME = values.name()
_LIMITS = [name for name in values.Limits._fields if name.startswith("tenant_")]
# tomllib's memory use grows with the square of the number of parts in a dotted name.
_MOST_DOTS = 32
_LONG_NAME = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_DOTS + 1}}}"""
)


class Access(IntEnum):
    """What an API key may do. Each level has all the rights of those below it."""

    READ = 1
    MANAGE = 2
    FULL = 3


class Key(NamedTuple):
    secret: str
    name: str | None = None  # a label, which events and logs show
    access: Access = Access.FULL


class Tenant(NamedTuple):
    """One tenant's table in the file. What it leaves out comes from the service's settings."""

    keys: tuple[Key, ...]
    game_ttl_seconds: int | None
    limits: dict[str, int]
    webhooks: tuple[Endpoint, ...]
    has_sandbox: bool


class _KeyTable(values.Table):
    name = values.name()
    key = values.key(required=True)
    access = values.choice("full", "manage", "read")

    @post_load
    def _as_key(self, given: dict[str, str], **_: Any) -> Key:
        if given["key"] in given.get("name", ""):
            raise ValidationError("must not hold the key, since players can see it", "name")
        return Key(given["key"], given.get("name"), Access[given.get("access", "full").upper()])


_KEY, _KEY_TABLE = values.key(), _KeyTable()


def _read_key(given: Any) -> Any:
    return _KEY_TABLE.load(given) if isinstance(given, dict) else Key(_KEY.deserialize(given))


class _TenantTable(values.Table):
    # No field is required, so that the operator can revoke the last key by commenting it out.
    keys = values.one_or_more(fields.Raw(post_load=_read_key), load_default=tuple)
    game_ttl_seconds = values.number(1, values.LONGEST_TTL_SECONDS)
    limits = fields.Nested(values.limit_table(_LIMITS), load_default=dict)
    webhooks = values.one_or_more(fields.Nested(EndpointTable), load_default=tuple)
    sandbox = values.switch(load_default=False)


def _check_names(tenants: Any) -> Any:
    """Check tenants' names first. A later error would quote a name, which may be a stray secret."""
    for name in tenants if isinstance(tenants, dict) else ():
        _NAME.deserialize(name)
    return tenants


class _File(values.Table):
    tenants = fields.Dict(
        values=fields.Nested(_TenantTable),
        pre_load=_check_names,
        load_default=dict,
        error_messages={"invalid": values.Table.error_messages["type"]},
    )


def parse_tenants(text: str) -> dict[str, Tenant]:
    return {
        name: Tenant(
            given["keys"],
            given.get("game_ttl_seconds"),
            given["limits"],
            tuple(endpoint(name, one) for one in given["webhooks"]),
            given["sandbox"],
        )
        for name, given in _File().load(_read_toml(text))["tenants"].items()
    }


def _read_toml(text: str) -> dict[str, Any]:
    if _LONG_NAME.search(text):
        raise ValidationError(f"has a name with more than {_MOST_DOTS} dots")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Only the line and column are taken from the message, since the rest can quote a secret.
        where = re.search(r"\(at (line \d+, column \d+)\)$", str(error))
        fault = f"at {where[1]}" if where else "or is cut short, or is nested too deeply"
        raise ValidationError(f"is not valid TOML {fault}") from None
