"""The current tenants (API customers): their keys, lifetimes, limits and webhook endpoints."""

import logging
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rednines import logs
from rednines.access.callers import Caller, Role
from rednines.access.tokens import digest
from rednines.settings import Endpoint, Limits, SettingError, Settings
from rednines.settings.tenants_file import Key
from rednines.settings.values import HIGHEST_LIMIT
from rednines.settings.variables import LIVE_SETTINGS, parse_setting, read_file, wrong_setting

_NO_LIMITS = Limits(*[HIGHEST_LIMIT] * len(Limits._fields))

Runner = Callable[[Callable[[], Any]], Any]


class Roster:
    """The tenants, gathered from all the settings. Raises SettingError if settings conflict."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.names = {*settings.api_keys.values(), *settings.tenants}
        # API keys are looked up by hash, so that the time of a look-up reveals nothing about a key.
        owners = (_owner(tenant, Key(key)) for key, tenant in settings.api_keys.items())
        self.key_owners = {owner.key_digest: owner for owner in owners}
        self.endpoints: dict[str, Endpoint] = {}
        self._endpoints_of: dict[str | None, list[Endpoint]] = defaultdict(list)
        for number, endpoint in enumerate(settings.webhooks):
            self._add_endpoint(endpoint, "webhooks", f"[{number}]")
        for name, tenant in settings.tenants.items():
            for number, key in enumerate(tenant.keys):
                self._add_key(_owner(name, key), f"tenants.{name}.keys[{number}]")
            for number, endpoint in enumerate(tenant.webhooks):
                self._add_endpoint(endpoint, "tenants", f"tenants.{name}.webhooks[{number}]")

    def endpoints_of(self, tenant: str | None) -> Sequence[Endpoint]:
        return self._endpoints_of.get(tenant, ())

    def game_ttl_seconds(self, tenant: str | None) -> int:
        own = self.settings.tenants.get(tenant or "")
        return (own and own.game_ttl_seconds) or self.settings.game_ttl_seconds

    def has_sandbox(self, tenant: str | None) -> bool:
        own = self.settings.tenants.get(tenant or "")
        return self.settings.is_sandbox or bool(own and own.has_sandbox)

    def limits(self, tenant: str | None) -> Limits | None:
        """The tenant's rate limits, or None if limits are off and it has none of its own."""
        own, usual = self.settings.tenants.get(tenant or ""), self.settings.rate_limits
        return (usual or _NO_LIMITS)._replace(**own.limits) if own and own.limits else usual

    def check_webhook_tenants(self, in_use: Collection[str] = ()) -> None:
        """Refuse a new endpoint of an unknown tenant, whose name is probably misspelt."""
        for number, endpoint in enumerate(self.settings.webhooks):
            if endpoint.tenant not in self.names and endpoint.id not in in_use:
                fault = (
                    f"[{number}] names the tenant {endpoint.tenant}, which has no key. "
                    "Give it one, or mend the name"
                )
                raise wrong_setting("webhooks", self.settings.webhooks_file, fault)

    def _add_key(self, owner: Caller, path: str) -> None:
        if (earlier := self.key_owners.setdefault(owner.key_digest, owner)) != owner:
            fault = f"{path} is another tenant's key too"
            if earlier.tenant == owner.tenant:
                fault = f"{path} is listed again with another name or access. List it once"
            raise wrong_setting("tenants", self.settings.tenants_file, fault)

    def _add_endpoint(self, endpoint: Endpoint, setting: str, path: str) -> None:
        if self.endpoints.setdefault(endpoint.id, endpoint) is not endpoint:
            fault = f"{path}.url is listed twice for the tenant. List it once, with all its types"
            raise wrong_setting(setting, getattr(self.settings, f"{setting}_file"), fault)
        self._endpoints_of[endpoint.tenant].append(endpoint)


