"""The options that change how the game is played."""

from typing import NamedTuple

# New games are played by this version of the rules. To change a ruling, raise it and make the
# change depend on `HouseRules.version`: a game keeps the version that it was created with.
RULES_VERSION = 2


class HouseRules(NamedTuple):
    """The rules of one game. A default must be what games did before the field existed."""

    rounds: int = 4
    auto_pass: bool = False
    sets_on_restart: bool = False
    version: int = 1


STANDARD_RULES = HouseRules(version=RULES_VERSION)
