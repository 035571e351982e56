"""The kinds of value that settings have. No error quotes a value, which may be a secret."""

import difflib
import ipaddress
import re
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from marshmallow import Schema, ValidationError, fields, pre_load, validate

from rednines.settings.text import bare, items, without_comments

NAME_PATTERN = r"^[A-Za-z0-9_.-]{1,64}$"
DAY = 24 * 3600
LONGEST_TTL_SECONDS = 3650 * DAY
HIGHEST_LIMIT = 10**9
SHORTEST_SECRET = 16
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}

Field = fields.Field[Any]
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class SettingError(Exception):
    """A misconfiguration. Each argument is one line that says how to fix it, and has no secret."""

    def __str__(self) -> str:
        return " ".join(self.args)


class Limits(NamedTuple):
    """Requests and new games a minute, and streams open at once, for each kind of caller."""

    token_requests: int = 3_000
    address_requests: int = 12_000
    tenant_requests: int = 1_200_000
    address_games: int = 300
    tenant_games: int = 60_000
    token_games: int = 60
    token_streams: int = 16
    address_streams: int = 256
    tenant_streams: int = 100_000


class Url(NamedTuple):
    """An http or https URL. Its user and password are kept apart, so that the rest can be shown."""

    text: str
    authorization: str | None = None  # the user and password, as an Authorization header's value


class Table(Schema):
    """A schema for a table of settings, whose names are case-insensitive."""

    error_messages = {"type": "must be a table of names and values"}  # noqa: RUF012

    @pre_load
    def _check_names(self, given: Any, **_: Any) -> Any:
        if not isinstance(given, dict):
            return given
        lowered = {name.lower(): value for name, value in given.items()}
        fault = f"has a wrong name: it takes {', '.join(self.fields)}, each once"
        for name in lowered.keys() - self.fields.keys():
            # Only a near miss is quoted, since any other name may be a misplaced secret.
            if meant := difflib.get_close_matches(name, self.fields, 1, 0.8):
                raise ValidationError(f"is not a setting. Did you mean {meant[0]}", name)
            raise ValidationError(fault)
        if len(lowered) < len(given):
            raise ValidationError(fault)
        return lowered


def _saying(fault: str) -> dict[str, Any]:
    """Field options that give one message for a missing, null or wrongly typed value."""
    return {"error_messages": dict.fromkeys(("required", "null", "invalid"), fault)}


def _lowered(given: Any) -> str:
    return str(given).strip().lower()


def text(pattern: str, fault: str, **options: Any) -> Field:
    return fields.String(
        pre_load=lambda given: given.strip() if isinstance(given, str) else given,
        validate=validate.Regexp(rf"(?s:{pattern})\Z", error=fault),
        **_saying(fault),
        **options,
    )


def parsed(parse: Callable[[str], Any], **options: Any) -> Field:
    """A field whose stripped text is passed to `parse`, which may raise ValidationError."""
    return text(".+", "must have a value, as text", post_load=parse, **options)


def document(parse: Callable[[str], Any]) -> Field:
    """Like `parsed`, but the text is not stripped, so that errors give the right line numbers."""
    return fields.String(post_load=parse)


def number(low: int, high: int) -> Field:
    fault = f"must be a whole number from {low} to {high}"
    # The value is turned into text first, or marshmallow would silently truncate a float.
    within = validate.Range(low, high, error=fault)
    return fields.Integer(pre_load=str, validate=within, **_saying(fault))


def switch(**options: Any) -> Field:
    return fields.Boolean(pre_load=_lowered, **_saying("must be true or false"), **options)


def choice(*choices: str) -> Field:
    one_of = validate.OneOf(choices, error="must be one of {choices}")
    return fields.String(pre_load=_lowered, validate=one_of)


def name(**options: Any) -> Field:
    fault = "takes names of 1 to 64 letters, digits, dots, dashes and underscores"
    return text(NAME_PATTERN, fault, **options)


def secret() -> Field:
    fault = f"must have at least {SHORTEST_SECRET} characters. Use `openssl rand -hex 32`"
    return text(f".{{{SHORTEST_SECRET},}}", fault)


def key(**options: Any) -> Field:
    fault = (
        f"needs each key to be a text of {SHORTEST_SECRET} to 256 visible ASCII characters. "
        "Use `openssl rand -hex 32`"
    )
    return text(f"[!-~]{{{SHORTEST_SECRET},256}}", fault, **options)


