"""An example of each problem, named by its code."""

from typing import Any

from rednines.api.problem_types import PROBLEM_TYPES
from rednines.api.problems import problem_document

_PARAMS = {
    "status": "playing",
    "given": "externalId",
    "meant": "external_id",
    "name": "external_id",
    "reason": "paused",
    "version": "9",
    "expected_version": "6",
    "seats": "4",
    "seat": "2",
    "your_seat": "0",
    "kind": "bot",
    "card": "7S",
    "hand": "2H 5C QD",
    "rank": "5",
    "given_rank": "7",
    "game_id": "7kq3vm5xz2bn6wt4hjy7rc3fd5gs2pa6elu",
    "limit": "100",
    "seconds": "12",
}
# The example params of the problems for which the values in `_PARAMS` would make no sense.
_OWN_PARAMS = {
    "unauthorized": {},
    "forbidden": {},
    "game_not_playing": {"status": "finished"},
    "must_continue": {"rank": "5", "card": "5C"},
}


def problem_example(code: str) -> dict[str, Any]:
    problem = PROBLEM_TYPES[code]
    usual = {name: _PARAMS[name] for name in problem.params if name in _PARAMS}
    document = problem_document(code, problem.cure, _OWN_PARAMS.get(code, usual))
    return {"summary": problem.title, "value": document}
