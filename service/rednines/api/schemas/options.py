"""A game's options. Each is declared here once, for both requests and responses."""

from typing import Any

from msgspec.structs import asdict

from rednines.api.schemas import response_fields
from rednines.api.schemas.request_fields import MAX_VERSION, Choice, Flag, Integer, Request
from rednines.bots import LEVELS
from rednines.rules.deal import MAX_ROUNDS
from rednines.rules.house_rules import HouseRules
from rednines.table.game import Options

_OPEN_DEFAULT = "By default false in a tenant's game, and true in an anonymous one."
_WEEK = 7 * 24 * 3600


class OptionsRequest(Request):
    """House rules, the pace of the game, and who may do what."""

    rounds = Integer("How many rounds. The default is one for each seat.", 1, MAX_ROUNDS)
    turn_seconds = Integer(
        "A human's time for a turn. When it runs out, the service plays `you.suggested` for them. "
        "By default a tenant's game has 60, and an anonymous one has no clock.",
        1,
        _WEEK,
    )
    auto_pass = Flag(
        "Pass automatically for a seat with no card to lay. Play is quicker, but if the game waits "
        "for a player who then passes, everyone knows that they have a red nine. Default false."
    )
    sets_on_restart = Flag(
        "A set (several cards of one rank) may start every sequence, not only a round's first. "
        "Default false."
    )
    listed = Flag("Show the game in the lobby while it has an open seat. Default false.")
    public_join = Flag(
        f"Anyone with the game's id may take an open seat, whatever `listed` says. {_OPEN_DEFAULT}"
    )
    spectators = Flag(f"Anyone with the game's id may watch. {_OPEN_DEFAULT}")
    auto_start = Flag(
        "Start as soon as every seat is taken. If false, a full table waits for `startGame`, or "
        "until it has humans and all of them are ready. Default true."
    )
    manual_start = Flag(
        "Only `startGame` by the host or the API key starts the game, whatever the other options "
        "say. Players can still get ready and add entropy. Default false."
    )
    break_seconds = Integer(
        "The length of the break after each round but the last, for reading the scores. A break "
        "ends early once every human who is not away is ready. Default 0.",
        0,
        _WEEK,
    )
    bot_delay_ms = Integer(
        "Each automatic turn (a bot, an away seat, an automatic pass) comes this long after the "
        "turn before, so that a client can simply draw each view. Default 0.",
        0,
        10_000,
    )
    bot_level = Choice(
        "The level of the bots that take the empty seats at `startGame`, and of any bot that is "
        "given no `level`: today `easy`, or `standard` (the default).",
        LEVELS,
    )
    max_timeouts = Integer(
        "A seat is marked away after this many timeouts in a row. The default is never.", 1, 100
    )
    players_manage = Flag(
        "Lets a game go on if its host disappears. Any seated player may start the game, mark away "
        "the seat on turn after 30 s, and end a pause after 2 minutes. Default false."
    )
    rematch = Flag(f"Offer a rematch, which keeps the game's `metadata`. {_OPEN_DEFAULT}")
    sealed = Flag(
        "For games that share a seed: when the game is over, show its seed and record only to the "
        "API key or, if the game has no tenant, to the host. `updateGame` lifts the seal. By "
        "default true if the creator gave the `seed`."
    )
    hints = Flag("Allow `getHint`. Default false.")


def _in_the_view(name: str, asked: Any) -> response_fields.AnyField:
    default = (asdict(HouseRules()) | asdict(Options()))[name]
    about = {"null": default is None, "formerly": default}
    description = asked.metadata["description"]
    if name == "rounds":
        return response_fields.round_number(description, **about)
    # A response's bounds are looser than a request's, as a later release may allow more values.
    if isinstance(asked, Integer):
        return response_fields.integer(description, (asked.low, MAX_VERSION), **about)
    kind = response_fields.flag if isinstance(asked, Flag) else response_fields.text
    return kind(description, **about)


GameOptions = type(
    "GameOptions",
    (response_fields.ResponseSchema,),
    {name: _in_the_view(name, field) for name, field in OptionsRequest().fields.items()}
    | {"__doc__": "The options of a game, with every default filled in."},
)
