"""Routes for testing clients: a game's clock, autoplay, injected faults and ready-made games."""

from collections.abc import Collection
from typing import Any

from flask import Response, current_app, request

from rednines.api.calls import Blueprint, Call, Operation, operations_of
from rednines.api.contract import examples
from rednines.api.problems import InvalidRequest
from rednines.api.replies import (
    NEW_VIEW,
    respond,
    respond_with_nothing,
    respond_with_tokens,
    respond_with_view,
)
from rednines.api.schemas.views import Game
from rednines.rules.deal import MIN_SEATS
from rednines.rules.refusal import Refusal
from rednines.sandbox import commands, guards, states
from rednines.sandbox.examples import STATE_VALUES
from rednines.sandbox.schemas import (
    AutoplayRequest,
    ClockRequest,
    FaultRequest,
    StateList,
    StateParamsRequest,
    StateRequest,
    StateValues,
)

blp = Blueprint(
    "Sandbox",
    __name__,
    url_prefix="/v1/sandbox",
    description="For automated tests: under `rednines sandbox`, or a tenant with `sandbox = true`.",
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
_FAULT_REQUEST = FaultRequest()


def _game_in_body() -> str | None:
    """The body's `game_id`. It is read early, since a token is checked against its game."""
    body = blp.ARGUMENTS_PARSER.parse(_FAULT_REQUEST, request, location="json")
    game_id: str | None = body.get("game_id")
    return game_id


@blp.route("/games/<game_id>/clock", methods=["POST"])
@Operation(
    "advanceClock", guards.MANAGERS, refusals=("clock_not_frozen", "sandbox_limit"), is_heavy=True
)
@blp.arguments(ClockRequest(), example={"seconds": 30})
@blp.response(200, Game, description=NEW_VIEW, example=examples.RESUMED)
def advance_clock(call: Call, body: dict[str, Any]) -> Response:
    """Move a frozen clock on

    The game must have a `frozen_time`. Every timeout, end of a break and delayed bot turn that
    falls due happens before the response, in order and each at its own time.

    In each game, the service remembers the `Idempotency-Key` of only a caller's first 250 requests
    that cause no event. After that, send `If-Match` so that a retry cannot move the clock twice.
    """
    return respond_with_view(call.run(commands.advance_clock(body["seconds"])))


@blp.route("/games/<game_id>/autoplay", methods=["POST"])
@Operation(
    "autoplay",
    guards.MANAGERS,
    refusals=("missing_parameter", "game_not_playing", "game_on_hold", "sandbox_limit"),
    is_heavy=True,
)
@blp.arguments(AutoplayRequest(), example={"until": "round_end"})
@blp.response(200, Game, description=NEW_VIEW, example=examples.RESUMED)
def autoplay(call: Call, body: dict[str, Any]) -> Response:
    """Play a game on

    Each human makes the play that `you.suggested` shows, and it counts as that player's own turn.
    Bots do not wait for their delay, breaks are skipped, and a frozen clock does not move. If bots
    or timeouts change the game while this request is running, the request starts again. After 2 s
    of such attempts it fails with `sandbox_limit`.
    """
    return respond_with_view(call.run(commands.autoplay(body.get("turns"), body.get("until"))))


@blp.route("/games/<game_id>/disconnect", methods=["POST"])
@Operation("dropStreams", guards.MANAGERS)
@blp.response(204, description="The streams are ending.")
def drop_streams(call: Call) -> Response:
    """End a game's open streams

    Each stream sends `retry:` and closes, and each long poll answers at once, just as when the
    service restarts.
    """
    return respond_with_nothing(call.run(commands.drop_streams))


@blp.route("/faults", methods=["POST"])
@Operation(
    "addFault",
    guards.TESTERS_AND_MANAGERS,
    refusals=("not_found", "unknown_operation", "sandbox_limit"),
    find_game_id=_game_in_body,
)
@blp.arguments(_FAULT_REQUEST, example={"fault": "lost_reply", "operation": "createGame"})
@blp.response(204, description="The fault is queued for later requests.")
def add_fault(call: Call, body: dict[str, Any]) -> Response:
    """Inject a fault into later requests

    Faults are used in the order in which they were added, whichever worker takes the request. With
    `game_id`, this call needs that game's host token or an API key. A stream reports an injected
    503 or 429 as it does a real one: with a 200 that sends `retry:`.
    """
    tx = call.read()
    operation, has_game = body.get("operation"), "game_id" in body
    known = [name for name, names_game in _faultable().items() if names_game == has_game]
    _check_operation(operation, known, "With `game_id`" if has_game else "Without `game_id`")
    commands.add_fault(tx, body["fault"], operation, body.get("times", 1), body.get("seconds", 1))
    return respond_with_nothing(tx)


@blp.route("/states")
@Operation("listStates", guards.TESTERS)
@blp.response(200, StateList, description="The states.", example=_STATES)
def list_states(call: Call) -> Response:
    """List the named states

    A named state is a ready-made game situation for tests. `setUpState` makes one in one request.
    """
    return respond(_STATES)


@blp.route("/states", methods=["POST"])
@Operation(
    "setUpState",
    guards.TESTERS,
    gives_tokens=True,
    refusals=("unknown_state", "unknown_operation", "sandbox_limit"),
)
@blp.arguments(StateRequest(), example={"state": "your turn", "params": {"seats": 4}})
@blp.response(200, StateValues, description="The new game and its tokens.", example=STATE_VALUES)
def set_up_state(call: Call, body: dict[str, Any]) -> Response:
    """Make a game in a named state

    The game's clock is frozen and its seed is fixed, so two games in the same state differ only in
    their ids, tokens and `expires_at`. For contract tests with Pact, give this route to the
    verifier as its state-change URL.
    """
    if "state" in request.args:  # Ignoring `?state=` would report success with nothing set up.
        raise InvalidRequest("Send the state in a JSON body, and not in the query.")
    if not body.get("state") or body.get("action") == "teardown":
        return respond_with_tokens(call.read(), _NO_VALUES)
    params = body.get("params", {})
    seats, operation = params.get("seats", MIN_SEATS), params.get("operation")
    _check_operation(operation, faultable := _faultable(), "Here")
    tx = call.run(
        commands.set_up, call.meter, body["state"], seats, operation, faultable.get(operation, True)
    )
    return respond_with_tokens(tx, states.values_of(tx.game, tx.tokens(tx.game.id)))


def _faultable() -> dict[str, bool]:
    """The operations that a fault can be injected into, and whether each one's path has a game."""
    return {
        operation.id: "game_id" in rule.arguments
        for operation, rule in operations_of(current_app)
        if not isinstance(operation.policy, guards.SandboxPolicy)
    }


def _check_operation(given: str | None, known: Collection[str], when: str) -> None:
    if given and given not in known:
        raise Refusal("unknown_operation", f"{when}, `operation` is one of {', '.join(known)}.")
