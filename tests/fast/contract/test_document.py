"""openapi/openapi.json is current, valid and complete."""

import json
import re
import subprocess
import sys
from urllib.parse import urljoin

import jsonschema_rs
import openapi_spec_validator
import pytest

from rednines.api.problem_types import PROBLEM_TYPES
from rednines.settings import Settings
from rednines.table.events import FACTS
from rednines.table.game import Actor, EndReason, HoldReason
from tests.support.client import code, messages_of, ok
from tests.support.contract import CONTRACT, OPERATIONS, check_document, model_of
from tests.support.notation import QUICK_DEAL
from tests.support.servers import KEY, ROOT, rednines

SCHEMAS = CONTRACT["components"]["schemas"]
WEBHOOK = CONTRACT["webhooks"]["gameEvent"]["post"]
each_operation = pytest.mark.parametrize(
    "operation", [operation for *_, operation in OPERATIONS.values()], ids=OPERATIONS
)

each_operation_and_the_webhook = pytest.mark.parametrize(
    "operation",
    [WEBHOOK, *(operation for *_, operation in OPERATIONS.values())],
    ids=lambda operation: operation["operationId"],
)


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from objects_in(inner)


def schemas_reached_from(value):
    names = set()
    for one in objects_in(value):
        if one.get("$ref", "").startswith("#/components/schemas/"):
            name = one["$ref"].rpartition("/")[2]
            names |= {name, *schemas_reached_from(SCHEMAS[name])}
    return names


def example_of(operation_id, status):
    *_, operation = OPERATIONS[operation_id]
    (content,) = operation["responses"][status]["content"].values()
    return examples_in(content)[0]


def examples_in(content):
    if "examples" in content:
        shared = CONTRACT["components"]["examples"]
        named = content["examples"].items()
        return [(shared[name] if "$ref" in one else one)["value"] for name, one in named]
    return [content["example"]]


REQUESTS = schemas_reached_from([one.get("requestBody") for *_, one in OPERATIONS.values()])
RESPONSES = schemas_reached_from([WEBHOOK, *(one["responses"] for *_, one in OPERATIONS.values())])


def test_it_is_what_the_code_writes():
    written = rednines("openapi")
    assert written.returncode == 0, written.stderr
    is_current = written.stdout == (ROOT / "openapi/openapi.json").read_text()
    assert is_current, "openapi/openapi.json is stale: run `make openapi`"


def test_it_is_what_the_service_serves(api):
    assert ok(api.get("/openapi.json")) == CONTRACT


def test_it_is_valid_openapi_3_1():
    openapi_spec_validator.validate(CONTRACT, cls=openapi_spec_validator.OpenAPIV31SpecValidator)