def _owner(tenant: str, key: Key) -> Caller:
    return Caller(Role.TENANT, tenant, digest(key.secret), key.name, key.access)


class Tenants:
    """Keeps the current `Roster`. Do not cache `roster`: it is replaced when a file changes."""

    def __init__(self, settings: Settings) -> None:
        self.roster = Roster(settings)
        self._files = [
            _WatchedFile(name, path)
            for name in LIVE_SETTINGS
            if (path := getattr(settings, f"{name}_file")) and not _is_stream(path)
        ]

    def wrong_files(self) -> dict[str, bool]:
        """For each setting that has a file, whether what the file says now was refused."""
        return {file.name: file.is_wrong for file in self._files}

    def reload(self, run: Runner = operator.call) -> bool:
        """Apply the files that have changed, and return whether any did. Call it each second.

        The slow steps are called through `run`, which may use another thread. Those steps neither
        log nor raise.
        """
        if not [file for file in self._files if file.poll(run)]:
            return False
        before = self.roster
        # Some changes are valid only together, such as a key that moves between two files. If they
        # fail together, each is tried alone, so that one wrong file does not block the others.
        parsed = [file for file in self._files if file.value is not None]
        if run(partial(self._try, parsed)):
            for file in parsed:
                if error := run(partial(self._try, [file])):
                    file.refuse(error)
        if self.roster is before:
            return False
        logs.event(logging.INFO, "tenants reloaded", tenants=len(self.roster.names))
        for tenant in {one.tenant for one in self.roster.endpoints.values()} - self.roster.names:
            logs.event(
                logging.WARNING,
                f"REDNINES_WEBHOOKS names the tenant {tenant}, which has no key any more. "
                "Remove its endpoints, or the service will not start next time.",
            )
        return True

    def _try(self, files: Sequence["_WatchedFile"]) -> SettingError | None:
        settings = self.roster.settings
        changes: Mapping[str, Any] = {
            file.name: file.value for file in files if file.value != getattr(settings, file.name)
        }
        try:
            roster = Roster(replace(settings, **changes)) if changes else self.roster
            # Endpoints already in use are exempt. Otherwise removing a tenant's last key would be
            # refused, because its endpoints would then belong to an unknown tenant.
            roster.check_webhook_tenants(in_use=self.roster.endpoints)
        except SettingError as error:
            return error
        self.roster = roster
        for file in files:
            file.is_wrong = False
        return None


class _WatchedFile:
    """A setting's file. It is reopened by path at each poll, so a swapped symlink is followed."""

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self.value: Any = None  # None until the file has been parsed, and while it cannot be
        self.is_wrong = False
        self._path = path
        self._seen: str | None = None
        self._handled: str | None = None

    def poll(self, run: Runner) -> bool:
        """Whether the file has a new value that parses. It may still conflict with other files."""
        error = None
        try:
            if _is_stream(self._path):
                raise wrong_setting(self.name, self._path, "is no longer a file")
            content = read_file(self.name, self._path)
        except SettingError as unreadable:
            content, error = str(unreadable), unreadable
        # A half-written file can be valid, so content is used only once two polls in a row agree.
        is_steady, self._seen = content == self._seen, content
        if not is_steady or content == self._handled:
            return False
        self._handled = content
        outcome = error or run(partial(self._parse, content))
        self.value = None if isinstance(outcome, SettingError) else outcome
        if self.value is None:
            self.refuse(outcome)
        return self.value is not None

    def _parse(self, content: str) -> Any:
        try:
            return parse_setting(self.name, content, self._path)
        except SettingError as error:
            return error

    def refuse(self, error: SettingError) -> None:
        self.is_wrong = True
        logs.event(logging.ERROR, f"{error} The last good settings stay in use.")


def _is_stream(path: Path) -> bool:
    """Whether the path is a pipe, device or socket, where a second read could block the worker."""
    with suppress(OSError):
        return path.is_fifo() or path.is_char_device() or path.is_socket()
    return False
