"""The sandbox: a game's clock, autoplay, faults and named states."""

from collections.abc import Collection
from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.blueprint import FAULTABLE, Blueprint
from rednines.api.contract import examples
from rednines.api.replies import (
    OF_A_CHANGE,
    respond,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.sandbox import (
    AutoplayRequest,
    ClockRequest,
    FaultRequest,
    StateList,
    StateParamsRequest,
    StateRequest,
    StateValues,
)
from rednines.api.schemas.views import Game
from rednines.application.transaction import Transaction
from rednines.rules.deal import MIN_SEATS
from rednines.rules.refusal import Refusal
from rednines.sandbox import commands, states

blp = Blueprint(
    "Sandbox",
    __name__,
    url_prefix="/v1/sandbox",
    description="For automated tests: under `rednines sandbox`, or for a tenant that has it on.",
)

_PARAMS = [
    {"name": name, "description": field.metadata["description"]}
    for name, field in StateParamsRequest().fields.items()
]
_STATES = {
    "states": [
        {"name": name, "description": state.sentence, "params": _PARAMS[: 2 if state.fault else 1]}
        for name, state in states.STATES.items()
    ]
}
_NO_VALUES: dict[str, Any] = dict.fromkeys(StateValues().fields) | {"seat_tokens": []}


@blp.operation(
    "POST /games/<game_id>/clock",
    "advanceClock",
    policies.SANDBOX_MANAGERS,
    refusals=("clock_not_frozen", "sandbox_limit"),
)
@blp.body(ClockRequest, {"seconds": 30})
@blp.answers(200, "The caller's new view.", Game, examples.RESUMED, OF_A_CHANGE)
def advance_clock(tx: Transaction, body: dict[str, Any]) -> Response:
    """Move a frozen clock on

    Every timeout, end of a break and delayed bot that falls due happens before the answer, in order
    and each at its own time. The game needs a `frozen_time`. Of a caller's steps that add no event,
    the first 250 are remembered by their `Idempotency-Key`; guard later ones with `If-Match`.
    """
    commands.advance_clock(tx, body["seconds"])
    return respond_with_view(tx)


@blp.operation(
    "POST /games/<game_id>/autoplay",
    "autoplay",
    policies.SANDBOX_MANAGERS,
    refusals=("missing_parameter", "game_not_playing", "game_on_hold", "sandbox_limit"),
)
@blp.body(AutoplayRequest, {"until": "round_end"})
@blp.answers(200, "The caller's new view.", Game, examples.RESUMED, OF_A_CHANGE)
def autoplay(tx: Transaction, body: dict[str, Any]) -> Response:
    """Play a game on

    Humans make the plain play, which counts as their own turn. Bots do not wait for their delay,
    breaks on the way are skipped, and a frozen clock stays where it is. A long game that moves by
    itself meanwhile can overtake this, which gives up after 2 s with `sandbox_limit`.
    """
    commands.autoplay(tx, body.get("turns"), body.get("until"))
    return respond_with_view(tx)


@blp.operation("POST /games/<game_id>/disconnect", "dropStreams", policies.SANDBOX_MANAGERS)
@blp.answers(204, "The streams are ending.", headers=("Idempotency-Replayed",))
def drop_streams(tx: Transaction) -> Response:
    """End a game's open streams

    As in a restart, each stream sends `retry:` and closes, and each long poll answers at once.
    """
    tx.run(commands.drop_streams)
    return respond_with_nothing(tx)


@blp.operation(
    "POST /faults",
    "addFault",
    policies.TESTERS_AND_MANAGERS,
    refusals=("not_found", "unknown_operation", "sandbox_limit"),
    game_in_body=True,
)
@blp.body(FaultRequest, {"fault": "lost_reply", "operation": "createGame"})
@blp.answers(204, "The fault waits.", headers=("Idempotency-Replayed",))
def add_fault(tx: Transaction, body: dict[str, Any]) -> Response:
    """Have coming requests meet a fault

    Faults are met in the order in which they were added, whichever worker takes the request. With
    `game_id` it is for that game's host token or API key. A stream meets a 503 or a 429 as it does
    the real one, with `retry:`.
    """
    operation, has_game = body.get("operation"), "game_id" in body
    known = [name for name, names_game in FAULTABLE.items() if names_game == has_game]
    _check_operation(tx, operation, known, "With `game_id`" if has_game else "Without `game_id`")
    commands.add_fault(tx, body["fault"], operation, body.get("times", 1), body.get("seconds", 1))
    return respond_with_nothing(tx)


@blp.operation("GET /states", "listStates", policies.TESTERS)
@blp.answers(200, "The states.", StateList, _STATES, ("Cache-Control",))
def list_states(tx: Transaction) -> Response:
    """List the named states

    `setUpState` makes any of them in one request.
    """
    return respond(_STATES)


@blp.operation(
    "POST /states",
    "setUpState",
    policies.TESTERS,
    gives_tokens=True,
    refusals=("unknown_state", "unknown_operation", "sandbox_limit"),
)
@blp.body(StateRequest, {"state": "your turn", "params": {"seats": 4}})
@blp.answers(200, "The new game and its tokens.", StateValues, examples.STATE_VALUES, OF_A_CHANGE)
def set_up_state(tx: Transaction, body: dict[str, Any]) -> Response:
    """Make a game in a named state

    Its clock is frozen and its seed fixed, so two games in one state differ only in their ids,
    tokens and `expires_at`. Give this route to Pact's verifier as its state-change URL.
    """
    if not body["state"] or body.get("action") == "teardown":
        tx.read()
        return respond_with_tokens(tx, _NO_VALUES)
    params = body.get("params", {})
    seats, operation = params.get("seats", MIN_SEATS), params.get("operation")
    _check_operation(tx, operation, FAULTABLE, "Here")
    tx.run(commands.set_up, body["state"], seats, operation, FAULTABLE.get(operation, True))
    return respond_with_tokens(tx, states.values_of(tx.game, tx.tokens(tx.game.id)))


def _check_operation(tx: Transaction, given: str | None, known: Collection[str], when: str) -> None:
    if given and given not in known:
        tx.read()  # A wrong credential is told first.
        raise Refusal("unknown_operation", f"{when}, `operation` is one of {', '.join(known)}.")
