"""Kotlin and Swift, as openapi-generator writes them. Only Kotlin's models are compiled."""

import re
from functools import cache
from typing import NamedTuple

import pytest

from tests.slow.contract import clients
from tests.slow.contract.recorded import check_models
from tests.support.contract import CONTRACT, OPERATIONS

pytestmark = pytest.mark.timeout(900)  # One test installs Kotlin.

SCHEMAS = CONTRACT["components"]["schemas"]
MAPS = {name for name, one in SCHEMAS.items() if not one.keys() & {"properties", "enum"}}


class Language(NamedTuple):
    models: str
    apis: str
    field: str
    plain_types: str
    string_map: str


LANGUAGES = {
    "kotlin": Language(
        "src/main/**/models/*.kt",
        "src/main/**/apis/*.kt",
        r"^    val `?(\w+)`?: (.+?)(?: = null)?,?$",
        "String Int Double Boolean OffsetDateTime List Map",
        "Map<String, String>?",
    ),
    "swift": Language(
        "Sources/*/Models/*.swift",
        "Sources/*/APIs/*.swift",
        r"^    public var _?(\w+): (.+)$",
        "String Int Double Bool Date",
        "[String: String]?",
    ),
}


class Generated:
    def __init__(self, language, folder, log):
        self.language, self.folder, self.log = language, folder, log
        self.models = {path.stem: path.read_text() for path in folder.glob(language.models)}
        self.apis = "".join(path.read_text() for path in folder.glob(language.apis))
        self.sources = "".join(path.read_text() for path in folder.glob("**/[Ii]nfrastructure/*"))
        self.sources += self.apis

    def fields(self, model):
        """Each field's type without its package, by the field's name in the contract."""
        return {
            re.sub("[A-Z]", r"_\g<0>", name).lower(): re.sub(r"\b[a-z.]+\.", "", type_)
            for name, type_ in re.findall(self.language.field, self.models[model], re.M)
        }


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    @cache
    def once(language):
        folder = tmp_path_factory.mktemp(language)
        log = clients.generate(language, folder)
        return Generated(LANGUAGES[language], folder / "rednines", log)

    return once


@pytest.fixture(params=LANGUAGES)
def generated(request, generate):
    return generate(request.param)


def test_kotlins_models_keep_every_document_of_a_tour(generate, recorded):
    check_models(clients.kotlin(generate("kotlin").folder.parent)["echo"], recorded)


def test_the_default_url_is_that_of_make_run(generated):
    assert '"http://127.0.0.1:8000"' in generated.sources


def test_every_operation_has_a_method_and_no_file_is_written_twice(generated):
    assert "Duplicate file path" not in generated.log
    assert set(re.findall(r"\bfunc? (\w+)\(", generated.apis)) >= OPERATIONS.keys()


def test_the_models_are_those_of_the_contract_under_its_names(generated):
    assert generated.models.keys() == SCHEMAS.keys() - MAPS


def test_no_field_is_untyped_or_of_a_type_of_its_own_but_the_list_three_deep(generated):
    known, untyped = {*generated.language.plain_types.split(), *generated.models}, []
    for model in sorted(generated.models):
        fields = generated.fields(model)
        assert fields.keys() == SCHEMAS[model].get("properties", {}).keys()
        untyped += [name for name in fields if not set(re.findall(r"\w+", fields[name])) <= known]
    assert untyped == ["deals"]


def test_a_list_and_a_view_share_their_enums_and_metadata_is_a_map(generated):
    fields = generated.fields
    assert fields("Game")["status"] == fields("GameSummary")["status"] == "GameStatus"
    assert fields("Seat")["kind"] == fields("SeatHolder")["kind"] == "SeatKind"
    assert fields("SeatRequest")["level"] == "BotLevel?"
    for model in ("Game", "CreateGameRequest"):
        assert fields(model)["metadata"] == generated.language.string_map
    assert fields("Problem")["params"] == generated.language.string_map


def test_new_event_types_and_problem_codes_will_decode(generated):
    assert generated.fields("GameEvent")["type"] == generated.fields("Problem")["code"] == "String"


def test_a_field_is_optional_only_where_it_can_be_null_or_left_out(generated):
    for model in generated.models:
        schema = SCHEMAS[model]
        for name, type_ in generated.fields(model).items():
            field = schema["properties"][name]
            can_be_null = "anyOf" in field or "null" in field.get("type", "")
            is_optional = can_be_null or name not in schema.get("required", ())
            assert type_.endswith("?") == is_optional, f"{model}.{name}: {type_}"
