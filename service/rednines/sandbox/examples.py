"""The sandbox's named states (ready-made test games), as examples for the OpenAPI document."""

from rednines.api.contract.examples import as_json, open_table, token
from rednines.rules.values import replace
from rednines.sandbox import states
from rednines.sandbox.steps import as_one
from rednines.table.defaults import with_defaults
from rednines.table.game import Game, TokenHash
from rednines.table.view import Viewer, view

_YOU = Viewer(states.YOU)


def _in_state(name: str) -> Game:
    state = states.STATES[name]
    rules, options = with_defaults(
        state.all_options(), seats=4, has_tenant=False, has_given_seed=True
    )
    opened = open_table(
        *(replace(seat, token_hash=TokenHash("example", "")) for seat in state.seats(4)),
        rules=rules,
        options=options,
        seed=states.SEED,
        seed_given=True,
        position=state.position(4),
        created_at=states.TIME,
        frozen_at=states.TIME,
        is_sandbox=True,
    )
    return as_one(opened, state.then(opened.game)).game


# Swagger UI shows the first example, and a mock server serves it unless asked for another.
NAMED_VIEWS = {
    name: {"summary": states.STATES[state].sentence, "value": as_json(view(_in_state(state), _YOU))}
    for name, state in {
        "yourTurn": "your turn",
        "anothersTurn": "another's turn",
        "waiting": "waiting for players",
        "break": "a break",
        "finished": "finished",
        "yourLead": "your lead",
        "youMustPass": "you must pass",
        "youHoldARedNine": "you hold a red nine",
        "youCanGoOut": "you can go out",
        "yourClockIsAboutToRunOut": "your clock is about to run out",
        "paused": "paused",
        "youAreAway": "you are away",
        "aborted": "aborted",
    }.items()
}
STATE_VALUES = states.values_of(
    _in_state("your turn"), {seat: token(seat) for seat in (None, 0, 1, 2, 3)}
)
