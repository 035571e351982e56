"""Loaded into schemathesis's process: credentials, a stricter check and a journal.

It also keeps the run to the games that it made, since a deployment has other people's too.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import httpx
import jsonschema_rs
import schemathesis
from schemathesis.core import NOT_SET
from schemathesis.openapi.checks import EnsureResourceAvailability

from tests.slow.contract.prepared import prepare
from tests.support.client import messages_of, new_key
from tests.support.contract import CONTRACT, OPERATIONS, check_response

CALLER, KEY = os.environ["CONTRACT_CALLER"], os.environ.get("CONTRACT_KEY")
JOURNAL = Path(os.environ["CONTRACT_JOURNAL"])
EXTERNAL_ID = CONTRACT["components"]["schemas"]["ErasureRequest"]["properties"]["external_id"]
RETRIED = CONTRACT["components"]["schemas"]["RetryRequest"]["properties"]["game_id"]
LONGEST_WAIT = 0.05
NO_GAME = "not-of-this-run"
OWN_PLAYER = f"contract-{new_key()}"
# Sent with the host's token. A seat token may call them only for its own seat or in some games.
FOR_THE_HOST = ("startGame", "leaveGame", "resumeGame", "markAway", "markBack")
MAKE_GAMES = ("createGame", "requestRematch", "setUpState")
AS_THE_SEAT_ON_TURN = ("getGame", "submitPlay", "previewPlay", "getHint", "markReady")


class Game:
    """A game that this run made."""

    def __init__(self, host):
        self.host, self.tokens, self.turn = host, {}, None


games = {}


def _operation_id(case):
    return case.operation.definition.raw["operationId"]


def _phase(case):
    return case.meta.phase.name.value if case.meta else None


def _is_sandbox(case):
    return case.path.startswith("/v1/sandbox/")


def _newest_game():
    return next(reversed(games))


def _game_id(case):
    return str((case.path_parameters or {}).get("game_id"))


@schemathesis.hook
def before_load_schema(context, contract):
    for item in contract["paths"].values():
        for operation in item.values():
            for response in operation["responses"].values():
                for link in response.get("links", {}).values():
                    if body := link.pop("x-request-body", None):
                        link["requestBody"] = body
                        # Without this, schemathesis adds random cards to the link's, and no play is
                        # legal.
                        link["x-schemathesis"] = {"merge_body": False}


def _credential(case):
    operation_id = _operation_id(case)
    if CALLER == "key" or operation_id == "createGame":
        return KEY
    if "{game_id}" not in case.path or not games:
        return None
    game = games.get(_game_id(case)) or games[_newest_game()]
    takes_seat_token = "seatToken" in case.operation.definition.raw["x-callers"]
    if operation_id in FOR_THE_HOST or not takes_seat_token:
        return game.host
    return game.tokens.get(game.turn) or next(iter(game.tokens.values()), game.host)


class Credentials:
    def get(self, case, context):
        return _credential(case)

    def set(self, case, credential, context):
        case.headers["Authorization"] = f"Bearer {credential}"


if CALLER != "nobody":
    schemathesis.auth(refresh_interval=None)(Credentials)


@schemathesis.hook
def before_call(context, case, kwargs):
    if "{game_id}" in case.path and _game_id(case) not in games:
        _choose_game(case)
    if case.headers.get("Idempotency-Key") == "{{$guid}}":  # the example, as Postman fills it in
        case.headers["Idempotency-Key"] = new_key()
    if _phase(case) == "examples" and CALLER != "key":
        case.query.pop("seat", None)  # Only a key may name a seat.
    if _phase(case) == "stateful" and case.meta.generation.mode.is_positive:
        _avoid_early_refusals(case)
    if _operation_id(case) == "erasePlayer":
        _erase_only_own_player(case.body)
    if _operation_id(case) == "retryDeliveries":
        _retry_only_own_game(case)
    if isinstance(case.query, dict):
        _wait_briefly(_operation_id(case), case.query)


def _choose_game(case):
    # These phases try each example and each edge of a schema once, so a 404 would waste them.
    is_edge = _phase(case) == "coverage" and case.meta.phase.data.parameter != "game_id"
    if (is_edge or _phase(case) == "examples") and (games or _is_sandbox(case)):
        url = case.operation.schema.get_base_url()
        case.path_parameters["game_id"] = _prepared_game(url, _operation_id(case))
        if "Authorization" in case.headers:
            case.headers["Authorization"] = f"Bearer {_credential(case)}"
    # Schemathesis reuses ids that it saw in answers, and listGames shows other people's games.
    elif re.search(r"[\w-]{20}", _game_id(case)):
        case.path_parameters["game_id"] = NO_GAME


@cache
def _prepared_game(url, operation_id):
    def keep(answer):
        maker = "createGame" if "game" in answer else "setUpState"
        _write({"operation": None, "made": _learn(maker, None, answer)})

    return prepare(url, KEY, operation_id, keep)


@schemathesis.hook
def filter_failure(context, failure, case, response):
    """Ignore a 404 for NO_GAME.

    Schemathesis assumes that an id which a hook sets came from a link, and expects that game to
    exist.
    """
    return not (isinstance(failure, EnsureResourceAvailability) and _game_id(case) == NO_GAME)


def _erase_only_own_player(body):
    """Replace a valid id, which could be a real player's. An invalid id is refused anyway."""
    if isinstance(body, dict) and jsonschema_rs.is_valid(EXTERNAL_ID, body.get("external_id")):
        body["external_id"] = OWN_PLAYER


