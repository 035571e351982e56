"""Lets the contract's examples succeed under schemathesis. docs/testing.md has the command."""

import os
import uuid
from typing import Any

import schemathesis

WITH_KEY = {"Authorization": f"Bearer {os.environ['REDNINES_KEY']}"}
# The examples of a play and of a preview are legal in the first deal of this seed.
GAME = {
    "seats": [{}, {}, {}, {}],
    "seed": bytes(range(32)).hex(),
    "options": {"hints": True},
    "frozen_time": "2030-01-01T12:00:00Z",
}


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, Any]
) -> None:
    # The example asks Postman for a new UUID. Sent as it is, it would be one key for all requests.
    if case.headers.get("Idempotency-Key") == "{{$guid}}":
        case.headers["Idempotency-Key"] = str(uuid.uuid4())
    # Each example gets a game of its own, which no earlier example has paused or aborted.
    if case.meta and case.meta.phase.name == "examples" and "game_id" in case.path_parameters:
        created = case.operation.schema["/v1/games"]["POST"].Case(body=GAME).call(headers=WITH_KEY)
        case.path_parameters["game_id"] = created.json()["game"]["id"]
