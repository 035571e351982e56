"""The options that change how the game is played."""

from rednines.rules.values import Value, Whole

# New games are played by this version of the rules. To change a rule, raise this number and make
# the change depend on `HouseRules.version`: a game keeps the version that it was created with.
RULES_VERSION = 3


class HouseRules(Value, frozen=True):
    """The rules of one game. A field's default must match how games worked before it existed."""

    rounds: Whole = 4
    auto_pass: bool = False
    sets_on_restart: bool = False
    version: Whole = 1


STANDARD_RULES = HouseRules(version=RULES_VERSION)