def listed(item: Field, collect: Callable[[Any], Any] = tuple) -> Field:
    """A list in an environment variable, with commas or new lines between its items."""
    return fields.List(item, pre_load=items, post_load=collect)


def one_or_more(item: Field, **options: Any) -> Field:
    """A list in a TOML or JSON document. A single value is taken as a list of one."""
    return fields.List(
        item,
        pre_load=lambda given: given if isinstance(given, list | None) else [given],
        post_load=tuple,
        **_saying("is missing"),
        **options,
    )


def limit_table(names: list[str]) -> type[Schema]:
    return Table.from_dict({limit: number(1, HIGHEST_LIMIT) for limit in names})


def limits(given: str) -> Limits | None:
    if "=" not in given:
        is_on = fields.Boolean(**_saying("must be on, off, or NAME=NUMBER,NAME=NUMBER"))
        return Limits() if is_on.deserialize(given.lower()) else None
    pairs = (item.partition("=") for item in items(given))
    chosen = {limit.strip(): bare(value) for limit, _, value in pairs}
    return Limits(**limit_table(list(Limits._fields))().load(chosen))


def address(given: str) -> tuple[str, int | None]:
    """A host and its port, which is None if the text names only a host."""
    if not given.isdigit() and re.fullmatch(r"[\w.-]+|\[[^\]]+\]", given):
        return given.strip("[]"), None
    host, colon, port = given.rpartition(":")
    if not colon or not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise ValidationError("must be HOST:PORT or HOST, such as 127.0.0.1:8000")
    return host.strip("[]") or "0.0.0.0", int(port)


def api_keys(given: str) -> dict[str, str]:
    """Parse `tenant:key,tenant:key` into a map from each key to its tenant."""
    tenants: dict[str, str] = {}
    read_name, read_key = name().deserialize, key().deserialize
    for line, content in enumerate(given.split("\n"), 1):
        try:
            for tenant, one in _tenants_and_keys(content):
                if tenants.setdefault(read_key(one), read_name(tenant)) != tenant:
                    raise ValidationError("gives one key to two tenants; give each its own")
        except ValidationError as error:
            raise ValidationError({f"line {line}": error.messages}) from None
    return tenants


def _tenants_and_keys(line: str) -> list[tuple[str, str]]:
    entries = without_comments(line, "#")
    if re.search(r"\S$", entries) and re.search(r",\s*[\w.-]+:", line[len(entries) :]):
        raise ValidationError("has a # in a key, where it starts a comment. Put the key in quotes")
    if re.search(r";[\w.-]+:", entries):
        raise ValidationError("must have commas between its keys, not semicolons")
    parts = [item.partition(":") for item in items(entries)]
    if not all(colon for _, colon, _ in parts):
        raise ValidationError("must be tenant:key,tenant:key")
    pairs = [(bare(tenant), bare(one)) for tenant, _, one in parts]
    if any(part != part.strip("\"'") for pair in pairs for part in pair):
        raise ValidationError("has a quote that is not closed")
    return pairs


def origin(given: str) -> str:
    """Normalise an origin to what a browser sends: lower case, and no default port."""
    lowered = given.lower().rstrip("/")
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+", lowered):
        raise ValidationError("must be * or an origin, such as https://example.com")
    return lowered.removesuffix(_DEFAULT_PORTS.get(lowered.partition(":")[0], ""))


def network() -> Field:
    fault = "must be an address or a network, such as 10.0.0.0/8"
    return fields.IPInterface(
        post_load=lambda interface: interface.network,
        error_messages={"invalid_ip_interface": fault},
    )


def url(given: str) -> Url:
    try:
        parts = urlsplit(given)
        is_usable = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not re.fullmatch(r"[!-~]+", given):
        raise ValidationError("must be a URL that starts with http:// or https://, in ASCII")
    if parts.username is None:
        return Url(given)
    login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    without_login = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return Url(without_login, f"Basic {b64encode(login).decode()}")


def proxy(given: str) -> Url:
    found = url(given if "://" in given else f"http://{given}")
    if not re.fullmatch(r"http://[^/]+/?", found.text, re.IGNORECASE):
        raise ValidationError("must be http://HOST:PORT or http://USER:PASSWORD@HOST:PORT")
    return found


def folder(given: str) -> Path:
    try:
        return Path(given).expanduser().absolute()
    except RuntimeError:
        raise ValidationError("names the home folder of a user who does not exist") from None
