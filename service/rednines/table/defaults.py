"""The defaults of a new game. The defaults in `Options` only fill in fields of stored games."""

from collections.abc import Mapping
from typing import Any

from rednines.rules.house_rules import RULES_VERSION, HouseRules
from rednines.table.game import Options

# The game of a tenant (an API key's owner) always has a turn clock, or a loser could stall it.
TENANT_TURN_SECONDS = 60


def with_defaults(
    given: Mapping[str, Any], *, seats: int, has_tenant: bool, has_given_seed: bool
) -> tuple[HouseRules, Options]:
    chosen = {
        "rounds": seats,
        # A tenant's game may have stakes, so these options are off unless the tenant sets them.
        **dict.fromkeys(("spectators", "public_join", "rematch"), not has_tenant),
        "turn_seconds": TENANT_TURN_SECONDS if has_tenant else None,
        # Keep a given seed and the record secret: they show the hands of any game with that seed.
        "sealed": has_given_seed,
        **given,
    }
    rules = {name: chosen.pop(name) for name in HouseRules.__struct_fields__ if name in chosen}
    return HouseRules(**rules, version=RULES_VERSION), Options(**chosen)
