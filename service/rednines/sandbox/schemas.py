"""The requests and answers of the sandbox."""

from marshmallow import EXCLUDE

from rednines.access.tokens import plain_game_id
from rednines.api.schemas.request_fields import Choice, Integer, Part, Request, Seconds, Text
from rednines.api.schemas.response_fields import (
    ORDINAL,
    SOME_SEATS,
    ResponseSchema,
    integer,
    items,
    seat_number,
    text,
)
from rednines.api.schemas.responses import SeatToken
from rednines.rules.deal import MAX_SEATS, MIN_SEATS
from rednines.sandbox.faults import FaultKind
from rednines.sandbox.steps import Until


class ClockRequest(Request):
    """How far to move a frozen clock."""

    seconds = Seconds(
        "How far, to the millisecond, up to 366 days.", 366 * 24 * 3600, required=True
    )


class AutoplayRequest(Request):
    """How far to play. Give `turns` or `until`. With both, play stops at whichever comes first."""

    turns = Integer("How many turns to play, counting the turns of every seat.", 1, 10_000)
    until = Choice(
        "Where to stop: `round_end`, `game_end` or `last_turn`. After `last_turn`, the next play "
        "(with any bots' turns that follow it at once) ends the game.",
        Until,
    )


class FaultRequest(Request):
    """A fault to inject into later requests. It expires if it is not used within 10 minutes."""

    fault = Choice(
        "`unavailable` and `rate_limited` give a real 503 and 429, and the request changes "
        "nothing. With `lost_reply` the change is made, and then the connection closes with no "
        "answer. With `slow` the change is made, and the answer comes late.",
        FaultKind,
        required=True,
    )
    operation = Text(
        "The `operationId` of the requests that get the fault. By default any outside the sandbox.",
        (1, 64),
    )
    game_id = Text(
        "The game whose requests get the fault. By default, the caller's own that name no game.",
        (1, 64),
        post_load=plain_game_id,
    )
    times = Integer("How many requests get the fault. Default 1.", 1, 100)
    seconds = Seconds("For `slow`: how late the answer is. Default 1.", 60)


class _FromPact(Request):
    """Ignores unknown fields, since Pact (a contract-testing tool) and its users add their own."""

    class Meta:
        unknown = EXCLUDE


class StateParamsRequest(_FromPact):
    """The parameters of the named state to set up. Unknown parameters are ignored."""

    seats = Integer("The number of seats. Default 4.", MIN_SEATS, MAX_SEATS)
    operation = Text(
        "In a state with a fault: the `operationId` of the request that gets the fault. It may be "
        "an operation that names no game, such as `createGame`. By default, any request to the "
        "state's game.",
        (1, 64),
    )


class StateRequest(_FromPact):
    """A state to set up, in the format that Pact's verifiers send. Other fields are ignored."""

    state = Text(
        "A name from `listStates`. If it is missing or empty, nothing is set up.", (0, 200)
    )
    params = Part("The state's parameters.", StateParamsRequest)
    action = Text(
        "`setup` (the default), or `teardown`, which does nothing.",
        (5, 8),
        "^(setup|teardown)$",
        "letters: setup or teardown",
    )


class StateValues(ResponseSchema):
    """The ids and tokens of the game that was set up. They are null or empty if none was."""

    game_id = text("The game's id.", null=True)
    seat = seat_number("The seat that `you` means in the state's name.", null=True)
    token = text("That seat's token.", null=True)
    host_token = text("The host's token, which also moves the game's clock.", null=True)
    version = integer("The game's version.", ORDINAL, null=True)
    card = text("A card that the seat may lay as its whole turn; null if there is none.", null=True)
    seat_tokens = items("A token for each human seat.", SeatToken, SOME_SEATS)


class StateParameter(ResponseSchema):
    """A parameter of a state."""

    name = text("The parameter's name in `params`.")
    description = text("What the parameter sets.")


class NamedState(ResponseSchema):
    """A state that `setUpState` can make."""

    name = text("The state's name.")
    description = text("The situation, from the point of view of seat 0.")
    params = items("The state's parameters.", StateParameter)


class StateList(ResponseSchema):
    """The named states."""

    states = items("Every state that `setUpState` can make.", NamedState)
