"""The settings. Each comes from REDNINES_NAME, or from the file that REDNINES_NAME_FILE names."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, get_args

from marshmallow import ValidationError

from rednines.settings import values
from rednines.settings.endpoints import Endpoint, parse_endpoints
from rednines.settings.tenants_file import Tenant, parse_tenants
from rednines.settings.text import bare, read_text, without_comments
from rednines.settings.values import Limits, Network, SettingError, Url, document, parsed

PREFIX = "REDNINES_"
# The settings whose files are read again while the service runs.
LIVE_SETTINGS = ("api_keys", "webhooks", "tenants")
_USUAL_LIMITS = Limits()
_RETRY_SECONDS = (2, 10, 30, 120, 600, 1800, 3600, 7200, 14400, 28800, 30000)


@dataclass(frozen=True, repr=False)
class Settings:
    """Each field is an environment variable and a flag, annotated with its parser and help text."""

    bind: Annotated[
        tuple[str, int], parsed(values.address), "HOST:PORT, or HOST with $PORT (127.0.0.1:8000)"
    ] = ("127.0.0.1", 8000)
    workers: Annotated[int | None, values.number(1, 256), "worker processes (one per core)"] = None
    redis_url: Annotated[
        str | None, parsed(str), "where Redis is (REDIS_URL, else an embedded server)"
    ] = None
    allow_volatile_redis: Annotated[
        bool, values.switch(), "accept a Redis that loses games when it is killed (false)"
    ] = False
    data_dir: Annotated[Path | None, parsed(values.folder), "the embedded server's folder"] = None
    key_prefix: Annotated[str, values.name(), "the start of every Redis key (rednines)"] = (
        "rednines"
    )
    api_keys: Annotated[
        Mapping[str, str], document(values.api_keys), "tenant:key,tenant:key (none)"
    ] = field(default_factory=dict)
    api_keys_file: Annotated[
        Path | None, parsed(Path), "a file of such keys, read again on change"
    ] = None
    tenants: Annotated[
        Mapping[str, Tenant], document(parse_tenants), "the text of a tenants file (none)"
    ] = field(default_factory=dict)
    tenants_file: Annotated[
        Path | None, parsed(Path), "a TOML file of tenants, read again on change"
    ] = None
    allow_anonymous: Annotated[
        bool | None, values.switch(), "let anyone create games (on loopback with no keys)"
    ] = None
    secret_key: Annotated[
        str | None, values.secret(), "what tokens are derived from (kept in Redis)"
    ] = None
    cors_origins: Annotated[
        frozenset[str],
        values.listed(parsed(values.origin), frozenset),
        "origins that browsers may call from (*)",
    ] = frozenset("*")
    game_ttl_seconds: Annotated[
        int, values.number(1, values.LONGEST_TTL_SECONDS), "how long an idle game is kept (30 days)"
    ] = 30 * values.DAY
    rate_limits: Annotated[
        Limits | None, parsed(values.limits), "on, off, or NAME=NUMBER,… (on)"
    ] = _USUAL_LIMITS
    max_streams: Annotated[
        int | None, values.number(1, 100_000), "streams and long polls on one worker (10000)"
    ] = None
    keep_alive_seconds: Annotated[
        int, values.number(1, 3600), "how long an idle connection stays open (75)"
    ] = 75
    trusted_proxies: Annotated[
        tuple[Network, ...],
        values.listed(values.network()),
        "proxies whose X-Forwarded-* headers count (none)",
    ] = ()
    webhooks: Annotated[
        tuple[Endpoint, ...],
        document(parse_endpoints),
        "a JSON list of {tenant, url, secret, types?}",
    ] = ()
    webhooks_file: Annotated[
        Path | None, parsed(Path), "a file of that list, read again on change"
    ] = None
    webhook_proxy: Annotated[
        Url | None, parsed(values.proxy), "http://HOST:PORT of an outbound proxy (none)"
    ] = None
    webhook_retry_seconds: Annotated[
        tuple[int, ...],
        values.listed(values.number(1, 7 * values.DAY)),
        "the waits between attempts at a delivery (24 hours in all)",
    ] = _RETRY_SECONDS
    metrics_token: Annotated[
        str | None, values.secret(), "the bearer token that /metrics asks for (none)"
    ] = None
    log_format: Annotated[
        str, values.choice("auto", "json", "text"), "json, text, or auto: text on a terminal"
    ] = "auto"
    log_level: Annotated[
        str, values.choice("info", "warning", "error"), "info, warning or error (info)"
    ] = "info"
    is_sandbox: bool = False  # Only `rednines sandbox` sets it, so it has no variable.

    @property
    def has_tenants(self) -> bool:
        """Whether any tenant is set up. An empty tenants file counts, as it may be filled later."""
        return bool(self.api_keys or self.tenants or self.api_keys_file or self.tenants_file)


_DECLARED = {name: get_args(hint) for name, hint in Settings.__annotations__.items()}
_KINDS = {name: parts[1] for name, parts in _DECLARED.items() if parts}
MEANINGS = {name: parts[2] for name, parts in _DECLARED.items() if parts}


def read_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    settings, wrong = read_each_setting(environ)
    if wrong:
        raise SettingError(*wrong.values())
    return settings


def read_each_setting(environ: Mapping[str, str]) -> tuple[Settings, dict[str, str]]:
    """The valid settings, and an error message for each invalid one, which keeps its default."""
    found: dict[str, Any] = {}
    wrong = {}
    if url := bare(environ.get("REDIS_URL", "")):
        found["redis_url"] = url
    for name in _KINDS:
        try:
            found |= _read(name, environ)
        except SettingError as error:
            wrong[name] = str(error)
    return Settings(**found), wrong


def _read(name: str, environ: Mapping[str, str]) -> dict[str, Any]:
    variable = PREFIX + name.upper()
    text, file = (bare(environ.get(variable + end, "")) for end in ("", "_FILE"))
    if text and file:
        raise SettingError(f"{variable} and {variable}_FILE are both set. Keep one of them.")
    if not text and not file:
        return {}
    path = Path(file) if file else None
    value = parse_setting(name, read_file(name, path) if path else text, path)
    if name == "bind" and value[1] is None:
        value = value[0], _port_of(environ)
    return {name: value}


def _port_of(environ: Mapping[str, str]) -> Any:
    """Hosting platforms give the port to listen on in PORT."""
    try:
        return values.number(0, 65535).deserialize(bare(environ.get("PORT", "")) or "8000")
    except ValidationError as error:
        raise SettingError(f"PORT {_first_fault(error.messages)}.") from None


def read_file(name: str, path: Path) -> str:
    try:
        return read_text(path)
    except ValueError as error:
        raise wrong_setting(name, path, str(error)) from None


def parse_setting(name: str, text: str, file: Path | None = None) -> Any:
    """The value of a setting. `file` is where the text came from, for the error to name."""
    if file and name not in LIVE_SETTINGS:  # The parsers of LIVE_SETTINGS handle comments.
        text = bare(without_comments(text))
    try:
        return _KINDS[name].deserialize(text)
    except ValidationError as error:
        hint = ". Leave out the quotes around it" if text.startswith(("'", '"')) else ""
        raise wrong_setting(name, file, _first_fault(error.messages) + hint) from None


def wrong_setting(name: str, file: Path | None, fault: str) -> SettingError:
    variable = PREFIX + name.upper()
    place = f"{variable}_FILE: {file}:" if file else f"{variable} ({flag(name)})"
    return SettingError(f"{place} {fault}.")


def _first_fault(messages: Any, path: str = "") -> str:
    """The first of marshmallow's nested errors, with its path: "tenants.acme.keys[1] needs …"."""
    if not isinstance(messages, dict):
        return f"{path.lstrip('.')} {messages[0]}".lstrip()
    step, inner = next(iter(messages.items()))
    if isinstance(step, int):
        return _first_fault(inner, f"{path}[{step}]")
    # Leave out the levels that marshmallow adds: "_schema", and the "value" under a Dict's key.
    is_marshmallows = step == "_schema" or (step == "value" and path != ".tenants")
    return _first_fault(inner, path if is_marshmallows else f"{path}.{step}")


def misspelt_variables(environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Map each likely typo to the variable meant. Other unknown names may come from Kubernetes."""
    known = [name.upper() + end for name in _KINDS for end in ("", "_FILE")]
    given = (name.removeprefix(PREFIX) for name in environ if name.startswith(PREFIX))
    return {
        PREFIX + name: PREFIX + close[0]
        for name in given
        if name not in known and (close := difflib.get_close_matches(name.upper(), known, 1, 0.8))
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