def test_it_is_written_with_no_move_by_a_bot():
    script = (
        "from rednines.bots import LEVELS\n"
        "LEVELS.update(dict.fromkeys(LEVELS, None))\n"
        "from rednines.factory import make_api\n"
        "print(make_api().contract.decode())"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == CONTRACT


def test_it_has_no_one_of():
    assert not [one for one in objects_in(CONTRACT) if "oneOf" in one]


def test_operation_ids_are_distinct():
    assert len(OPERATIONS) == sum(map(len, CONTRACT["paths"].values()))


@each_operation
def test_an_operation_has_its_words_security_and_errors(operation):
    assert re.fullmatch(r"[a-z]+([A-Z][a-z]+)*", operation["operationId"])
    assert operation["summary"]
    assert operation["description"]
    assert ("401" in operation["responses"]) == ({"bearer": []} in operation["security"])
    assert ("anyone" in operation["x-callers"]) == ({} in operation["security"])
    assert all(parameter["description"] for parameter in operation.get("parameters", ()))

    errors = {int(status): one for status, one in operation["responses"].items() if status >= "400"}
    assert {400, 500} <= errors.keys()
    for status, response in errors.items():
        assert list(response["content"]) == ["application/problem+json"]
        assert {PROBLEM_TYPES[code].status for code in response["x-problem-codes"]} == {status}
        examples = examples_in(response["content"]["application/problem+json"])
        assert [example["code"] for example in examples] == response["x-problem-codes"]


@each_operation_and_the_webhook
def test_every_parameter_has_an_example_that_fits_its_schema(operation):
    for parameter in operation.get("parameters", ()):
        schema = parameter["schema"]
        # Swagger UI sends an `example` unasked, so an optional parameter must not have one.
        assert ("example" in parameter) == parameter.get("required", False), parameter["name"]
        (example,) = schema.get("examples") or [parameter["example"]]
        jsonschema_rs.validate(schema | {"components": CONTRACT["components"]}, example)


def test_the_example_idempotency_key_cannot_share_a_game_between_strangers(api):
    (header,) = OPERATIONS["createGame"][2]["parameters"]
    headers = {header["name"]: header["schema"]["examples"][0]}
    response = api.post("/v1/games", json={"seats": [{}] * 4}, headers=headers)
    assert code(response) == "weak_idempotency_key"


@pytest.mark.parametrize("operation_id", ["listGames", "listResults"])
def test_the_example_query_of_a_list_is_accepted(api, operation_id):
    _, path, operation = OPERATIONS[operation_id]
    query = {one["name"]: one["schema"]["examples"][0] for one in operation["parameters"]}
    ok(api.get(path, params=query, auth=KEY))


def test_each_named_view_shows_what_its_name_says():
    def situation(game):
        is_on_turn = game["round"] and game["round"]["turn"] == game["you"]["seat"]
        hold = game["hold"] and game["hold"]["reason"]
        return game["status"], hold or is_on_turn, bool(game["you"]["playable"])

    content = OPERATIONS["getGame"][2]["responses"]["200"]["content"]["application/json"]
    assert {name: situation(one["value"]) for name, one in content["examples"].items()} == {
        "yourTurn": ("playing", True, True),
        "anothersTurn": ("playing", False, False),
        "waiting": ("waiting", None, False),
        "break": ("playing", "break", False),
        "finished": ("finished", None, False),
        "yourLead": ("playing", True, True),
        "youMustPass": ("playing", True, False),
        "youHoldARedNine": ("playing", True, True),
        "youCanGoOut": ("playing", True, True),
        "yourClockIsAboutToRunOut": ("playing", True, True),
        "paused": ("playing", "paused", False),
        "youAreAway": ("playing", False, False),
        "aborted": ("abandoned", None, False),
    }


def test_there_is_one_security_scheme():
    (scheme,) = CONTRACT["components"]["securitySchemes"].values()
    assert (scheme["type"], scheme["scheme"]) == ("http", "bearer")


@pytest.mark.parametrize(
    ("operation_id", "callers", "words"),
    [
        ("getHealth", ["anyone"], "no credential"),
        ("erasePlayer", ["apiKey", "manageKey"], "an API key or a manage key"),
        (
            "listResults",
            ["apiKey", "manageKey", "readKey"],
            "an API key, a manage key or a read key",
        ),
        ("submitPlay", ["seatToken", "apiKey"], "a seat token or an API key"),
        (
            "leaveGame",
            ["seatToken", "hostToken", "apiKey", "manageKey"],
            "a seat token, the host token, an API key or a manage key",
        ),
    ],
)
def test_an_operation_says_who_may_call_it(operation_id, callers, words):
    *_, operation = OPERATIONS[operation_id]
    assert operation["x-callers"] == callers
    assert operation["description"].endswith(f"**Call it with** {words}.")


@each_operation
def test_an_operation_answers_with_the_date(operation):
    assert all("Date" in response["headers"] for response in operation["responses"].values())


def test_the_first_server_is_the_default_address_and_the_second_keeps_a_path_prefix():
    local, relative = (server["url"] for server in CONTRACT["servers"])
    assert local == "http://{}:{}".format(*Settings.bind)
    assert urljoin("https://a.test/cards/openapi.json", relative) == "https://a.test/cards/"


@pytest.mark.parametrize(
    ("schema", "field", "values"),
    [
        ("GameEvent", "type", FACTS),
        ("Webhook", "type", FACTS),
        ("Problem", "code", PROBLEM_TYPES),
        ("GameEvent", "by", Actor),
        ("GameEvent", "reason", [*HoldReason, *EndReason]),
        ("Hold", "reason", HoldReason),
        ("Game", "end_reason", EndReason),
    ],
)
def test_an_open_string_names_its_known_values_and_takes_others(schema, field, values):
    published = SCHEMAS[schema]["properties"][field]
    known = [value for name in schemas_reached_from(published) for value in SCHEMAS[name]["enum"]]
    assert sorted(known) == sorted(values)
    assert jsonschema_rs.is_valid(published | {"components": CONTRACT["components"]}, "later")


@each_operation_and_the_webhook
def test_every_body_has_an_example_that_fits_its_schema(operation):
    for holder in [operation.get("requestBody", {}), *operation["responses"].values()]:
        for media_type, content in holder.get("content", {}).items():
            if media_type == "text/event-stream":
                messages = messages_of(content["example"].splitlines())
                shown = {one.event or "message": one.data for one in messages if one.data}
                assert shown.keys() == content["x-messages"].keys()
                for event, schema in content["x-messages"].items():
                    check_document(schema["$ref"].rpartition("/")[2], shown[event])
            elif "$ref" in content["schema"]:
                for example in examples_in(content):
                    check_document(model_of(holder), example)
            else:
                jsonschema_rs.validate(content["schema"], content["example"])


def test_the_example_play_gives_the_example_answer(api):
    record = example_of("getRecord", "200")
    seats = [{"name": seat["name"]} for seat in example_of("getGame", "200")["seats"]]
    table = api.create(seats, seed=record["game"]["fairness"]["seed"])
    play = OPERATIONS["submitPlay"][2]["requestBody"]["content"]["application/json"]["example"]
    answer, example = ok(table.play(0, **play)), example_of("submitPlay", "200")
    answer["round"]["turn_started_at"] = example["round"]["turn_started_at"]
    for field in ("version", "seats", "round", "you"):
        assert answer[field] == example[field]


def test_every_problem_code_belongs_to_an_operation():
    listed = {code for one in objects_in(CONTRACT) for code in one.get("x-problem-codes", ())}
    # `method_not_allowed` is the answer when no operation matches, so no operation lists it.
    assert listed == PROBLEM_TYPES.keys() - {"method_not_allowed"}


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_and_each_of_its_fields_have_a_description(name):
    assert SCHEMAS[name]["description"]
    fields = SCHEMAS[name].get("properties", {})
    assert not [field for field, schema in fields.items() if not schema.get("description")]


def test_requests_allow_no_unknown_field_and_null_for_each_optional_one():
    assert {"CreateGameRequest", "SeatRequest", "CardToLay"} <= REQUESTS
    for name in REQUESTS:
        schema = SCHEMAS[name]
        for field, inner in schema.get("properties", {}).items():
            is_from_pact = name in ("StateRequest", "StateParamsRequest")
            assert schema.get("additionalProperties", True) is is_from_pact, name
            root = {**inner, "components": CONTRACT["components"]}
            is_optional = field not in schema.get("required", ())
            assert jsonschema_rs.is_valid(root, None) == is_optional, f"{name}.{field}"


@pytest.mark.parametrize(
    ("hands", "is_valid"), [(0, True), (1, False), (3, False), (4, True), (17, False)]
)
def test_an_optional_list_may_be_empty_or_of_its_size(api, hands, is_valid):
    body = {"seats": [{}] * 4, "first_deal": (QUICK_DEAL * 5)[:hands]}
    schema = SCHEMAS["CreateGameRequest"] | {"components": CONTRACT["components"]}
    assert jsonschema_rs.is_valid(schema, body) == is_valid
    assert api.post("/v1/games", json=body).status_code == (201 if is_valid else 422)


@each_operation
def test_a_body_may_be_null_where_it_is_optional(operation):
    if body := operation.get("requestBody"):
        schema = body["content"]["application/json"]["schema"]
        root = schema | {"components": CONTRACT["components"]}
        assert jsonschema_rs.is_valid(root, None) != body["required"]
        assert not any(jsonschema_rs.is_valid(root, other) for other in ([], "", 0, False))


def test_responses_allow_new_fields_and_always_have_the_listed_ones():
    assert {"Game", "You", "Webhook"} <= RESPONSES
    for name in RESPONSES:
        schema = SCHEMAS[name]
        assert schema.get("additionalProperties") is not False, name
        if name not in ("GameEvent", "Problem"):
            assert set(schema.get("required", ())) == schema.get("properties", {}).keys(), name


def fields_of_responses(type):
    """By name, each field of an answer that is of this type, or that holds a list of it."""
    return [
        (f"{name}.{field}", one)
        for name in sorted(RESPONSES)
        for field, schema in SCHEMAS[name].get("properties", {}).items()
        for one in objects_in(schema)
        if type in one.get("type", ())
    ]


def test_every_number_in_an_answer_has_bounds_and_a_seat_is_one_of_sixteen():
    bounds = {
        name: (one.get("minimum"), one.get("maximum"))
        for name, one in fields_of_responses("integer") + fields_of_responses("number")
    }
    assert [name for name, both in bounds.items() if None in both] == []
    assert {both for name, both in bounds.items() if name.endswith(("seat", ".turn"))} == {(0, 15)}


def test_only_the_lists_that_may_grow_have_no_bound():
    assert {name for name, one in fields_of_responses("array") if "maxItems" not in one} == {
        *("DeliveryPage.deliveries", "EventPage.events", "ExportPage.games", "GamePage.games"),
        *("ResultPage.games", "ExportedGame.seats", "ExportedSeat.events", "ExportedSeat.plays"),
        *("GameRecord.events", "NamedState.params", "Problem.errors", "StateList.states"),
    }


@pytest.mark.parametrize(
    ("held", "field", "cost"),
    [(["9H", "9D"] * 4, "multiplier", 256), (["AH", "AD", "AC"] * 4 + ["AS"], "points", 260)],
)
def test_the_dearest_hands_reach_the_bounds_of_an_answer(api, held, field, cost):
    hands = [["KS"], held, *([rank + suit] for rank in "2345678" for suit in "HS")]
    seats = [{"hand": hand, "round_scores": [1_000_000] * 15} for hand in hands]
    table = api.create([{}] * 16, position={"seats": seats, "turn": 0})
    scored = ok(table.play(0, "KS"))["last_round"]["hands"][1]
    assert scored[field] == SCHEMAS["HandScore"]["properties"][field]["maximum"] == cost
    ok(table.get("/record"))


def test_the_widest_choice_of_cards_reaches_its_bound(api):
    hands = [["9H", "9D", *(f"{rank}S" for rank in "A23456789TJ")], ["2C"], ["3C"], ["4C"]]
    table = api.create(position={"seats": [{"hand": hand} for hand in hands]})
    most = SCHEMAS["You"]["properties"]["playable"]["maxItems"]
    assert len(table.view(0)["you"]["playable"]) == most


def test_every_enum_is_a_named_component():
    named = [schema for schema in SCHEMAS.values() if "enum" in schema]
    assert [one for one in objects_in(CONTRACT) if "enum" in one] == named


@each_operation
def test_links_name_real_parameters_and_real_fields(operation):
    for response in operation["responses"].values():
        for link in response.get("links", {}).values():
            *_, target = OPERATIONS[link["operationId"]]
            assert link["parameters"].keys() <= {one["name"] for one in target["parameters"]}
            for expression in (link["parameters"] | link.get("x-request-body", {})).values():
                value = examples_in(response["content"]["application/json"])[0]
                for step in expression.removeprefix("$response.body#/").split("/"):
                    value = value[int(step) if step.isdigit() else step]
                assert value is not None


def test_links_lead_from_a_new_game_to_every_operation_on_it():
    linked = {
        one["operationId"]
        for one in objects_in(CONTRACT)
        if "operationId" in one and "responses" not in one
    }
    assert linked == {name for name, (_, path, _) in OPERATIONS.items() if "{game_id}" in path}
