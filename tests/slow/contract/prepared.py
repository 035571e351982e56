"""A game in the state that an operation needs. Random requests would never finish one."""

import time

from tests.support import scenarios
from tests.support.client import HUMAN, OPEN, Api, ok
from tests.support.contract import OPERATIONS
from tests.support.scenarios import LONG_CLOCK

_BEFORE_THE_START = ("joinGame", "markReady", "startGame")
_WITH_A_REMATCH = ("getRematch", "declineRematch")
_AFTER_THE_END = ("getRecord", "requestRematch", *_WITH_A_REMATCH)
# The examples of a play and of a preview are legal in the deal of this seed.
_RECORD = OPERATIONS["getRecord"][2]["responses"]["200"]["content"]["application/json"]["example"]
_SEED = _RECORD["game"]["fairness"]["seed"]


class _PatientApi(Api):
    def send(self, request, **options):
        while (response := super().send(request, **options)).status_code == 429:
            time.sleep(int(response.headers["Retry-After"]))
        return response


def prepare(url, key, operation_id, keep):
    """Returns the game's id. `keep` gets the answer that made each game, as soon as it comes."""
    with _PatientApi(url, verify=True, trust_env=True) as api:
        if OPERATIONS[operation_id][1].startswith("/v1/sandbox/"):
            # Avoid createGame, which could be hit by a sandbox fault that this run has added.
            keep(made := ok(api.post("/v1/sandbox/states", json={"state": "your turn"}, auth=key)))
            return made["game_id"]
        if operation_id in _AFTER_THE_END:
            table = scenarios.create(api, "red-nine-finish", key, rematch=True)
        elif operation_id in _BEFORE_THE_START:
            table = api.create([HUMAN, OPEN, OPEN, OPEN], key, LONG_CLOCK | {"public_join": True})
        else:
            table = api.create(key=key, options=LONG_CLOCK | {"hints": True}, seed=_SEED)
        keep(table.created)
        if operation_id in _AFTER_THE_END:
            table.finish()
        if operation_id in _WITH_A_REMATCH:
            keep(ok(table.post("/rematch", table.tokens[1])) | {"host_token": table.host})
    return table.id