def _retry_only_own_game(case):
    """Name a game of this run. Without one, other people's deliveries would be retried too."""
    if case.body is None or case.body is NOT_SET:
        case.body, case.media_type = {}, "application/json"
    if isinstance(case.body, dict) and jsonschema_rs.is_valid(RETRIED, case.body.get("game_id")):
        case.body["game_id"] = _newest_game() if games else NO_GAME


def _avoid_early_refusals(case):
    """Remove what would get a request refused, and so end a stateful chain before any play.

    The other phases test those refusals.
    """
    if "Idempotency-Key" in case.headers:
        case.headers["Idempotency-Key"] = new_key()
    case.headers.pop("If-Match", None)
    if _operation_id(case) == "createGame":
        for name in ("first_deal", "position", "frozen_time"):
            case.body.pop(name, None)
        case.body["seed"] = case.body.get("seed") or "0" * 64  # so that the run can be repeated
        if not KEY:
            case.body.pop("metadata", None)
            for seat in case.body["seats"]:
                seat.pop("external_id", None)
    elif _operation_id(case) in AS_THE_SEAT_ON_TURN:
        case.headers.pop("If-None-Match", None)
        case.query.pop("seat", None)
        game = games.get(_game_id(case))
        if CALLER == "key" and game and game.turn is not None:
            case.query["seat"] = game.turn


def _wait_briefly(operation_id, query):
    asks_to_wait = {"getGame": "after_version", "listEvents": "wait"}.get(operation_id) in query
    if asks_to_wait and _is_long(query.get("wait")):
        query["wait"] = LONGEST_WAIT
    # With no view and no past events, a stream has nothing to send.
    if operation_id == "streamGame" and str(query.get("view")).lower() == "false":
        query.setdefault("after", 0)


def _is_long(wait):
    """Whether the service would wait. A value that breaks the schema is left for it to refuse."""
    try:
        return wait is None or LONGEST_WAIT < float(str(wait)) <= 30
    except ValueError:
        return False


@schemathesis.hook
def after_call(context, case, response):
    operation_id, game = _operation_id(case), games.get(_game_id(case))
    is_its_method = response.request.method == OPERATIONS[operation_id][0]
    entry = {
        "operation": operation_id,
        "phase": _phase(case),
        "status": response.status_code,
        "succeeded": is_its_method and response.status_code < 300,
        "on_real_game": game is not None,
    }
    is_json = response.headers.get("content-type") == ["application/json"]
    if is_json and response.status_code < 300 and response.content:
        # A replayed answer may belong to somebody else's request with the same idempotency key.
        is_repeat = "idempotency-replayed" in response.headers
        entry["made"] = _learn(None if is_repeat else operation_id, game, response.json())
    _write(entry)


def _write(entry):
    with JOURNAL.open("a") as journal:
        print(json.dumps(entry), file=journal)


def _learn(operation_id, game, answer):
    """Keep the tokens and the turn. Returns the id and host token of a game that is new."""
    view, made = answer.get("game") or answer, None
    if operation_id == "setUpState" and answer["game_id"]:
        view = {"id": answer["game_id"]}
        answer = {"host_token": answer["host_token"], "seat_tokens": answer["seat_tokens"]}
    if operation_id in MAKE_GAMES and "id" in view and view["id"] not in games:
        games[view["id"]] = Game(answer.get("host_token") or game.host)
        made = [view["id"], games[view["id"]].host]
    if game := (games.get(view["id"]) if "id" in view else game):
        for given in answer.get("seat_tokens", [answer] if "token" in answer else []):
            game.tokens[given["seat"]] = given["token"]
        if view.get("round"):
            game.turn = view["round"]["turn"]
    return made


@schemathesis.check
def answer_is_documented(context, response, case):
    """Check, as all other tests do, for undocumented fields, problem codes and stream messages."""
    method, path, _ = OPERATIONS[_operation_id(case)]
    if response.request.method != method:
        return
    # Replace the path's random values, which could make it match another route.
    request = httpx.Request(method, re.sub(r"{\w+}", "0", path))
    headers = {name: values[0] for name, values in response.headers.items()}
    headers.pop("content-encoding", None)
    answer = httpx.Response(
        response.status_code, headers=headers, content=response.content, request=request
    )
    try:
        check_response(answer)
        if headers.get("content-type", "").startswith("text/event-stream"):
            list(messages_of(answer.iter_lines()))
    except ValueError as error:
        raise AssertionError(str(error)) from None
