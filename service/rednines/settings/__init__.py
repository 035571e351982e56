"""What the operator sets: variables, flags, and the files that they name."""

from rednines.settings.endpoints import Endpoint
from rednines.settings.tenants_file import Access
from rednines.settings.values import NAME_PATTERN, Limits, Network, SettingError, Url
from rednines.settings.variables import (
    MEANINGS,
    PREFIX,
    Settings,
    flag,
    misspelt_variables,
    read_settings,
)

__all__ = [
    "MEANINGS",
    "NAME_PATTERN",
    "PREFIX",
    "Access",
    "Endpoint",
    "Limits",
    "Network",
    "SettingError",
    "Settings",
    "Url",
    "flag",
    "misspelt_variables",
    "read_settings",
]
